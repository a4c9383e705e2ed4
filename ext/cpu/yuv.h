// YUV planes through a chain. Each output sample is looked up at its own position: luma with the chroma
// interpolated there, chroma with the luma averaged there. Chroma is never upsampled and downsampled again, so
// it stays as sharp as it came.
#pragma once
#include "chain.h"
#include "corners.h"
#include "resample.h"

struct YUVMap {
    const Chain& chain;
    const YUVFrame &source, &target;
};

// Replaces each pixel by the affine matrix times it, after clipping it to [0, 1] if asked.
template <bool Clip>
INLINE void transform(const float (&matrix)[3][4], Block& block) {
    Lanes m[3][4];
    for (int k = 0; k < 12; ++k) m[k / 4][k % 4] = splat(matrix[k / 4][k % 4]);
    for (int i = 0; i < BLOCK; i += LANES) {
        Lanes v[3];
        for (int c = 0; c < 3; ++c) v[c] = Clip ? smaller(larger(read(block[c] + i), Lanes{}), splat(1)) : read(block[c] + i);
        for (int c = 0; c < 3; ++c) write(block[c] + i, m[c][3] + m[c][0] * v[0] + m[c][1] * v[1] + m[c][2] * v[2]);
    }
}

// Source codes to target codes, not yet rounded.
__attribute__((noinline)) inline void evaluate(const YUVMap& map, Block& block) {
    transform<false>(map.source.matrix, block);
    evaluate(map.chain, block, block);
    transform<true>(map.target.matrix, block);
}

// The same for channels `first` to `last` alone, with `folded` in place of the chain's last stage and the target's
// matrix. It is [channel, b, g, r, corner], and holds codes shifted up to fill 16 bits.
__attribute__((noinline)) inline void evaluate_folded(const YUVMap& map, const uint8_t* folded, int first, int last, Block& block) {
    Chain before = map.chain;
    const int64_t size = before.stages[--before.count].size;
    transform<false>(map.source.matrix, block);
    if (before.count) evaluate(before, block, block);
    const Cells<3> cells(Cube{nullptr, size, 2, false}, block);
    const float unshift = 1.0f / float(1 << (16 - map.target.bits));
    for (int c = first; c <= last; ++c) {
        const float* table = reinterpret_cast<const float*>(folded) + 4 * c * size * size * size;
        auto keep = [&](int i, Lanes values) INLINED { write(block[c] + i, values * unshift); };
        before.tetrahedral ? interpolate_corners<true>(table, cells, keep) : interpolate_corners<false>(table, cells, keep);
    }
}

// A baked table is a byte of luma for every colour, followed by a pair of chroma bytes for every colour. Luma
// runs along the cache lines; with strides that were powers of two, close hues would share their cache sets.
constexpr uint32_t U_STRIDE = 272, V_STRIDE = 256 * U_STRIDE + 592, BAKED_ENTRIES = 256 * V_STRIDE;
constexpr int64_t BAKED_YUV_BYTES = 3 * BAKED_ENTRIES;

INLINE uint32_t baked_index(uint32_t y, uint32_t u, uint32_t v) { return y + U_STRIDE * u + V_STRIDE * v; }

inline void bake_yuv(const YUVMap& map, uint8_t* table, const Pool& pool) {
    each_range(pool, 1 << 24, FRAME_GRAIN, [&](int64_t begin, int64_t end) {
        Block block;
        for (int first = int(begin); first < end; first += BLOCK) {
            const int y = first & 255, u = first >> 8 & 255, v = first >> 16;
            for (int i = 0; i < BLOCK; ++i) block[0][i] = float(y + i), block[1][i] = float(u), block[2][i] = float(v);
            evaluate(map, block);
            uint8_t* __restrict luma = table + baked_index(y, u, v);
            uint8_t* __restrict chroma = table + BAKED_ENTRIES + 2 * baked_index(y, u, v);
            for (int i = 0; i < BLOCK; ++i) luma[i] = uint8_t(quantise(block[0][i], 255));
            for (int i = 0; i < BLOCK; ++i)
                for (int c = 0; c < 2; ++c) chroma[2 * i + c] = uint8_t(quantise(block[1 + c][i], 255));
        }
    });
}

