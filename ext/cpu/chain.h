// A chain of LUT-file stages on a block.
#pragma once
#include "cube.h"
#include "curve.h"
#include "runtime.h"

// Threads are started for each frame, so small ones stay on one.
constexpr int64_t FRAME_GRAIN = 1 << 15;

// Sets each register of `y` to change(that of `x`, channel, first pixel).
template <class F>
INLINE void map_channels(const Floats x, const Floats y, F change) {
    for (int i = 0; i < BLOCK; i += LANES) {
        Lanes values[3];
        x.get(i, values);
        for (int c = 0; c < 3; ++c) values[c] = change(values[c], c, i);
        y.set(i, values);
    }
}

inline bool has_unit_domain(const Stage& stage) {
    return std::count(stage.low, stage.low + 3, 0.0f) + std::count(stage.scale, stage.scale + 3, 1.0f) == 6;
}

// Never inlined: baking and direct lookups must run the very same arithmetic.
__attribute__((noinline)) inline void evaluate(const Chain& chain, const Floats& x, const Floats& y) {
    const float strength = chain.strength;
    Block block;
    const Floats between(block);
    for (int64_t s = 0; s < chain.count; ++s) {
        const Stage& stage = chain.stages[s];
        const Floats *from = s ? &between : &x, &to = s + 1 == chain.count && strength == 1 ? y : between;
        if (!has_unit_domain(stage)) {
            map_channels(*from, between, [&](Lanes value, int c, int) INLINED { return (value - stage.low[c]) * stage.scale[c]; });
            from = &between;
        }
        const Cube cube{stage.table, stage.size, 2, false};
        if (stage.axes == 1) interpolate_curves(stage.table, stage.size, *from, to);
        else if (chain.tetrahedral) interpolate_tetrahedral(cube, *from, to);
        else interpolate<3>(cube, *from, to);
    }
    if (strength == 1) return;
    map_channels(x, y, [&](Lanes value, int c, int i) INLINED {
        const Lanes finite = smaller(larger(without_nan(value), splat(-REACH)), splat(REACH));
        return lerp(finite, read(block[c] + i), strength);
    });
}
