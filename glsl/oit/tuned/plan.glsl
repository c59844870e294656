// Queues a tile's deeper pixels. The workgroup has a lane for each pixel, and all of them call both functions.
#include "oit/tuned/queues.glsl"
#include "oit/tuned/scan.glsl"
#include "oit/tuned/stamps.glsl"

// Only counts of fragments may choose a pixel's shader: each rounds differently, and stamps differ from frame to frame.
// 8 and 32 were measured to be slower.
const int MOST_FRAGMENTS_ALONE = 16;

// For each pixel of a tile with batches, as a pair: the lanes needed up to and including it, and its fragments if it is in a batch.
layout(std430) writeonly restrict buffer Plans { uint plans[]; };

shared bool is_crowded[4];  // for each block

void begin_plan() {
    if (gl_LocalInvocationIndex < 4u) is_crowded[gl_LocalInvocationIndex] = false;
    barrier();
}

// Each batch stops before the first pixel that does not fit whole.
void queue_nth_batch(ivec2 tile, int nth) {
    int total = sums_through[TILE_PIXELS - 1];
    int start = 0, end = 0;
    for (int batch = 0; batch <= nth && start < total; batch++) {
        start = end;
        end = start + BATCH_LANES < total ? sums_through[lane_holding(start + BATCH_LANES) - 1] : total;
    }
    if (start == total) return;
    ivec2 blocks = first_block_of(tile) + (ivec2(lane_holding(start), lane_holding(end - 1)) >> 5);
    ENQUEUE(batches, uvec4(pack_pair(tile), pack_pair(ivec2(start, end)), starts[blocks.x], ends[blocks.y]))
}

// Its keys are copied to `stamps`, past as many places as there are fragments. The stamps need no more, and their own
// number differs from frame to frame. If the array is too small, the frame is drawn again with a larger one.
void queue_deep_pixel(ivec2 tile, int in_tile, uint count) {
    uint start = status.fragments + atomicAdd(status.copies, count);
    if (start + count > u_capacity) status.overflowed = 1u;
    else ENQUEUE(deep, uvec4(pack_pair(tile), in_tile, start, count))
}

// Returns whether the block was queued. The lanes of a block run in step, so one deep pixel takes the others with it.
bool queue_if_crowded(ivec2 tile, int count) {
    int in_tile = int(gl_LocalInvocationIndex);
    if (count > MOST_FRAGMENTS_ALONE) is_crowded[in_tile >> 5] = true;
    barrier();
    bool queued = is_crowded[in_tile >> 5];
    if (is_crowded[0] || is_crowded[1] || is_crowded[2] || is_crowded[3]) {
        bool is_deep = count > BATCH_LANES * RUN;
        if (is_deep) queue_deep_pixel(tile, in_tile, uint(count));
        int batched = queued && !is_deep ? count : 0;
        scan(lanes_for(batched));
        plans[first_block_of(tile) * 32 + in_tile] = pack_pair(ivec2(sums_through[in_tile], batched));
        queue_nth_batch(tile, in_tile);
    }
    return queued;
}
