// The work of binning. A group is GROUP triangles in a row, and each workgroup of bin.comp takes a share of the blocks
// in their boxes, so that a few large triangles keep the device as busy as many small ones.
#include "oit/queue.glsl"

#define GROUP 64
const ivec2 BLOCK = ivec2(4, 8);

// An entry is the group, then 6 bits each for the last of its shares and for this one.
layout(std430) restrict buffer Shares {
    Queue queue;
    uint entries[];
} shares;

uniform uint u_slots;  // how many transparent triangles there are

// How many columns and rows of blocks a box of pixels touches.
ivec2 blocks_over(ivec2 first, ivec2 end) {
    return all(lessThan(first, end)) ? (end - 1) / BLOCK - first / BLOCK + 1 : ivec2(0);
}
