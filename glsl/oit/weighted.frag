#version 330
// Weighted blended transparency. EQUATION is the weight's number in McGuire and Bavoil's paper, or 0 for none.
#include "oit/average.glsl"
#include "oit/depth_range.glsl"
#include "oit/surface.glsl"

float weight_of(float alpha, float share) {
    // The weights were tuned for depths from 0.1 to 500.
    float z = mix(0.1, 500.0, share);
#if EQUATION == 7
    return alpha * clamp(10.0 / (1e-5 + pow(z / 5.0, 2.0) + pow(z / 200.0, 6.0)), 1e-2, 3e3);
#elif EQUATION == 8
    return alpha * clamp(10.0 / (1e-5 + pow(z / 10.0, 3.0) + pow(z / 200.0, 6.0)), 1e-2, 3e3);
#elif EQUATION == 9
    return alpha * clamp(0.03 / (1e-5 + pow(z / 200.0, 4.0)), 1e-2, 3e3);
#elif EQUATION == 10
    return alpha * max(3e3 * (1.0 - share) * (1.0 - share) * (1.0 - share), 1e-2);
#else
    return 1.0;
#endif
}

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) discard;
    add_to_average(colour, weight_of(colour.a, depth_share(v_depth)));
}
