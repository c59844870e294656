// A fixed number of slots for each pixel, stored one slot of all pixels after another.

uniform ivec2 u_size;

int slot_index(int slot) {
    return (slot * u_size.y + int(gl_FragCoord.y)) * u_size.x + int(gl_FragCoord.x);
}
