// A chain of LUT-file stages on a block, and the layout of tables that hold its result for every 8-bit colour.
#pragma once
#include "cube.h"
#include "curve.h"
#include "runtime.h"

// Never inlined: baking and direct lookups must run the very same arithmetic.
__attribute__((noinline)) inline void evaluate(const Chain& chain, Block& block) {
    const float strength = chain.strength;
    Block input;
    for (int c = 0; c < 3 && strength != 1; ++c)
        for (int i = 0; i < BLOCK; ++i) input[c][i] = tame(block[c][i], -REACH, REACH);
    for (const Stage* stage = chain.stages; stage < chain.stages + chain.count; ++stage) {
        for (int c = 0; c < 3; ++c) {
            const float low = stage->low[c], scale = stage->scale[c];
            if (low == 0 && scale == 1) continue;
            for (int i = 0; i < BLOCK; ++i) block[c][i] = (block[c][i] - low) * scale;
        }
        const Cube cube{stage->table, stage->size, 1, false};
        if (stage->axes == 1) interpolate_curves(stage->table, stage->size, block);
        else if (chain.tetrahedral) interpolate_tetrahedral(cube, block);
        else interpolate<3>(cube, block);
    }
    for (int c = 0; c < 3 && strength != 1; ++c)
        for (int i = 0; i < BLOCK; ++i) block[c][i] = lerp(input[c][i], block[c][i], strength);
}

// Neighbouring pixels differ most in brightness, so that axis runs along the cache lines. The strides are not
// powers of two, or neighbouring hues would evict each other from the same cache sets.
constexpr uint32_t BAKED_ROW = 272, BAKED_SLAB = 256 * BAKED_ROW + 592, BAKED_ENTRIES = 256 * BAKED_SLAB;

INLINE uint32_t baked_index(uint32_t brightness, uint32_t first_hue, uint32_t second_hue) {
    return brightness + BAKED_ROW * first_hue + BAKED_SLAB * second_hue;
}

// Calls bake(brightness, first_hue, second_hue) for each block of brightnesses in the table.
template <class F>
void each_baked_block(const Pool& pool, F bake) {
    each_range(pool, 256 * 256, 256, [&](int64_t begin, int64_t end) {
        for (int hues = int(begin); hues < end; ++hues)
            for (int brightness = 0; brightness < 256; brightness += BLOCK) bake(brightness, hues % 256, hues / 256);
    });
}

// Threads are started for each frame, so small ones stay on one.
constexpr int64_t FRAME_GRAIN = 1 << 15;
