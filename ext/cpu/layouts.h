// Rearranging LANES pixels in registers, between one register a channel, packed RGB and four registers of Quads.
#pragma once
#include "vectors.h"

// Patterns for `shuffle`. Where it takes two steps to draw on three registers, lanes that the first step cannot
// fill yet hold anything.
constexpr int channel_from_first_two(int j, int c) { return (3 * j + c) % (2 * LANES); }
constexpr int channel_from_third(int j, int c) { return 3 * j + c < 2 * LANES ? j : 3 * j + c - LANES; }
constexpr int packed_red_and_green(int j, int k) { return (k * LANES + j) / 3 + ((k * LANES + j) % 3 == 1) * LANES; }
constexpr int packed_blue(int j, int k) { return (k * LANES + j) % 3 == 2 ? LANES + (k * LANES + j) / 3 : j; }
constexpr int packed_from_quads(int j, int k) { return (k * LANES + j) / 3 * 4 + (k * LANES + j) % 3 - k * LANES; }
constexpr int zipped_floats(int j, int half) { return j / 4 * 4 + 2 * half + j % 4 / 2 + j % 2 * LANES; }
constexpr int zipped_twos(int j, int half) { return j / 4 * 4 + 2 * half + j % 2 + j % 4 / 2 * LANES; }

// Calls use(0), ..., use(N - 1), with each number as a compile-time constant.
template <int N, class F>
INLINE void unrolled(F use) {
    if constexpr (N > 1) unrolled<N - 1>(use);
    use(std::integral_constant<int, N - 1>());
}

INLINE void unpack_rgb(const Lanes packed[3], Lanes channels[3]) {
    unrolled<3>([&](auto c) INLINED {
        channels[c] = shuffle<channel_from_third, c()>(shuffle<channel_from_first_two, c()>(packed[0], packed[1]), packed[2]);
    });
}

INLINE void pack_rgb(const Lanes channels[3], Lanes packed[3]) {
    unrolled<3>([&](auto k) INLINED {
        packed[k] = shuffle<packed_blue, k()>(shuffle<packed_red_and_green, k()>(channels[0], channels[1]), channels[2]);
    });
}

// Transposes each 4x4 square that lies across the four registers.
INLINE void transpose(const Lanes rows[4], Lanes columns[4]) {
    unrolled<2>([&](auto half) INLINED {
        const Lanes top = shuffle<zipped_floats, half()>(rows[0], rows[1]), bottom = shuffle<zipped_floats, half()>(rows[2], rows[3]);
        columns[2 * half] = shuffle<zipped_twos, 0>(top, bottom), columns[2 * half + 1] = shuffle<zipped_twos, 1>(top, bottom);
    });
}

// The Kth of four registers of Quads. Pixels are dealt to them in the order that is cheapest to rearrange into
// packed RGB, or into channels.
template <bool Packed, int K>
struct Quarter {
    static constexpr int pixel(int quad) { return Packed ? K * LANES / 4 + quad : K + 4 * quad; }
    static constexpr int pixel_of_lane(int j, int) { return pixel(j / 4); }

    // Each pixel's value in all four lanes of its Quad.
    static INLINE Lanes spread(const float* values) { return shuffle<pixel_of_lane>(read(values), Lanes{}); }
};

// Three registers, of packed RGB or of channels, from colours(quarter), which gives that quarter's Quads.
template <bool Packed, class F>
INLINE void from_quads(F colours, Lanes result[4]) {
    Lanes quarters[4];
    unrolled<4>([&](auto k) INLINED { quarters[k] = colours(Quarter<Packed, k()>()); });
    if constexpr (Packed) unrolled<3>([&](auto k) INLINED { result[k] = shuffle<packed_from_quads, k()>(quarters[k], quarters[k + 1]); });
    else transpose(quarters, result);
}
