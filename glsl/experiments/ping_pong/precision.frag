#version 110
// Whether arithmetic (red), an interpolated coordinate (green) and the sampler (blue) each keep the bit `u_last`.
#include "experiments/ping_pong/dialect.glsl"

// Two uniforms, so that the compiler cannot cancel them.
uniform float u_one;
uniform float u_also_one;
uniform float u_last;
// A black and a white texel, repeating, and a whole number so large that a quarter is its last bit.
uniform sampler2D u_stripes;
uniform float u_far;

float keeps_last(float sum) {
    return abs(max(sum, u_also_one) - u_also_one - u_last) < u_last * 0.5 ? 1.0 : 0.0;
}

void main() {
    float black = texture(u_stripes, vec2(u_far + 0.25, 0.5)).x;
    float white = texture(u_stripes, vec2(u_far + 0.75, 0.5)).x;
    result = vec4(keeps_last(u_one + u_last), keeps_last(v_place.x), white - black, 1.0);
}
