// Adds a warp's share of a table's gradient.
#pragma once
#include "../pixel.h"

constexpr int WARP = 32;

// Sums the amounts of the lanes that share a cell, and adds them with one atomic. In a dark frame nearly all lanes
// do, and would otherwise queue for the same few addresses.
template <class T>
class WarpSums {
  public:
    INLINE WarpSums(Colour<T>* sums, unsigned lanes, int32_t cell) : sums(sums), lanes(lanes) {
        const int lane = threadIdx.x % WARP;
        const unsigned peers = __match_any_sync(lanes, cell);
        leads = __ffs(peers) - 1 == lane;
        // The partner at step s is the peer 2^s places further on, or -1.
        int partner = __ffs(peers & ~1u << lane) - 1;
        for (int step = 0; step < STEPS; ++step) {
            steps += __any_sync(lanes, partner >= 0) ? 1 : 0;
            sources[step] = partner < 0 ? lane : partner, has_partner[step] = partner >= 0;
            const int further = __shfl_sync(lanes, partner, sources[step]);
            partner = partner < 0 ? -1 : further;
        }
    }

    INLINE void add(int32_t index, int c, T amount) const {
        total<1>(&amount);
        if (leads) atomicAdd(&sums[index][c], amount);
    }

    INLINE void add(int32_t index, Colour<T> amount) const {
        total<3>(amount.channels);
        if (!leads) return;
#if __CUDA_ARCH__ >= 900
        if constexpr (sizeof(T) == 4) atomicAdd(reinterpret_cast<float4*>(sums + index), reinterpret<float4>(amount));
        else
#endif
        for (int c = 0; c < 3; ++c) atomicAdd(&sums[index][c], amount[c]);
    }

  private:
    template <int Channels>
    INLINE void total(T* amounts) const {
        for (int step = 0; step < STEPS; ++step) {
            if (step >= steps) break;
            for (int c = 0; c < Channels; ++c) {
                const T theirs = __shfl_sync(lanes, amounts[c], sources[step]);
                if (has_partner[step]) amounts[c] += theirs;
            }
        }
    }

    static constexpr int STEPS = 5;
    Colour<T>* const sums;
    const unsigned lanes;
    bool leads, has_partner[STEPS];
    int sources[STEPS], steps = 0;
};
