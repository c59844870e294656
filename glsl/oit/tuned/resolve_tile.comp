#version 430
// One lane counts each pixel's fragments from its block's stamps. If all the block's pixels have few, it sorts them in
// registers and is done. Other pixels are queued: in batches, or singly if even one is too much for a batch.
#include "common/subgroups.glsl"

layout(local_size_x = 128) in;
#include "oit/layers.glsl"
#include "oit/network.glsl"
#include "oit/tuned/plan.glsl"
#include "oit/tuned/records.glsl"

layout(rgba8) writeonly uniform image2D u_picture;

Record run[MOST_FRAGMENTS_ALONE];
ivec2 own_pixel = ivec2(0);

#if HAS_SUBGROUPS
// Each of 32 lanes gives a row of bits and gets a column. Every step swaps the off-diagonal halves of squares twice as large.
uint transposed(uint bits, int lane) {
    REPEAT_8(if (i < 5) {
        const int side = 1 << min(i, 4);
        const uint lower = 0xffffffffu / ((1u << side) + 1u);
        uint other = subgroupShuffleXor(bits, uint(side));
        bits = (lane & side) == 0 ? bits & lower | other << side & ~lower : bits & ~lower | other >> side & lower;
    })
    return bits;
}
#endif

#define MARK_IF_COVERED if (covers(stamps[first + uint(i)].y, in_block)) hits |= 1u << i;

// A bit for each of up to 32 stamps that covers the pixel. Reads in bulk, some way past `end`: the pool has slack.
// All of a block's lanes call it together.
uint hits_among(uint first, uint end, int in_block) {
#if HAS_SUBGROUPS
    if (ARE_SUBGROUPS_WIDE) return transposed(first + uint(in_block) < end ? stamps[first + uint(in_block)].y : 0u, in_block);
#endif
    uint hits = 0u, wanted = min(end - first, 32u);
    REPEAT_4(MARK_IF_COVERED)
    if (wanted > 16u) {
        REPEAT_4_FROM(4, MARK_IF_COVERED) REPEAT_8_FROM(8, MARK_IF_COVERED) REPEAT_16_FROM(16, MARK_IF_COVERED)
    } else if (wanted > 4u) {
        REPEAT_4_FROM(4, MARK_IF_COVERED) REPEAT_8_FROM(8, MARK_IF_COVERED)
    }
    return hits & ~0u >> 32u - wanted;
}

#ifdef BINNED
void take_stamp(uint start, uint offset, int in_block) {
    PUSH(REPEAT_16, 15, record_at(fragment_of(stamps[start + offset], in_block), own_pixel))
}

#define FETCH(REPEAT_FROM, first)
#else
// Of the pixel's stamps within its block's: eight in the low halves, then eight in the high.
uint offsets[8] = uint[](0u, 0u, 0u, 0u, 0u, 0u, 0u, 0u);

// Shifting them in keeps every index constant, and so the array in registers.
void take_stamp(uint start, uint offset, int in_block) {
    uint newest = offsets[7] << 16 | offset;
    REPEAT_8(offsets[7 - i] = i < 7 ? offsets[max(6 - i, 0)] : newest;)
}

// Reads the stamps and then their keys, also for places that the pixel does not fill: reads under a condition do not overlap.
#define FETCH(REPEAT_FROM, first) \
    REPEAT_FROM(first, run[i] = holding(stamps[start + bitfieldExtract(offsets[i % 8], i / 8 * 16, 16)]);) \
    REPEAT_FROM(first, run[i] = record_at(fragment_of(pair_in(run[i]), in_block), own_pixel);) \
    REPEAT_FROM(first, if (i >= count) run[i] = NO_RECORD;)
#endif

void take_stamps(uint start, uint end, uint first_hits, int in_block) {
    for (uint first = start; first < end; first += 32u) {
        uint hits = first_hits;
        if (first > start) hits = hits_among(first, end, in_block);
        while (hits != 0u) {
            int hit = findMSB(hits);
            hits ^= 1u << hit;
            take_stamp(start, first - start + uint(hit), in_block);
        }
    }
}

Layers resolve_alone(uint start, uint end, uint first_hits, int count, int in_block) {
    Layers layers = NO_LAYERS;
    REPEAT_16(run[i] = NO_RECORD;)
    take_stamps(start, end, first_hits, in_block);
    FETCH(REPEAT_4_FROM, 0) SORT_4(0)
    if (count > 4) { FETCH(REPEAT_4_FROM, 4) SORT_4(4) MERGE_8(0, 1) }
    if (count > 8) { FETCH(REPEAT_8_FROM, 8) SORT_8(8) MERGE_16(0, 1) }
    REPEAT_16(if (i >= count) return layers; add_behind(layers, run[i], i);)
    return layers;
}

void main() {
    int in_tile = int(gl_LocalInvocationIndex), in_block = in_tile & 31;
    ivec2 tile = u_part_origin / TILE + ivec2(gl_WorkGroupID);
    int block = first_block_of(tile) + (in_tile >> 5);
    uint start = starts[block], end = ends[block];
    begin_plan();

    int count = 0;
    uint first_hits = 0u;
    for (uint first = start; first < end; first += 32u) {
        uint hits = hits_among(first, end, in_block);
        count += bitCount(hits);
        if (first == start) first_hits = hits;
    }

    bool is_queued = queue_if_crowded(tile, count);
    own_pixel = pixel_of(tile, in_tile);
    Layers layers = NO_LAYERS;
    if (!is_queued && start < end) layers = resolve_alone(start, end, first_hits, count, in_block);
    if ((!is_queued || count == 0) && all(greaterThanEqual(own_pixel, u_part_origin)) && all(lessThan(own_pixel, u_part_end))) {
        imageStore(u_picture, own_pixel, finish_pixel(own_pixel, layers, count));
    }
    report_cut_loops();
}
