#version 430
// Inserts each fragment among its pixel's layers, in the order of drawing. When they are full, the last two merge.
#extension GL_ARB_fragment_shader_interlock : require
#include "oit/capture.glsl"
#include "oit/mlab/layers.glsl"

layout(pixel_interlock_ordered) in;

void insert(uint nearness, uvec2 colour) {
    bool is_shifting = false;
    for (int slot = 0; slot < LAYERS; slot++) {
        int index = slot_index(slot);
        uint resident_nearness = nearnesses[index];
        is_shifting = is_shifting || nearness > resident_nearness;
        if (is_shifting) {
            uvec2 resident = colours[index];
            nearnesses[index] = nearness;
            colours[index] = colour;
            nearness = resident_nearness;
            colour = resident;
        }
        if (nearness == 0u) return;
    }
    int last = slot_index(LAYERS - 1);
    colours[last] = packed_colour(over(unpacked_colour(colours[last]), unpacked_colour(colour)));
}

void main() {
    vec4 colour = shade();
    uint nearness = (key_of(colour).x >> 4) + 1u;
    uvec2 stored = packed_colour(vec4(colour.rgb * colour.a, colour.a));
    beginInvocationInterlockARB();
    if (!is_invisible(colour.a)) insert(nearness, stored);
    endInvocationInterlockARB();
}
