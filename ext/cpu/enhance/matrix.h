// A 1x1 convolution. It is most of a network's time, so on x86 it runs on pairs of 16-bit integers, which multiply
// twice as fast as floats.
#pragma once
#include <vector>

#include "layers.h"

#ifdef WIDE
#if defined(__AVX512F__)
typedef __m512i Register;
#elif defined(__AVX2__)
typedef __m256i Register;
#else
typedef __m128i Register;
#endif
constexpr int PACKED = 2;
typedef IntLanes Words;

INLINE Words products(Words a, Words b) { return Words(WIDE(madd_epi16)(Register(a), Register(b))); }

// Rounded, saturated and interleaved.
INLINE Words packed(Lanes first, Lanes second) {
    const Register both = WIDE(packs_epi32)(WIDE(cvtps_epi32)(first), WIDE(cvtps_epi32)(second));
    return Words(WIDE(unpacklo_epi16)(both, WIDE(unpackhi_epi64)(both, both)));
}
#else
constexpr int PACKED = 1;
typedef Lanes Words;

INLINE Words products(Words a, Words b) { return a * b; }
INLINE Words packed(Lanes first, Lanes) { return smaller(larger(first, splat(-32768)), splat(32767)); }
#endif

class Matrix {
  public:
    Matrix() = default;

    // `weight` is [output, input]. Inputs saturate at `range` either way.
    Matrix(const float* weight, const float* bias, int inputs, int outputs, float range)
        : inputs(inputs), outputs(outputs), words((inputs + PACKED - 1) / PACKED), scale(32767 / range) {
        for (int o = 0; o < outputs; ++o, weight += inputs) {
            // With this factor no sum can overflow.
            float total = 1e-20f, most = 1e-20f;
            for (int i = 0; i < inputs; ++i) total += std::abs(weight[i]), most = std::max(most, std::abs(weight[i]));
            const float factor = std::min(float(65000 - inputs) / total, 32000 / most);
            for (int i = 0; i < inputs; i += PACKED)
                weights.push_back(packed(splat(weight[i] * factor), splat(i + 1 < inputs ? weight[i + 1] * factor : 0))[0]);
            unscale.push_back(1 / (factor * scale)), offsets.push_back(bias ? bias[o] : 0);
        }
    }

    // Results are at least `floor`.
    __attribute__((noinline)) void operator()(Inputs in, Outputs out, float floor, int columns) const {
        constexpr int GROUP = LANES == 16 ? 8 : 4;
        Words tile[MOST_INPUTS / PACKED][WIDTH];
        for (int x = 0; x < columns; x += WIDTH * LANES) {
            for (int word = 0; word < words; ++word) {
                const float *first = in[PACKED * word] + x, *second = in[std::min(PACKED * word + 1, inputs - 1)] + x;
                for (int k = 0; k < WIDTH; ++k) tile[word][k] = packed(read(first + k * LANES) * scale, read(second + k * LANES) * scale);
            }
            int o = 0;
            for (; o + GROUP <= outputs; o += GROUP) multiply<GROUP>(tile, o, out, x, floor);
            for (; o < outputs; ++o) multiply<1>(tile, o, out, x, floor);
        }
    }

  private:
    static constexpr int WIDTH = LANES == 16 ? 3 : 2, MOST_INPUTS = 256;
    typedef std::decay_t<decltype(Words{}[0])> Word;

    template <int Count>
    INLINE void multiply(const Words (*tile)[WIDTH], int first, Outputs out, int x, float floor) const {
        const Word* weight = weights.data() + first * words;
        Words sums[Count][WIDTH] = {};
        for (int word = 0; word < words; ++word) {
#pragma GCC unroll 8
            for (int o = 0; o < Count; ++o) {
                const Words factor = weight[o * words + word] - Words{};
#pragma GCC unroll 3
                for (int k = 0; k < WIDTH; ++k) sums[o][k] += products(factor, tile[word][k]);
            }
        }
#pragma GCC unroll 8
        for (int o = 0; o < Count; ++o) {
            float* const to = out[first + o] + x;
            const float factor = unscale[first + o], offset = offsets[first + o];
#pragma GCC unroll 3
            for (int k = 0; k < WIDTH; ++k) write(to + k * LANES, larger(__builtin_convertvector(sums[o][k], Lanes) * factor + offset, splat(floor)));
        }
    }

    int inputs = 0, outputs = 0, words = 0;
    float scale = 0;
    std::vector<Word> weights;
    std::vector<float> unscale, offsets;
};
