#version 430
// Appends each fragment, with its pixel, to one stream.
#include "oit/append.glsl"
#include "oit/capture.glsl"

layout(std430) writeonly restrict buffer StreamKeys { Record stream_keys[]; };
layout(std430) writeonly restrict buffer StreamPixels { int stream_pixels[]; };

void main() {
    vec4 colour = shade();
    uint slot;
    if (is_invisible(colour.a)) return;
    if (!take_slot(slot)) return;
    stream_keys[slot] = record_of(colour);
    stream_pixels[slot] = index_of(ivec2(gl_FragCoord.xy));
}
