#version 430
// One workgroup turns each tile's number of outputs into the place of its first, and writes the new list's header.
#include "experiments/expansion/list.glsl"
#include "experiments/expansion/prefix.glsl"

layout(local_size_x = THREADS) in;

layout(std430) restrict readonly buffer Tiles { uvec4 tile_outputs[]; };
layout(std430) restrict writeonly buffer Starts { uvec4 tile_starts[]; };
layout(std430) restrict writeonly buffer ResultHeader { Header result; };
uniform uint u_capacity;

uvec4 outputs_of(uint quad, uint tiles) {
    return tile_outputs[quad] * uvec4(lessThan(quad * 4u + uvec4(0u, 1u, 2u, 3u), uvec4(tiles)));
}

void main() {
    uint tiles = tiles_of(source.written);
    uint quads = (tiles + 3u) / 4u;
    uint share = (quads + uint(THREADS) - 1u) / uint(THREADS);
    uint first = gl_LocalInvocationIndex * share;
    uint end = min(first + share, quads);

    uvec4 sums = uvec4(0u);
    for (uint quad = first; quad < end; quad++) sums += outputs_of(quad, tiles);
    uint total;
    uint start = sum_before(sums.x + sums.y + sums.z + sums.w, total);
    for (uint quad = first; quad < end; quad++) {
        uvec4 outputs = outputs_of(quad, tiles);
        tile_starts[quad] = start + uvec4(0u, outputs.x, outputs.x + outputs.y, outputs.x + outputs.y + outputs.z);
        start += outputs.x + outputs.y + outputs.z + outputs.w;
    }

    if (gl_LocalInvocationIndex == 0u) {
        uint written = min(total, u_capacity);
        uint groups = tiles_of(written);
        result = Header(min(groups, ROW_TILES), (groups + ROW_TILES - 1u) / ROW_TILES, 1u, written, total);
    }
}
