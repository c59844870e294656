#version 330
// Weights each fragment by the transmittance in front of it, as the pixel's moments bound it.
#include "oit/average.glsl"
#include "oit/depth_range.glsl"
#include "oit/moments/bound.glsl"
#include "oit/quads.glsl"
#include "oit/surface.glsl"

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) discard;
    vec4 quads[QUADS];
    read_quads(quads);
    float absorbance = max(quads[0].x, 1e-10);
    float moments[MOMENTS + 1];
    for (int i = 0; i <= MOMENTS; i++) moments[i] = quads[i / 4][i % 4] / absorbance;
    float share = share_in_front(moments, warped_depth_share(v_depth) * 2.0 - 1.0);
    // Far above the smallest float, so that a pixel's weights cannot all vanish.
    add_to_average(colour, exp(-min(absorbance * share, 40.0)));
}
