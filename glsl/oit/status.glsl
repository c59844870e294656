// What the GPU reports about one part of a frame. Mirrored by `Status` in pool.rs.

layout(std430) buffer Status {
    uint fragments;  // keeps counting past the capacity, so that it tells the size needed
    uint overflowed;
    uint truncated_pixels;
    uint cut_short;
    uint miscounted_pixels;
} status;

uniform uint u_capacity;
uniform ivec2 u_part_origin;
uniform ivec2 u_part_end;
uniform int u_width;

int index_of(ivec2 pixel) {
    return pixel.y * u_width + pixel.x;
}
