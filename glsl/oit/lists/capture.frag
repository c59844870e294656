#version 430
// Pushes each fragment onto its pixel's list.
#define LIST_ACCESS
#include "oit/append.glsl"
#include "oit/capture.glsl"
#include "oit/lists/nodes.glsl"

void main() {
    vec4 colour = shade();
    uint node;
    if (is_invisible(colour.a)) return;
    if (!take_slot(node)) return;
    int pixel = index_of(ivec2(gl_FragCoord.xy));
    node_keys[node] = record_of(colour);
    node_links[node] = atomicExchange(heads[pixel], node + 1u);
#if RANGED
    atomicAdd(counts[pixel], 1u);
#endif
}
