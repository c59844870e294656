// The start of every pass that stores fragments.
#include "oit/key.glsl"
#include "oit/surface.glsl"

// Fragments behind opaque surfaces must never run.
layout(early_fragment_tests) in;

uniform int u_far_bits;

// Positive floats order like their bits, and 28 bits span 32 octaves of depth at full precision.
uvec2 key_of(vec4 colour) {
    uint nearness = uint(clamp(u_far_bits - floatBitsToInt(max(v_depth, 0.0)), 0, (1 << 28) - 1));
    uint alpha = max(uint(colour.a * ALPHA_STEPS + 0.5), 1u);
    return uvec2(nearness << 4 | alpha >> 8, alpha << 24 | packUnorm4x8(vec4(srgb_from_linear(colour.rgb), 0.0)));
}
