// A small network's layers, on a run of columns of one row. Each channel is a run of floats of its own.
#pragma once
#include <cmath>

#include "../vectors.h"

// Runs are a multiple of this long, so that a matrix product fills the registers.
constexpr int TILE = 48;

typedef const float* const* Inputs;
typedef float* const* Outputs;

// A 3x3 filter for each channel. `in` is [channel, row].
inline void spread(Inputs in, Outputs out, int channels, const float* weight, const float* bias, float floor, int columns) {
    for (int c = 0; c < channels; ++c) {
        const float* const rows[3] = {in[3 * c] - 1, in[3 * c + 1] - 1, in[3 * c + 2] - 1};
        float* const to = out[c];
        Lanes taps[9];
        for (int k = 0; k < 9; ++k) taps[k] = splat(weight[9 * c + k]);
        const Lanes start = splat(bias ? bias[c] : 0);
        for (int x = 0; x < columns; x += LANES) {
            Lanes sums[3] = {start, {}, {}};
#pragma GCC unroll 9
            for (int k = 0; k < 9; ++k) sums[k / 3] += taps[k] * read(rows[k / 3] + x + k % 3);
            write(to + x, larger(sums[0] + sums[1] + sums[2], splat(floor)));
        }
    }
}

// out[c] = f(in[c], in[c + other]).
template <class F>
INLINE void each_value(Inputs in, int other, Outputs out, int channels, int columns, F f) {
    for (int c = 0; c < channels; ++c) {
        const float *a = in[c], *b = in[c + other];
        float* to = out[c];
        for (int x = 0; x < columns; x += 3 * LANES)
            for (int k = x; k < x + 3 * LANES; k += LANES) write(to + k, f(read(a + k), read(b + k)));
    }
}

INLINE Lanes magnitude(Lanes x) { return Lanes(IntLanes(x) & 0x7fffffff); }

// To 2e-6. The exponential is a whole power of two, times the series of what remains.
INLINE Lanes sigmoid(Lanes x) {
    const Lanes power = smaller(larger(x * -1.44269504f, splat(-40)), splat(40));
    const IntLanes biased = __builtin_convertvector(power + 127.5f, IntLanes);
    const Lanes rest = (power - __builtin_convertvector(biased - 127, Lanes)) * 0.69314718f;
    const Lanes series = 1 + rest * (1 + rest * (0.5f + rest * (1 / 6.0f + rest * (1 / 24.0f + rest * (1 / 120.0f)))));
    return 1 / (1 + series * Lanes(biased << 23));
}

// Every `Side`-th float of a run goes to each of `Side` channels.
template <int Side>
INLINE void deal(const float* __restrict from, Outputs out, int count) {
    float* __restrict to[Side];
    for (int k = 0; k < Side; ++k) to[k] = out[k];
#pragma GCC ivdep
    for (int i = 0; i < count; ++i)
        for (int k = 0; k < Side; ++k) to[k][i] = from[Side * i + k];
}

// The reverse.
template <int Side>
INLINE void collect(Inputs in, float* __restrict to, int count) {
    const float* from[Side];
    for (int k = 0; k < Side; ++k) from[k] = in[k];
#pragma GCC ivdep
    for (int i = 0; i < count; ++i)
        for (int k = 0; k < Side; ++k) to[Side * i + k] = from[k][i];
}
