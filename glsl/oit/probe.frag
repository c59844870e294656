#version 430
// Writes the fragments of chosen pixels to a flat buffer, for the CPU to sort and blend. It shares no storage code
// with any technique.
#include "oit/capture.glsl"

struct Fragment {
    vec4 colour;
    uvec4 record;
    uint position;
    uint triangle;
    float depth;
    float window_depth;
};

layout(std430) buffer Tally { uint tally; };
layout(std430) writeonly buffer Fragments { Fragment fragments[]; };
uniform sampler2D u_chosen;
uniform uint u_capacity;

void main() {
    vec4 colour = shade();
    ivec2 pixel = ivec2(place_in_picture());
    if (is_invisible(colour.a) || texelFetch(u_chosen, pixel, 0).r == 0.0) return;
    uint slot = atomicAdd(tally, 1u);
    Record record = record_of(colour);
    uint position = uint(pixel.y << 16 | pixel.x);
    Fragment fragment = Fragment(colour, WORDS_OF(record), position, draw_order(), fragment_depth(), gl_FragCoord.z);
    if (slot < u_capacity) fragments[slot] = fragment;
}
