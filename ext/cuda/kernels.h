// The CUDA kernels: one thread a pixel, on the arithmetic of pixel.h.
#pragma once
#include <algorithm>

#include "../pixel.h"

constexpr int THREADS = 256, WARP = 32;

// Pixels along x, several to a thread so that its set-up is shared; samples along y.
inline dim3 grid_for(const Job& job) {
    return dim3(unsigned(std::min<int64_t>((job.pixels - 1) / (4 * THREADS) + 1, INT32_MAX)), unsigned(std::min<int64_t>(job.samples, 65535)));
}

// Sums the amounts of a warp's lanes that share a cell, and adds them with one atomic. In a dark frame nearly all
// lanes do, and would otherwise queue for the same few addresses.
class WarpAdd {
  public:
    INLINE WarpAdd(unsigned lanes, int32_t cell) : lanes(lanes), lane(threadIdx.x % WARP) {
        const unsigned peers = __match_any_sync(lanes, cell);
        leads = __ffs(peers) - 1 == lane;
        // The partner at step s is the peer 2^s places further on, or -1.
        int partner = __ffs(peers & ~1u << lane) - 1;
        for (int step = 0; step < STEPS; ++step) {
            partners[step] = partner;
            steps += __any_sync(lanes, partner >= 0) ? 1 : 0;
            const int further = __shfl_sync(lanes, partner, partner < 0 ? lane : partner);
            partner = partner < 0 ? -1 : further;
        }
    }

    template <class T>
    INLINE void operator()(T* to, T amount) const {
        for (int step = 0; step < STEPS; ++step) {
            if (step >= steps) break;
            const T theirs = __shfl_sync(lanes, amount, partners[step] < 0 ? lane : partners[step]);
            if (partners[step] >= 0) amount += theirs;
        }
        if (leads) atomicAdd(to, amount);
    }

  private:
    static constexpr int STEPS = 5;
    const unsigned lanes;
    const int lane;
    bool leads;
    int partners[STEPS], steps = 0;
};

template <int Axes, class T>
__global__ void forward_kernel(const Job job) {
    for (int64_t sample = blockIdx.y; sample < job.samples; sample += gridDim.y)
        for (int64_t pixel = int64_t(blockIdx.x) * THREADS + threadIdx.x; pixel < job.pixels; pixel += int64_t(gridDim.x) * THREADS)
            forward_pixel<Axes, T>(job, sample, pixel);
}

template <int Axes, class T>
__global__ void backward_kernel(const Job job) {
    for (int64_t sample = blockIdx.y; sample < job.samples; sample += gridDim.y) {
        // Every lane goes round this loop together, so that those with a pixel can be counted.
        for (int64_t first = int64_t(blockIdx.x) * THREADS; first < job.pixels; first += int64_t(gridDim.x) * THREADS) {
            const int64_t pixel = first + threadIdx.x;
            const unsigned lanes = __ballot_sync(~0u, pixel < job.pixels);
            if (pixel < job.pixels) backward_pixel<Axes, T>(job, sample, pixel, [=](int32_t cell) { return WarpAdd(lanes, cell); });
        }
    }
}
