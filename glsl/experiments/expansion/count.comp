#version 430
// Each workgroup's number of outputs.
#include "experiments/expansion/tile.glsl"
#include "experiments/expansion/prefix.glsl"

layout(std430) restrict writeonly buffer Totals { uint group_outputs[]; };

void main() {
    uvec2 tiles = tiles_of_group(gl_WorkGroupID.x);
    uint outputs = 0u, total;
    for (uint tile = tiles.x; tile < tiles.y; tile++) {
        fetch(tile);
        outputs += take_run(tile);
    }
    sum_before(outputs, total);
    if (gl_LocalInvocationIndex == 0u) group_outputs[gl_WorkGroupID.x] = total;
}
