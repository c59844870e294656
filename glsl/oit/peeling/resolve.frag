#version 330
// The layers peeled from the front, over those from the back, over the opaque picture. Alpha holds transmittance.
#include "oit/resolve.glsl"

uniform sampler2D u_front;
uniform sampler2D u_back;

vec4 over(sampler2D layers, ivec2 pixel, vec4 behind) {
    vec4 blended = texelFetch(layers, pixel, 0);
    return vec4(blended.rgb, 1.0 - blended.a) + blended.a * behind;
}

vec4 sample_colour(ivec2 pixel, int i) {
    vec4 behind = opaque_sample(pixel, i);
#if DUAL
    behind = over(u_back, pixel, behind);
#endif
    return over(u_front, pixel, behind);
}
