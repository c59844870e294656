#version 430
// Each tile's number of outputs.
#include "experiments/expansion/tile.glsl"
#include "experiments/expansion/prefix.glsl"

layout(std430) restrict writeonly buffer Tiles { uint tile_outputs[]; };

void main() {
    uint tile = this_group();
    if (tile < tiles_of(source.written)) {
        uint total;
        sum_before(load_run(tile), total);
        if (gl_LocalInvocationIndex == 0u) tile_outputs[tile] = total;
    }
}
