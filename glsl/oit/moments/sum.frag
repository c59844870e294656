#version 330
// With additive blending, sums absorbance times each power of depth, from the zeroth to MOMENTS.
#include "oit/depth_range.glsl"
#include "oit/surface.glsl"

layout(location = 0) out vec4 quads[QUADS];

void main() {
    float alpha = alpha_of(base_colour().a);
    if (is_invisible(alpha)) discard;
    float z = warped_depth_share(v_depth) * 2.0 - 1.0;
    vec4 terms = -log(1.0 - min(alpha, 0.9999)) * vec4(1.0, z, z * z, z * z * z);
    float step_of_four = (z * z) * (z * z);
    quads[0] = terms;
    quads[1] = terms * step_of_four;
#if QUADS > 2
    quads[2] = terms * step_of_four * step_of_four;
#endif
}
