#version 430
// One workgroup resolves one batch. It lists its pixels' fragments from the stamps, and each lane reads RUN keys of one
// pixel. Once they are sorted each lane blends its share, and the pixel's first lane joins the shares.
#include "oit/layers.glsl"
#include "oit/tuned/merge.glsl"
#include "oit/tuned/records.glsl"
#include "oit/tuned/stamps.glsl"

layout(local_size_x = BATCH_LANES) in;
layout(rgba8) writeonly uniform image2D u_picture;
layout(std430) readonly restrict buffer Plans { uint plans[]; };  // see plan.glsl

// Until the sort needs it, `shared_keys` holds these.
#define FRAGMENT(position) shared_keys[position].x
#define PLAN(in_tile) shared_keys[in_tile].y
#define NEXT_POSITION(in_tile) shared_keys[TILE_PIXELS + (in_tile)].y
#define WANTED(block) shared_keys[2 * TILE_PIXELS + (block)].y  // a bit for each of its pixels that is in the batch
#define MOST_LANES shared_keys[3 * TILE_PIXELS].y

// A batch has as many lanes as a tile has pixels, so each lane reads one.
void read_plans(ivec2 tile, ivec2 batch_lanes) {
    int in_tile = int(gl_LocalInvocationIndex);
    uint plan = plans[first_block_of(tile) * 32 + in_tile];
    if (in_tile < 4) WANTED(in_tile) = 0u;
    if (in_tile == 4) MOST_LANES = 0u;
    barrier();
    PLAN(in_tile) = plan;
    int through = unpack_pair(plan).x, lanes = lanes_for(unpack_pair(plan).y);
    if (lanes > 0 && through > batch_lanes.x && through <= batch_lanes.y) {
        NEXT_POSITION(in_tile) = uint((through - lanes - batch_lanes.x) * RUN);
        atomicOr(WANTED(in_tile >> 5), 1u << (in_tile & 31));
        atomicMax(MOST_LANES, uint(lanes));
    }
    barrier();
}

// The pixel that the tile's `wanted`th lane belongs to, or the last if there is no such lane.
int owner_of(int wanted) {
    int in_tile = 0;
    for (int reach = TILE_PIXELS / 2; reach > 0; reach /= 2) {
        if (unpack_pair(PLAN(in_tile + reach - 1)).x <= wanted) in_tile += reach;
    }
    return in_tile;
}

void list_fragments(uvec2 stamp) {
    int block = int(stamp.x & 3u);
    for (uint left = stamp.y & WANTED(block); left != 0u;) {
        int in_block = findMSB(left);
        left ^= 1u << in_block;
        uint position = atomicAdd(NEXT_POSITION(block * 32 + in_block), 1u);
        FRAGMENT(position) = fragment_of(stamp, in_block);
    }
}

void offer(int lane, Stack stack) {
    vec3 through = vec3(stack.transmittance);
    shared_keys[lane] = holding(floatBitsToUint(stack.light.rg));
    shared_keys[lane + BATCH_LANES] = holding(floatBitsToUint(vec2(stack.light.b, through.r)));
    shared_keys[lane + 2 * BATCH_LANES] = holding(stack.order_hash);
    if (BLENDING_BITS > 0) shared_keys[lane + 3 * BATCH_LANES] = holding(floatBitsToUint(through.gb));
}

Stack offered_by(int lane) {
    vec4 blended = uintBitsToFloat(uvec4(pair_in(shared_keys[lane]), pair_in(shared_keys[lane + BATCH_LANES])));
    vec3 through = vec3(blended.a, uintBitsToFloat(pair_in(shared_keys[lane + 3 * BATCH_LANES])));
    return Stack(blended.rgb, Transmittance(through), pair_in(shared_keys[lane + 2 * BATCH_LANES]));
}

// The result counts in the pixel's first lane. Shares are joined in fours first, which shortens its wait.
void join_shares(inout Stack stack, int lane, int share, int lanes) {
    if (lanes > 0) offer(lane, stack);
    barrier();
    if (lanes > 0 && (share & 3) == 0) {
        REPEAT_4(if (i > 0 && share + i < lanes) add_behind(stack, offered_by(lane + i));)
        offer(lane, stack);
    }
    barrier();
    if (share == 0) {
        for (int other = 4; other < lanes; other += 4) add_behind(stack, offered_by(lane + other));
    }
    if (PIXEL_SAMPLES > 1) barrier();
}

Layers blend_across_lanes(int lane, int share, int lanes) {
    Layers layers = NO_LAYERS;
    if (lanes > 0) { REPEAT_8(add_behind(layers, run[i], share * RUN + i);) }
    EACH_SAMPLE(join_shares(STACK_OF(layers), lane, share, lanes);)
    return layers;
}

void resolve_batch(ivec2 tile, ivec2 batch_lanes, uint first_stamp, uint stamps_end) {
    int lane = int(gl_LocalInvocationIndex);
    // Asked for early, to arrive while the plans are read.
    uint own_stamp = first_stamp + uint(lane);
    REPEAT_4(run[i] = holding(stamps[min(own_stamp + uint(i * BATCH_LANES), stamps_end - 1u)]);)
    read_plans(tile, batch_lanes);

    int in_tile = owner_of(batch_lanes.x + lane);
    ivec2 plan = unpack_pair(PLAN(in_tile));
    int count = batch_lanes.x + lane < batch_lanes.y ? plan.y : 0;
    int lanes = lanes_for(count), most_lanes = int(MOST_LANES);
    int first_lane = plan.x - lanes - batch_lanes.x, share = lane - first_lane;

    REPEAT_4(list_fragments(pair_in(run[i]) * uvec2(1u, own_stamp < stamps_end)); own_stamp += uint(BATCH_LANES);)
    for (; own_stamp < stamps_end; own_stamp += uint(BATCH_LANES)) list_fragments(stamps[own_stamp]);
    barrier();
    ivec2 pixel = pixel_of(tile, in_tile);
    REPEAT_8(run[i] = NO_RECORD;)
    if (lanes > 0) {
#ifdef BINNED
        for (int nth = share; nth < count; nth += lanes) PUSH(REPEAT_8, 7, record_at(FRAGMENT(first_lane * RUN + nth), pixel))
#else
        REPEAT_8(run[i] = record_at(FRAGMENT(first_lane * RUN + min(share + i * lanes, count - 1)), pixel);)
        REPEAT_8(if (share + i * lanes >= count) run[i] = NO_RECORD;)
#endif
    }
    sort_across_lanes(first_lane, lanes, most_lanes);
    Layers layers = blend_across_lanes(lane, share, lanes);
    if (lanes > 0 && share == 0) imageStore(u_picture, pixel, finish_pixel(pixel, layers, count));
}

void main() {
    uvec4 batch = batches.entries[own_entry()];
    if (own_entry() < batches.queue.count) resolve_batch(unpack_pair(batch.x), unpack_pair(batch.y), batch.z, batch.w);
    report_cut_loops();
}
