#version 430
// Sets one bit of each pixel's range number in the stencil buffer. Ranges end at 8, 16, 32 and so on.
#include "oit/lists/nodes.glsl"

uniform int u_bit;
uniform int u_last_range;

void main() {
    int count = int(counts[index_of(ivec2(gl_FragCoord.xy))]);
    int range = min(findMSB(max(count, 8) - 1) - 2, u_last_range);
    if ((range & u_bit) == 0) discard;
}
