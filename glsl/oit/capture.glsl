// The start of every pass that stores fragments.
#include "oit/record.glsl"
#include "oit/surface.glsl"

// Fragments behind opaque surfaces must never run.
layout(early_fragment_tests) in;

uniform int u_far_bits;

// Positive floats order like their bits, and 28 bits span 32 octaves of depth at full precision.
uint fragment_nearness() {
    return uint(clamp(u_far_bits - floatBitsToInt(max(fragment_depth(), 0.0)), 0, (1 << NEARNESS_BITS) - 1));
}

Record record_of(vec4 colour) {
    uvec4 words = uvec4(0u);
    put_field(words, fragment_nearness(), NEARNESS_AT, NEARNESS_BITS);
#if ORDER_BITS > 0
    put_field(words, draw_order() + 1u, ORDER_AT, ORDER_BITS);
#endif
    put_field(words, max(uint(colour.a * ALPHA_STEPS + 0.5), 1u), ALPHA_AT, ALPHA_BITS);
    put_field(words, packUnorm4x8(vec4(srgb_from_linear(colour.rgb), 0.0)), COLOUR_AT, COLOUR_BITS);
    return RECORD_FROM(words);
}
