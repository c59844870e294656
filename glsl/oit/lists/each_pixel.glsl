// Runs `resolve` for each pixel, as a fragment or a compute shader.
// With RANGED, only for pixels of FEWEST to ARRAY_SIZE fragments, or any number from FEWEST if this range is the LAST.
#include "oit/layers.glsl"
#include "oit/lists/nodes.glsl"

// `count` comes in known only with RANGED, and goes out as the list's whole length.
Layers resolve(uint head, inout int count);

uvec2 pop(inout uint node) {
    Node taken = nodes[node];
    node = taken.next;
    return uvec2(taken.key_high, taken.key_low);
}

int known_count(ivec2 pixel) {
#if RANGED
    return int(counts[index_of(pixel)]);
#else
    return 0;
#endif
}

vec4 resolve_pixel(ivec2 pixel, int count) {
    Layers layers = resolve(heads[index_of(pixel)], count);
    if (count > ARRAY_SIZE) atomicAdd(status.truncated_pixels, 1u);
    report_cut_loops();
    return finish_pixel(pixel, layers, count);
}

#ifdef COMPUTE_STAGE
layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) writeonly uniform image2D u_picture;

void main() {
    ivec2 pixel = u_part_origin + ivec2(gl_GlobalInvocationID);
    if (any(greaterThanEqual(pixel, u_part_end))) return;
    int count = known_count(pixel);
    if (count < FEWEST || (LAST == 0 && count > ARRAY_SIZE)) return;
    imageStore(u_picture, pixel, resolve_pixel(pixel, count));
}
#else
// The stencil test picks the range, and has to come before the shader's writes.
layout(early_fragment_tests) in;
out vec4 level;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    level = resolve_pixel(pixel, known_count(pixel));
}
#endif
