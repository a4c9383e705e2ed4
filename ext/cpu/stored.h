// Enhancement's way into and out of stored frames, which never makes a whole frame of floats.
#pragma once
#include "chain.h"
#include "op.h"

// The job's x has three channels, and `prior` gives the fourth. It has one table; the result is clamped to [0, 1].
inline void look_up_with_prior(const Job& job, const Stage& curves, const View& prior, const Pool& pool) {
    const Scratch<float> packed(4 * entries_per_channel(job));
    pack(static_cast<const float*>(job.table), entries_per_channel(job), packed.get(), pool);
    const Cube cube{packed.get(), job.size, job.slices, bool(job.extrapolate)};
    each_range(pool, job.pixels, GRAIN, [&](int64_t begin, int64_t end) {
        Block block{}, lighting{};
        each_span(begin, end, job.pixels, [&](Span span) {
            interpolate_curves(curves.table, curves.size, fetch<3>(job.x, span, block), block);
            load<1>(prior, span, lighting);
            std::copy_n(lighting[0], BLOCK, block[3]);
            interpolate<4>(cube, block, block);
            map_channels(block, block, [](Lanes value, int, int) INLINED { return smaller(larger(value, Lanes{}), splat(1)); });
            store<3>(job.y, span, block);
        });
    });
}

inline void convert_pixels(const View& x, const View& y, int64_t pixels, const Pool& pool) {
    each_range(pool, pixels, GRAIN, [&](int64_t begin, int64_t end) {
        Block block{};
        each_span(begin, end, pixels, [&](Span span) { load<3>(x, span, block), store<3>(y, span, block); });
    });
}
