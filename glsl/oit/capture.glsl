// The start of every pass that stores fragments.
#include "oit/record.glsl"
#include "oit/surface.glsl"

// Fragments behind opaque surfaces must never run.
#ifndef COMPUTE_STAGE
layout(early_fragment_tests) in;
#endif

uniform int u_far_bits;

// Positive floats order like their bits, and 28 bits span 32 octaves of depth at full precision.
uint fragment_nearness() {
    return uint(clamp(u_far_bits - floatBitsToInt(max(fragment_depth(), 0.0)), 0, (1 << NEARNESS_BITS) - 1));
}

#if PIXEL_SAMPLES > 1
#include "oit/samples.glsl"
#include "oit/window_depth.glsl"

uniform bool u_is_hidden_somewhere;  // otherwise the opaque depth is not even cleared
uniform sampler2DMS u_depth_behind;
uniform mat4 u_sample_offsets;  // from the pixel's centre, two to a column

// As the depth buffer has it, which is linear across the picture. The slopes are taken before any fragment has left.
// `interpolateAtSample` would do, but llvmpipe 22.3 gives it the centre's value.
float centre_window_depth = as_in_depth_buffer(v_depth);
vec2 window_depth_slopes = vec2(dFdx(centre_window_depth), dFdy(centre_window_depth));

float window_depth_at(int i) {
    return centre_window_depth + dot(window_depth_slopes, i % 2 == 0 ? u_sample_offsets[i / 2].xy : u_sample_offsets[i / 2].zw);
}

// The depth test passes a fragment of which any sample is seen, and does not tell which.
uint samples_seen() {
    uint seen = uint(gl_SampleMaskIn[0]);
    if (u_is_hidden_somewhere) {
        ivec2 pixel = ivec2(gl_FragCoord.xy);
        EACH_SAMPLE(if (lies_behind(window_depth_at(i), texelFetch(u_depth_behind, pixel, i).r)) seen &= ~(1u << i);)
    }
    return seen;
}
#endif

Record record_of(vec4 colour) {
    uvec4 words = uvec4(0u);
    put_field(words, fragment_nearness(), NEARNESS_AT, NEARNESS_BITS);
#if ORDER_BITS > 0
    put_field(words, draw_order() + 1u, ORDER_AT, ORDER_BITS);
#endif
    put_field(words, max(uint(colour.a * ALPHA_STEPS + 0.5), 1u), ALPHA_AT, ALPHA_BITS);
#if HALF_RED_BITS > 0
    put_field(words, packHalf2x16(vec2(colour.r, 0.0)), HALF_RED_AT, HALF_RED_BITS);
    put_field(words, packHalf2x16(vec2(colour.g, 0.0)), HALF_GREEN_AT, HALF_GREEN_BITS);
    put_field(words, packHalf2x16(vec2(colour.b, 0.0)), HALF_BLUE_AT, HALF_BLUE_BITS);
#else
    put_field(words, packUnorm4x8(vec4(srgb_from_linear(colour.rgb), 0.0)), COLOUR_AT, COLOUR_BITS);
#endif
#if BLENDING_BITS > 0
    put_field(words, u_blend, BLENDING_AT, BLENDING_BITS);
#endif
#if PIXEL_SAMPLES > 1
    put_field(words, samples_seen(), COVERAGE_AT, COVERAGE_BITS);
#endif
    return RECORD_FROM(words);
}
