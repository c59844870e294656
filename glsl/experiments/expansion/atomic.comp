#version 430
// Each run claims room with one atomic addition. The counter goes on past the capacity, so it tells what was needed.
#include "experiments/expansion/tile.glsl"

layout(std430) restrict buffer ResultHeader { Header result; };
layout(std430) restrict writeonly buffer Result { Item results[]; };
uniform uint u_capacity;

void append(uint outputs) {
    uint start = atomicAdd(result.generated, outputs);
    EACH_ITEM(
        uint end = min(start + counts[i], u_capacity);
        for (uint at = start; at < end; at++) results[at] = output_of(items[i], neighbour(i + 1), at - start);
        start += counts[i];
    )
}

void main() {
    uvec2 tiles = tiles_of_group(gl_WorkGroupID.x);
    for (uint tile = tiles.x; tile < tiles.y; tile++) {
        fetch(tile);
        uint outputs = take_run(tile);
        if (outputs > 0u) append(outputs);
    }
}
