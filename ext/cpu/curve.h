// 1D lookups: a curve for each of a block's three channels, as [channel, point].
#pragma once
#include "block.h"

constexpr int alternate_floats(int j, int first) { return 2 * j + first; }

// The values at both ends of each lane's segment.
INLINE Halves segment_ends(const float* points, const int32_t* segments) {
    auto ends = [&](const int32_t* some) INLINED {
        return quads([&](int quad) INLINED {
            typedef double Two __attribute__((vector_size(16)));
            return Quad(Two{read<double>(points + some[2 * quad]), read<double>(points + some[2 * quad + 1])});
        });
    };
    const Lanes a = ends(segments), b = ends(segments + LANES / 2);
    return {shuffle<alternate_floats, 0>(a, b), shuffle<alternate_floats, 1>(a, b)};
}

#ifdef __AVX512F__
// Up to 64 segments, looked up in registers.
struct ShortCurve {
    Lanes ends[2][4];

    INLINE ShortCurve(const float* points, int64_t size) {
        const uint64_t present = ~uint64_t(0) >> (65 - size);
        for (int end = 0; end < 2; ++end)
            for (int k = 0; k < 4; ++k)
                ends[end][k] = _mm512_maskz_loadu_ps(__mmask16(present >> 16 * k), points + end + std::min<int64_t>(16 * k, size - 1));
    }

    INLINE Lanes operator()(int end, IntLanes segment) const {
        auto among_32 = [&](int k) INLINED { return _mm512_permutex2var_ps(ends[end][k], __m512i(segment), ends[end][k + 1]); };
        return segment < 32 ? among_32(0) : among_32(2);
    }
};
#endif

struct alignas(64) Segments {
    int32_t index[3][BLOCK];
    float fraction[3][BLOCK];

    INLINE Segments(int64_t size, const Floats x) {
        const AxisLanes axis = Axis<float>(size, false);
        for (int i = 0; i < BLOCK; i += LANES) {
            Lanes values[3], along;
            x.get(i, values);
            for (int c = 0; c < 3; ++c) write(index[c] + i, axis.locate(values[c], along)), write(fraction[c] + i, along);
        }
    }
};

inline void interpolate_curves(const float* curves, int64_t size, const Floats& from, const Floats& to) {
    const Floats x = from, y = to;
#ifdef __AVX512F__
    if (size <= 65) {
        const ShortCurve held[3] = {{curves, size}, {curves + size, size}, {curves + 2 * size, size}};
        const AxisLanes axis = Axis<float>(size, false);
        for (int i = 0; i < BLOCK; i += LANES) {
            Lanes values[3], along;
            x.prefetch(i), y.prefetch(i), x.get(i, values);
            for (int c = 0; c < 3; ++c) {
                const IntLanes segment = axis.locate(values[c], along);
                values[c] = lerp(held[c](0, segment), held[c](1, segment), along);
            }
            y.set(i, values);
        }
        return;
    }
#endif
    const Segments on(size, x);
#pragma GCC unroll 1
    for (int i = 0; i < BLOCK; i += LANES) {
        Lanes values[3];
        x.prefetch(i), y.prefetch(i);
        unrolled<3>([&](auto c) INLINED {
            const Halves ends = segment_ends(curves + c * size, on.index[c] + i);
            values[c] = lerp(ends.lower, ends.upper, read(on.fraction[c] + i));
        });
        y.set(i, values);
    }
}

// `sums`, unless null, is [channel, point, 2]: each segment's share for its two ends, kept apart because a
// store that half overlaps the next load stalls it.
inline void curve_gradients(const float* curves, int64_t size, const Floats x, const Floats grad_y, const Floats grad_x, int count, float* sums) {
    const AxisLanes axis = Axis<float>(size, false);
    const Segments on(size, x);
    Block amounts;
    for (int i = 0; i < BLOCK; i += LANES) {
        Lanes values[3], weights[3];
        x.prefetch(i), grad_y.prefetch(i), grad_x.prefetch(i);
        x.get(i, values), grad_y.get(i, weights);
        for (int c = 0; c < 3; ++c) {
            const Halves ends = segment_ends(curves + c * size, on.index[c] + i);
            values[c] = weights[c] * (ends.upper - ends.lower) * axis.rate(values[c]);
            write(amounts[c] + i, weights[c]);
        }
        grad_x.set(i, values);
    }
    for (int i = 0; sums && i < count; ++i) {
        for (int c = 0; c < 3; ++c) {
            float* ends = sums + 2 * (c * size + on.index[c][i]);
            const float amount = amounts[c][i], fraction = on.fraction[c][i];
            ends[0] += amount * (1 - fraction), ends[1] += amount * fraction;
        }
    }
}
