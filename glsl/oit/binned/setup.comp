#version 430
// A lane shades one transparent triangle's vertices, and writes what the later passes need of it.
#define TRIANGLE_ACCESS writeonly
#include "oit/binned/outline.glsl"
#include "oit/binned/parts.glsl"
#include "oit/binned/shares.glsl"
#include "oit/binned/triangles.glsl"
#include "oit/window_depth.glsl"

layout(local_size_x = GROUP) in;
layout(std430) readonly restrict buffer Vertices { vec4 vertices[]; };  // three for each `Vertex` of scene/model.rs
layout(std430) readonly restrict buffer Indices { int indices[]; };
uniform int u_parts;
uniform uint u_most_shares;
uniform bool u_interpolates_snapped;  // as graphics cards do, and llvmpipe does not

const uint BLOCKS_A_SHARE = 8u * uint(GROUP);

shared uint group_blocks;

// Mesa warns of any that has no value to start with.
vec3 position = vec3(0.0), normal = position, v_normal = position;
vec2 uv = vec2(0.0), v_uv = uv, u_half_stroke = uv;
vec4 colour = vec4(0.0), v_colour = colour, u_colour = colour;
float v_depth = 0.0, v_level_depth = 0.0;
int u_corners = 3;
#include "oit/vertex.glsl"

struct Shaded {
    Corner corner;
    vec3 normal;
    float depth;
    vec4 colour;
    vec2 uv;
};

Shaded shaded(int number) {
    vec4 start = vertices[3 * number], middle = vertices[3 * number + 1];
    position = start.xyz;
    normal = vec3(start.w, middle.xy);
    uv = middle.zw;
    colour = vertices[3 * number + 2];
    Corner corner = corner_at(shade_vertex(number));
    return Shaded(corner, v_normal, v_depth, v_colour, v_uv);
}

int part_of(uint slot) {
    int part = 0;
    for (int reach = 1 << findMSB(u_parts); reach > 0; reach /= 2) {
        if (parts[min(part + reach, u_parts - 1)].first_slot <= slot) part = min(part + reach, u_parts - 1);
    }
    return part;
}

void write_corners(uint at, Shaded a, Shaded b, Shaded c, int part, uint triangle) {
    ivec2 origin = clamp(a.corner.snapped >> 8, ivec2(0), ivec2(u_picture_size));
    // In a triangle that passes the eye, a far corner's snapping would tilt all that is near.
    bool as_snapped = u_interpolates_snapped && a.corner.snaps && b.corner.snaps && c.corner.snaps;
    vec3 first = seen_from(a.corner, origin, as_snapped), second = seen_from(b.corner, origin, as_snapped);
    vec3 third = seen_from(c.corner, origin, as_snapped);
    bool has_one_colour = a.colour == b.colour && a.colour == c.colour;
    corners[at] = floatBitsToUint(vec4(cross(second - first, third - first), a.depth));
    corners[at + 1u] = floatBitsToUint(vec4(cross(third, first), b.depth - a.depth));
    corners[at + 2u] = floatBitsToUint(vec4(cross(first, second), c.depth - a.depth));
    corners[at + 3u] = uvec4(floatBitsToUint(a.normal), pack_pair(origin));
    corners[at + 4u] = uvec4(floatBitsToUint(b.normal - a.normal), uint(part) | (has_one_colour ? HAS_ONE_COLOUR : 0u));
    corners[at + 5u] = uvec4(floatBitsToUint(c.normal - a.normal), triangle);
    corners[at + 6u] = floatBitsToUint(a.colour);
    corners[at + 7u] = floatBitsToUint(b.colour - a.colour);
    corners[at + 8u] = floatBitsToUint(c.colour - a.colour);
#if HAS_EXTRAS
    corners[at + 9u] = floatBitsToUint(vec4(a.uv, b.uv - a.uv));
    corners[at + 10u] = floatBitsToUint(vec4(c.uv - a.uv, v_level_depth, 0.0));
#endif
}

// Returns how many blocks its box has.
uint set_up(uint slot) {
    int part = part_of(slot);
    uint triangle = parts[part].first_triangle + slot - parts[part].first_slot, at = slot * OUTLINE_WORDS;
    u_colour = parts[part].colour;
    u_corners = parts[part].corners;
    u_half_stroke = parts[part].half_stroke;
    Shaded a = shaded(indices[3u * triangle]), b = shaded(indices[3u * triangle + 1u]), c = shaded(indices[3u * triangle + 2u]);
    int facing = facing_of(a.corner, b.corner, c.corner);
    bool is_culled = facing == 0 || facing < 0 && (parts[part].look.z & IS_CULLED) != 0u;
    ivec4 box = is_culled ? ivec4(0) : box_around(a.corner, b.corner, c.corner);
    float nearest = min(a.depth, min(b.depth, c.depth));
    bool is_cut = nearest <= 0.0 || as_in_depth_buffer(nearest) > 1.0, is_decal = (parts[part].look.z & IS_COPLANAR) != 0u;
    outlines[at + 3u] = uvec4(pack_pair(box.xy), pack_pair(box.zw), (is_cut ? IS_CUT : 0u) | (is_decal ? IS_DECAL : 0u), 0u);
    ivec2 blocks = blocks_over(box.xy, box.zw);
    if (blocks.x > 0) {
        outlines[at] = edge_between(a.corner, b.corner, facing);
        outlines[at + 1u] = edge_between(b.corner, c.corner, facing);
        outlines[at + 2u] = edge_between(c.corner, a.corner, facing);
        write_corners(slot * CORNER_WORDS, a, b, c, part, triangle);
    }
    return uint(blocks.x * blocks.y);
}

void main() {
    uint group = own_entry(), slot = group * uint(GROUP) + gl_LocalInvocationIndex;
    if (slot == 0u) {
        shares.queue.columns = QUEUE_COLUMNS;
        shares.queue.layers = 1u;
    }
    if (gl_LocalInvocationIndex == 0u) group_blocks = 0u;
    barrier();
    if (slot < u_slots) atomicAdd(group_blocks, set_up(slot));
    barrier();
    uint count = min((group_blocks + BLOCKS_A_SHARE - 1u) / BLOCKS_A_SHARE, u_most_shares), share = gl_LocalInvocationIndex;
    if (share < count) ENQUEUE(shares, group << 12 | count - 1u << 6 | share)
}
