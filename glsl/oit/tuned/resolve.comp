#version 430
// One workgroup resolves one tile. No lane ever holds more than RUN keys, and those in registers.
// A pixel of up to RUN fragments is done by its own lane. Deeper ones get one lane for every RUN fragments, and are
// packed into batches that fill the workgroup: each lane sorts its run, the runs are merged through shared memory,
// each lane blends its share, and the pixel's first lane joins the shares.
#include "oit/layers.glsl"
#include "oit/network.glsl"
#include "oit/tuned/spans.glsl"

#define TILE_WIDTH 16
#define TILE_HEIGHT 8
#define LANES (TILE_WIDTH * TILE_HEIGHT)
// Runs of 16 need fewer merges, but twice the shared memory, and were measured to be slower.
#define RUN 8
#define EACH_IN_RUN(BODY) REPEAT_8(BODY)
#define SORT_RUN SORT_8(0)

layout(local_size_x = TILE_WIDTH, local_size_y = TILE_HEIGHT) in;
layout(rgba8) writeonly uniform image2D u_picture;

shared uvec2 shared_keys[LANES * (RUN + 1)];
shared uvec2 tile_spans[LANES];  // each pixel's start and count
shared int lanes_through[LANES];  // the lanes needed by the tile's pixels up to and including each
shared int most_lanes;

uvec2 run[RUN];

// One spare slot a run keeps neighbouring lanes in different banks.
int slot_of(int position) {
    return position + int(uint(position) / uint(RUN));
}

int lanes_for(int count) {
    return count > RUN && count <= LANES * RUN ? (count + RUN - 1) / RUN : 0;
}

ivec2 pixel_of(int in_tile) {
    return u_part_origin + ivec2(gl_WorkGroupID.xy * gl_WorkGroupSize.xy) + ivec2(in_tile % TILE_WIDTH, in_tile / TILE_WIDTH);
}

void resolve_alone(ivec2 pixel, uint start, int count) {
    Layers layers = NO_LAYERS;
    if (count > 0) {
        EACH_IN_RUN(run[i] = NO_KEY; if (i < count) run[i] = keys[start + uint(i)];)
        SORT_RUN
        EACH_IN_RUN(if (i < count) add_behind(layers, run[i], i);)
    }
    imageStore(u_picture, pixel, finish_pixel(pixel, layers, count));
}

void scan_lanes(int lane, int lanes) {
    lanes_through[lane] = lanes;
    for (int reach = 1; reach < LANES; reach *= 2) {
        barrier();
        if (lane >= reach) lanes += lanes_through[lane - reach];
        barrier();
        lanes_through[lane] = lanes;
    }
    barrier();
}

// The pixel that the tile's `wanted`th lane of work belongs to, or the last pixel if there is no such work.
int owner_of(int wanted) {
    int in_tile = 0;
    for (int reach = LANES / 2; reach > 0; reach /= 2) {
        if (lanes_through[in_tile + reach - 1] <= wanted) in_tile += reach;
    }
    return in_tile;
}

// A place in a sorted stretch of shared memory, and the key there.
struct Cursor {
    int position;
    int end;
    uvec2 key;
};

uvec2 key_before(int position, int end) {
    uvec2 key = NO_KEY;
    if (position < end) key = shared_keys[slot_of(position)];
    return key;
}

// Written as selections around one read, so that lanes do not diverge.
uvec2 take_nearer(inout Cursor a, inout Cursor b) {
    bool from_b = nearer(b.key, a.key);
    uvec2 taken = from_b ? b.key : a.key;
    int next = (from_b ? b.position : a.position) + 1;
    uvec2 following = key_before(next, from_b ? b.end : a.end);
    a.position = from_b ? a.position : next;
    a.key = from_b ? a.key : following;
    b.position = from_b ? next : b.position;
    b.key = from_b ? following : b.key;
    return taken;
}

