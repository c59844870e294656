// The two ends of a resolve of one sample: what lies behind the transparent surfaces, and what the screen takes.
#include "oit/picture.glsl"

// Of the opaque surfaces and the background.
vec3 opaque_light(ivec2 pixel) {
    return opaque_sample(pixel, 0).rgb;
}

vec4 screen_colour(vec3 light) {
    return level_of_toned(toned_sample(vec4(light, 1.0)));
}
