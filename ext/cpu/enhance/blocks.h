// A plane's blocks, `Side` samples each way, as channels. Samples past an edge repeat it.
#pragma once
#include "layers.h"
#include "planes.h"

// The most blocks that a layer is given at once.
constexpr int RUN = 2 * TILE;

template <int Side>
void read_blocks(const Plane& plane, int64_t y, int64_t x, int count, Outputs out) {
    float edge[Side * RUN];
    for (int r = 0; r < Side; ++r) {
        const float* row = row_of<float>(plane, Side * y + r);
        const bool inside = Side * (x + count) <= plane.width;
        if (!inside) for (int i = 0; i < Side * count; ++i) edge[i] = row[std::min(Side * x + i, plane.width - 1)];
        deal<Side>(inside ? row + Side * x : edge, out + Side * r, count);
    }
}

template <int Side>
void write_blocks(const Plane& plane, int64_t y, int64_t x, int count, Inputs in) {
    for (int r = 0; r < Side; ++r) collect<Side>(in + Side * r, row_of<float>(plane, Side * y + r) + Side * x, count);
}

// Each block from where `motion` says that it was: bicubic for a side of 4, bilinear for 2, the nearest for 1. These
// are the filters of torch's grid_sample. `motion` holds pairs, right and down, in quarters of a block.
template <int Side>
void read_moved_blocks(const Plane& plane, const Plane& motion, int64_t y, int64_t x, int count, Outputs out) {
    constexpr int TAPS = Side, SPAN = Side + TAPS - 1, READ = 4 + TAPS - 1;
    alignas(64) float shift[2][RUN] = {}, weights[2][TAPS][RUN], rows[Side][Side * RUN + 4];
    alignas(64) int32_t first[2][RUN];
    const float* moves = row_of<float>(motion, y);
    for (int i = 0; i < count; ++i)
        for (int axis = 0; axis < 2; ++axis) shift[axis][i] = moves[2 * std::min(x + i, motion.width - 1) + axis];
    for (int axis = 0; axis < 2; ++axis) {
        for (int i = 0; i < count; i += LANES) {
            const Lanes at = smaller(larger(read(shift[axis] + i) * (Side / 4.0f) + (Side == 1 ? 0.5f : 0), splat(-1e5f)), splat(1e5f));
            IntLanes whole = __builtin_convertvector(at, IntLanes);
            whole += __builtin_convertvector(whole, Lanes) > at;
            const Lanes t = at - __builtin_convertvector(whole, Lanes), s = 1 - t;
            write(first[axis] + i, whole - (TAPS == 4));
            if constexpr (TAPS == 4) {
                write(weights[axis][0] + i, -0.75f * t * s * s), write(weights[axis][1] + i, (1.25f * t - 2.25f) * t * t + 1);
                write(weights[axis][3] + i, -0.75f * s * t * t), write(weights[axis][2] + i, (1.25f * s - 2.25f) * s * s + 1);
            } else if constexpr (TAPS == 2) {
                write(weights[axis][0] + i, s), write(weights[axis][1] + i, t);
            } else {
                write(weights[axis][0] + i, splat(1));
            }
        }
    }
    for (int i = 0; i < count; ++i) {
        const int64_t left = Side * (x + i) + first[0][i], top = Side * y + first[1][i];
        float edge[SPAN * READ];
        const float* patch = edge;
        int64_t stride = READ;
        if (left >= 0 && top >= 0 && left + READ <= plane.width && top + SPAN <= plane.height) {
            patch = static_cast<const float*>(plane.data) + top * (stride = plane.row_stride) + left;
        } else {
            for (int k = 0; k < SPAN * READ; ++k)
                edge[k] = row_of<float>(plane, std::max<int64_t>(top + k / READ, 0))[std::clamp<int64_t>(left + k % READ, 0, plane.width - 1)];
        }
        Quad across[SPAN] = {};
#pragma GCC unroll 28
        for (int k = 0; k < SPAN * TAPS; ++k) across[k / TAPS] += weights[0][k % TAPS][i] * read<Quad>(patch + k / TAPS * stride + k % TAPS);
#pragma GCC unroll 4
        for (int r = 0; r < Side; ++r) {
            Quad sum = {};
            for (int k = 0; k < TAPS; ++k) sum += weights[1][k][i] * across[r + k];
            write(rows[r] + Side * i, sum);  // What lies past the block, the next one overwrites.
        }
    }
    for (int r = 0; r < Side; ++r) deal<Side>(rows[r], out + Side * r, count);
}
