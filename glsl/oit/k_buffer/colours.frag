#version 430
// A fragment nearer than the extra slot stores its low word beside its high one. Any other joins the tail.
#include "oit/average.glsl"
#include "oit/capture.glsl"
#include "oit/slots.glsl"

layout(std430) readonly buffer Highs { uint highs[]; };
layout(std430) coherent buffer Lows { uint lows[]; };

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) discard;
    uvec2 key = key_of(colour);
    if (key.x <= highs[slot_index(LAYERS)]) {
        add_to_average(colour, 1.0);
        return;
    }
    // Fragments with the same high word sort themselves into its run of slots.
    for (int slot = 0; slot < LAYERS; slot++) {
        uint high = highs[slot_index(slot)];
        if (high < key.x) break;
        if (high == key.x) key.y = min(key.y, atomicMax(lows[slot_index(slot)], key.y));
        if (key.y == 0u) break;
    }
    discard;
}
