// 3D and 4D lookups of a block in a packed table, [e, b, g, r, 4]. Cells are located a register of pixels at a
// time; corners are then loaded pixel by pixel, which is faster than gathering them.
#pragma once
#include "block.h"

struct Cube {
    const float* entries;
    int64_t size, slices;
    bool extrapolate;

    INLINE AxisLanes axis(int a) const { return Axis<float>(a == 3 ? slices : size, extrapolate); }
    INLINE int64_t stride(int a) const { return 4 * (a > 0 ? size : 1) * (a > 1 ? size : 1) * (a > 2 ? size : 1); }
};

template <int Axes>
struct alignas(64) Cells {
    int32_t offset[BLOCK];
    float fraction[Axes][BLOCK];

    // Spelled out so that the usual case compiles to a loop without the extra clamps.
    INLINE Cells(const Cube cube, const Floats x) {
        if (cube.extrapolate) locate({cube.entries, cube.size, cube.slices, true}, x);
        else locate({cube.entries, cube.size, cube.slices, false}, x);
    }

    INLINE void locate(const Cube cube, const Floats x) {
        const AxisLanes colour = cube.axis(0), prior = cube.axis(3);
        for (int i = 0; i < BLOCK; i += LANES) {
            Lanes coordinates[Axes], into_cell;
            x.get<Axes>(i, coordinates);
            IntLanes index = {};
            for (int a = Axes - 1; a >= 0; --a) {
                index = index * int32_t(cube.size) + (a == 3 ? prior : colour).locate(coordinates[a], into_cell);
                write(fraction[a] + i, into_cell);
            }
            write(offset + i, 4 * index);
        }
    }
};

// Fills `y` from colours(first, quarter): the Quads of one quarter of the LANES pixels from `first` on.
template <int Axes, class F>
INLINE void fill(const Floats x, const Floats y, F colours) {
    auto loop = [&](auto packed) INLINED {
#pragma GCC unroll 1
        for (int first = 0; first < BLOCK; first += LANES) {
            x.prefetch<Axes>(first), y.prefetch(first);
            Lanes result[4];
            from_quads<packed()>([&](auto quarter) INLINED { return colours(first, quarter); }, result);
            y.set_as_stored(first, result);
        }
    };
    y.packed() ? loop(std::true_type()) : loop(std::false_type());
}

template <int Axes>
void interpolate(const Cube cube, const Floats& x, const Floats& y) {
    const Cells<Axes> cells(cube, x);
    const int64_t g = cube.stride(1), b = cube.stride(2), e = cube.stride(3);
    fill<Axes>(x, y, [&](int first, auto quarter) INLINED {
        const Halves reds = halves([&](int quad) INLINED {
            const int i = first + quarter.pixel(quad);
            const float* cell = cube.entries + cells.offset[i];
            auto edge = [&](int64_t at) INLINED {
                if constexpr (Axes == 3) return pair_at(cell + at);
                else return lerp(pair_at(cell + at), pair_at(cell + at + e), cells.fraction[3][i]);
            };
            const float blue = cells.fraction[2][i];
            return lerp(lerp(edge(0), edge(b), blue), lerp(edge(g), edge(g + b), blue), cells.fraction[1][i]);
        });
        return lerp(reds.lower, reds.upper, quarter.spread(cells.fraction[0] + first));
    });
}

// Walks from the cell's first corner to its last, along the axes in order of falling fraction.
inline void interpolate_tetrahedral(const Cube cube, const Floats& x, const Floats& y) {
    Cells<3> cells(cube, x);
    const IntLanes r = IntLanes{} + 4, g = IntLanes{} + int32_t(cube.stride(1)), b = IntLanes{} + int32_t(cube.stride(2));
    const int32_t diagonal = r[0] + g[0] + b[0];
    alignas(64) int32_t second[BLOCK], third[BLOCK];
    for (int i = 0; i < BLOCK; i += LANES) {
        const Lanes red = read(cells.fraction[0] + i), green = read(cells.fraction[1] + i), blue = read(cells.fraction[2] + i);
        const Lanes more = larger(red, green), less = smaller(red, green);
        const IntLanes first = read<IntLanes>(cells.offset + i);
        write(second + i, first + (blue > more ? b : red > green ? r : g));
        write(third + i, first + diagonal - (blue < less ? b : red > green ? g : r));
        write(cells.fraction[0] + i, larger(blue, more));
        write(cells.fraction[1] + i, smaller(larger(blue, less), more));
        write(cells.fraction[2] + i, smaller(blue, less));
    }
    fill<3>(x, y, [&](int first, auto quarter) INLINED {
        auto corner = [&](const int32_t* offsets, int32_t shift) INLINED {
            return quads([&](int quad) INLINED { return read<Quad>(cube.entries + shift + offsets[first + quarter.pixel(quad)]); });
        };
        const Lanes path[4] = {corner(cells.offset, 0), corner(second, 0), corner(third, 0), corner(cells.offset, diagonal)};
        Lanes colour = path[0];
        for (int step = 0; step < 3; ++step) colour += (path[step + 1] - path[step]) * quarter.spread(cells.fraction[step] + first);
        return colour;
    });
}
