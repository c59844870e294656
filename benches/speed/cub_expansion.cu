// The baseline for `expansion`: CUB's scan and a scatter over 2^26 words that give 0 to 4 outputs each, and a copy of
// the same number of bytes. Prints both medians in milliseconds, or exits with 1 if the output is wrong.
#include <algorithm>
#include <cstdio>
#include <cub/device/device_scan.cuh>
#include <random>
#include <thrust/device_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <vector>

constexpr unsigned INPUTS = 1u << 26;
constexpr unsigned THREADS = 256;

struct CountOf {
    __host__ __device__ unsigned operator()(unsigned item) const { return item & 7u; }
};

__global__ void scatter(const unsigned* items, const unsigned* offsets, unsigned* outputs) {
    const unsigned index = blockIdx.x * THREADS + threadIdx.x;
    const unsigned item = items[index], offset = offsets[index];
    for (unsigned copy = 0; copy < CountOf{}(item); copy++) outputs[offset + copy] = item + copy;
}

template <typename Work> float median_ms(Work work) {
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    std::vector<float> times(301);
    for (float& time : times) {
        cudaEventRecord(start);
        work();
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&time, start, end);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

int main() {
    std::minstd_rand random(1);
    std::vector<unsigned> items(INPUTS), expected;
    for (unsigned& item : items) {
        item = static_cast<unsigned>(random()) << 3;
        item |= static_cast<unsigned>(random()) % 5;
        for (unsigned copy = 0; copy < CountOf{}(item); copy++) expected.push_back(item + copy);
    }
    thrust::device_vector<unsigned> device_items(items.begin(), items.end()), device_offsets(INPUTS), device_outputs(expected.size());
    unsigned* in = device_items.data().get();
    unsigned* offsets = device_offsets.data().get();
    unsigned* out = device_outputs.data().get();

    const auto counts = thrust::make_transform_iterator(in, CountOf{});
    size_t scratch_bytes = 0;
    cub::DeviceScan::ExclusiveSum(nullptr, scratch_bytes, counts, offsets, INPUTS);
    thrust::device_vector<char> scratch(scratch_bytes);
    const float expansion_ms = median_ms([&] {
        cub::DeviceScan::ExclusiveSum(scratch.data().get(), scratch_bytes, counts, offsets, INPUTS);
        scatter<<<INPUTS / THREADS, THREADS>>>(in, offsets, out);
    });
    std::vector<unsigned> outputs(expected.size());
    cudaMemcpy(outputs.data(), out, outputs.size() * sizeof(unsigned), cudaMemcpyDeviceToHost);

    // A copy both reads and writes each word.
    const size_t words = (INPUTS + expected.size()) / 2;
    thrust::device_vector<unsigned> copy(words);
    const float copy_ms = median_ms([&] { cudaMemcpyAsync(copy.data().get(), out, words * sizeof(unsigned), cudaMemcpyDeviceToDevice); });
    std::printf("%f %f\n", expansion_ms, copy_ms);
    return outputs == expected ? 0 : 1;
}
