// A direct-mapped cache of `source` in shared memory, with no atomics. In each round every thread calls look() and, on
// a miss, request(); then all call fill(); then those that missed look() again.
//
// Requests for one slot race, and any may win: a tag is only ever copied from the request that fill() loaded, so a
// thread whose page lost sees a miss, never another page's data.

const uint NO_PAGE = 0xffffffffu;
const uint QUADS_A_PAGE = uint(PAGE_FLOATS) / 4u;

// The same buffer as `source`, so that one load moves 16 bytes.
layout(std430) readonly buffer SourceQuads { vec4 source_quads[]; };

shared float pages[SLOTS * PAGE_FLOATS];
// Between rounds, a slot's request word holds the page that it has.
shared uint requests[SLOTS];
// Two sets: fill() reads one while it writes the other, which saves a third barrier in every round.
shared uint tags[2 * SLOTS];
uint current_tags = 0u;

void synchronise() {
    memoryBarrierShared();
    barrier();
}

void empty_cache() {
    for (uint slot = gl_LocalInvocationIndex; slot < uint(SLOTS); slot += uint(WORKGROUP)) {
        tags[slot] = NO_PAGE;
        requests[slot] = NO_PAGE;
    }
    synchronise();
}

bool look(uint index, inout float value) {
    uint page = index / uint(PAGE_FLOATS), slot = page % uint(SLOTS);
    bool present = tags[current_tags + slot] == page;
    if (present) value = pages[slot * uint(PAGE_FLOATS) + index % uint(PAGE_FLOATS)];
    return present;
}

void request(uint index) {
    uint page = index / uint(PAGE_FLOATS);
    requests[page % uint(SLOTS)] = page;
}

// Neighbouring threads load neighbouring parts of a page. Every thread of the workgroup has to call this.
void fill() {
    synchronise();
    uint next_tags = uint(SLOTS) - current_tags;
    for (uint quad = gl_LocalInvocationIndex; quad < uint(SLOTS) * QUADS_A_PAGE; quad += uint(WORKGROUP)) {
        uint slot = quad / QUADS_A_PAGE, part = quad % QUADS_A_PAGE, page = requests[slot];
        if (page != tags[current_tags + slot]) {
            vec4 values = source_quads[page * QUADS_A_PAGE + part];
            pages[quad * 4u] = values.x;
            pages[quad * 4u + 1u] = values.y;
            pages[quad * 4u + 2u] = values.z;
            pages[quad * 4u + 3u] = values.w;
        }
        if (part == 0u) tags[next_tags + slot] = page;
    }
    current_tags = next_tags;
    synchronise();
}
