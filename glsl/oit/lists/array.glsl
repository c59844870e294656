// The local array, and filling it from a list. The including shader sets SLOTS, at least ARRAY_SIZE.
#include "oit/lists/each_pixel.glsl"

Record keys[SLOTS];

// Puts `key` into the heap keys[0 .. size-1] from the empty slot `hole` down. The root is the farthest.
void sift_down(int hole, Record key, int size) {
    for (int child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
        if (child + 1 < size && nearer(keys[child], keys[child + 1])) child++;
        if (!nearer(key, keys[child])) break;
        keys[hole] = keys[child];
        hole = child;
    }
    keys[hole] = key;
}

void make_heap(int size) {
    for (int i = size / 2 - 1; i >= 0; i--) sift_down(i, keys[i], size);
}

// Copies the list's nearest ARRAY_SIZE fragments, and returns its whole length.
int copy_list(uint node) {
    int count = 0;
    for (; node != END_OF_LIST && count < ARRAY_SIZE; count++) keys[count] = pop(node);
#if LAST
    if (node != END_OF_LIST) {
        make_heap(count);
        for (; node != END_OF_LIST; count++) {
            Record key = pop(node);
            if (nearer(key, keys[0])) sift_down(0, key, ARRAY_SIZE);
        }
    }
#endif
    return count;
}
