// 3D and 4D lookups of a block in a packed table, [e, b, g, r, 4]. Cells are located a vector of pixels at a
// time; corners are then loaded pixel by pixel, which is faster than gathering them.
#pragma once
#include "vectors.h"

struct Cube {
    const float* entries;
    int64_t size, slices;
    bool extrapolate;

    Axis<float> axis(int a) const { return {a == 3 ? slices : size, extrapolate}; }
    int64_t stride(int a) const { return a == 0 ? 4 : size * stride(a - 1); }
};

template <int Axes>
struct alignas(64) Cells {
    uint32_t offset[BLOCK];
    float fraction[Axes][BLOCK];

    INLINE Cells(const Cube& cube, const Block& __restrict x) {
        const Axis<float> colour = cube.axis(0), prior = cube.axis(3);
        const uint32_t size = uint32_t(cube.size);
        for (int i = 0; i < BLOCK; ++i) {
            uint32_t index = 0;
            for (int a = Axes - 1; a >= 0; --a) index = index * size + (a == 3 ? prior : colour).locate(x[a][i], fraction[a][i]);
            offset[i] = 4 * index;
        }
    }
};

// Replaces the coordinates in `block` by the colours at them.
template <int Axes>
void interpolate(const Cube& cube, Block& block) {
    const Cells<Axes> cells(cube, block);
    const float* const entries = cube.entries;
    const int64_t g = cube.stride(1), b = cube.stride(2), e = cube.stride(3);
    Quads colours;
#pragma GCC unroll 4
    for (int i = 0; i < BLOCK; ++i) {
        const float* cell = entries + cells.offset[i];
        auto edge = [&](int64_t at) {
            if constexpr (Axes == 3) return pair_at(cell + at);
            else return lerp(pair_at(cell + at), pair_at(cell + at + e), cells.fraction[3][i]);
        };
        const Pair near = lerp(edge(0), edge(b), cells.fraction[2][i]);
        const Pair far = lerp(edge(g), edge(g + b), cells.fraction[2][i]);
        const Pair reds = lerp(near, far, cells.fraction[1][i]);
        colours.set(i, lerp(lower(reds), upper(reds), cells.fraction[0][i]));
    }
    colours.to(block);
}

// Walks from the cell's first corner to its last, along the axes in order of falling fraction.
inline void interpolate_tetrahedral(const Cube& cube, Block& block) {
    Cells<3> cells(cube, block);
    const float* const entries = cube.entries;
    const uint32_t r = 4, g = uint32_t(cube.stride(1)), b = uint32_t(cube.stride(2)), diagonal = r + g + b;
    alignas(64) uint32_t second[BLOCK], third[BLOCK];
    for (int i = 0; i < BLOCK; ++i) {
        const float red = cells.fraction[0][i], green = cells.fraction[1][i], blue = cells.fraction[2][i];
        const float more = red > green ? red : green, less = red > green ? green : red;
        const uint32_t step_of_more = red > green ? r : g, step_of_less = red > green ? g : r;
        second[i] = cells.offset[i] + (blue > more ? b : step_of_more);
        third[i] = cells.offset[i] + diagonal - (blue < less ? b : step_of_less);
        cells.fraction[0][i] = blue > more ? blue : more;
        cells.fraction[1][i] = clamp(blue, less, more);
        cells.fraction[2][i] = blue < less ? blue : less;
    }
    Quads colours;
#pragma GCC unroll 4
    for (int i = 0; i < BLOCK; ++i) {
        const float* cell = entries + cells.offset[i];
        const Quad c0 = quad_at(cell), c1 = quad_at(entries + second[i]), c2 = quad_at(entries + third[i]), c3 = quad_at(cell + diagonal);
        colours.set(i, lerp(c0, c1, cells.fraction[0][i]) + (c2 - c1) * cells.fraction[1][i] + (c3 - c2) * cells.fraction[2][i]);
    }
    colours.to(block);
}

// Adds the first `count` pixels' share to `sums`, which is packed like the table.
template <int Axes>
void add_table_gradient(const Cube& cube, const Cells<Axes>& cells, const Quads& grad_y, int count, float* sums) {
    const int64_t g = cube.stride(1), b = cube.stride(2), e = cube.stride(3);
    for (int i = 0; i < count; ++i) {
        float* cell = sums + cells.offset[i];
        const float red = cells.fraction[0][i], green = cells.fraction[1][i], blue = cells.fraction[2][i];
        const float last = cells.fraction[Axes - 1][i];
        auto add_edge = [&](int64_t at, Pair amount) {
            if constexpr (Axes == 3) add_to(cell + at, amount);
            else add_to(cell + at, amount * (1 - last)), add_to(cell + at + e, amount * last);
        };
        const Pair reds = join(grad_y.get(i) * (1 - red), grad_y.get(i) * red);
        const Pair near = reds * (1 - green), far = reds * green;
        add_edge(0, near * (1 - blue)), add_edge(b, near * blue);
        add_edge(g, far * (1 - blue)), add_edge(g + b, far * blue);
    }
}

// Replaces the coordinates in `x` by their gradient.
template <int Axes>
void input_gradient(const Cube& cube, const Cells<Axes>& cells, const Quads& grad_y, Block& x) {
    const float* const entries = cube.entries;
    const int64_t g = cube.stride(1), b = cube.stride(2), e = cube.stride(3);
    Quads terms[Axes];
    for (int i = 0; i < BLOCK; ++i) {
        const float* cell = entries + cells.offset[i];
        const float red = cells.fraction[0][i], green = cells.fraction[1][i], blue = cells.fraction[2][i];
        auto keep = [&](int a, Pair slope) { terms[a].set(i, lerp(lower(slope), upper(slope), red) * grad_y.get(i)); };
        Pair edges[4] = {pair_at(cell), pair_at(cell + b), pair_at(cell + g), pair_at(cell + g + b)};
        if constexpr (Axes == 4) {
            const float* next = cell + e;
            const Pair rises[4] = {pair_at(next) - edges[0], pair_at(next + b) - edges[1], pair_at(next + g) - edges[2],
                                   pair_at(next + g + b) - edges[3]};
            keep(3, lerp(lerp(rises[0], rises[1], blue), lerp(rises[2], rises[3], blue), green));
            for (int k = 0; k < 4; ++k) edges[k] = edges[k] + rises[k] * cells.fraction[3][i];
        }
        keep(2, lerp(edges[1] - edges[0], edges[3] - edges[2], green));
        const Pair near = lerp(edges[0], edges[1], blue), far = lerp(edges[2], edges[3], blue);
        keep(1, far - near);
        const Pair reds = lerp(near, far, green);
        terms[0].set(i, (upper(reds) - lower(reds)) * grad_y.get(i));
    }
    for (int a = 0; a < Axes; ++a) {
        const Axis<float> axis = cube.axis(a);
        Block term;
        terms[a].to(term);
        for (int i = 0; i < BLOCK; ++i) x[a][i] = (term[0][i] + term[1][i] + term[2][i]) * axis.rate(x[a][i]);
    }
}
