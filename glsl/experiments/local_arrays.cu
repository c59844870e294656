// local_arrays.glsl in CUDA.

typedef unsigned int uint;

struct __align__(4 * COMPONENTS) Element {
    SCALAR parts[COMPONENTS];
};

#if SHARED
extern __shared__ Element elements[];
#define AT(i) elements[(i) * COLUMNS * ROWS + threadIdx.y * COLUMNS + threadIdx.x]
#elif BUFFER
#define AT(i) buffer[((i) * height + y) * width + x]
#else
#define AT(i) elements[i]
#endif

extern "C" __global__ void __launch_bounds__(COLUMNS * ROWS)
run(uchar4 *result, Element *buffer, int touched, int seed, int width, int height, int first_row, int end_row) {
    int x = blockIdx.x * COLUMNS + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y + first_row;
    if (x >= width || y >= end_row) return;
#if !SHARED && !BUFFER
    Element elements[LENGTH];
#endif
    int count = CONSTANT_INDEX ? TOUCHED : touched;
    float start[4] = {float((x + seed) & 255), float(y & 255), float((x ^ y) & 255), float(seed & 255)};
    for (int i = 0; i < count; i++) {
        Element element;
        for (int part = 0; part < COMPONENTS; part++) element.parts[part] = SCALAR(start[part] + float(i));
        AT(i) = element;
    }
    float sum[4] = {start[0], start[1], start[2], start[3]};
    for (int i = count - 1; i >= 0; i--) {
        Element element = AT(i);
        for (int part = 0; part < COMPONENTS; part++) sum[part] += float(element.parts[part]);
    }
    result[y * width + x] = make_uchar4(int(sum[0]), int(sum[1]), int(sum[2]), int(sum[3]));
}
