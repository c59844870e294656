#version 430
// Each run claims room with one atomic addition. The counter goes on past the capacity, so it tells what was needed.
#include "experiments/expansion/tile.glsl"

layout(std430) restrict buffer ResultHeader { Header result; };
layout(std430) restrict writeonly buffer Result { Item results[]; };
uniform uint u_capacity;

void main() {
    if (this_group() >= tiles_of(source.written)) return;
    uint outputs = load_run(this_group());
    if (outputs == 0u) return;
    uint start = atomicAdd(result.generated, outputs);
    EACH_ITEM(
        uint end = min(start + counts[i], u_capacity);
        for (uint at = start; at < end; at++) results[at] = output_of(items[i], neighbour(i + 1), at - start);
        start += counts[i];
    )
}
