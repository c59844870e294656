// resample.comp in CUDA: through the cache that page_cache.glsl describes, or by direct reads.

typedef unsigned int uint;

#if CACHE
const uint NO_PAGE = 0xffffffffu, QUADS_A_PAGE = PAGE_FLOATS / 4;

struct Cache {
    float4 quads[SLOTS * QUADS_A_PAGE];
    uint requests[SLOTS];
    uint tags[2 * SLOTS];  // fill() reads one half while it writes the other
};

extern __shared__ float4 shared_memory[];

struct Reader {
    Cache &cache;
    uint current_tags;

    __device__ void empty() {
        for (uint slot = threadIdx.x; slot < SLOTS; slot += COLUMNS) cache.tags[slot] = cache.requests[slot] = NO_PAGE;
        __syncthreads();
    }

    __device__ bool look(uint index, float &value) const {
        uint page = index / PAGE_FLOATS, slot = page % SLOTS;
        if (cache.tags[current_tags + slot] != page) return false;
        value = reinterpret_cast<const float *>(cache.quads)[slot * PAGE_FLOATS + index % PAGE_FLOATS];
        return true;
    }

    // Requests for one slot race, and any may win.
    __device__ void request(uint index) {
        cache.requests[index / PAGE_FLOATS % SLOTS] = index / PAGE_FLOATS;
    }

    __device__ void fill(const float4 *__restrict__ source) {
        __syncthreads();
        for (uint quad = threadIdx.x; quad < SLOTS * QUADS_A_PAGE; quad += COLUMNS) {
            uint slot = quad / QUADS_A_PAGE, part = quad % QUADS_A_PAGE, page = cache.requests[slot];
            if (page != cache.tags[current_tags + slot]) cache.quads[quad] = source[page * QUADS_A_PAGE + part];
            if (part == 0) cache.tags[SLOTS - current_tags + slot] = page;
        }
        current_tags = SLOTS - current_tags;
        __syncthreads();
    }
};
#endif

// With COUNTING, only threads from `first_asking` to before `end_asking` request pages.
extern "C" __global__ void __launch_bounds__(COLUMNS)
run(const float *__restrict__ source, const float *__restrict__ coordinates, float *__restrict__ results, uint *counts,
    uint length, uint samples, uint run_length, uint first_asking, uint end_asking) {
#if CACHE
    Reader reader = {*reinterpret_cast<Cache *>(shared_memory), 0};
    reader.empty();
    bool may_ask = !COUNTING || (threadIdx.x >= first_asking && threadIdx.x < end_asking);
#endif
    uint row = blockIdx.y, start = blockIdx.x * run_length, end = min(start + run_length, samples);
    // Threads past the end go round too, since the cache has barriers.
    for (uint first = start; first < end; first += COLUMNS) {
        bool wanted = first + threadIdx.x < end;
        uint place = row * samples + min(first + threadIdx.x, end - 1);
        float coordinate = coordinates[place], left = 0.0f, right = 0.0f;
        uint column = min(uint(coordinate), length - 1);
        uint left_index = row * length + column, right_index = row * length + min(column + 1, length - 1);
        bool has_left = false, has_right = false;
#if CACHE
        has_left = !wanted || reader.look(left_index, left);
        has_right = !wanted || reader.look(right_index, right);
        bool hit = has_left && has_right;
        if (!has_left && may_ask) reader.request(left_index);
        if (!has_right && may_ask) reader.request(right_index);
        reader.fill(reinterpret_cast<const float4 *>(source));
        has_left = has_left || reader.look(left_index, left);
        has_right = has_right || reader.look(right_index, right);
        if (COUNTING && wanted) atomicAdd(&counts[hit ? 0 : has_left && has_right ? 1 : 2], 1u);
#endif
        if (!has_left) left = source[left_index];
        if (!has_right) right = source[right_index];
        if (wanted) results[place] = left + (right - left) * (coordinate - float(column));
    }
}
