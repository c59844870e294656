#version 330
#include "experiments/expansion/rule.glsl"

#if CURVE
layout(lines_adjacency) in;
#else
layout(points) in;
#endif
layout(points, max_vertices = MAX_VERTICES) out;

flat in Item v_item[];
flat out Item result;

void emit(Item item) {
    result = item;
    EmitVertex();
}

void expand(Item before, Item item, Item after) {
    uint count = count_of(before, item, after);
    for (uint copy = 0u; copy < count; copy++) emit(output_of(item, after, copy));
}

void main() {
#if CURVE
    // A strip with adjacency never has its first or its last two vertices in second place. They are guards, which
    // the curve's end points hand on.
    if (is_guard(v_item[0])) emit(v_item[0]);
    expand(v_item[0], v_item[1], v_item[2]);
    if (is_guard(v_item[2])) {
        emit(v_item[2]);
        emit(v_item[3]);
    }
#else
    expand(v_item[0], v_item[0], v_item[0]);
#endif
}
