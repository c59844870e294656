#version 430
// Appends each fragment to its pixel's span.
#define KEY_ACCESS writeonly
#include "oit/capture.glsl"
#include "oit/tuned/spans.glsl"

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) return;
    uint slot = atomicAdd(ends[index_of(ivec2(gl_FragCoord.xy))], 1u);
    uvec2 key = key_of(colour);
    if (slot < u_capacity) keys[slot] = key;
}
