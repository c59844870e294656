#version 430
#include "oit/tuned/stream.glsl"

void visit(uint fragment) {
    atomicAdd(counts[stream_pixels[fragment]], 1u);
}
