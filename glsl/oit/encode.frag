#version 330
// Linear light to the sRGB picture.
#include "common/srgb.glsl"

uniform sampler2D u_light;

out vec4 level;

void main() {
    level = vec4(srgb_from_linear(texelFetch(u_light, ivec2(gl_FragCoord.xy), 0).rgb), 1.0);
}
