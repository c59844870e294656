// The sorts of keys[0 .. size-1], nearest first. SORT names the one to use.
#include "oit/lists/array.glsl"

// Moves the empty slot `hole` towards the front, `gap` at a time, until `key` belongs there.
void insert(Record key, int hole, int gap) {
    // With both tests in the loop's condition, llvmpipe 22.3 gives a wrong order.
    while (hole >= gap) {
        Record before = keys[hole - gap];
        if (!nearer(key, before)) break;
        keys[hole] = before;
        hole -= gap;
    }
    keys[hole] = key;
}

void insertion_sort(int size) {
    for (int i = 1; i < size; i++) {
        Record key = keys[i];
        int hole = i;
        // Four moves for one test, so that the reads from local memory overlap. That pays in NVIDIA's fragment stage.
        while (hole >= 4) {
            Record first = keys[hole - 1], second = keys[hole - 2], third = keys[hole - 3], fourth = keys[hole - 4];
            if (key.x <= fourth.x) break;
            keys[hole] = first;
            keys[hole - 1] = second;
            keys[hole - 2] = third;
            keys[hole - 3] = fourth;
            hole -= 4;
        }
        insert(key, hole, 1);
    }
}

// Knuth's gaps: 1, 4, 13, 40 and so on.
void shell_sort(int size) {
    int gap = 1;
    while (gap < size / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (int i = gap; i < size; i++) insert(keys[i], i, gap);
    }
}

// Bottom up. A right-hand run is never longer than half the array, so it is the one set aside.
void merge_sort(int size) {
    Record aside[ARRAY_SIZE / 2];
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
        Record key = keys[last];
        keys[last] = keys[0];
        sift_down(0, key, last);
    }
}