// Fills `run` with RUN keys of the merger of the sorted positions [left, middle) and [middle, end), leaving out the
// nearest `skipped`. The search is the merge path of Odeh, Green, Mwassi, Shmueli and Birk (2012).
void merge_share(int left, int middle, int end, int skipped) {
    int low = left + max(0, skipped - (end - middle));
    int high = min(left + skipped, middle);
    int mirror = left + middle + skipped;
    while (low < high) {
        int probe = (low + high) >> 1;
        if (nearer(shared_keys[slot_of(mirror - 1 - probe)], shared_keys[slot_of(probe)])) high = probe;
        else low = probe + 1;
    }
    Cursor a = Cursor(low, middle, key_before(low, middle));
    Cursor b = Cursor(mirror - low, end, key_before(mirror - low, end));
    EACH_IN_RUN(run[i] = take_nearer(a, b);)
}

// Resolves the pixels whose lanes of work lie in [done, batch_end).
void resolve_batch(int lane, int done, int batch_end) {
    int in_tile = owner_of(done + lane);
    uint start = tile_spans[in_tile].x;
    int count = done + lane < batch_end ? int(tile_spans[in_tile].y) : 0;
    int lanes = lanes_for(count);
    int first_lane = lanes_through[in_tile] - lanes - done;
    int share = lane - first_lane;
    int own_slot = lane * (RUN + 1);

    if (lanes > 0) {
        // Interleaved, so that a pixel's lanes read neighbouring addresses.
        EACH_IN_RUN(run[i] = NO_KEY; if (share + i * lanes < count) run[i] = keys[start + uint(share + i * lanes)];)
        SORT_RUN
    }
    for (int width = 1; width < most_lanes; width *= 2) {
        int left = share & -2 * width;
        bool merges = lanes > 0 && left + width < lanes;
        if (merges) { EACH_IN_RUN(shared_keys[own_slot + i] = run[i];) }
        barrier();
        if (merges) {
            ivec3 bounds = (first_lane + ivec3(left, left + width, min(left + 2 * width, lanes))) * RUN;
            merge_share(bounds.x, bounds.y, bounds.z, (share - left) * RUN);
        }
        barrier();
    }

    Layers layers = NO_LAYERS;
    if (lanes > 0) {
        EACH_IN_RUN(add_behind(layers, run[i], share * RUN + i);)
        shared_keys[own_slot] = floatBitsToUint(layers.light.rg);
        shared_keys[own_slot + 1] = floatBitsToUint(vec2(layers.light.b, layers.transmittance));
        shared_keys[own_slot + 2] = layers.order_hash;
    }
    barrier();
    if (lanes > 0 && share == 0) {
        for (int slot = own_slot + RUN + 1; slot < own_slot + lanes * (RUN + 1); slot += RUN + 1) {
            vec4 behind = uintBitsToFloat(uvec4(shared_keys[slot], shared_keys[slot + 1]));
            add_behind(layers, Layers(behind.rgb, behind.a, shared_keys[slot + 2]));
        }
        imageStore(u_picture, pixel_of(in_tile), finish_pixel(pixel_of(in_tile), layers, count));
    }
    barrier();
}

void main() {
    int lane = int(gl_LocalInvocationIndex);
    ivec2 pixel = pixel_of(lane);
    if (lane == 0) most_lanes = 0;
    barrier();

    uint start = 0u;
    int count = 0;
    if (all(lessThan(pixel, u_part_end))) {
        start = starts[index_of(pixel)];
        count = int(ends[index_of(pixel)] - start);
        if (count <= RUN) {
            resolve_alone(pixel, start, count);
        } else if (count <= LANES * RUN) {
            atomicMax(most_lanes, lanes_for(count));
        } else {
            uint entry = atomicAdd(deep.count, 1u);
            deep.pixels[entry] = pixel;
            atomicMax(deep.groups_x, min(entry + 1u, 65535u));
        }
    }
    tile_spans[lane] = uvec2(start, count);
    barrier();

    if (most_lanes > 0) {
        scan_lanes(lane, lanes_for(count));
        int total = lanes_through[LANES - 1];
        for (int done = 0; done < total;) {
            // The batch stops before the first pixel that does not fit whole.
            int batch_end = done + LANES < total ? lanes_through[owner_of(done + LANES) - 1] : total;
            resolve_batch(lane, done, batch_end);
            done = batch_end;
        }
    }
    report_cut_loops();
}
