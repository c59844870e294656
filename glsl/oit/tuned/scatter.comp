#version 430
#define KEY_ACCESS writeonly
#include "oit/tuned/stream.glsl"

void visit(uint fragment) {
    uvec2 key = stream_keys[fragment];
    keys[atomicAdd(ends[stream_pixels[fragment]], 1u)] = key;
}
