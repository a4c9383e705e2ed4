// The gradients of a block's 3D or 4D lookup.
#pragma once
#include "cube.h"

// A block with a Quad for each pixel, in the order that `transpose` gives.
struct alignas(64) Quads {
    float values[4 * BLOCK];

    INLINE explicit Quads(const Floats from) {
        for (int first = 0; first < BLOCK; first += LANES) {
            Lanes channels[4] = {}, quarters[4];
            from.get(first, channels);
            transpose(channels, quarters);
            for (int k = 0; k < 4; ++k) write(values + 4 * first + k * LANES, quarters[k]);
        }
    }

    INLINE Quad operator[](unsigned pixel) const {
        return read<Quad>(values + 4 * (pixel / LANES * LANES) + pixel % 4 * LANES + pixel % LANES / 4 * 4);
    }
};

// Adds the first `count` pixels' share to `sums`, which is packed like the table.
template <int Axes>
void add_table_gradient(const Cube cube, const Cells<Axes>& cells, const Floats x, const Floats grad_y, int count, float* sums) {
    const Quads amounts(grad_y);
    const int64_t g = cube.stride(1), b = cube.stride(2), e = cube.stride(3);
    for (int i = 0; i < count; ++i) {
        if (i % 16 == 0) x.prefetch<Axes>(i), grad_y.prefetch(i);
        float* cell = sums + cells.offset[i];
        const float red = cells.fraction[0][i], green = cells.fraction[1][i], blue = cells.fraction[2][i];
        const float last = cells.fraction[Axes - 1][i];
        auto add_edge = [&](int64_t at, Pair amount) {
            if constexpr (Axes == 3) add_to(cell + at, amount);
            else add_to(cell + at, amount * (1 - last)), add_to(cell + at + e, amount * last);
        };
        const Pair reds = join(amounts[i] * (1 - red), amounts[i] * red);
        const Pair near = reds * (1 - green), far = reds * green;
        add_edge(0, near * (1 - blue)), add_edge(b, near * blue);
        add_edge(g, far * (1 - blue)), add_edge(g + b, far * blue);
    }
}

// The derivatives of one pixel's two red neighbours along g, b and e; slopes[0] is the neighbours themselves.
template <int Axes>
INLINE void slopes_in_cell(const Cube cube, const Cells<Axes>& cells, int i, Pair* slopes) {
    const int64_t g = cube.stride(1), b = cube.stride(2);
    const float* cell = cube.entries + cells.offset[i];
    const float green = cells.fraction[1][i], blue = cells.fraction[2][i];
    Pair edges[4] = {pair_at(cell), pair_at(cell + b), pair_at(cell + g), pair_at(cell + g + b)};
    if constexpr (Axes == 4) {
        const float* next = cell + cube.stride(3);
        const Pair rises[4] = {pair_at(next) - edges[0], pair_at(next + b) - edges[1], pair_at(next + g) - edges[2],
                               pair_at(next + g + b) - edges[3]};
        slopes[3] = lerp(lerp(rises[0], rises[1], blue), lerp(rises[2], rises[3], blue), green);
        for (int k = 0; k < 4; ++k) edges[k] = edges[k] + rises[k] * cells.fraction[3][i];
    }
    const Pair near = lerp(edges[0], edges[1], blue), far = lerp(edges[2], edges[3], blue);
    slopes[2] = lerp(edges[1] - edges[0], edges[3] - edges[2], green);
    slopes[1] = far - near;
    slopes[0] = lerp(near, far, green);
}

template <int Axes>
void input_gradient(const Cube cube, const Cells<Axes>& cells, const Floats x, const Floats grad_y, const Floats grad_x) {
    for (int first = 0; first < BLOCK; first += LANES) {
        x.prefetch<Axes>(first), grad_y.prefetch(first), grad_x.prefetch<Axes>(first);
        Pair slopes[LANES][Axes];
#pragma GCC unroll 2
        for (int i = 0; i < LANES; ++i) slopes_in_cell(cube, cells, first + i, slopes[i]);
        Lanes values[Axes], weights[3];
        x.get<Axes>(first, values), grad_y.get(first, weights);
        unrolled<Axes>([&](auto a) INLINED {
            Lanes slope[4];
            from_quads<false>([&](auto quarter) INLINED {
                const Halves reds = halves([&](int quad) INLINED { return slopes[quarter.pixel(quad)][a]; });
                return a == 0 ? reds.upper - reds.lower : lerp(reds.lower, reds.upper, quarter.spread(cells.fraction[0] + first));
            }, slope);
            values[a] = (slope[0] * weights[0] + slope[1] * weights[1] + slope[2] * weights[2]) * cube.axis(a).rate(values[a]);
        });
        grad_x.set<Axes>(first, values);
    }
}
