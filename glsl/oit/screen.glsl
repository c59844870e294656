// The two ends of a resolve: what lies behind the transparent surfaces, and what the screen takes.
#include "common/srgb.glsl"

uniform sampler2D opaque;

// Of the opaque surfaces and the background.
vec3 opaque_light(ivec2 pixel) {
    return texelFetch(opaque, pixel, 0).rgb;
}

vec4 screen_colour(vec3 light) {
    return vec4(srgb_from_linear(light), 1.0);
}
