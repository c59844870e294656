#version 430
// `lists`, and each range of `bma`: copy the list to a local array, sort it and blend.
#define SLOTS ARRAY_SIZE
#include "oit/lists/sort.glsl"

Layers resolve(uint head, inout int count) {
    count = copy_list(head);
    int kept = min(count, ARRAY_SIZE);
    SORT(kept);
    Layers layers = NO_LAYERS;
    for (int rank = 0; rank < kept; rank++) add_behind(layers, keys[rank], rank);
    return layers;
}
