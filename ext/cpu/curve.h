// 1D lookups of one channel of a block.
#pragma once
#include "vectors.h"

// The segment of a curve that each value falls on.
struct alignas(64) Segments {
    int32_t index[BLOCK];
    float fraction[BLOCK], low[BLOCK], high[BLOCK];

    INLINE Segments(const float* points, int64_t size, const float* __restrict values) {
        const Axis<float> axis(size, false);
        for (int i = 0; i < BLOCK; ++i) index[i] = axis.locate(values[i], fraction[i]);
#ifdef __AVX512F__
        if (size <= 257) {
            permute(points, int(size - 1));
            return;
        }
#endif
        alignas(64) float ends[2 * BLOCK];
#pragma GCC unroll 8
        for (int i = 0; i < BLOCK; ++i) memcpy(ends + 2 * i, points + index[i], 2 * sizeof(float));
        for (int i = 0; i < BLOCK; ++i) low[i] = ends[2 * i], high[i] = ends[2 * i + 1];
    }

#ifdef __AVX512F__
    // A short curve is looked up in registers, 32 segments at a time.
    INLINE void permute(const float* points, int segments) {
        for (int first = 0; first < segments; first += 32) {
            const uint32_t present = ~0u >> std::max(0, first + 32 - segments);
            auto half = [&](int end, int h) { return _mm512_maskz_loadu_ps(__mmask16(present >> h), points + first + end + h); };
            const __m512 lows[2] = {half(0, 0), half(0, 16)}, highs[2] = {half(1, 0), half(1, 16)};
            for (int i = 0; i < BLOCK; i += 16) {
                const __m512i wanted = _mm512_load_si512(index + i);
                const __mmask16 here = _mm512_cmpge_epi32_mask(wanted, _mm512_set1_epi32(first));
                auto pick = [&](const __m512* from, float* to) {
                    const __m512 picked = _mm512_permutex2var_ps(from[0], wanted, from[1]);
                    _mm512_store_ps(to, first ? _mm512_mask_mov_ps(_mm512_load_ps(to), here, picked) : picked);
                };
                pick(lows, low + i), pick(highs, high + i);
            }
        }
    }
#endif
};

// Replaces each of the three channels by its own curve's value. `curves` is [channel, point].
inline void interpolate_curves(const float* curves, int64_t size, Block& block) {
    for (int c = 0; c < 3; ++c) {
        const Segments on(curves + c * size, size, block[c]);
        for (int i = 0; i < BLOCK; ++i) block[c][i] = lerp(on.low[i], on.high[i], on.fraction[i]);
    }
}

// Replaces `x` by its gradient. `sums`, unless null, is [channel, point, 2]: each segment's share for its two
// ends, kept apart because a store that half overlaps the next load stalls it.
inline void curve_gradients(const float* curves, int64_t size, const Block& grad_y, int count, Block& x, float* sums) {
    const Axis<float> axis(size, false);
    for (int c = 0; c < 3; ++c) {
        const Segments on(curves + c * size, size, x[c]);
        for (int i = 0; i < BLOCK; ++i) x[c][i] = grad_y[c][i] * (on.high[i] - on.low[i]) * axis.rate(x[c][i]);
        for (int i = 0; sums && i < count; ++i) {
            float* ends = sums + 2 * (c * size + on.index[i]);
            const float amount = grad_y[c][i], fraction = on.fraction[i];
            ends[0] += amount * (1 - fraction), ends[1] += amount * fraction;
        }
    }
}
