// Per-pixel linked lists. Keys and links lie apart, so that fragments captured together write whole cache lines.
#include "oit/record.glsl"
#include "oit/status.glsl"

#ifndef LIST_ACCESS
#define LIST_ACCESS readonly
#endif

// Links count from 1. A read that a driver masks or finds out of range gives zero, and so ends the walk.
const uint END_OF_LIST = 0u;

layout(std430) LIST_ACCESS restrict buffer NodeKeys { Record node_keys[]; };
layout(std430) LIST_ACCESS restrict buffer NodeLinks { uint node_links[]; };
layout(std430) LIST_ACCESS restrict buffer Heads { uint heads[]; };
#if RANGED
layout(std430) LIST_ACCESS restrict buffer Counts { uint counts[]; };
#endif
