// Taking the next free place in the pool.
#include "oit/status.glsl"

// This is `status.fragments`. Drivers combine a counter's increments across the fragments shaded together.
layout(binding = 0) uniform atomic_uint u_fragments;

bool take_slot(out uint slot) {
#if PIXEL_SAMPLES > 1
    // With several samples, llvmpipe 22.3 lets fragments through from just outside the scissor box.
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (any(lessThan(pixel, u_part_origin)) || any(greaterThanEqual(pixel, u_part_end))) return false;
#endif
    slot = atomicCounterIncrement(u_fragments);
    if (slot >= u_capacity) status.overflowed = 1u;
    return slot < u_capacity;
}
