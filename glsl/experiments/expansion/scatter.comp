#version 430
// Writes each tile's outputs. They are put in order in shared memory first, a window at a time, so that neighbouring
// invocations write neighbouring addresses.
#include "experiments/expansion/tile.glsl"
#include "experiments/expansion/prefix.glsl"

layout(std430) restrict readonly buffer Starts { uint tile_starts[]; };
layout(std430) restrict writeonly buffer Result { Item results[]; };
uniform uint u_capacity;

// A tile whose items give two outputs on average fits in one window.
const uint WINDOW = uint(TILE_ITEMS) * 9u / 4u;
const uint FEW = 4u;
shared Item staged[WINDOW];

// For a run that lies within the window and has only small counts: no loops.
void stage_whole_run(uint at) {
    EACH_ITEM(
        if (counts[i] > 0u) staged[at] = output_of(items[i], neighbour(i + 1), 0u);
        if (counts[i] > 1u) staged[at + 1u] = output_of(items[i], neighbour(i + 1), 1u);
        if (counts[i] > 2u) staged[at + 2u] = output_of(items[i], neighbour(i + 1), 2u);
        if (counts[i] > 3u) staged[at + 3u] = output_of(items[i], neighbour(i + 1), 3u);
        at += counts[i];
    )
}

void stage_part_of_run(uint start, uint window) {
    EACH_ITEM(
        uint end = min(start + counts[i], window + WINDOW);
        for (uint at = max(start, window); at < end; at++) {
            staged[at - window] = output_of(items[i], neighbour(i + 1), at - start);
        }
        start += counts[i];
    )
}

void scatter(uint tile) {
    uint tile_start = tile_starts[tile];
    uint outputs = load_run(tile);
    uint total;
    uint start = tile_start + sum_before(outputs, total);
    uint tile_end = min(tile_start + total, u_capacity);
    uint largest = 0u;
    EACH_ITEM(largest = max(largest, counts[i]);)

    // Windows start on a cache line.
    for (uint window = tile_start & ~31u; window < tile_end; window += WINDOW) {
        if (largest <= FEW && start >= window && start + outputs <= window + WINDOW) {
            stage_whole_run(start - window);
        } else {
            stage_part_of_run(start, window);
        }
        barrier();
        uint end = min(window + WINDOW, tile_end);
        uint at = window + gl_LocalInvocationIndex;
        for (at += at < tile_start ? uint(THREADS) : 0u; at < end; at += uint(THREADS)) {
            results[at] = staged[at - window];
        }
        barrier();
    }
}

void main() {
    uint tiles = tiles_of(source.written);
    // Last tile first, since counting has just left those in the cache.
    if (this_group() < tiles) scatter(tiles - 1u - this_group());
}
