#version 430
// Pushes each fragment onto its pixel's list.
#define LIST_ACCESS
#include "oit/capture.glsl"
#include "oit/lists/nodes.glsl"

layout(binding = 0) uniform atomic_uint u_allocated;

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) return;
    uint node = atomicCounterIncrement(u_allocated);
    if (node >= u_capacity) {
        status.overflowed = 1u;
        return;
    }
    int pixel = index_of(ivec2(gl_FragCoord.xy));
    uvec2 key = key_of(colour);
    nodes[node] = Node(key.x, key.y, atomicExchange(heads[pixel], node + 1u));
#if RANGED
    atomicAdd(counts[pixel], 1u);
#endif
}
