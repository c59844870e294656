#version 430
// One range of `rbs`: sort blocks in registers, store them in the local array, and merge their heads while blending.
#if ARRAY_SIZE <= 8
#define BLOCK 8
#define EACH_IN_BLOCK(BODY) REPEAT_8(BODY)
#define SORT_BLOCK SORT_8(0)
#elif ARRAY_SIZE <= 16
#define BLOCK 16
#define EACH_IN_BLOCK(BODY) REPEAT_16(BODY)
#define SORT_BLOCK SORT_16(0)
#else
#define BLOCK 32
#define EACH_IN_BLOCK(BODY) REPEAT_32(BODY)
#define SORT_BLOCK SORT_32(0)
#endif

#define BLOCKS ((ARRAY_SIZE + BLOCK - 1) / BLOCK)
#define SLOTS (BLOCKS * BLOCK)
#include "oit/lists/array.glsl"
#include "oit/network.glsl"

Record run[BLOCK];

// Sorts the next block into `run`, taking it from the list or, for a list that was cut to fit, from the array.
void sort_block(inout uint node, int first, int kept, bool in_array) {
    if (in_array) {
        EACH_IN_BLOCK(run[i] = first + i < kept ? keys[first + i] : NO_RECORD;)
    } else {
        EACH_IN_BLOCK(run[i] = NO_RECORD; if (first + i < kept) run[i] = pop(node);)
    }
    SORT_BLOCK
}

#if BLOCKS == 1
void sort_and_blend(inout Layers layers, uint node, int kept, bool in_array) {
#if BLOCK == 8
    // Most pixels of most scenes end here, with four fragments or fewer.
    if (kept == 0) return;
    if (in_array) {
        sort_block(node, 0, kept, true);
    } else {
        EACH_IN_BLOCK(run[i] = NO_RECORD;)
        REPEAT_4(if (i < kept) run[i] = pop(node);)
        SORT_4(0)
        if (kept > 4) {
            REPEAT_4_FROM(4, if (i < kept) run[i] = pop(node);)
            SORT_4(4)
            MERGE_8(0, 1)
        }
    }
#else
    sort_block(node, 0, kept, in_array);
#endif
    EACH_IN_BLOCK(if (i >= kept) return; add_behind(layers, run[i], i);)
}
#else

#if BLOCKS <= 2
#define EACH_BLOCK(BODY) REPEAT_2(BODY)
#elif BLOCKS <= 4
#define EACH_BLOCK(BODY) REPEAT_4(BODY)
#elif BLOCKS <= 8
#define EACH_BLOCK(BODY) REPEAT_8(BODY)
#elif BLOCKS <= 16
#define EACH_BLOCK(BODY) REPEAT_16(BODY)
#else
#define EACH_BLOCK(BODY) REPEAT_32(BODY)
#endif

// Mesa would unroll the loop over the blocks, network and all, and Intel's compiler then takes a minute.
#ifdef GL_MESA_shader_integer_functions
#define BLOCK_STEP (BLOCK / 2 * u_two)
#else
#define BLOCK_STEP BLOCK
#endif

void sort_and_blend(inout Layers layers, uint node, int kept, bool in_array) {
    for (int first = 0; first < kept; first += BLOCK_STEP) {
        sort_block(node, first, kept, in_array);
        EACH_IN_BLOCK(keys[first + i] = run[i];)
    }

    // `run` now holds each block's nearest unblended key, and `slot` where that key lies in the array.
    int slot[BLOCK];
    EACH_BLOCK(slot[i] = i * BLOCK; run[i] = i * BLOCK < kept ? keys[min(i * BLOCK, SLOTS - 1)] : NO_RECORD;)
    for (int rank = 0; rank < kept; rank++) {
        Record nearest = NO_RECORD;
        int taken = 0;
        EACH_BLOCK(if (nearer(run[i], nearest)) { nearest = run[i]; taken = slot[i]; })
        add_behind(layers, nearest, rank);
        bool spent = (taken & (BLOCK - 1)) == BLOCK - 1;
        Record following = spent ? NO_RECORD : keys[taken + 1];
        int following_slot = spent ? -1 : taken + 1;
        EACH_BLOCK(if (slot[i] == taken) { run[i] = following; slot[i] = following_slot; })
    }
}
#endif

Layers resolve(uint head, inout int count) {
    bool in_array = LAST != 0 && count > ARRAY_SIZE;
    if (in_array) copy_list(head);
    Layers layers = NO_LAYERS;
    sort_and_blend(layers, head, min(count, ARRAY_SIZE), in_array);
    return layers;
}
