// apply_lut and apply_curves, forward and backward: how a job is split among tables and threads.
#pragma once
#include "cube_gradient.h"
#include "curve.h"
#include "runtime.h"

constexpr int64_t GRAIN = 128 * BLOCK;

// The pixels that one table serves, counted through the samples.
struct Share {
    int64_t begin, end;
    int64_t offset;  // of the table
    int64_t pixels() const { return end - begin; }
};

// Threads take whole tables when those divide evenly enough, and otherwise share each one's pixels.
template <class F>
void each_table(const Job& job, const Pool& pool, F use) {
    const int64_t pixels = job.samples * job.pixels / job.tables;
    const bool whole = job.tables % pool.threads == 0 || job.tables >= 4 * pool.threads || pixels < GRAIN;
    each_task(whole ? pool : SERIAL, job.tables, [&](int64_t t) {
        use(Share{t * pixels, (t + 1) * pixels, table_offset(job, t)}, whole && job.tables > 1 ? SERIAL : pool);
    });
}

inline bool repays_packing(const Job& job) {
    return job.x.type != FLOAT64 && job.samples * job.pixels / job.tables >= entries_per_channel(job) / 16;
}

template <class F>
void each_pixel(const Job& job, int64_t begin, int64_t end, F use) {
    each_span(begin, end, job.pixels, [&](Span span) {
        for (int i = 0; i < span.count; ++i) use(span.sample, span.pixel + i);
    });
}

inline void pack(const float* planar, int64_t entries, float* packed, const Pool& pool) {
    each_range(pool, entries, 4 * GRAIN, [=](int64_t begin, int64_t end) {
        const float* __restrict from = planar;
        float* __restrict to = packed;
        for (int64_t i = begin; i < end; ++i)
            for (int c = 0; c < 4; ++c) to[4 * i + c] = c < 3 ? from[c * entries + i] : 0;
    });
}

// Outputs are dense and freshly allocated.
inline void prepare_output(const Job& job, const View& view, int channels) {
    constexpr int BYTES[] = {1, 2, 2, 2, 4, 8};
    if (view.data) prefer_huge_pages(view.data, job.samples * job.pixels * channels * BYTES[view.type]);
}

template <int Axes>
void forward_blocks(const Job& job, Share share, const Pool& pool) {
    const float* table = static_cast<const float*>(job.table) + share.offset;
    const Scratch<float> packed(Axes == 1 ? 0 : 4 * entries_per_channel(job));
    if (Axes > 1) pack(table, entries_per_channel(job), packed.get(), pool);
    const Cube cube{packed.get(), job.size, job.slices, bool(job.extrapolate)};
    const bool past_cache = share.begin == 0 && suits_writing_past_cache(job.x, job.y, share.pixels());
    auto look_up = [&](const Floats& x, const Floats& y) {
        if constexpr (Axes == 1) interpolate_curves(table, job.size, x, y);
        else interpolate<Axes>(cube, x, y);
    };
    each_range(pool, share.pixels(), GRAIN, [&](int64_t begin, int64_t end) {
        map_pixels<INPUTS<Axes>>(job.x, job.y, share.begin + begin, share.begin + end, job.pixels, past_cache, look_up);
    });
}

// Adds entries [begin, end) of one worker's sums to the planar gradient.
template <int Axes>
void unpack(const float* __restrict sums, int64_t entries, int64_t begin, int64_t end, float* __restrict gradient) {
    for (int c = 0; c < 3; ++c) {
        for (int64_t i = begin, at = c * entries + begin; i < end; ++i, ++at) {
            if constexpr (Axes == 1) gradient[at] += sums[2 * at] + (i ? sums[2 * at - 1] : 0);
            else gradient[at] += sums[4 * i + c];
        }
    }
}

