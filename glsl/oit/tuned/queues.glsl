// The work that resolve_tile.comp leaves to the other two resolves, one entry to a workgroup.
// `Queues` in tuned.rs sizes the buffers by the three numbers here.

// A batch is as many of a tile's pixels as fit in BATCH_LANES lanes, at one lane for every RUN fragments.
#define BATCH_LANES 128
// Runs of 16 need fewer merges, but twice the shared memory, and were measured to be slower.
#define RUN 8

// The first three words are an indirect dispatch. It has rows, since one dimension may be limited to 65,535.
struct Queue {
    uint columns;
    uint rows;
    uint layers;
    uint count;
};

const uint QUEUE_COLUMNS = 64u;
const Queue EMPTY_QUEUE = Queue(QUEUE_COLUMNS, 0u, 1u, 0u);

#define ENQUEUE(list, item) { \
    uint entry = atomicAdd(list.queue.count, 1u); \
    if (entry % QUEUE_COLUMNS == 0u) atomicMax(list.queue.rows, entry / QUEUE_COLUMNS + 1u); \
    list.entries[entry] = item; \
}

// May lie past the queue's count, in the last row.
uint own_entry() {
    return gl_WorkGroupID.y * QUEUE_COLUMNS + gl_WorkGroupID.x;
}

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

uint pack_pair(ivec2 pair) {
    return uint(pair.x | pair.y << 16);
}

ivec2 unpack_pair(uint word) {
    return ivec2(word & 0xffffu, word >> 16);
}

int lanes_for(int fragments) {
    return (fragments + RUN - 1) / RUN;
}
