// A cube that holds a target's codes, looked up one output channel at a time. A sample of luma needs only one of
// the three, and a cell's eight corners of one channel fit in a Quad as 16-bit numbers: one load instead of four.
#pragma once
#include "cube.h"

// The corners of LANES pixels' cells, as [4 * blue + 2 * green + red].
struct Corners {
    Lanes at[8];

    INLINE Corners(const float* cells, const int32_t* offsets) {
        typedef uint32_t Words __attribute__((vector_size(4 * LANES)));
        Lanes edges[4];
        from_quads<false>([&](auto quarter) INLINED {
            return quads([&](int quad) INLINED { return read<Quad>(cells + uint32_t(offsets[quarter.pixel(quad)])); });
        }, edges);
        unrolled<4>([&](auto k) INLINED {
            at[2 * k] = __builtin_convertvector(IntLanes(Words(edges[k]) & 0xffff), Lanes);
            at[2 * k + 1] = __builtin_convertvector(IntLanes(Words(edges[k]) >> 16), Lanes);
        });
    }

    INLINE Lanes trilinear(Lanes red, Lanes green, Lanes blue) const {
        auto face = [&](int k) INLINED { return lerp(lerp(at[k], at[k + 1], red), lerp(at[k + 2], at[k + 3], red), green); };
        return lerp(face(0), face(4), blue);
    }

    // The walk of `interpolate_tetrahedral`.
    INLINE Lanes tetrahedral(Lanes red, Lanes green, Lanes blue) const {
        const Lanes more = larger(red, green), less = smaller(red, green);
        const Lanes second = blue > more ? at[4] : red > green ? at[1] : at[2];
        const Lanes third = blue < less ? at[3] : red > green ? at[5] : at[6];
        return at[0] + (second - at[0]) * larger(blue, more) + (third - second) * smaller(larger(blue, less), more) +
               (at[7] - third) * smaller(blue, less);
    }
};

// `table` is one channel's [b, g, r, corner]. Calls use(first pixel, values) for each register of the block.
template <bool Tetrahedral, class F>
INLINE void interpolate_corners(const float* table, const Cells<3>& cells, F use) {
#pragma GCC unroll 1
    for (int i = 0; i < BLOCK; i += LANES) {
        const Corners corners(table, cells.offset + i);
        const Lanes red = read(cells.fraction[0] + i), green = read(cells.fraction[1] + i), blue = read(cells.fraction[2] + i);
        use(i, Tetrahedral ? corners.tetrahedral(red, green, blue) : corners.trilinear(red, green, blue));
    }
}
