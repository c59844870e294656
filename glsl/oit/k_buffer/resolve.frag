#version 430
// Blends the kept fragments over the tail.
#include "oit/averaged.glsl"
#include "oit/key.glsl"
#include "oit/slots.glsl"

layout(std430) readonly buffer Highs { uint highs[]; };
layout(std430) readonly buffer Lows { uint lows[]; };

out vec4 level;

void main() {
    uint tail = highs[slot_index(LAYERS)];
    vec3 light = vec3(0.0);
    float transmittance = 1.0;
    for (int slot = 0; slot < LAYERS; slot++) {
        uint high = highs[slot_index(slot)];
        if (high <= tail) break;
        vec4 colour = colour_of(uvec2(high, lows[slot_index(slot)]));
        light += colour.rgb * (transmittance * colour.a);
        transmittance *= 1.0 - colour.a;
    }
    level = vec4(srgb_from_linear(light + transmittance * average_over_opaque(ivec2(gl_FragCoord.xy))), 1.0);
}
