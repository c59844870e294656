#version 430
// Writes each stamp beside the others of its block.
#define STAMP_ACCESS
#include "oit/tuned/stamps.glsl"
#include "oit/tuned/stream.glsl"

// The pixels that each lane adds to a stamp begun by an earlier lane.
shared uint continuations[LANES];

void visit(uint first_fragment, uvec4 pixels, bvec4 continues) {
    uint lane = gl_LocalInvocationIndex;
    uvec4 bits = uvec4(1u) << (pixels & 31u);
    uint continuation = 0u;
    REPEAT_4(continuation = continues[3 - i] ? continuation | bits[3 - i] : 0u;)
    continuations[lane] = continuation;
    barrier();

    uint rest = 0u;
    for (uint next = lane + 1u; next < uint(LANES); next++) {
        rest |= continuations[next];
        if (bitCount(continuations[next]) < 4) break;
    }
    // What the stamp that begins at each fragment covers, or nothing if none begins there.
    uvec4 covered;
    REPEAT_4(
        rest |= bits[3 - i];
        covered[3 - i] = continues[3 - i] || pixels[3 - i] == NO_PIXEL ? 0u : rest;
        if (!continues[3 - i]) rest = 0u;
    )
    // All the atomics come first, so that their latencies overlap.
    uvec4 places = uvec4(0u);
    REPEAT_4(if (covered[i] != 0u) places[i] = atomicAdd(ends[pixels[i] >> 5], 1u);)
    REPEAT_4(if (covered[i] != 0u) stamps[places[i]] = stamp_of(first_fragment + uint(i), pixels[i] >> 5, covered[i]);)
}
