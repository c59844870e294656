#version 330
// Hands a peeled layer to the blender. Empty pixels are dropped, so that an occlusion query counts the others.

uniform sampler2D u_layer;

out vec4 layer;

void main() {
    layer = texelFetch(u_layer, ivec2(gl_FragCoord.xy), 0);
    if (layer.a <= 0.0) discard;
}
