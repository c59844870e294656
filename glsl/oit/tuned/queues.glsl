// The work that resolve_tile.comp leaves to the other two resolves.
// `Queues` in stamps.rs sizes the buffers by the two numbers here.
#include "oit/queue.glsl"

// A batch is as many of a tile's pixels as fit in BATCH_LANES lanes, at one lane for every RUN fragments.
#define BATCH_LANES 128
// Runs of 16 need fewer merges, but twice the shared memory, and were measured to be slower.
#define RUN 8

// An entry is the tile, and the start and end of its lanes among the tile's, as pairs; then those of its stamps.
layout(std430) restrict buffer Batches {
    Queue queue;
    uvec4 entries[];
} batches;

// An entry is the tile as a pair, the pixel within it, and where in `stamps` it has room for how many keys.
layout(std430) restrict buffer Deep {
    Queue queue;
    uvec4 entries[];
} deep;

int lanes_for(int fragments) {
    return (fragments + RUN - 1) / RUN;
}
