#version 430
// Keeps the high words of each pixel's LAYERS + 1 nearest keys, in order. A slot keeps the greater word and passes the
// lesser on, so the result does not depend on who comes first.
#include "oit/capture.glsl"
#include "oit/slots.glsl"

layout(std430) coherent buffer Highs { uint highs[]; };

void main() {
    float alpha = alpha_of(base_colour().a);
    if (is_invisible(alpha)) return;
    uint carried = key_of(vec4(0.0, 0.0, 0.0, alpha)).x;
    if (carried <= highs[slot_index(LAYERS)]) return;
    for (int slot = 0; slot <= LAYERS; slot++) {
        carried = min(carried, atomicMax(highs[slot_index(slot)], carried));
        if (carried == 0u) break;
    }
}
