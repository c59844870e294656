// A fixed number of slots for each pixel, stored one slot of all pixels after another.

uniform ivec2 u_slot_grid;

int slot_index(int slot) {
    return (slot * u_slot_grid.y + int(gl_FragCoord.y)) * u_slot_grid.x + int(gl_FragCoord.x);
}
