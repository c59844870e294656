#version 430
// Counts each pixel's transparent fragments where it has several samples. Blending would count each sample's.
// With SHOWS, hands those counts to a texture.

layout(std430) buffer Tallies { uint tallies[]; };
uniform int u_width;

#define OWN_TALLY tallies[int(gl_FragCoord.y) * u_width + int(gl_FragCoord.x)]

#if SHOWS
out vec4 count;

void main() {
    count = vec4(OWN_TALLY);
}
#else
#include "oit/surface.glsl"

layout(early_fragment_tests) in;

void main() {
    if (!is_invisible(fragment_alpha())) atomicAdd(OWN_TALLY, 1u);
}
#endif