template <int Axes>
void backward_range(const Job& job, const float* table, const Cube& cube, int64_t begin, int64_t end, float* sums) {
    Block spare{}, spare_grad{};
    each_span(begin, end, job.pixels, [&](Span span) {
        const Floats x = fetch<INPUTS<Axes>>(job.x, span, spare), grad_y = fetch<3>(job.y, span, spare_grad);
        const Floats grad_x = job.grad_x.data ? floats_of<INPUTS<Axes>>(job.grad_x, span, spare, false) : spare;
        if constexpr (Axes == 1) {
            curve_gradients(table, job.size, x, grad_y, grad_x, span.count, sums);
        } else {
            const Cells<Axes> cells(cube, x);
            if (sums) add_table_gradient(cube, cells, x, grad_y, span.count, sums);
            if (job.grad_x.data) input_gradient(cube, cells, x, grad_y, grad_x);
        }
        if (job.grad_x.data && !grad_x.in_frame) store<INPUTS<Axes>>(job.grad_x, span, spare);
    });
}

// Each worker sums the table's gradient over its own pixels, and the sums are added in a fixed order, so the
// result is repeatable. That happens in rounds: one float would lose a dark frame's millions of small terms.
template <int Axes>
void backward_blocks(const Job& job, Share share, const Pool& pool) {
    const int64_t entries = entries_per_channel(job), floats = job.grad_table ? (Axes == 1 ? 6 : 4) * entries : 0;
    const float* table = static_cast<const float*>(job.table) + share.offset;
    const bool reads_cube = Axes > 1 && job.grad_x.data;
    const Scratch<float> packed(reads_cube ? 4 * entries : 0);
    if (reads_cube) pack(table, entries, packed.get(), pool);
    const Cube cube{packed.get(), job.size, job.slices, bool(job.extrapolate)};

    // A worker has to repay clearing and adding its sums, which also bounds their memory by the frame's.
    const int64_t workers = std::clamp<int64_t>(share.pixels() / std::max(GRAIN, floats / 16), 1, pool.threads);
    const int64_t round = workers * std::max(4 * GRAIN, floats / 2), spacing = divide_up(floats, 16) * 16;
    const Scratch<float> sums(workers * spacing);
    for (int64_t begin = share.begin; begin < share.end; begin += round) {
        const int64_t pixels = std::min(round, share.end - begin);
        each_task(pool, workers, [&](int64_t w) {
            float* own = floats ? sums.get() + w * spacing : nullptr;
            std::fill_n(own, floats, 0.0f);
            backward_range<Axes>(job, table, cube, begin + pixels * w / workers, begin + pixels * (w + 1) / workers, own);
        });
        each_range(pool, floats ? entries : 0, GRAIN, [&](int64_t first, int64_t last) {
            for (; first < last; first += 1024)
                for (int64_t w = 0; w < workers; ++w)
                    unpack<Axes>(sums.get() + w * spacing, entries, first, std::min(last, first + 1024),
                                 static_cast<float*>(job.grad_table) + share.offset);
        });
    }
}

template <int Axes, class T>
void forward(const Job& job, const Pool& outer) {
    prepare_output(job, job.y, 3);
    each_table(job, outer, [&](Share share, const Pool& pool) {
        if (repays_packing(job)) return forward_blocks<Axes>(job, share, pool);
        each_range(pool, share.pixels(), GRAIN, [&](int64_t begin, int64_t end) {
            each_pixel(job, share.begin + begin, share.begin + end, [&](int64_t sample, int64_t pixel) {
                T x[INPUTS<Axes>];
                read_pixel<INPUTS<Axes>>(job.x, sample, pixel, x);
                write_pixel<3>(job.y, sample, pixel, look_up_pixel<Axes>(job, Planar<T>(job, job.table, sample), x).channels);
            });
        });
    });
}

template <int Axes, class T>
void backward(const Job& job, const Pool& outer) {
    prepare_output(job, job.grad_x, INPUTS<Axes>);
    each_table(job, outer, [&](Share share, const Pool& pool) {
        if (repays_packing(job)) return backward_blocks<Axes>(job, share, pool);
        each_pixel(job, share.begin, share.end, [&](int64_t sample, int64_t pixel) {
            const Planar<T> table(job, job.table, sample), sums(job, job.grad_table, sample);
            backward_pixel<Axes, T>(job, table, sample, pixel, [&](int32_t) { return sums; });
        });
    });
}
