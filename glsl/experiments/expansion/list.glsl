// A list's header: first the indirect dispatch that covers it. `Header` in compute.rs has the same layout.

struct Header {
    uint groups_x, groups_y, groups_z;
    uint written;
    uint generated;
};

layout(std430) restrict readonly buffer SourceHeader { Header source; };

// Every device takes this many workgroups along one axis.
const uint ROW_TILES = 32768u;

uint tiles_of(uint items) {
    return (items + uint(TILE_ITEMS) - 1u) / uint(TILE_ITEMS);
}
