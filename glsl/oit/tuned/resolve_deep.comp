#version 430
// One workgroup for each pixel too deep for shared memory: a bitonic sort in place, in the form whose comparisons all
// point one way, so that any length works.
#define KEY_ACCESS coherent
#include "oit/layers.glsl"
#include "oit/tuned/spans.glsl"

const int LANES = 256;

layout(local_size_x = 256) in;
layout(rgba8) writeonly uniform image2D u_picture;

shared Layers shares[LANES];

// Orders each key in the front half of its block of 2 * `reach` with the one whose index differs by `flipped` bits.
void compare_all(uint start, int count, int reach, int flipped) {
    for (int pair = int(gl_LocalInvocationIndex);; pair += LANES) {
        int front = pair + (pair & -reach);
        if (front >= count) break;
        int back = front ^ flipped;
        if (back >= count) continue;
        uvec2 front_key = keys[start + uint(front)];
        uvec2 back_key = keys[start + uint(back)];
        if (nearer(back_key, front_key)) {
            keys[start + uint(front)] = back_key;
            keys[start + uint(back)] = front_key;
        }
    }
    memoryBarrierBuffer();
}

void main() {
    int lane = int(gl_LocalInvocationIndex);
    for (uint entry = gl_WorkGroupID.x; entry < deep.count; entry += gl_NumWorkGroups.x) {
        ivec2 pixel = deep.pixels[entry];
        uint start = starts[index_of(pixel)];
        int count = int(ends[index_of(pixel)] - start);
        for (int sorted = 1; sorted < count; sorted *= 2) {
            for (int reach = sorted; reach > 0; reach /= 2) {
                compare_all(start, count, reach, reach == sorted ? 2 * sorted - 1 : reach);
                barrier();
            }
        }

        int each = (count + LANES - 1) / LANES;
        Layers layers = NO_LAYERS;
        for (int rank = lane * each; rank < min((lane + 1) * each, count); rank++) {
            add_behind(layers, keys[start + uint(rank)], rank);
        }
        shares[lane] = layers;
        barrier();
        if (lane == 0) {
            for (int other = 1; other < LANES; other++) add_behind(layers, shares[other]);
            imageStore(u_picture, pixel, finish_pixel(pixel, layers, count));
        }
        barrier();
    }
    report_cut_loops();
}
