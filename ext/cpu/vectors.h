// The vector types, and the few operations that differ between instruction sets.
//
// A table entry is padded to a Quad, so that one load of a Pair fetches both of a cell's neighbours along red.
// Lanes fill a register: with one channel of LANES pixels, or with the Quads of a quarter as many.
#pragma once
#include <utility>

#include "../pixel.h"
#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
constexpr int LANES = 16;
#define WIDE(name) _mm512_##name
#elif defined(__AVX2__)
constexpr int LANES = 8;
#define WIDE(name) _mm256_##name
#else
constexpr int LANES = 4;
#ifdef __SSE2__
#define WIDE(name) _mm_##name
#endif
#endif

#define INLINED __attribute__((always_inline))

typedef float Quad __attribute__((vector_size(16)));
typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t IntLanes __attribute__((vector_size(4 * LANES)));

template <class V = Lanes>
INLINE V read(const void* from) {
    V value;
    memcpy(&value, from, sizeof value);
    return value;
}

template <class V>
INLINE void write(void* to, V value) { memcpy(to, &value, sizeof value); }

// Both give `b` if `a` is NaN.
#ifdef WIDE
INLINE Lanes smaller(Lanes a, Lanes b) { return WIDE(min_ps)(a, b); }
INLINE Lanes larger(Lanes a, Lanes b) { return WIDE(max_ps)(a, b); }
INLINE void write_past_cache(float* to, Lanes value) { WIDE(stream_ps)(to, value); }
INLINE void finish_writes_past_cache() { _mm_sfence(); }
#else
INLINE Lanes smaller(Lanes a, Lanes b) { return a < b ? a : b; }
INLINE Lanes larger(Lanes a, Lanes b) { return a > b ? a : b; }
INLINE void write_past_cache(float* to, Lanes value) { write(to, value); }
INLINE void finish_writes_past_cache() {}
#endif

INLINE Lanes splat(float value) { return value - Lanes{}; }
INLINE Lanes without_nan(Lanes value) { return value == value ? value : Lanes{}; }

// Lane j of the result is lane Pick(j, K) of `a` followed by `b`.
template <int Pick(int, int), int K, int... J>
INLINE Lanes shuffle(Lanes a, Lanes b, std::integer_sequence<int, J...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Pick(J, K)...);
#else
    return __builtin_shuffle(a, b, IntLanes{Pick(J, K)...});
#endif
}

template <int Pick(int, int), int K = 0>
INLINE Lanes shuffle(Lanes a, Lanes b) { return shuffle<Pick, K>(a, b, std::make_integer_sequence<int, LANES>()); }

#ifdef __AVX2__
typedef float Pair __attribute__((vector_size(32)));

INLINE Pair join(Quad low, Quad high) { return _mm256_set_m128(high, low); }
INLINE Quad lower(Pair pair) { return _mm256_castps256_ps128(pair); }
INLINE Quad upper(Pair pair) { return _mm256_extractf128_ps(pair, 1); }
INLINE void add_to(float* entry, Pair amount) { write(entry, read<Pair>(entry) + amount); }

INLINE Pair pair_at(const float* entry) {
    Pair pair = read<Pair>(entry);
    asm("" : "+v"(pair));  // Loads are the bottleneck, and GCC would repeat this one for each use.
    return pair;
}
#else
// Compilers pass a vector that is wider than the registers through memory, so it is split by hand.
struct Pair { Quad low, high; };

INLINE Pair join(Quad low, Quad high) { return {low, high}; }
INLINE Quad lower(Pair pair) { return pair.low; }
INLINE Quad upper(Pair pair) { return pair.high; }
INLINE Pair operator+(Pair a, Pair b) { return {a.low + b.low, a.high + b.high}; }
INLINE Pair operator-(Pair a, Pair b) { return {a.low - b.low, a.high - b.high}; }
INLINE Pair operator*(Pair a, float b) { return {a.low * b, a.high * b}; }
INLINE Pair pair_at(const float* entry) { return {read<Quad>(entry), read<Quad>(entry + 4)}; }
INLINE void add_to(float* entry, Pair amount) {
    const Pair sum = pair_at(entry) + amount;
    write(entry, sum.low), write(entry + 4, sum.high);
}
#endif

struct Halves { Lanes lower, upper; };

// `quads` fills a register with quad(0), quad(1) and so on; `halves` fills two from the halves of pair(0), ...
#if defined(__AVX512F__)
INLINE Lanes join(Pair low, Pair high) { return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1); }

template <class F>
INLINE Lanes quads(F quad) { return join(join(quad(0), quad(1)), join(quad(2), quad(3))); }

constexpr int alternate_quads(int j, int first) { return j / 4 * 8 + 4 * first + j % 4; }

template <class F>
INLINE Halves halves(F pair) {
    const Lanes a = join(pair(0), pair(1)), b = join(pair(2), pair(3));
    return {shuffle<alternate_quads, 0>(a, b), shuffle<alternate_quads, 1>(a, b)};
}
#else
template <class F>
INLINE Lanes quads(F quad) {
#ifdef __AVX2__
    return join(quad(0), quad(1));
#else
    return quad(0);
#endif
}

template <class F>
INLINE Halves halves(F pair) {
    const Pair pairs[2] = {pair(0), pair(LANES / 4 - 1)};
    return {quads([&](int i) INLINED { return lower(pairs[i]); }), quads([&](int i) INLINED { return upper(pairs[i]); })};
}
#endif

// `Axis` of pixel.h, for a register of values.
struct AxisLanes {
    Lanes last_cell, cells, low, high;
    bool extrapolates;

    INLINE AxisLanes(const Axis<float>& axis)
        : last_cell(splat(float(axis.last_cell))), cells(splat(axis.cells)), low(splat(axis.low)), high(splat(axis.high)),
          extrapolates(axis.low < 0) {}

    INLINE IntLanes locate(Lanes value, Lanes& fraction) const {
        const Lanes position = smaller(larger(extrapolates ? without_nan(value) : value, low), high) * cells;
        const Lanes inside = smaller(extrapolates ? larger(position, Lanes{}) : position, last_cell);
        const IntLanes cell = __builtin_convertvector(inside, IntLanes);
        fraction = position - __builtin_convertvector(cell, Lanes);
        return cell;
    }

    INLINE Lanes rate(Lanes value) const { return ((value >= low) & (value <= high)) ? cells : Lanes{}; }
};
