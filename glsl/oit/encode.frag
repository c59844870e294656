#version 330
// The opaque picture, with whatever has been blended into it.
#include "oit/resolve.glsl"

vec4 sample_colour(ivec2 pixel, int i) {
    return opaque_sample(pixel, i);
}
