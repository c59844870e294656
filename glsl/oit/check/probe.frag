#version 430
// Writes the fragments of chosen pixels to a flat buffer, for the CPU to sort and blend. It shares no storage code
// with any technique.
#include "oit/capture.glsl"
#include "oit/position.glsl"

struct Fragment {
    vec4 colour;
    uvec4 record;
    vec4 place;
    uint position;
    uint triangle;
    float depth;
    float window_depth;
#if PIXEL_SAMPLES > 1
    float sample_depths[8];
#endif
};

layout(std430) buffer Tally { uint tally; };
layout(std430) writeonly buffer Fragments { Fragment fragments[]; };
uniform sampler2D u_chosen;
uniform uint u_capacity;

void main() {
    Fragment own;
    own.colour = shade();
    own.place = vec4(fragment_position(), pixel_span(fragment_position()));
    ivec2 pixel = ivec2(place_in_picture());
    if (is_invisible(own.colour.a) || texelFetch(u_chosen, pixel, 0).r == 0.0) return;
    Record record = record_of(own.colour);
    own.record = WORDS_OF(record);
    own.position = uint(pixel.y << 16 | pixel.x);
    own.triangle = draw_order();
    own.depth = fragment_depth();
    own.window_depth = gl_FragCoord.z;
#if PIXEL_SAMPLES > 1
    REPEAT_8(own.sample_depths[i] = 0.0;)
    EACH_SAMPLE(if ((gl_SampleMaskIn[0] >> i & 1) != 0) own.sample_depths[i] = window_depth_at(i);)
#endif
    uint slot = atomicAdd(tally, 1u);
    if (slot < u_capacity) fragments[slot] = own;
}
