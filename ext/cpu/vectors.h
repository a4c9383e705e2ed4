// A table entry is padded to a Quad, so that one load of a Pair fetches both of a cell's neighbours along red.
#pragma once
#include "block.h"

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

#ifdef __AVX2__
#include <immintrin.h>

typedef float Pair __attribute__((vector_size(32), aligned(4), may_alias));

INLINE Pair join(Quad low, Quad high) { return _mm256_set_m128(high, low); }
INLINE Quad lower(Pair pair) { return _mm256_castps256_ps128(pair); }
INLINE Quad upper(Pair pair) { return _mm256_extractf128_ps(pair, 1); }
INLINE Pair pair_at(const float* entry) { return _mm256_loadu_ps(entry); }
INLINE void add_to(float* entry, Pair amount) { _mm256_storeu_ps(entry, pair_at(entry) + amount); }
#else
// Compilers pass a vector that is wider than the registers through memory, so it is split by hand.
struct Pair { Quad low, high; };

INLINE Pair join(Quad low, Quad high) { return {low, high}; }
INLINE Quad lower(Pair pair) { return pair.low; }
INLINE Quad upper(Pair pair) { return pair.high; }
INLINE Pair operator+(Pair a, Pair b) { return {a.low + b.low, a.high + b.high}; }
INLINE Pair operator-(Pair a, Pair b) { return {a.low - b.low, a.high - b.high}; }
INLINE Pair operator*(Pair a, Pair b) { return {a.low * b.low, a.high * b.high}; }
INLINE Pair operator*(Pair a, float b) { return {a.low * b, a.high * b}; }
INLINE Pair pair_at(const float* entry) { return {*(const Quad*)entry, *(const Quad*)(entry + 4)}; }
INLINE void add_to(float* entry, Pair amount) { *(Quad*)entry += amount.low, *(Quad*)(entry + 4) += amount.high; }
#endif

INLINE Quad quad_at(const float* entry) { return *(const Quad*)entry; }

// A block with each pixel's channels side by side.
struct alignas(64) Quads {
    float values[4 * BLOCK];

    INLINE Quad get(int pixel) const { return quad_at(values + 4 * pixel); }
    INLINE void set(int pixel, Quad value) { *(Quad*)(values + 4 * pixel) = value; }

    INLINE void from(const Block& __restrict block) {
        for (int i = 0; i < BLOCK; ++i)
            for (int c = 0; c < 4; ++c) values[4 * i + c] = c < 3 ? block[c][i] : 0;
    }

    INLINE void to(Block& __restrict block) const {
        for (int i = 0; i < BLOCK; ++i)
            for (int c = 0; c < 4; ++c) block[c][i] = values[4 * i + c];
    }
};
