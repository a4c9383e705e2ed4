// RGB frames through a chain, directly or through a table baked for every 8-bit colour.
#pragma once
#include "chain.h"

// A baked entry is the output's three bytes and a spare one.
constexpr int64_t BAKED_RGB_BYTES = 4 << 24;

// Cache misses set the speed. Neighbouring pixels differ most in brightness, so a colour is placed by green and
// by the others' differences from green, with their bits mixed to keep each cache line and each page compact.
template <class Int>
INLINE Int rgb_index(Int red, Int green, Int blue) {
    const Int p = red - green, q = blue - green;
    return (green & 3) | (p & 1) << 2 | (q & 1) << 3 | (green & 12) << 2 | (p & 6) << 5 | (q & 6) << 7 |
           (green & 240) << 6 | (p & 248) << 11 | (q & 248) << 16;
}

INLINE void rgb_at(uint32_t index, uint32_t rgb[3]) {
    rgb[1] = (index & 3) | (index >> 2 & 12) | (index >> 6 & 240);
    rgb[0] = (rgb[1] + ((index >> 2 & 1) | (index >> 5 & 6) | (index >> 11 & 248))) & 255;
    rgb[2] = (rgb[1] + ((index >> 3 & 1) | (index >> 7 & 6) | (index >> 16 & 248))) & 255;
}

inline void bake_rgb(const Chain& chain, uint8_t* table, const Pool& pool) {
    each_range(pool, 1 << 24, FRAME_GRAIN, [&](int64_t begin, int64_t end) {
        Block block;
        for (uint32_t first = uint32_t(begin); first < end; first += BLOCK) {
            for (int i = 0; i < BLOCK; ++i) {
                uint32_t rgb[3];
                rgb_at(first + i, rgb);
                for (int c = 0; c < 3; ++c) block[c][i] = decode(uint8_t(rgb[c]));
            }
            evaluate(chain, block, block);
            uint8_t* __restrict entries = table + 4 * first;
            for (int i = 0; i < BLOCK; ++i)
                for (int c = 0; c < 4; ++c) encode(c < 3 ? block[c][i] : 0.0f, entries[4 * i + c]);
        }
    });
}

// Four packed pixels, one in the low three bytes of each lane.
INLINE Quad widen_pixels(const uint8_t* bytes) {
#ifdef __AVX2__
    return Quad(_mm_shuffle_epi8(read<__m128i>(bytes), _mm_setr_epi8(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12)));
#else
    typedef uint32_t Words __attribute__((vector_size(16)));
    auto word = [](const uint8_t* at) { return uint32_t(at[0] | at[1] << 8 | at[2] << 16); };
    return Quad(Words{word(bytes), word(bytes + 3), word(bytes + 6), word(bytes + 9)});
#endif
}

// Pixels of one row whose entries have been located.
struct alignas(64) Batch {
    uint32_t index[BLOCK];
    uint8_t* target;
    int count;

    INLINE void locate(const uint8_t* x, int64_t across, int64_t along) {
        for (int i = 0, end = count; i < end; ++i, x += along) index[i] = rgb_index<uint32_t>(x[0], x[across], x[2 * across]);
    }

    // Reads four bytes past the block's last pixel.
    INLINE void locate_packed(const uint8_t* x) {
        for (int i = 0; i < BLOCK; i += LANES) {
            const IntLanes words = IntLanes(quads([&](int quad) INLINED { return widen_pixels(x + 3 * i + 12 * quad); }));
            write(index + i, rgb_index(words, words >> 8, words >> 16));
        }
    }
};

// Each batch's entries, and the frames a little at a time, are prefetched while the batch before is written.
inline void look_up_baked(const uint8_t* table, const View& x, const View& y, int64_t begin, int64_t end) {
    constexpr int FRAME_AHEAD = 8192;
    const int64_t across = y.channel_stride, along = y.column_stride;
    Batch batches[2] = {};
    for (int turn = 0; begin < end || batches[!turn].count; turn = !turn) {
        Batch &next = batches[turn], &ready = batches[!turn];
        const Place from = place(x, 0, std::min(begin, end - 1)), to = place(y, 0, std::min(begin, end - 1));
        const uint8_t* source = static_cast<const uint8_t*>(x.data) + from.offset;
        next.target = static_cast<uint8_t*>(y.data) + to.offset;
        next.count = int(std::min({from.run, to.run, end - begin, int64_t(BLOCK)}));
        begin += next.count;
        if (x.channel_stride == 1 && x.column_stride == 3 && from.run > BLOCK + 1 && end - begin > 1) next.locate_packed(source);
        else next.locate(source, x.channel_stride, x.column_stride);

        uint8_t* const target = ready.target;
        auto entry = [&](const Batch& batch, int i) { return table + 4 * size_t(batch.index[i]); };
        int i = 0;
        if (ready.count == BLOCK && across == 1 && along == 3) {
            // The spare byte lands on the next pixel, which is written later.
            auto copy = [&](int count) INLINED {
                each_index(ready.index + i, count, [&](int k, size_t index) INLINED {
                    prefetch<SECOND_LEVEL>(entry(next, i + k)), memcpy(target + 3 * (i + k), table + 4 * index, 4);
                });
                i += count;
            };
#pragma GCC unroll 1
            while (i < BLOCK - 16) {
                prefetch<SECOND_LEVEL>(source, FRAME_AHEAD + 4 * i), prefetch<SECOND_LEVEL>(target, FRAME_AHEAD + 4 * i);
                copy(16);
            }
            copy(15);
        }
        for (const int count = ready.count; i < count; ++i) {
            const uint8_t* colour = entry(ready, i);
            prefetch<SECOND_LEVEL>(entry(next, i));
            for (int c = 0; c < 3; ++c) target[i * along + c * across] = colour[c];
        }
    }
}

inline void look_up_rgb(const Chain& chain, const uint8_t* baked, const View& x, const View& y, int64_t pixels, const Pool& pool) {
    const bool past_cache = suits_writing_past_cache(x, y, pixels);
    each_range(pool, pixels, FRAME_GRAIN, [&](int64_t begin, int64_t end) {
        if (baked) return look_up_baked(baked, x, y, begin, end);
        map_pixels<3>(x, y, begin, end, pixels, past_cache, [&](const Floats& from, const Floats& to) { evaluate(chain, from, to); });
    });
}
