#version 430
// Neighbouring threads read or write elements that lie u_pitch apart. Strides and counts are uniforms, so that the
// compiler can neither merge accesses nor drop them. A cell is what one access moves: for bytes and shorts, the word around one.
#include "common/unroll.glsl"

layout(local_size_x = WORKGROUP) in;

uniform uint u_pitch;  // in elements
uniform uint u_steps;

layout(std430) writeonly buffer Sums { uint sums[]; };

#if SHARED
uniform uint u_one;
layout(std430) readonly buffer Cells { CELL initial[]; };
shared CELL cells[CELLS];
#else
uniform uint u_rows;
layout(std430) buffer Cells { CELL cells[]; };
#endif

const int BITS = 32 / IN_A_CELL;

// What is written depends only on where, so threads that race for a cell agree.
#if IN_A_CELL > 1
// With bitfieldExtract, NVIDIA spends longer on unpacking the byte than on reading it.
#define READ(cell) ((cells[cell] >> shift) & ((1u << BITS) - 1u))
// GLSL cannot store less than a word, and a plain store of the word would lose a neighbour's.
#define WRITE(cell, offset) atomicOr(cells[cell + offset], (((cell + offset) & 127u) + 1u) << shift)
#else
#define READ(cell) cells[cell]
#define WRITE(cell, offset) cells[cell + offset] = CELL((cell & 0xffffu) + 1u) + CELL(offset)
#endif

uint folded(uint value) { return value; }
uint folded(float value) { return uint(value); }
uint folded(vec2 value) { return uint(value.x + 2.0 * value.y); }
uint folded(vec4 value) { return uint(value.x + 2.0 * value.y + 3.0 * value.z + 4.0 * value.w); }

#if SHARED
// All threads move along together, which keeps the pattern of conflicts and makes each step touch a new cell.
uint work() {
    uint thread = gl_LocalInvocationIndex;
    for (uint cell = thread; cell < uint(CELLS); cell += uint(WORKGROUP)) cells[cell] = initial[cell];
    memoryBarrierShared();
    barrier();

    uint element = thread % uint(LANES) * u_pitch;
    uint first = element / uint(IN_A_CELL);
    int shift = int(element % uint(IN_A_CELL)) * BITS;
#if WRITES
    for (uint taken = 0u; taken < u_steps; taken++, first += u_one) {
        REPEAT_16(WRITE(first, uint(i));)
    }
    memoryBarrierShared();
    barrier();
    uint digest = 0u;
    for (uint cell = thread; cell < uint(CELLS); cell += uint(WORKGROUP)) digest = digest * 31u + folded(cells[cell]);
    return digest;
#else
    CELL sum = CELL(0);
    for (uint taken = 0u; taken < u_steps; taken++, first += u_one) {
        REPEAT_16(sum += READ(first + uint(i));)
    }
    return folded(sum);
#endif
}
#else
// The whole dispatch walks down the columns of a matrix, so that every stride touches each element once.
uint work() {
    CELL sum = CELL(0);
    for (uint taken = 0u; taken < u_steps; taken++) {
        uint place = gl_GlobalInvocationID.x + taken * gl_NumWorkGroups.x * uint(WORKGROUP);
        uint element = place % u_rows * u_pitch + place / u_rows;
        uint cell = element / uint(IN_A_CELL);
        int shift = int(element % uint(IN_A_CELL)) * BITS;
#if WRITES
        WRITE(cell, 0u);
#else
        sum += READ(cell);
#endif
    }
    return folded(sum);
}
#endif

void main() {
    sums[gl_GlobalInvocationID.x] = work() + gl_GlobalInvocationID.x;
}
