// 4:2:0 planes through curves and a 4D LUT. Four lumas share their chroma and their prior, so they lie on one line
// through the table: its two ends are looked up, and the rest is interpolated between them.
#pragma once
#include "../op.h"
#include "../yuv.h"

// lutbench/ops/planes.py mirrors this.
struct PlanesJob {
    YUVFrame source, target;  // a target of 32 bits holds floats
    Plane prior, means;       // floats, the size of chroma; `means`, unless null, gets the source's mean luma codes
    const float *curves, *table;
    int64_t points, size, slices, extrapolate;
};

template <class T>
INLINE T* row_of(const Plane& plane, int64_t y) { return static_cast<T*>(plane.data) + std::min(y, plane.height - 1) * plane.row_stride; }

template <class T>
INLINE T stored_as(float value, float peak) {
    if constexpr (std::is_same_v<T, float>) return value;
    else return T(int32_t(std::min(std::max(value + 0.5f, 0.0f), peak)));
}

// The chroma samples from `x` on in row `y`, and their lumas.
template <class From, class To>
void look_up_run(const PlanesJob& job, const Cube cube, int64_t y, int64_t x) {
    const Plane *from = job.source.planes, *to = job.target.planes;
    const int count = int(std::min<int64_t>(BLOCK, from[1].width - x));
    const int pairs = int(std::min<int64_t>(count, from[0].width / 2 - x));  // an odd width ends in half of one
    Block lumas, low, high;
    alignas(64) float least[BLOCK], scale[BLOCK];
    if (count < BLOCK) lumas = low = Block{};

    for (int half = 0; half < 2; ++half) {
        const From* __restrict row = row_of<From>(from[0], 2 * y + half) + 2 * x;
        for (int i = 0; i < pairs; ++i) lumas[2 * half][i] = row[2 * i], lumas[2 * half + 1][i] = row[2 * i + 1];
        if (pairs < count) lumas[2 * half][pairs] = lumas[2 * half + 1][pairs] = row[2 * pairs];
        const From* __restrict chroma = row_of<From>(from[1 + half], y) + x;
        for (int i = 0; i < count; ++i) low[1 + half][i] = chroma[i];
    }
    std::copy_n(row_of<float>(job.prior, y) + x, count, low[3]);
    for (int i = 0; i < BLOCK; i += LANES) {
        const Lanes a = read(lumas[0] + i), b = read(lumas[1] + i), c = read(lumas[2] + i), d = read(lumas[3] + i);
        const Lanes bottom = smaller(smaller(a, b), smaller(c, d)), top = larger(larger(a, b), larger(c, d));
        write(low[0] + i, bottom), write(least + i, bottom), write(high[0] + i, top);
        write(scale + i, 1 / larger(top - bottom, splat(1)));
        for (int k = 1; k < 4; ++k) write(high[k] + i, read(low[k] + i));
    }
    if (job.means.data) {
        float* __restrict means = row_of<float>(job.means, y) + x;
        for (int i = 0; i < count; ++i) means[i] = (lumas[0][i] + lumas[1][i] + lumas[2][i] + lumas[3][i]) / 4;
    }

    for (Block* end : {&low, &high}) {
        transform<false>(job.source.matrix, *end);
        interpolate_curves(job.curves, job.points, *end, *end);
        interpolate<4>(cube, *end, *end);
        transform<true>(job.target.matrix, *end);
    }
    for (int i = 0; i < BLOCK; i += LANES) {
        Lanes total = {};
        for (int k = 0; k < 4; ++k) {
            const Lanes along = (read(lumas[k] + i) - read(least + i)) * read(scale + i);
            write(lumas[k] + i, lerp(read(low[0] + i), read(high[0] + i), along));
            total += along;
        }
        for (int c = 1; c < 3; ++c) write(low[c] + i, lerp(read(low[c] + i), read(high[c] + i), total * 0.25f));
    }

    const float peak = float((int64_t(1) << job.target.bits) - 1);
    for (int half = 0; half < 2; ++half) {
        To* __restrict row = row_of<To>(to[0], 2 * y + half) + 2 * x;
        const float *even = lumas[2 * half], *odd = lumas[2 * half + 1];
        for (int i = 0; i < pairs; ++i) row[2 * i] = stored_as<To>(even[i], peak), row[2 * i + 1] = stored_as<To>(odd[i], peak);
        if (pairs < count) row[2 * pairs] = stored_as<To>(even[pairs], peak);
        To* __restrict chroma = row_of<To>(to[1 + half], y) + x;
        for (int i = 0; i < count; ++i) chroma[i] = stored_as<To>(low[1 + half][i], peak);
    }
}

inline void look_up_planes(const PlanesJob& job, const Pool& pool) {
    const int64_t entries = job.slices * job.size * job.size * job.size;
    const Scratch<float> packed(4 * entries);
    pack(job.table, entries, packed.get(), SERIAL);
    const Cube cube{packed.get(), job.size, job.slices, bool(job.extrapolate)};
    auto writing = [&](auto from) {
        using From = decltype(from);
        return job.target.bits == 32 ? look_up_run<From, float> : job.target.bits == 8 ? look_up_run<From, uint8_t> : look_up_run<From, uint16_t>;
    };
    const auto run = job.source.bits == 8 ? writing(uint8_t()) : writing(uint16_t());
    each_range(pool, job.source.planes[1].height, 8, [&](int64_t begin, int64_t end) {
        for (int64_t y = begin; y < end; ++y)
            for (int64_t x = 0; x < job.source.planes[1].width; x += BLOCK) run(job, cube, y, x);
    });
}
