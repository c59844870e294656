// The order in which per-pixel buffers hold pixels. Mirrored in pool.rs and lists/resolve.cu.
//
// A block is 4 x 8 pixels, numbered quad by quad down each column of quads. That is what NVIDIA shades as one warp, and
// in which order; any other GPU gets the same picture, with less sharing of cache lines. A tile is 4 blocks in a row.

const ivec2 TILE = ivec2(16, 8);
const int TILE_PIXELS = 128;

uniform int u_tiles_a_row;

int first_block_of(ivec2 tile) {
    return (tile.y * u_tiles_a_row + tile.x) * 4;
}

// The block's number, and then the pixel's within it in the low 5 bits.
int index_of(ivec2 pixel) {
    return (pixel.y >> 3) * u_tiles_a_row * TILE_PIXELS + (pixel.x >> 1 << 4 | (pixel.y & 7) << 1 | pixel.x & 1);
}

ivec2 pixel_of(ivec2 tile, int in_tile) {
    return tile * TILE + ivec2(in_tile >> 4 << 1 | in_tile & 1, in_tile >> 1 & 7);
}
