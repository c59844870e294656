// A list's header: first the indirect dispatch that covers it. `Header` in compute.rs has the same layout.

struct Header {
    uint groups_x, groups_y, groups_z;
    uint written;
    uint generated;
};

layout(std430) restrict readonly buffer SourceHeader { Header source; };

uint tiles_of(uint items) {
    return (items + uint(TILE_ITEMS) - 1u) / uint(TILE_ITEMS);
}

// Each workgroup takes this many tiles in a row, so that there are at most MOST_GROUPS totals to scan.
uint share_of(uint items) {
    return max((tiles_of(items) + uint(MOST_GROUPS) - 1u) / uint(MOST_GROUPS), 1u);
}

uint groups_of(uint items) {
    return (tiles_of(items) + share_of(items) - 1u) / share_of(items);
}
