#version 330
// Resolves a weighted average into the picture.
#include "common/srgb.glsl"
#include "oit/averaged.glsl"

out vec4 level;

void main() {
    level = vec4(srgb_from_linear(average_over_opaque(ivec2(gl_FragCoord.xy))), 1.0);
}
