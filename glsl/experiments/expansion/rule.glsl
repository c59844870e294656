// What every method computes: how many outputs an item gives, and each of them. The CPU's twin is rule.rs.

#if WORDS == 1
#define Item uint
#define FIRST_WORD(item) item
#elif WORDS == 2
#define Item uvec2
#define FIRST_WORD(item) item.x
#else
#define Item uvec4
#define FIRST_WORD(item) item.x
#endif

#if CURVE
// An item is a point in fixed point, so that every device gives the same bits.

uniform uint u_spacing;

bool is_guard(Item item) {
    return item.x == 0xFFFFFFFFu;
}

uint gap(Item a, Item b) {
    uvec2 apart = max(a, b) - min(a, b);
    return max(apart.x, apart.y) + min(apart.x, apart.y) / 2u;
}

uint rank(Item item) {
    uint mixed = item.x * 0x9E3779B1u + item.y;
    return (mixed ^ (mixed >> 15u)) * 0x85EBCA6Bu;
}

uint count_of(Item before, Item item, Item after) {
    if (is_guard(item) || is_guard(after)) return 1u;
    // Only a point that ranks below both neighbours may go, so two in a row never do.
    bool yields = !is_guard(before) && rank(item) < min(rank(before), rank(after));
    if (yields && gap(before, after) < u_spacing) return 0u;
    return gap(item, after) > u_spacing ? 2u : 1u;
}

Item output_of(Item item, Item after, uint copy) {
    ivec2 along = ivec2(after - item);
    int bend = int((rank(item + after) >> 16u) % 9u) - 4;
    return copy == 0u ? item : item + uvec2((along >> 1) + (ivec2(-along.y, along.x) >> 4) * bend);
}

#else
// An item's low bits are its count. In each output they are the number of that copy.

const uint COUNT_MASK = 0xFFFu;

uint count_of(Item before, Item item, Item after) {
    return FIRST_WORD(item) & COUNT_MASK;
}

Item output_of(Item item, Item after, uint copy) {
    FIRST_WORD(item) = (FIRST_WORD(item) & ~COUNT_MASK) | copy;
    return item;
}
#endif
