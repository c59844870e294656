// banks.comp in OpenCL, which has real 1- and 2-byte types. It calls shared memory local.
// TYPE is what one access moves, and CELL is that or the word around it.

#define UNROLLED 16

#if IN_A_CELL > 1
#define WIDEN(value) (uint)(value)
#define VALUE_AT(element) (TYPE)((element) / IN_A_CELL % 128 + 1)
#else
#define WIDEN(value) (value)
#define VALUE_AT(element) (TYPE)((element) % 65536 + 1)
#endif

uint folded(CELL value) {
#if CELL_WORDS == 4
    return (uint)(value.x + 2.0f * value.y + 3.0f * value.z + 4.0f * value.w);
#elif CELL_WORDS == 2
    return (uint)(value.x + 2.0f * value.y);
#else
    return (uint)value;
#endif
}

#if SHARED
typedef union {
    CELL cells[CELLS];
    TYPE elements[CELLS * IN_A_CELL];
} Array;

// `one` is 1, which the compiler must not know, or it would reuse what the step before has read.
kernel __attribute__((reqd_work_group_size(COLUMNS, 1, 1))) void
run(global const CELL *initial, global uint *sums, uint pitch, uint steps, uint rows, uint one) {
    local Array array;
    uint thread = get_local_id(0), first = thread % LANES * pitch, result = 0;
    for (uint cell = thread; cell < CELLS; cell += COLUMNS) array.cells[cell] = initial[cell];
    barrier(CLK_LOCAL_MEM_FENCE);

    CELL sum = (CELL)(0);
    for (uint taken = 0; taken < steps; taken++, first += one * IN_A_CELL) {
#pragma unroll
        for (int i = 0; i < UNROLLED; i++) {
            // With the offset added last, it becomes part of the instruction.
#if WRITES && IN_A_CELL > 1
            (array.elements + first)[i * IN_A_CELL] = VALUE_AT(first + i * IN_A_CELL);
#elif WRITES
            (array.elements + first)[i] = VALUE_AT(first) + (TYPE)(i);
#else
            sum += WIDEN((array.elements + first)[i * IN_A_CELL]);
#endif
        }
    }
#if WRITES
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = thread; cell < CELLS; cell += COLUMNS) result = result * 31 + folded(array.cells[cell]);
#endif
    sums[get_global_id(0)] = result + folded(sum) + (uint)get_global_id(0);
}
#else
kernel __attribute__((reqd_work_group_size(COLUMNS, 1, 1))) void
run(global TYPE *elements, global uint *sums, uint pitch, uint steps, uint rows, uint one) {
    uint thread = get_global_id(0);
    CELL sum = (CELL)(0);
    for (uint taken = 0; taken < steps; taken++) {
        uint place = thread + taken * (uint)get_global_size(0), element = place % rows * pitch + place / rows;
#if WRITES
        elements[element] = VALUE_AT(element);
#else
        sum += WIDEN(elements[element]);
#endif
    }
    sums[thread] = folded(sum) + thread;
}
#endif
