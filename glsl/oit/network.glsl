// Batcher's odd-even merge sort as straight code: SORT_n(0) puts run[0 .. n-1] nearest first.
// The including shader declares `Record run[]`.
#include "common/unroll.glsl"
#include "oit/record.glsl"

void order(inout Record front, inout Record back) {
    bool swapped = nearer(back, front);
    Record nearest = swapped ? back : front;
    back = swapped ? front : back;
    front = nearest;
}

// Element `i` of the elements that start at `o` and lie `s` apart, against the next.
#define PAIR(o, s, i) order(run[o + (s) * (i)], run[o + (s) * (i + 1)]);
#define PAIRS_2(o, s, i) PAIR(o, s, i) PAIR(o, s, i + 2)
#define PAIRS_4(o, s, i) PAIRS_2(o, s, i) PAIRS_2(o, s, i + 4)
#define PAIRS_8(o, s, i) PAIRS_4(o, s, i) PAIRS_4(o, s, i + 8)

// Merge the even elements and the odd ones, then mend the neighbours.
#define MERGE_2(o, s) PAIR(o, s, 0)
#define MERGE_4(o, s) MERGE_2(o, 2 * s) MERGE_2(o + s, 2 * s) PAIR(o, s, 1)
#define MERGE_8(o, s) MERGE_4(o, 2 * s) MERGE_4(o + s, 2 * s) PAIR(o, s, 1) PAIRS_2(o, s, 3)
#define MERGE_16(o, s) MERGE_8(o, 2 * s) MERGE_8(o + s, 2 * s) PAIR(o, s, 1) PAIRS_2(o, s, 3) PAIRS_4(o, s, 7)
#define MERGE_32(o, s) MERGE_16(o, 2 * s) MERGE_16(o + s, 2 * s) PAIR(o, s, 1) PAIRS_2(o, s, 3) PAIRS_4(o, s, 7) PAIRS_8(o, s, 15)

#define SORT_4(o) MERGE_2(o, 1) MERGE_2(o + 2, 1) MERGE_4(o, 1)
#define SORT_8(o) SORT_4(o) SORT_4(o + 4) MERGE_8(o, 1)
#define SORT_16(o) SORT_8(o) SORT_8(o + 8) MERGE_16(o, 1)
#define SORT_32(o) SORT_16(o) SORT_16(o + 16) MERGE_32(o, 1)
