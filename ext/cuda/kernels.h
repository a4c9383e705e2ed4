// The CUDA kernels, on the arithmetic of pixel.h. They work on packed tables, [table, entry] of Colours.
#pragma once
#include "warp_sums.h"

constexpr int THREADS = 256;

// Pixels that a thread reads before it needs the first, to cover the latency of memory.
constexpr int IN_FLIGHT = 8;

// Blocks take pixels or entries along x, and samples or tables along y. Calls use(row, the block's first column).
template <class F>
INLINE void each_share(int64_t rows, int64_t columns, int columns_a_block, F use) {
    for (int64_t row = blockIdx.y; row < rows; row += gridDim.y)
        for (int64_t first = int64_t(blockIdx.x) * columns_a_block; first < columns; first += int64_t(gridDim.x) * columns_a_block)
            use(row, first);
}

template <class F>
INLINE void each_entry(const Job& job, F use) {
    const int64_t entries = entries_per_channel(job);
    each_share(job.tables, entries, THREADS, [&](int64_t table, int64_t first) {
        if (first + threadIdx.x < entries) use(table, int32_t(first + threadIdx.x), table * entries + first + threadIdx.x);
    });
}

template <class T>
__global__ void pack_kernel(const Job job, Colour<T>* packed) {
    each_entry(job, [&](int64_t table, int32_t entry, int64_t at) { packed[at] = Planar<T>(job, job.table, table)[entry]; });
}

template <class T>
__global__ void unpack_kernel(const Job job, const Colour<T>* sums, int copies) {
    each_entry(job, [&](int64_t table, int32_t entry, int64_t at) {
        Colour<T> total{};
        for (int copy = 0; copy < copies; ++copy) total = total + sums[copy * job.tables * entries_per_channel(job) + at];
        Planar<T>(job, job.grad_table, table).add(entry, total);
    });
}

// Calls use(k, offset) for a thread's pixels. Past the end it repeats the last one, which saves a branch.
template <class F>
INLINE void each_in_flight(const Job& job, const View& view, int64_t sample, int64_t first, F use) {
    constexpr int SPAN = IN_FLIGHT * THREADS;
    const Place start = place(view, sample, first);
    if (start.run >= SPAN) {
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; ++k) use(k, start.offset + (k * THREADS + threadIdx.x) * view.column_stride);
    } else {
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; ++k)
            use(k, place(view, sample, clamp<int64_t>(first + k * THREADS + threadIdx.x, 0, job.pixels - 1)).offset);
    }
}

// The output has the input's type.
template <int Axes, class T, class Element>
__global__ void __launch_bounds__(THREADS) forward_kernel(const Job job, const Colour<T>* __restrict__ packed) {
    each_share(job.samples, job.pixels, IN_FLIGHT * THREADS, [&](int64_t sample, int64_t first) {
        T x[IN_FLIGHT][INPUTS<Axes>];
        Colour<T> y[IN_FLIGHT];
        each_in_flight(job, job.x, sample, first, [&](int k, int64_t at) {
            for (int c = 0; c < INPUTS<Axes>; ++c) x[k][c] = decode(static_cast<const Element*>(job.x.data)[at + c * job.x.channel_stride]);
        });
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; ++k) y[k] = look_up_pixel<Axes>(job, packed + table_offset(job, sample) / 3, x[k]);
        each_in_flight(job, job.y, sample, first, [&](int k, int64_t at) {
            for (int c = 0; c < 3; ++c) encode(y[k][c], static_cast<Element*>(job.y.data)[at + c * job.y.channel_stride]);
        });
    });
}

// Blocks take turns among `copies` of the gradient, so that fewer atomics meet at one address.
template <int Axes, class T>
__global__ void __launch_bounds__(THREADS) backward_kernel(const Job job, const Colour<T>* __restrict__ packed, Colour<T>* sums, int copies) {
    sums += blockIdx.x % copies * job.tables * entries_per_channel(job);
    each_share(job.samples, job.pixels, THREADS, [&](int64_t sample, int64_t first) {
        const int64_t pixel = first + threadIdx.x, table = table_offset(job, sample) / 3;
        const unsigned lanes = __ballot_sync(~0u, pixel < job.pixels);
        if (pixel < job.pixels)
            backward_pixel<Axes, T>(job, packed + table, sample, pixel, [&](int32_t cell) { return WarpSums<T>(sums + table, lanes, cell); });
    });
}
