#version 430
// Gives each pixel room for the fragments counted, with one global atomic a tile.
#include "oit/tuned/spans.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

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
    uint count = inside ? counts[index_of(pixel)] : 0u;
    uint offset = count > 0u ? atomicAdd(tile_total, count) : 0u;
    barrier();
    if (gl_LocalInvocationIndex == 0u) tile_start = tile_total > 0u ? atomicAdd(status.allocated, tile_total) : 0u;
    barrier();
    if (inside) {
        starts[index_of(pixel)] = ends[index_of(pixel)] = tile_start + offset;
        counts[index_of(pixel)] = 0u;
    }
}
