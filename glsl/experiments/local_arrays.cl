// local_arrays.glsl in OpenCL, which calls a thread's memory private, and shared memory local.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if COMPONENTS == 1
#define TYPE SCALAR
#define NARROW(value) (value).x
#define WIDEN(value) (float4)(convert_float(value), 0.0f, 0.0f, 0.0f)
#elif COMPONENTS == 2
#define TYPE JOIN(SCALAR, 2)
#define NARROW(value) (value).xy
#define WIDEN(value) (float4)(convert_float2(value), 0.0f, 0.0f)
#else
#define TYPE JOIN(SCALAR, 4)
#define NARROW(value) (value)
#define WIDEN(value) convert_float4(value)
#endif

#if SHARED
#define AT(i) elements[(i) * COLUMNS * ROWS + (int)get_local_id(1) * COLUMNS + (int)get_local_id(0)]
#elif BUFFER
#define AT(i) buffer[((i) * height + y) * width + x]
#else
#define AT(i) elements[i]
#endif

kernel __attribute__((reqd_work_group_size(COLUMNS, ROWS, 1))) void
run(global uchar4 *result, global TYPE *buffer, int touched, int seed, int width, int height, int first_row, int end_row) {
#if SHARED
    local TYPE elements[LENGTH * COLUMNS * ROWS];
#elif !BUFFER
    TYPE elements[LENGTH];
#endif
    int x = get_global_id(0), y = get_global_id(1) + first_row;
    if (x >= width || y >= end_row) return;
    int count = CONSTANT_INDEX ? TOUCHED : touched;
    float4 start = convert_float4((int4)(x + seed, y, x ^ y, seed) & 255);
    for (int i = 0; i < count; i++) AT(i) = JOIN(convert_, TYPE)(NARROW(start + (float)i));
    float4 sum = start;
    for (int i = count - 1; i >= 0; i--) sum += WIDEN(AT(i));
    result[y * width + x] = convert_uchar4(convert_int4(sum) & 255);
}
