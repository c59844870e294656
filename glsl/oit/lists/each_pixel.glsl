// Runs `resolve` for each pixel, as a fragment or a compute shader.
// With RANGED, only for pixels of FEWEST to ARRAY_SIZE fragments, or any number from FEWEST if this range is the LAST.
#include "oit/layers.glsl"
#include "oit/lists/nodes.glsl"

// `count` comes in known only with RANGED, and goes out as the list's whole length.
Layers resolve(uint head, inout int count);

Record pop(inout uint node) {
    Record key = node_keys[node - 1u];
    node = node_links[node - 1u];
    return key;
}

int known_count(ivec2 pixel) {
#if RANGED
    return int(counts[index_of(min(pixel, u_part_end - 1))]);
#else
    return 0;
#endif
}

bool is_for_this_shader(ivec2 pixel, int count) {
    return all(lessThan(pixel, u_part_end)) && count >= FEWEST && (LAST != 0 || count <= ARRAY_SIZE);
}

vec4 resolve_pixel(ivec2 pixel, uint head, int count) {
    Layers layers = resolve(head, count);
    if (count > ARRAY_SIZE) atomicAdd(status.truncated_pixels, 1u);
    report_cut_loops();
    return finish_pixel(pixel, layers, count);
}

#ifdef COMPUTE_STAGE
layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) writeonly uniform image2D u_picture;

void main() {
    ivec2 pixel = u_part_origin + ivec2(gl_GlobalInvocationID);
    int count = known_count(pixel);
    if (is_for_this_shader(pixel, count)) {
        imageStore(u_picture, pixel, resolve_pixel(pixel, heads[index_of(pixel)], count));
    }
}
#else
// The stencil test picks the range, and has to come before the shader's writes.
layout(early_fragment_tests) in;
out vec4 level;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    // Read before it is known to be wanted, so that it overlaps the read of the count.
    uint head = heads[index_of(min(pixel, u_part_end - 1))];
    int count = known_count(pixel);
    // Helper invocations run for pixels of other ranges and parts, and must not walk their lists.
    bool wanted = all(greaterThanEqual(pixel, u_part_origin)) && is_for_this_shader(pixel, count);
    level = wanted ? resolve_pixel(pixel, head, count) : vec4(0.0);
}
#endif