// Fills the target's planes `first` to `last`, which share a grid. `baked`, unless null, is a baked table if both
// sides have 8 bits, and otherwise a folded one.
template <class In, class Out>
class Pass {
  public:
    Pass(const YUVMap& map, const uint8_t* baked, int first, int last)
        : map(map), baked(baked), first(first), last(last), width(map.target.planes[first].width),
          inputs{resampler(0), resampler(1), resampler(2)} {}

    void row(int64_t y) {
        const Plane* planes = map.target.planes;
        for (int c = 0; c < 3; ++c) in[c] = inputs[c].row(y);
        for (int c = first; c <= last; ++c) out[c] = static_cast<Out*>(planes[c].data) + y * planes[c].row_stride;
        if constexpr (sizeof(In) == 1 && sizeof(Out) == 1) {
            if (baked) return look_up_baked();
        }
        each_block([&](int64_t x, int count) INLINED { look_up(x, count); });
    }

  private:
    Resampler<In> resampler(int c) const { return {map.source.planes[c], Grids(map.source, c), Grids(map.target, first)}; }

    // Whole blocks have their length as a constant, for the vectoriser.
    template <class F>
    INLINE void each_block(F use) {
        int64_t x = 0;
        for (; x + BLOCK <= width; x += BLOCK) {
            for (int c = 0; c < 3 && first == 0; ++c) inputs[c].template prefetch<BLOCK>(x);
            for (int c = first; c <= last; ++c) prefetch_ahead(out[c] + x, BLOCK * sizeof(Out));
            use(x, BLOCK);
        }
        if (x < width) use(x, int(width - x));
    }

    INLINE void look_up(int64_t x, int count) {
        const float largest = float((1 << map.target.bits) - 1);
        for (int c = 0; c < 3; ++c) convert(in[c] + x, block[c], count, [](In code) { return float(code); });
        baked ? evaluate_folded(map, baked, first, last, block) : evaluate(map, block);
        for (int c = first; c <= last; ++c) convert(block[c], out[c] + x, count, [=](float code) { return Out(quantise(code, largest)); });
    }

    template <class From, class To, class F>
    static INLINE void convert(const From* __restrict from, To* __restrict to, int count, F change) {
        for (int i = 0; i < count; ++i) to[i] = change(from[i]);
    }

    // The whole row is located first, so that entries can be prefetched well before they are needed.
    void look_up_baked() {
        uint32_t* __restrict index = indices.get();
        const uint8_t *y = in[0], *u = in[1], *v = in[2], *const luma = baked, *const chroma = baked + BAKED_ENTRIES;
        for (int64_t x = 0, end = width; x < end; ++x) index[x] = baked_index(y[x], u[x], v[x]);
        std::fill_n(index + width, AHEAD, 0);
        each_block([&](int64_t x, int count) INLINED {
            const uint32_t* at = index + x;
            if (first == 0) {
                uint8_t* lumas = out[0] + x;
                each_index(at, count, [&](int i, size_t entry) INLINED { lumas[i] = luma[entry]; });
            }
            if (last == 2) {
                alignas(64) uint8_t pairs[2 * BLOCK];
                each_index(at, count, [&](int i, size_t entry) INLINED {
                    prefetch<SECOND_LEVEL>(chroma, 2 * size_t(at[i + AHEAD]));
                    memcpy(pairs + 2 * i, chroma + 2 * entry, 2);
                });
                uint8_t *__restrict us = out[1] + x, *__restrict vs = out[2] + x;
                for (int i = 0; i < count; ++i) us[i] = pairs[2 * i], vs[i] = pairs[2 * i + 1];
            }
        });
    }

    static constexpr int AHEAD = 128;
    const YUVMap& map;
    const uint8_t* const baked;
    const int first, last;
    const int64_t width;
    Resampler<In> inputs[3];
    const Scratch<uint32_t> indices{size_t(baked ? width + AHEAD : 0)};
    const In* in[3] = {};
    Out* out[3] = {};
    Block block{};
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
