// What the GPU reports about one part of a frame. Mirrored by `Status` in pool.rs.

layout(std430) buffer Status {
    uint fragments;  // keeps counting past the capacity, so that it tells the size needed
    uint overflowed;
    uint truncated_pixels;
    uint cut_short;
    uint allocated;
} status;

uniform uint u_capacity;
uniform ivec2 u_part_origin;
uniform ivec2 u_part_end;
uniform int u_blocks_a_row;

// Pixels lie in blocks of 8 x 4, so that those which a GPU shades together share a cache line.
int index_of(ivec2 pixel) {
    return ((pixel.y >> 2) * u_blocks_a_row + (pixel.x >> 3)) << 5 | (pixel.y & 3) << 3 | pixel.x & 7;
}
