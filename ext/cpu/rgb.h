// RGB frames through a chain, directly or baked. A baked entry is the output's three bytes and one spare.
#pragma once
#include "chain.h"

// Hues are differences from green, wrapped into a byte with grey in the middle.
INLINE uint32_t hue(uint32_t channel, uint32_t green) { return (channel - green + 128) & 255; }

inline void bake_rgb(const Chain& chain, uint8_t* table, const Pool& pool) {
    each_baked_block(pool, [&](int first_green, int red_hue, int blue_hue) {
        Block block;
        for (int i = 0; i < BLOCK; ++i) {
            const int green = first_green + i;
            block[0][i] = decode(uint8_t(green + red_hue - 128));
            block[1][i] = decode(uint8_t(green));
            block[2][i] = decode(uint8_t(green + blue_hue - 128));
        }
        evaluate(chain, block);
        uint8_t* __restrict entries = table + 4 * baked_index(first_green, red_hue, blue_hue);
        for (int i = 0; i < BLOCK; ++i)
            for (int c = 0; c < 4; ++c) encode(c < 3 ? block[c][i] : 0.0f, entries[4 * i + c]);
    });
}

INLINE void index_colours(const uint8_t* __restrict x, int64_t across, int64_t along, int count, uint32_t* __restrict index) {
    for (int i = 0; i < count; ++i) {
        const uint32_t red = x[i * along], green = x[i * along + across], blue = x[i * along + 2 * across];
        index[i] = baked_index(green, hue(red, green), hue(blue, green));
    }
}

inline void look_up_baked(const uint8_t* table, const View& x, const View& y, int64_t begin, int64_t end) {
    const int64_t across = y.channel_stride, along = y.column_stride;
    while (begin < end) {
        const Place from = place(x, 0, begin), to = place(y, 0, begin);
        const int count = int(std::min({from.run, to.run, end - begin, int64_t(BLOCK)}));
        const uint8_t* source = static_cast<const uint8_t*>(x.data) + from.offset;
        uint8_t* target = static_cast<uint8_t*>(y.data) + to.offset;
        alignas(64) uint32_t index[BLOCK];
        if (x.channel_stride == 1 && x.column_stride == 3) index_colours(source, 1, 3, count, index);
        else index_colours(source, x.channel_stride, x.column_stride, count, index);
        int i = 0;
        if (across == 1 && along == 3) {
            // The spare byte lands on the next pixel, which is written later.
#pragma GCC unroll 8
            for (; i < count - 1; ++i) memcpy(target + 3 * i, table + 4 * size_t(index[i]), 4);
        }
        for (; i < count; ++i)
            for (int c = 0; c < 3; ++c) target[i * along + c * across] = table[4 * size_t(index[i]) + c];
        begin += count;
    }
}

inline void look_up_rgb(const Chain& chain, const uint8_t* baked, const View& x, const View& y, int64_t pixels, const Pool& pool) {
    each_range(pool, pixels, FRAME_GRAIN, [&](int64_t begin, int64_t end) {
        if (baked) return look_up_baked(baked, x, y, begin, end);
        Block block{};
        each_span(begin, end, pixels, [&](Span span) {
            load<3>(x, span, block);
            evaluate(chain, block);
            store<3>(y, span, block);
        });
    });
}
