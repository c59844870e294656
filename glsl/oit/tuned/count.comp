#version 430
// Counts each block's stamps.
#include "oit/tuned/stream.glsl"

layout(std430) restrict buffer Counts { uint counts[]; };

void visit(uint first_fragment, uvec4 pixels, bvec4 continues) {
    REPEAT_4(if (!continues[i] && pixels[i] != NO_PIXEL) atomicAdd(counts[pixels[i] >> 5], 1u);)
}
