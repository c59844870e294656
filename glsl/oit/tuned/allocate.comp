#version 430
// Gives each block room for the stamps counted, and empties the queues. A lane takes a tile.
#define STAMP_ACCESS writeonly
#include "common/unroll.glsl"
#include "oit/tuned/queues.glsl"
#include "oit/tuned/stamps.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(std430) restrict buffer Counts { uint counts[]; };  // zero except while gathering

shared uint group_total;
shared uint group_start;

void main() {
    if (gl_GlobalInvocationID == uvec3(0u)) batches.queue = deep.queue = EMPTY_QUEUE;
    if (gl_LocalInvocationIndex == 0u) group_total = 0u;
    barrier();

    ivec2 tile = u_part_origin / TILE + ivec2(gl_GlobalInvocationID);
    bool inside = all(lessThan(tile * TILE, u_part_end));
    int block = first_block_of(tile);
    uvec4 counted = uvec4(0u);
    REPEAT_4(if (inside) counted[i] = counts[block + i];)
    uint start = atomicAdd(group_total, counted.x + counted.y + counted.z + counted.w);
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        group_start = atomicAdd(status.stamps, group_total);
        if (group_start > u_capacity || group_total > u_capacity - group_start) status.overflowed = 1u;
    }
    barrier();

    // The scatter moves each end along as it writes.
    start += group_start;
    if (inside) {
        REPEAT_4(starts[block + i] = start; ends[block + i] = start; counts[block + i] = 0u; start += counted[i];)
    }
}
