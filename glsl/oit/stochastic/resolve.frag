#version 330
// The weighted average of a pixel's fragments, over the opaque picture.
#include "oit/screen.glsl"

uniform sampler2D u_light_sum;
uniform sampler2D u_weight_sum;

out vec4 level;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 sum = texelFetch(u_light_sum, pixel, 0);
    vec3 average = sum.rgb / max(texelFetch(u_weight_sum, pixel, 0).r, 1e-30);
    level = screen_colour(mix(average, opaque_light(pixel), sum.a));
}
