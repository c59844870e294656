#version 330
// Copies one sample of the opaque picture and of its depth to textures that can be read back.

uniform sampler2DMS u_colours;
uniform sampler2DMS u_depths;
uniform int u_sample;

layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 depth;

void main() {
    colour = texelFetch(u_colours, ivec2(gl_FragCoord.xy), u_sample);
    depth = texelFetch(u_depths, ivec2(gl_FragCoord.xy), u_sample);
}
