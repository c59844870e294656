#version 430
// Gives each pixel room for the fragments counted, with one global atomic a tile.
#include "oit/tuned/spans.glsl"

layout(local_size_x = TILE_WIDTH, local_size_y = TILE_HEIGHT) in;

uniform sampler2D u_counts;

shared uint tile_total;
shared uint tile_start;

void main() {
    ivec2 pixel = u_part_origin + ivec2(gl_GlobalInvocationID);
    bool inside = all(lessThan(pixel, u_part_end));
    if (gl_GlobalInvocationID == uvec3(0u)) {
        deep.groups_x = deep.count = 0u;
        deep.groups_y = deep.groups_z = 1u;
    }
    if (gl_LocalInvocationIndex == 0u) tile_total = 0u;
    barrier();
    uint count = inside ? uint(texelFetch(u_counts, pixel, 0).r) : 0u;
    uint offset = count > 0u ? atomicAdd(tile_total, count) : 0u;
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        tile_start = tile_total > 0u ? atomicAdd(status.fragments, tile_total) : 0u;
        if (tile_total > u_capacity || tile_start > u_capacity - tile_total) status.overflowed = 1u;
    }
    barrier();
    if (inside) starts[index_of(pixel)] = ends[index_of(pixel)] = tile_start + offset;
}
