// Per-pixel linked lists. A node is three separate words, since a uvec2 would pad it to 16 bytes.
#include "oit/status.glsl"

#ifndef LIST_ACCESS
#define LIST_ACCESS readonly
#endif

struct Node {
    uint key_high;
    uint key_low;
    uint next;
};

// Links count from 1. A read that a driver masks or finds out of range gives zero, and so ends the walk.
const uint END_OF_LIST = 0u;

layout(std430) LIST_ACCESS restrict buffer Nodes { Node nodes[]; };
layout(std430) LIST_ACCESS restrict buffer Heads { uint heads[]; };
#if RANGED
layout(std430) LIST_ACCESS restrict buffer Counts { uint counts[]; };
#endif
