#version 430
// Rasterises triangles into stamps, a lane to a block. It runs twice: to count each block's stamps, and to write them.
#define STAMP_ACCESS
#include "common/subgroups.glsl"
#include "common/loop_canary.glsl"
#include "common/unroll.glsl"
#include "oit/binned/shares.glsl"
#include "oit/binned/triangles.glsl"
#include "oit/tuned/stamps.glsl"
#include "oit/window_depth.glsl"

layout(local_size_x = GROUP) in;
#include "oit/tuned/scan.glsl"

layout(std430) restrict buffer Counts { uint counts[]; };
uniform bool u_counts;
uniform bool u_has_opaque;
uniform sampler2D u_depth_behind;

shared uvec3 boxes[GROUP];  // as in the outlines, but within the part

#define IN_BLOCK(i) pixel_of(ivec2(0), i)

// A bit for each pixel of a block from this column or row on.
uint columns_from(int from) {
    return from <= 0 ? ~0u : from == 1 ? 0xffffaaaau : from == 2 ? 0xffff0000u : from == 3 ? 0xaaaa0000u : 0u;
}

uint rows_from(int from) {
    return (0xffffu << 2 * clamp(from, 0, 8) & 0xffffu) * 0x10001u;
}

// Far from the edge only the sign is right.
int value_at(uvec4 edge, ivec2 pixel) {
    ivec3 own = ivec3(edge);
    float roughly = dot(vec2(own.xy), vec2(pixel)) + uintBitsToFloat(edge.w);
    return abs(roughly) < 5e8 ? own.x * pixel.x + own.y * pixel.y + own.z : roughly < 0.0 ? -500000000 : 500000000;
}

uint covered_by(uint slot, ivec2 corner) {
    uvec4 a = outlines[slot * OUTLINE_WORDS], b = outlines[slot * OUTLINE_WORDS + 1u], c = outlines[slot * OUTLINE_WORDS + 2u];
    ivec3 values = ivec3(value_at(a, corner), value_at(b, corner), value_at(c, corner));
    ivec3 across = ivec3(a.x, b.x, c.x), up = ivec3(a.y, b.y, c.y);
    if (any(lessThan(values + max(across, 0) * (BLOCK.x - 1) + max(up, 0) * (BLOCK.y - 1), ivec3(0)))) return 0u;
    uint outside = 0u;
    REPEAT_32(
        ivec3 own = values + across * IN_BLOCK(31 - i).x + up * IN_BLOCK(31 - i).y;
        outside = outside << 1 | uint(own.x | own.y | own.z) >> 31;
    )
    return ~outside;
}

// Leaves out what the near plane cuts off, and what opaque surfaces hide.
uint seen_of(uint covered, uint slot, ivec2 corner, bool is_decal) {
    uint at = slot * CORNER_WORDS;
    mat3x4 planes = mat3x4(FLOATS_AT(at), FLOATS_AT(at + 1u), FLOATS_AT(at + 2u));
    ivec2 origin = unpack_pair(corners[at + 3u].w);
    for (uint row = 0u; row < 32u; row += 8u) {
        REPEAT_8(
            int in_block = int(row) + i;
            if (covers(covered, in_block)) {
                ivec2 pixel = corner + IN_BLOCK(in_block);
                float own = as_in_depth_buffer(max(depth_by(planes, shares_within(planes, pixel - origin)), 1e-30));
                float stored = u_has_opaque ? texelFetch(u_depth_behind, pixel, 0).r : 0.0;
                if (own > 1.0 || (is_decal ? lies_behind(own, stored) : own < stored)) covered ^= 1u << in_block;
            }
        )
    }
    return covered;
}

void stamp_block(uint slot, uvec3 box, int nth) {
    ivec2 first = unpack_pair(box.x), end = unpack_pair(box.y);
    int columns = blocks_over(first, end).x;
    ivec2 corner = (first / BLOCK + ivec2(nth % columns, nth / columns)) * BLOCK;
    first -= corner;
    end -= corner;
    uint covered = covered_by(slot, corner) & columns_from(first.x) & ~columns_from(end.x) & rows_from(first.y) & ~rows_from(end.y);
    if (covered != 0u && (u_has_opaque || (box.z & IS_CUT) != 0u)) covered = seen_of(covered, slot, corner, box.z >= IS_DECAL);
    if (covered == 0u) return;
    uint block = uint(index_of(corner)) >> 5;
    if (u_counts) atomicAdd(counts[block], 1u);
    else stamps[atomicAdd(ends[block], 1u)] = stamp_of(slot, block, covered);
}

void take_share(uint entry) {
    int lane = int(gl_LocalInvocationIndex);
    uint first_slot = (entry >> 12) * uint(GROUP);
    uvec4 box = uvec4(0u);
    if (first_slot + uint(lane) < u_slots) box = outlines[(first_slot + uint(lane)) * OUTLINE_WORDS + 3u];
    ivec2 first = max(unpack_pair(box.x), u_part_origin), end = min(unpack_pair(box.y), u_part_end), blocks = blocks_over(first, end);
    boxes[lane] = uvec3(pack_pair(first), pack_pair(end), box.z);
    scan(blocks.x * blocks.y);

    int stride = (int(entry >> 6 & 63u) + 1) * GROUP;
    for (int nth = int(entry & 63u) * GROUP + lane; nth < sums_through[GROUP - 1]; nth += stride) {
        int owner = lane_holding(nth);
        stamp_block(first_slot + uint(owner), boxes[owner], owner > 0 ? nth - sums_through[owner - 1] : nth);
    }
}

void main() {
    // The pool's room goes by this count.
    if (!u_counts && gl_GlobalInvocationID == uvec3(0u)) status.fragments = status.stamps;
    if (own_entry() < shares.queue.count && status.overflowed == 0u) take_share(shares.entries[own_entry()]);
    if (loops_were_cut_short()) atomicOr(status.cut_short, 1u);
}
