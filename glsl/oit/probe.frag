#version 430
// Writes the fragments of chosen pixels to a flat buffer, for the CPU to sort and blend. It shares no storage code
// with any technique.
#include "oit/capture.glsl"

struct Fragment {
    vec4 colour;
    uvec2 key;
    uint pixel;
    uint triangle;
    float depth;
    float window_depth;
    uint position;
};

layout(std430) buffer Tally { uint tally; };
layout(std430) writeonly buffer Fragments { Fragment fragments[]; };
uniform sampler2D u_chosen;
uniform uint u_capacity;
uniform int u_first_triangle;

void main() {
    vec4 colour = shade();
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (is_invisible(colour.a) || texelFetch(u_chosen, pixel, 0).r == 0.0) return;
    uint slot = atomicAdd(tally, 1u);
    uint index = uint(pixel.y * textureSize(u_chosen, 0).x + pixel.x);
    uint triangle = uint(u_first_triangle + gl_PrimitiveID);
    uint position = uint(pixel.y << 16 | pixel.x);
    if (slot < u_capacity) fragments[slot] = Fragment(colour, key_of(colour), index, triangle, v_depth, gl_FragCoord.z, position);
}
