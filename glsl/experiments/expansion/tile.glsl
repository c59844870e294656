// A workgroup goes through its tiles of the source. Each invocation takes a run of each, read 16 bytes at a time.
#include "common/unroll.glsl"
#include "experiments/expansion/rule.glsl"
#include "experiments/expansion/list.glsl"

layout(local_size_x = THREADS) in;

#define RUN (TILE_ITEMS / THREADS)
#define RUN_QUADS (RUN * WORDS / 4)
#if RUN == 8
#define EACH_ITEM(BODY) REPEAT_8(BODY)
#elif RUN == 4
#define EACH_ITEM(BODY) REPEAT_4(BODY)
#else
#define EACH_ITEM(BODY) REPEAT_2(BODY)
#endif

// Padded to whole tiles.
layout(std430) restrict readonly buffer SourceQuads { uvec4 source_quads[]; };

uvec4 quads[RUN_QUADS];
uint run_start;
Item items[RUN];
uint counts[RUN];

#if CURVE
layout(std430) restrict readonly buffer Source { Item source_items[]; };

Item neighbour(int place) {
    return source_items[clamp(int(run_start) + place, 0, int(source.written) - 1)];
}
#else
Item neighbour(int place) {
    return Item(0u);
}
#endif

// The first of a workgroup's tiles, and the one after its last.
uvec2 tiles_of_group(uint group) {
    uint listed = source.written;
    return min((group + uvec2(0u, 1u)) * share_of(listed), tiles_of(listed));
}

uint run_in(uint tile) {
    return tile * uint(THREADS) + gl_LocalInvocationIndex;
}

void fetch(uint tile) {
    uint first = run_in(tile) * uint(RUN_QUADS);
    for (int quad = 0; quad < RUN_QUADS; quad++) quads[quad] = source_quads[first + uint(quad)];
}

// Fills `items` and `counts` from the tile last fetched, and gives the run's number of outputs.
uint take_run(uint tile) {
#if WORDS == 1
    EACH_ITEM(items[i] = quads[i / 4][i % 4];)
#elif WORDS == 2
    EACH_ITEM(items[i] = i % 2 == 0 ? quads[i / 2].xy : quads[i / 2].zw;)
#else
    EACH_ITEM(items[i] = quads[i];)
#endif

    run_start = run_in(tile) * uint(RUN);
    int present = int(source.written) - int(run_start);
    uint outputs = 0u;
    EACH_ITEM(
        counts[i] = i < present ? count_of(neighbour(i - 1), items[i], neighbour(i + 1)) : 0u;
        outputs += counts[i];
    )
    return outputs;
}
