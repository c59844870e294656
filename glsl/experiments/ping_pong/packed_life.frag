#version 330
// Conway's Life with 32 cells of a row in each texel, lowest bit first. Counts are added for all 32 at once.
#include "experiments/ping_pong/cells.glsl"

uniform int u_width;

uint ones = 0u, twos = 0u, crowded = 0u;

void add(uint cells) {
    uint carry = ones & cells;
    ones ^= cells;
    crowded |= twos & carry;
    twos ^= carry;
}

// Adds each cell's neighbours to the west and east in a row, and gives that row's own cells.
uint add_sides(int row) {
    int first = int(gl_FragCoord.x) * 32;
    uint last_bit = 1u << uint(min(u_width - 1 - first, 31));
    uint cells = CELL(0, row).x, west = CELL(-1, row).x, east = CELL(1, row).x;
    add((cells << 1u) | (first == 0 ? cells & 1u : west >> 31u));
    add(((cells >> 1u) & ~last_bit) | (first + 32 >= u_width ? cells & last_bit : east << 31u));
    return cells;
}

void main() {
    add(add_sides(-1));
    add(add_sides(1));
    uint alive = add_sides(0);
    result = twos & ~crowded & (ones | alive);
}
