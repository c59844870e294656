#version 330
// The weighted average of a pixel's fragments, over the opaque picture.
#include "oit/resolve.glsl"

uniform sampler2D u_light_sum;
uniform sampler2D u_weight_sum;

vec4 sample_colour(ivec2 pixel, int i) {
    vec4 sum = texelFetch(u_light_sum, pixel, 0);
    vec3 average = sum.rgb / max(texelFetch(u_weight_sum, pixel, 0).r, 1e-30);
    return mix(vec4(average, 1.0), opaque_sample(pixel, i), sum.a);
}
