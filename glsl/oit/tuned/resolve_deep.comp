#version 430
// One workgroup for each pixel too deep for a batch. Each record's first word and place in the stream go into the room
// that it was given in `stamps`, and are sorted there: a bitonic sort whose comparisons all point one way, so that any
// length works.
#define STAMP_ACCESS coherent
#include "oit/layers.glsl"
#include "oit/tuned/queues.glsl"
#include "oit/tuned/records.glsl"
#include "oit/tuned/stamps.glsl"

const int LANES = 256;

layout(local_size_x = 256) in;
layout(rgba8) writeonly uniform image2D u_picture;

shared Stack shares[LANES];
shared uint copied;

ivec2 own_pixel = ivec2(0);

void copy_keys(int block, int in_block, uint start) {
    if (gl_LocalInvocationIndex == 0u) copied = 0u;
    barrier();
    uint end = ends[block];
    for (uint index = starts[block] + gl_LocalInvocationIndex; index < end; index += uint(LANES)) {
        uvec2 stamp = stamps[index];
        uint fragment = fragment_of(stamp, in_block);
        if (covers(stamp.y, in_block)) stamps[start + atomicAdd(copied, 1u)] = uvec2(record_at(fragment, own_pixel).x, fragment);
    }
    memoryBarrierBuffer();
    barrier();
}

// Orders each key in the front half of its block of 2 * `reach` with the one whose index differs by `flipped` bits.
void compare_all(uint start, int count, int reach, int flipped) {
    for (int pair = int(gl_LocalInvocationIndex);; pair += LANES) {
        int front = pair + (pair & -reach);
        if (front >= count) break;
        int back = front ^ flipped;
        if (back >= count) continue;
        uvec2 front_key = stamps[start + uint(front)];
        uvec2 back_key = stamps[start + uint(back)];
        bool is_nearer = back_key.x > front_key.x;
        if (back_key.x == front_key.x) is_nearer = nearer(record_at(back_key.y, own_pixel), record_at(front_key.y, own_pixel));
        if (is_nearer) {
            stamps[start + uint(front)] = back_key;
            stamps[start + uint(back)] = front_key;
        }
    }
    memoryBarrierBuffer();
}

// The result counts in the first lane.
void join_shares(inout Stack stack, int lane) {
    shares[lane] = stack;
    barrier();
    if (lane == 0) {
        for (int other = 1; other < LANES; other++) add_behind(stack, shares[other]);
    }
    if (PIXEL_SAMPLES > 1) barrier();
}

void resolve_pixel(ivec2 tile, int in_tile, uint start, int count) {
    own_pixel = pixel_of(tile, in_tile);
    copy_keys(first_block_of(tile) + (in_tile >> 5), in_tile & 31, start);
    for (int sorted = 1; sorted < count; sorted *= 2) {
        for (int reach = sorted; reach > 0; reach /= 2) {
            compare_all(start, count, reach, reach == sorted ? 2 * sorted - 1 : reach);
            barrier();
        }
    }

    int lane = int(gl_LocalInvocationIndex), each = (count + LANES - 1) / LANES;
    Layers layers = NO_LAYERS;
    for (int rank = lane * each; rank < min((lane + 1) * each, count); rank++) {
        add_behind(layers, record_at(stamps[start + uint(rank)].y, own_pixel), rank);
    }
    EACH_SAMPLE(join_shares(STACK_OF(layers), lane);)
    if (lane == 0) imageStore(u_picture, own_pixel, finish_pixel(own_pixel, layers, count));
}

void main() {
    uvec4 entry = deep.entries[own_entry()];
    if (own_entry() < deep.queue.count) resolve_pixel(unpack_pair(entry.x), int(entry.y), entry.z, int(entry.w));
    report_cut_loops();
}
