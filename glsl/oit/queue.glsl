// A list of work that one shader leaves to another, one entry to a workgroup.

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

uint pack_pair(ivec2 pair) {
    return uint(pair.x | pair.y << 16);
}

ivec2 unpack_pair(uint word) {
    return ivec2(word & 0xffffu, word >> 16);
}
