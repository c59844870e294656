// Reduce-then-scan in CUDA, with warp shuffles for the prefix sums. One of COUNT, SCAN and SCATTER picks the pass.
// The rule is that of rule.glsl. A header is a list's written and generated lengths.

typedef unsigned int uint;

struct __align__(4 * WORDS) Item {
    uint words[WORDS];
};

#if CURVE
__device__ bool is_guard(Item point) {
    return point.words[0] == 0xffffffffu;
}

__device__ uint gap(Item a, Item b) {
    uint x = __usad(a.words[0], b.words[0], 0), y = __usad(a.words[1], b.words[1], 0);
    return max(x, y) + min(x, y) / 2;
}

__device__ uint rank(uint x, uint y) {
    uint mixed = x * 0x9e3779b1u + y;
    return (mixed ^ mixed >> 15) * 0x85ebca6bu;
}

__device__ uint rank(Item point) {
    return rank(point.words[0], point.words[1]);
}

// A curve ends in guards, so any other point has both neighbours.
__device__ uint count_of(Item item, const Item *place, uint spacing) {
    if (is_guard(item) || is_guard(place[1])) return 1;
    Item before = place[-1], after = place[1];
    if (!is_guard(before) && gap(before, after) < spacing && rank(item) < min(rank(before), rank(after))) return 0;
    return gap(item, after) > spacing ? 2 : 1;
}

__device__ Item output_of(Item item, const Item *place, uint copy) {
    if (copy == 0) return item;
    uint x = item.words[0], y = item.words[1], next_x = place[1].words[0], next_y = place[1].words[1];
    int along_x = next_x - x, along_y = next_y - y, bend = int((rank(x + next_x, y + next_y) >> 16) % 9) - 4;
    return {{x + (along_x >> 1) + (-along_y >> 4) * bend, y + (along_y >> 1) + (along_x >> 4) * bend}};
}
#else
__device__ uint count_of(Item item, const Item *, uint) {
    return item.words[0] & 0xfffu;
}

__device__ Item output_of(Item item, const Item *, uint copy) {
    item.words[0] = (item.words[0] & ~0xfffu) | copy;
    return item;
}
#endif

__device__ uint sum_up_to_lane(uint value) {
    for (uint reach = 1; reach < 32; reach *= 2) {
        uint earlier = __shfl_up_sync(0xffffffffu, value, reach);
        if (threadIdx.x % 32 >= reach) value += earlier;
    }
    return value;
}

// An exclusive prefix sum over the block. A kernel may call it once.
__device__ uint sum_before(uint value, uint &total) {
    __shared__ uint warp_totals[32];
    uint lane = threadIdx.x % 32, warp = threadIdx.x / 32, own = sum_up_to_lane(value);
    if (lane == 31) warp_totals[warp] = own;
    __syncthreads();
    uint warp_total = lane < COLUMNS / 32 ? warp_totals[lane] : 0, warps = sum_up_to_lane(warp_total);
    total = __shfl_sync(0xffffffffu, warps, 31);
    return __shfl_sync(0xffffffffu, warps - warp_total, warp) + own - value;
}

extern "C" __global__ void __launch_bounds__(COLUMNS)
run(const uint *__restrict__ source_header, const Item *__restrict__ source, uint *tiles, uint *result_header,
    Item *__restrict__ result, uint capacity, uint spacing) {
    uint length = source_header[0], tile_count = (length + TILE_ITEMS - 1) / TILE_ITEMS, outputs = 0, total;
#if SCAN
    // Turns each tile's number of outputs into the place of its first.
    uint share = (tile_count + COLUMNS - 1) / COLUMNS, first = threadIdx.x * share, end = min(first + share, tile_count);
    for (uint tile = first; tile < end; tile++) outputs += tiles[tile];
    uint start = sum_before(outputs, total);
    for (uint tile = first; tile < end; tile++) {
        uint own = tiles[tile];
        tiles[tile] = start;
        start += own;
    }
    if (threadIdx.x == 0) result_header[0] = min(total, capacity), result_header[1] = total;
#else
    // There is no indirect launch, so the grid covers the list's capacity. Scattering goes backwards, since counting
    // has just left the last tiles in the cache.
    if (blockIdx.x >= tile_count) return;
    const uint RUN = TILE_ITEMS / COLUMNS;
    struct __align__(16) Run {
        Item items[RUN];
    };
    uint tile = SCATTER ? tile_count - 1 - blockIdx.x : blockIdx.x, first = tile * TILE_ITEMS + threadIdx.x * RUN;
    // Lists are padded to whole tiles.
    Run own = *reinterpret_cast<const Run *>(source + first);
    uint counts[RUN];
#pragma unroll
    for (uint i = 0; i < RUN; i++) {
        counts[i] = first + i < length ? count_of(own.items[i], source + first + i, spacing) : 0;
        outputs += counts[i];
    }
#if COUNT
    sum_before(outputs, total);
    if (threadIdx.x == 0) tiles[tile] = total;
#else
    // Outputs are put in order in shared memory, a window at a time, so that neighbours write neighbouring addresses.
    const uint WINDOW = TILE_ITEMS * 9 / 4;
    __shared__ Item staged[WINDOW];
    uint tile_start = tiles[tile], run_start = tile_start + sum_before(outputs, total);
    for (uint window = tile_start, tile_end = min(tile_start + total, capacity); window < tile_end; window += WINDOW) {
        uint start = run_start, end = min(window + WINDOW, tile_end);
#pragma unroll
        for (uint i = 0; i < RUN; start += counts[i++]) {
#pragma unroll 1
            for (uint at = max(start, window); at < min(start + counts[i], end); at++) {
                staged[at - window] = output_of(own.items[i], source + first + i, at - start);
            }
        }
        __syncthreads();
        for (uint at = window + threadIdx.x; at < end; at += COLUMNS) result[at] = staged[at - window];
        __syncthreads();
    }
#endif
#endif
}
