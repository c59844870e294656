// The sorts of keys[0 .. size-1], nearest first. SORT names the one to use.
#include "oit/lists/array.glsl"

void insert_with_gap(int size, int gap) {
    for (int i = gap; i < size; i++) {
        uvec2 key = keys[i];
        int hole = i;
        // With both tests in the loop's condition, llvmpipe 22.3 gives a wrong order.
        while (hole >= gap) {
            uvec2 before = keys[hole - gap];
            if (!nearer(key, before)) break;
            keys[hole] = before;
            hole -= gap;
        }
        keys[hole] = key;
    }
}

void insertion_sort(int size) {
    insert_with_gap(size, 1);
}

// Knuth's gaps: 1, 4, 13, 40 and so on.
void shell_sort(int size) {
    int gap = 1;
    while (gap < size / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) insert_with_gap(size, gap);
}

// Bottom up. A right-hand run is never longer than half the array, so it is the one set aside.
void merge_sort(int size) {
    uvec2 aside[ARRAY_SIZE / 2];
    for (int width = 1; width < size; width *= 2) {
        for (int middle = width; middle < size; middle += 2 * width) {
            int right = min(width, size - middle);
            for (int i = 0; i < right; i++) aside[i] = keys[middle + i];
            for (int left = middle; right > 0;) {
                bool from_left = left > middle - width && nearer(aside[right - 1], keys[left - 1]);
                keys[left + right - 1] = from_left ? keys[left - 1] : aside[right - 1];
                if (from_left) left--;
                else right--;
            }
        }
    }
}

void heap_sort(int size) {
    make_heap(size);
    for (int last = size - 1; last > 0; last--) {
        uvec2 key = keys[last];
        keys[last] = keys[0];
        sift_down(0, key, last);
    }
}
