#version 430
// Writes each tile's outputs. They are put in order in shared memory first, a window at a time, so that neighbouring
// invocations write neighbouring addresses.
#include "experiments/expansion/tile.glsl"
#include "experiments/expansion/prefix.glsl"

layout(std430) restrict readonly buffer Starts { uint group_starts[]; };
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

// Gives the tile's number of outputs.
uint scatter(uint outputs, uint tile_start) {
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
        if (end < tile_end) barrier();
    }
    return total;
}

void main() {
    // Last first, since counting has just left those in the cache.
    uint group = source.groups_x - 1u - gl_WorkGroupID.x;
    uvec2 tiles = tiles_of_group(group);
    uint start = group_starts[group];
    fetch(tiles.x);
    for (uint tile = tiles.x; tile < tiles.y; tile++) {
        uint outputs = take_run(tile);
        // The next tile is on its way while this one is written.
        if (tile + 1u < tiles.y) fetch(tile + 1u);
        start += scatter(outputs, start);
    }
}
