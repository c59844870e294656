#version 330
// Weights each fragment by the share of samples that nothing nearer covers. Blending sums the colours and weights, and
// multiplies the transmittances in the first target's alpha.
#include "oit/surface.glsl"

uniform sampler2D u_quad_0, u_quad_1, u_quad_2, u_quad_3;
uniform uint u_frame;

layout(location = 0) out vec4 light_and_alpha;
layout(location = 1) out vec4 weight_sum;

float samples_that_see(sampler2D quad) {
    return dot(step(texelFetch(quad, ivec2(gl_FragCoord.xy), 0), vec4(gl_FragCoord.z)), vec4(1.0));
}

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) discard;
    float visible = samples_that_see(u_quad_0);
#if QUADS > 1
    visible += samples_that_see(u_quad_1);
#endif
#if QUADS > 2
    visible += samples_that_see(u_quad_2) + samples_that_see(u_quad_3);
#endif
    weight_sum = vec4(colour.a * visible / float(QUADS * 4));
    // The transmittance is exact after one frame.
    light_and_alpha = vec4(colour.rgb * weight_sum.r, u_frame == 0u ? colour.a : 0.0);
}
