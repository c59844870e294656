// Each pixel's fragments lie side by side: keys[starts[pixel] .. ends[pixel] - 1].
#include "oit/status.glsl"

#ifndef KEY_ACCESS
#define KEY_ACCESS readonly
#endif

layout(std430) KEY_ACCESS restrict buffer Keys { uvec2 keys[]; };
layout(std430) restrict buffer Counts { uint counts[]; };  // zero except while gathering
layout(std430) restrict buffer Starts { uint starts[]; };
layout(std430) restrict buffer Ends { uint ends[]; };

// Pixels too deep for one workgroup's shared memory. The first three words are an indirect dispatch.
layout(std430) restrict buffer Deep {
    uint groups_x;
    uint groups_y;
    uint groups_z;
    uint count;
    ivec2 pixels[];
} deep;
