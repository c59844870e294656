#version 330
// Each fragment covers a random share of the samples, as large as its alpha. Blending by the maximum is each sample's
// depth test.
#include "oit/surface.glsl"

uniform uint u_frame;

layout(location = 0) out vec4 quads[QUADS];

const uint SAMPLES = uint(QUADS * 4);

uint mixed(uint x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

// The samples get the strata of 0 to 1 in a random order, with one random offset within a stratum.
vec4 covered_depths(uint first_sample, uint random, float alpha) {
    uvec4 strata = ((first_sample + uvec4(0u, 1u, 2u, 3u)) * (random >> 8 | 1u) + (random >> 16)) & (SAMPLES - 1u);
    vec4 thresholds = (vec4(strata * 256u + (random & 255u)) + 0.5) / float(SAMPLES * 256u);
    return vec4(lessThan(thresholds, vec4(alpha))) * gl_FragCoord.z;
}

void main() {
    float alpha = fragment_alpha();
    if (is_invisible(alpha)) discard;
    uint pixel = uint(gl_FragCoord.y) << 16 | uint(gl_FragCoord.x);
    uint random = mixed(mixed(mixed(pixel) + draw_order()) + u_frame);
    quads[0] = covered_depths(0u, random, alpha);
#if QUADS > 1
    quads[1] = covered_depths(4u, random, alpha);
#endif
#if QUADS > 2
    quads[2] = covered_depths(8u, random, alpha);
    quads[3] = covered_depths(12u, random, alpha);
#endif
}
