// resolve.glsl in CUDA, with each pixel's array in local or in shared memory. The buffers are those of nodes.glsl.

typedef unsigned int uint;

// As in record.glsl.
struct __align__(RECORD_WORDS == 3 ? 4 : 4 * RECORD_WORDS) Record {
    uint words[RECORD_WORDS];

    template <int AT, int BITS> __device__ uint field() const {
        const int FIRST = AT / 32 % RECORD_WORDS, SECOND = (FIRST + 1) % RECORD_WORDS;
        return BITS == 0 ? 0u : __funnelshift_l(words[SECOND], words[FIRST], AT % 32) >> (32 - BITS) % 32;
    }
};

#if SHARED
// Interleaved, so that threads at the same place in their arrays use different banks.
extern __shared__ Record arrays[];
const int PITCH = COLUMNS * ROWS;
#else
const int PITCH = 1;
#endif

struct Keys {
    Record *first;
    __device__ Record &operator[](int index) const { return first[index * PITCH]; }
};

__device__ bool nearer(Record a, Record b) {
    bool is_nearer = false;
#pragma unroll
    for (int i = RECORD_WORDS - 1; i >= 0; i--) is_nearer = a.words[i] > b.words[i] || (a.words[i] == b.words[i] && is_nearer);
    return is_nearer;
}

__device__ void sift_down(Keys keys, int hole, Record key, int size) {
    for (int child; (child = 2 * hole + 1) < size; hole = child) {
        child += child + 1 < size && nearer(keys[child], keys[child + 1]);
        if (!nearer(key, keys[child])) break;
        keys[hole] = keys[child];
    }
    keys[hole] = key;
}

__device__ void make_heap(Keys keys, int size) {
    for (int parent = size / 2; parent-- > 0;) sift_down(keys, parent, keys[parent], size);
}

__device__ void insert(Keys keys, Record key, int hole, int gap) {
    for (; hole >= gap && nearer(key, keys[hole - gap]); hole -= gap) keys[hole] = keys[hole - gap];
    keys[hole] = key;
}

// Four moves for one test, as in sort.glsl.
__device__ void insertion_sort(Keys keys, int size) {
    for (int next = 1; next < size; next++) {
        Record key = keys[next];
        int hole = next;
        for (; hole >= 4; hole -= 4) {
            Record passed[4] = {keys[hole - 1], keys[hole - 2], keys[hole - 3], keys[hole - 4]};
            if (key.words[0] <= passed[3].words[0]) break;
            for (int i = 0; i < 4; i++) keys[hole - i] = passed[i];
        }
        insert(keys, key, hole, 1);
    }
}

__device__ void shell_sort(Keys keys, int size) {
    int gap = 1;
    while (gap < size / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (int next = gap; next < size; next++) insert(keys, keys[next], next, gap);
    }
}

// The run that is set aside is in local memory either way.
__device__ void merge_sort(Keys keys, int size) {
    Record aside[ARRAY_SIZE / 2];
    for (int width = 1; width < size; width *= 2) {
        for (int middle = width; middle < size; middle += 2 * width) {
            int left = middle, right = min(width, size - middle);
            for (int i = 0; i < right; i++) aside[i] = keys[middle + i];
            for (int hole = left + right - 1; right > 0; hole--) {
                bool from_left = left > middle - width && nearer(aside[right - 1], keys[left - 1]);
                keys[hole] = from_left ? keys[--left] : aside[--right];
            }
        }
    }
}

__device__ void heap_sort(Keys keys, int size) {
    make_heap(keys, size);
    while (--size > 0) {
        Record key = keys[size];
        keys[size] = keys[0];
        sift_down(keys, 0, key, size);
    }
}

// These use the hardware's approximate power, as GLSL does.
__device__ float light_of(uint byte) {
    float level = float(byte & 255u) * (1.0f / 255.0f);
    return level <= 0.04045f ? level * (1.0f / 12.92f) : __powf((level + 0.055f) * (1.0f / 1.055f), 2.4f);
}

__device__ unsigned char level_of(float light) {
    float level = light <= 0.0031308f ? light * 12.92f : 1.055f * __powf(light, 1.0f / 2.4f) - 0.055f;
    return __float2int_rn(__saturatef(level) * 255.0f);
}

extern "C" __global__ void __launch_bounds__(COLUMNS * ROWS)
run(const uint *__restrict__ heads, const Record *__restrict__ node_keys, const uint *__restrict__ node_links,
    const float4 *__restrict__ opaque, uchar4 *picture, uint4 *audit, int width, int height, int has_opaque, int auditing) {
    int x = blockIdx.x * COLUMNS + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y;
    if (x >= width || y >= height) return;
#if SHARED
    Keys keys = {arrays + threadIdx.y * COLUMNS + threadIdx.x};
#else
    Record array[ARRAY_SIZE];
    Keys keys = {array};
#endif

    // Heads lie as in pixel_order.glsl, and links count from 1. A list that is too long keeps its nearest.
    uint node = heads[y / 8 * ((width + 15) / 16) * 128 + x / 2 * 16 + y % 8 * 2 + x % 2];
    int count = 0;
    for (; node != 0 && count < ARRAY_SIZE; node = node_links[node - 1]) keys[count++] = node_keys[node - 1];
    int kept = count;
    if (node != 0) make_heap(keys, kept);
    for (; node != 0; node = node_links[node - 1], count++) {
        if (nearer(node_keys[node - 1], keys[0])) sift_down(keys, 0, node_keys[node - 1], kept);
    }
    SORT(keys, kept);

    float red = 0.0f, green = 0.0f, blue = 0.0f, transmittance = 1.0f;
    uint depth_hash = 0, colour_hash = 0;
    for (int rank = 0; rank < kept; rank++) {
        Record key = keys[rank];
        uint alpha = key.field<ALPHA_AT, ALPHA_BITS>(), colour = key.field<COLOUR_AT, COLOUR_BITS>();
        float weight = transmittance * float(alpha) * (1.0f / 4080.0f);
        red += light_of(colour) * weight;
        green += light_of(colour >> 8) * weight;
        blue += light_of(colour >> 16) * weight;
        transmittance -= weight;
        depth_hash += (key.field<NEARNESS_AT, NEARNESS_BITS>() + key.field<ORDER_AT, ORDER_BITS>() * 40503u) * (2 * rank + 1);
        colour_hash += (alpha << 24 | colour) * (2 * rank + 1);
    }
    int pixel = y * width + x;
    float4 behind = opaque[has_opaque ? pixel : 0];
    picture[pixel] = make_uchar4(level_of(red + behind.x * transmittance), level_of(green + behind.y * transmittance),
                                 level_of(blue + behind.z * transmittance), 255);
    if (auditing) audit[pixel] = make_uint4(count, depth_hash, colour_hash, 0);
}
