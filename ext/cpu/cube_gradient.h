// The gradients of a block's 3D or 4D lookup.
#pragma once
#include "cube.h"

// A block with a Quad for each pixel, in the order that `transpose` gives and takes.
struct alignas(64) Quads {
    float values[4 * BLOCK];

    INLINE float* at(int first, int k, int quad) { return values + 4 * first + k * LANES + 4 * quad; }

    INLINE void from(const Block& block) {
        for (int first = 0; first < BLOCK; first += LANES) {
            const Lanes channels[4] = {read(block[0] + first), read(block[1] + first), read(block[2] + first), {}};
            Lanes quarters[4];
            transpose(channels, quarters);
            write(at(first, 0, 0), quarters[0]), write(at(first, 1, 0), quarters[1]);
            write(at(first, 2, 0), quarters[2]), write(at(first, 3, 0), quarters[3]);
        }
    }

    static INLINE unsigned position(unsigned pixel) { return 4 * (pixel / LANES * LANES) + pixel % 4 * LANES + pixel % LANES / 4 * 4; }
    INLINE Quad get(int pixel) const { return read<Quad>(values + position(pixel)); }
    INLINE void set(int pixel, Quad value) { write(values + position(pixel), value); }

    // The sum of each Quad's three colours, for LANES pixels.
    INLINE Lanes sums(int first) {
        const Lanes quarters[4] = {read(at(first, 0, 0)), read(at(first, 1, 0)), read(at(first, 2, 0)), read(at(first, 3, 0))};
        Lanes channels[4];
        transpose(quarters, channels);
        return channels[0] + channels[1] + channels[2];
    }
};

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
        const AxisLanes axis = cube.axis(a);
        for (int i = 0; i < BLOCK; i += LANES) write(x[a] + i, terms[a].sums(i) * axis.rate(read(x[a] + i)));
    }
}
