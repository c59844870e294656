// A stamp is a stretch of the stream whose fragments lie in one block, in the order of `index_of`. Its two words:
//   x  its first fragment, or for `binned` its triangle; and in the low 2 bits the block's place in its tile
//   y  a bit for each pixel that it covers
#include "oit/status.glsl"

#ifndef STAMP_ACCESS
#define STAMP_ACCESS readonly
#endif

// Past the stamps, resolve_deep.comp sorts keys here.
layout(std430) STAMP_ACCESS restrict buffer Stamps { uvec2 stamps[]; };
// A block's stamps are stamps[starts[block] .. ends[block] - 1], and a tile's blocks follow one another.
layout(std430) STAMP_ACCESS restrict buffer Starts { uint starts[]; };
layout(std430) STAMP_ACCESS restrict buffer Ends { uint ends[]; };

uvec2 stamp_of(uint first_fragment, uint block, uint covered) {
    return uvec2(first_fragment << 2 | block & 3u, covered);
}

bool covers(uint covered, int in_block) {
    return (covered & 1u << in_block) != 0u;
}

// What `record_at` takes, for a pixel that the stamp covers.
uint fragment_of(uvec2 stamp, int in_block) {
#ifdef BINNED
    return stamp.x >> 2;
#else
    return (stamp.x >> 2) + uint(bitCount(stamp.y & (1u << in_block) - 1u));
#endif
}
