// What the GPU reports about one part of a frame. Mirrored by `Status` in pool.rs.
#include "oit/pixel_order.glsl"

layout(std430) buffer Status {
    uint fragments;  // keeps counting past the capacity, so that it tells the size needed
    uint overflowed;
    uint truncated_pixels;
    uint cut_short;
    uint stamps;
    uint copies;  // of very deep pixels' keys, which take room like further fragments; also keeps counting
} status;

uniform uint u_capacity;
uniform ivec2 u_part_origin;
uniform ivec2 u_part_end;
