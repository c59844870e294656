// A workgroup takes a tile of the source, and each invocation a run of it, read 16 bytes at a time.
#include "common/unroll.glsl"
#include "experiments/expansion/rule.glsl"
#include "experiments/expansion/list.glsl"

layout(local_size_x = THREADS) in;

#define RUN (TILE_ITEMS / THREADS)
#define RUN_QUADS (RUN * WORDS / 4)
#if RUN == 16
#define EACH_ITEM(BODY) REPEAT_16(BODY)
#elif RUN == 8
#define EACH_ITEM(BODY) REPEAT_8(BODY)
#elif RUN == 4
#define EACH_ITEM(BODY) REPEAT_4(BODY)
#else
#define EACH_ITEM(BODY) REPEAT_2(BODY)
#endif

// Padded to whole tiles.
layout(std430) restrict readonly buffer SourceQuads { uvec4 source_quads[]; };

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

uint this_group() {
    return gl_WorkGroupID.y * ROW_TILES + gl_WorkGroupID.x;
}

// Fills `items` and `counts`, and gives the run's number of outputs.
uint load_run(uint tile) {
    uint run = tile * uint(THREADS) + gl_LocalInvocationIndex;
    uvec4 quads[RUN_QUADS];
    for (int quad = 0; quad < RUN_QUADS; quad++) quads[quad] = source_quads[run * uint(RUN_QUADS) + uint(quad)];
#if WORDS == 1
    EACH_ITEM(items[i] = quads[i / 4][i % 4];)
#elif WORDS == 2
    EACH_ITEM(items[i] = i % 2 == 0 ? quads[i / 2].xy : quads[i / 2].zw;)
#else
    EACH_ITEM(items[i] = quads[i];)
#endif

    run_start = run * uint(RUN);
    int present = int(source.written) - int(run_start);
    uint outputs = 0u;
    EACH_ITEM(
        counts[i] = i < present ? count_of(neighbour(i - 1), items[i], neighbour(i + 1)) : 0u;
        outputs += counts[i];
    )
    return outputs;
}
