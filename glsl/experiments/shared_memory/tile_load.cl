// tile_load.comp in OpenCL, with async_work_group_copy as one more loader. OpenCL calls shared memory local.

#define TILE_COLUMNS (COLUMNS + 2 * RADIUS)
#define TILE_ROWS (ROWS + 2 * RADIUS)

#define TEXEL(x, y) image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)]
#define LOAD(x, y) tile[(y) * TILE_COLUMNS + (x)] = TEXEL(left + (x), top + (y))

kernel __attribute__((reqd_work_group_size(COLUMNS, ROWS, 1))) void
run(global const float *restrict image, global float *restrict sums, int width, int height, uint zero) {
    int column = get_local_id(0), row = get_local_id(1), thread = row * COLUMNS + column;
    int left = (int)get_group_id(0) * COLUMNS - RADIUS, top = (int)get_group_id(1) * ROWS - RADIUS;
#if !DIRECT
    local float tile[TILE_COLUMNS * TILE_ROWS];
#endif

#if FLAT
    for (int place = thread; place < TILE_COLUMNS * TILE_ROWS; place += COLUMNS * ROWS) {
        LOAD(place % TILE_COLUMNS, place / TILE_COLUMNS);
    }
#elif SINGLE
    for (int y = 0; y < (thread == 0 ? TILE_ROWS : 0); y++) {
        for (int x = 0; x < TILE_COLUMNS; x++) LOAD(x, y);
    }
#elif EDGES
    const int right = RADIUS + COLUMNS, below = RADIUS + ROWS;
    LOAD(column + RADIUS, row + RADIUS);
    for (int x = column; x < RADIUS; x += COLUMNS) {
        LOAD(x, row + RADIUS);
        LOAD(x + right, row + RADIUS);
    }
    for (int y = row; y < RADIUS; y += ROWS) {
        LOAD(column + RADIUS, y);
        LOAD(column + RADIUS, y + below);
        for (int x = column; x < RADIUS; x += COLUMNS) {
            LOAD(x, y);
            LOAD(x + right, y);
            LOAD(x, y + below);
            LOAD(x + right, y + below);
        }
    }
#elif ASYNC
    // A copy is one run of memory and cannot clamp, so there is one for the part of each row that lies in the image.
    int first = max(-left, 0), end = min(width - left, TILE_COLUMNS);
    event_t copied = 0;
    for (int y = 0; y < TILE_ROWS; y++) {
        copied = async_work_group_copy(tile + y * TILE_COLUMNS + first, &TEXEL(left, top + y), end - first, copied);
    }
    // Meanwhile, tiles at the image's sides fill in the rest.
    int places = end - first < TILE_COLUMNS ? TILE_COLUMNS * TILE_ROWS : 0;
    for (int place = thread; place < places; place += COLUMNS * ROWS) {
        int x = place % TILE_COLUMNS;
        if (x < first || x >= end) LOAD(x, place / TILE_COLUMNS);
    }
    wait_group_events(1, &copied);
#endif
#if !DIRECT
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

    float sum = 0.0f;
    for (int y = 0; y <= 2 * RADIUS; y++) {
        for (int x = 0; x <= 2 * RADIUS; x++) {
#if DIRECT
            sum += TEXEL(left + column + x, top + row + y);
#else
            sum += tile[(row + y) * TILE_COLUMNS + column + x];
#endif
        }
    }
#if UNUSED_WORDS > 0
    // Never taken, but the compiler has to keep the array.
    local float unused[UNUSED_WORDS];
    if (zero != 0) {
        unused[zero * thread % UNUSED_WORDS] = sum;
        sum += unused[zero % UNUSED_WORDS];
    }
#endif
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) sums[y * width + x] = sum;
}
