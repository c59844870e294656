#version 430
// Turns each workgroup's number of outputs into the place of its first, four an invocation, and writes the new header.
#include "experiments/expansion/list.glsl"
#include "experiments/expansion/prefix.glsl"

layout(local_size_x = THREADS) in;

layout(std430) restrict readonly buffer Totals { uvec4 group_outputs[]; };
layout(std430) restrict writeonly buffer Starts { uvec4 group_starts[]; };
layout(std430) restrict writeonly buffer ResultHeader { Header result; };
uniform uint u_capacity;

void main() {
    uint me = gl_LocalInvocationIndex, total;
    uvec4 outputs = group_outputs[me] * uvec4(lessThan(me * 4u + uvec4(0u, 1u, 2u, 3u), uvec4(source.groups_x)));
    uvec4 before = uvec4(0u, outputs.x, outputs.x + outputs.y, outputs.x + outputs.y + outputs.z);
    group_starts[me] = sum_before(before.w + outputs.w, total) + before;
    if (me == 0u) {
        uint written = min(total, u_capacity);
        result = Header(groups_of(written), 1u, 1u, written, total);
    }
}
