// The weighted average of a pixel's fragments, over the opaque picture.

uniform sampler2D u_light_sum;
uniform sampler2D u_weight_sum;
uniform sampler2D u_opaque;

vec3 average_over_opaque(ivec2 pixel) {
    vec4 sum = texelFetch(u_light_sum, pixel, 0);
    vec3 average = sum.rgb / max(texelFetch(u_weight_sum, pixel, 0).r, 1e-30);
    return mix(average, texelFetch(u_opaque, pixel, 0).rgb, sum.a);
}
