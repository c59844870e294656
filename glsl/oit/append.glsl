// Taking the next free place in the pool.
#include "oit/status.glsl"

// This is `status.fragments`. Drivers combine a counter's increments across the fragments shaded together.
layout(binding = 0) uniform atomic_uint u_fragments;

bool take_slot(out uint slot) {
    slot = atomicCounterIncrement(u_fragments);
    if (slot >= u_capacity) status.overflowed = 1u;
    return slot < u_capacity;
}
