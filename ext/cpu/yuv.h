// YUV planes through a chain. Each output sample is looked up at its own position: luma with the chroma
// interpolated there, chroma with the luma averaged there. Chroma is never upsampled and downsampled again, so
// it stays as sharp as it came.
#pragma once
#include "chain.h"
#include "resample.h"

struct YUVMap {
    const Chain& chain;
    const YUVFrame &source, &target;
};

INLINE void transform(const float (&matrix)[3][4], Block& __restrict block) {
    for (int i = 0; i < BLOCK; ++i) {
        const float first = block[0][i], second = block[1][i], third = block[2][i];
        for (int c = 0; c < 3; ++c) block[c][i] = matrix[c][3] + matrix[c][0] * first + matrix[c][1] * second + matrix[c][2] * third;
    }
}

// Source codes to target codes, not yet rounded.
__attribute__((noinline)) inline void evaluate(const YUVMap& map, Block& block) {
    transform(map.source.matrix, block);
    evaluate(map.chain, block);
    for (int c = 0; c < 3; ++c)
        for (int i = 0; i < BLOCK; ++i) block[c][i] = clamp(block[c][i], 0.0f, 1.0f);
    transform(map.target.matrix, block);
}

// A baked table is a byte of luma for every colour, followed by a pair of chroma bytes for every colour.
inline void bake_yuv(const YUVMap& map, uint8_t* table, const Pool& pool) {
    each_baked_block(pool, [&](int first_y, int u, int v) {
        Block block;
        for (int i = 0; i < BLOCK; ++i) block[0][i] = float(first_y + i), block[1][i] = float(u), block[2][i] = float(v);
        evaluate(map, block);
        uint8_t* __restrict luma = table + baked_index(first_y, u, v);
        uint8_t* __restrict chroma = table + BAKED_ENTRIES + 2 * baked_index(first_y, u, v);
        for (int i = 0; i < BLOCK; ++i) luma[i] = uint8_t(quantise(block[0][i], 255));
        for (int i = 0; i < BLOCK; ++i)
            for (int c = 0; c < 2; ++c) chroma[2 * i + c] = uint8_t(quantise(block[1 + c][i], 255));
    });
}

// In both kinds of row, the outputs that belong to another grid are null.
template <class In, class Out>
void look_up_row(const YUVMap& map, const In* const in[3], Out* const out[3], int64_t width) {
    const float largest = float((1 << map.target.bits) - 1);
    Block block{};
    for (int64_t x = 0; x < width; x += BLOCK) {
        const int count = int(std::min<int64_t>(BLOCK, width - x));
        for (int c = 0; c < 3; ++c) std::copy_n(in[c] + x, count, block[c]);
        evaluate(map, block);
        for (int c = 0; c < 3; ++c)
            if (out[c]) std::transform(block[c], block[c] + count, out[c] + x, [=](float code) { return Out(quantise(code, largest)); });
    }
}

inline void look_up_baked_row(const uint8_t* table, const uint8_t* const in[3], uint8_t* const out[3], int64_t width) {
    for (int64_t x = 0; x < width; x += BLOCK) {
        const int count = int(std::min<int64_t>(BLOCK, width - x));
        alignas(64) uint32_t index[BLOCK];
        for (int i = 0; i < count; ++i) index[i] = baked_index(in[0][x + i], in[1][x + i], in[2][x + i]);
        if (out[0]) {
            uint8_t* __restrict luma = out[0] + x;
#pragma GCC unroll 8
            for (int i = 0; i < count; ++i) luma[i] = table[index[i]];
        }
        if (out[1]) {
            alignas(64) uint8_t pairs[2 * BLOCK];
#pragma GCC unroll 8
            for (int i = 0; i < count; ++i) memcpy(pairs + 2 * i, table + BAKED_ENTRIES + 2 * size_t(index[i]), 2);
            uint8_t *__restrict u = out[1] + x, *__restrict v = out[2] + x;
            for (int i = 0; i < count; ++i) u[i] = pairs[2 * i], v[i] = pairs[2 * i + 1];
        }
    }
}

// Fills the target's planes `first` to `last`, which share a grid.
template <class In, class Out>
class Pass {
  public:
    Pass(const YUVMap& map, const uint8_t* baked, int first, int last)
        : map(map), baked(baked), first(first), last(last), inputs{resampler(0), resampler(1), resampler(2)} {}

    void row(int64_t y) {
        const In* in[3] = {inputs[0].row(y), inputs[1].row(y), inputs[2].row(y)};
        const Plane* planes = map.target.planes;
        Out* out[3] = {};
        for (int c = first; c <= last; ++c) out[c] = static_cast<Out*>(planes[c].data) + y * planes[c].row_stride;
        if constexpr (sizeof(In) == 1 && sizeof(Out) == 1) {
            if (baked) return look_up_baked_row(baked, in, out, planes[first].width);
        }
        look_up_row(map, in, out, planes[first].width);
    }

  private:
    Resampler<In> resampler(int c) const { return {map.source.planes[c], Grids(map.source, c), Grids(map.target, first)}; }

    const YUVMap& map;
    const uint8_t* baked;
    const int first, last;
    Resampler<In> inputs[3];
};

template <class In, class Out>
void look_up_planes(const YUVMap& map, const uint8_t* baked, const Pool& pool) {
    const Plane &luma = map.target.planes[0], &chroma = map.target.planes[1];
    const bool one_grid = chroma.width == luma.width && chroma.height == luma.height;
    const int step = chroma.height < luma.height ? 2 : 1;
    each_range(pool, chroma.height, divide_up(FRAME_GRAIN, step * luma.width), [&](int64_t begin, int64_t end) {
        Pass<In, Out> lumas(map, baked, 0, one_grid ? 2 : 0), chromas(map, baked, 1, 2);
        for (int64_t row = begin; row < end; ++row) {
            for (int64_t y = row * step; y < std::min(luma.height, (row + 1) * step); ++y) lumas.row(y);
            if (!one_grid) chromas.row(row);
        }
    });
}

inline void look_up_yuv(const YUVMap& map, const uint8_t* baked, const Pool& pool) {
    auto from = [&](auto in) {
        using In = decltype(in);
        map.target.bits == 8 ? look_up_planes<In, uint8_t>(map, baked, pool) : look_up_planes<In, uint16_t>(map, baked, pool);
    };
    map.source.bits == 8 ? from(uint8_t()) : from(uint16_t());
}
