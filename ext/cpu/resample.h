// Rows of one YUV plane, brought to the sample positions of another.
#pragma once
#include "vectors.h"
#include "runtime.h"

// Where samples lie along one axis, in quarters of a chroma sample: halves of a pixel.
struct Grid {
    int64_t count;
    int step, first;

    Grid(int64_t count, int64_t pixels, bool cosited) : count(count), step(count < pixels ? 4 : 2), first(count < pixels && !cosited) {}
};

struct Grids {
    Grid x, y;

    Grids(const YUVFrame& frame, int plane)
        : x(frame.planes[plane].width, frame.planes[0].width, frame.cosited_x),
          y(frame.planes[plane].height, frame.planes[0].height, frame.cosited_y) {}
};

// Weights, in quarters, of the source samples around `centre` for one target sample: linear interpolation,
// or an average when the target is the coarser.
struct Taps {
    int64_t centre;
    uint8_t before, middle, after;

    Taps(const Grid& from, const Grid& to, int64_t sample) : centre(sample * to.step / from.step) {
        const int ahead = int(sample * to.step + to.first - centre * from.step - from.first);
        if (to.step > from.step) before = 1 - ahead, after = 1 + ahead;
        else before = std::max(-ahead, 0), after = std::max(ahead, 0);
        middle = 4 - before - after;
    }
};

template <class Code>
class Resampler {
    using Sum = std::conditional_t<sizeof(Code) == 1, uint16_t, uint32_t>;

  public:
    Resampler(const Plane& plane, Grids from, Grids to) : plane(plane), from(from), to(to), even(from.x, to.x, 0), odd(from.x, to.x, 1), sums(from.x.count + 3), codes(to.x.count + 1) {}

    // Valid until the next call. Rounded to whole codes, so that a baked table gives the same result.
    const Code* row(int64_t y) {
        const Taps down(from.y, to.y, y);
        upcoming = source_row(down.centre + 2);
        if (down.middle == 4 && even.middle == 4 && from.x.step == to.x.step) return source_row(down.centre);
        filter_down(down);
        const Sum* __restrict sum = sums.get();
        Code* __restrict code = codes.get();
        const Taps even = this->even, odd = this->odd;
        auto across = [&](const Taps& taps, int64_t at) {
            return Code(Sum(taps.before * sum[at] + taps.middle * sum[at + 1] + taps.after * sum[at + 2] + 8) >> 4);
        };
        const int64_t sources = from.x.count, targets = to.x.count;
        if (to.x.step < from.x.step) for (int64_t x = 0; x < sources; ++x) write(code + 2 * x, Sum(across(even, x) | across(odd, x) << 8 * sizeof(Code)));
        else if (to.x.step > from.x.step) for (int64_t x = 0; x < targets; ++x) code[x] = across(even, 2 * x);
        else for (int64_t x = 0; x < targets; ++x) code[x] = across(even, x);
        return code;
    }

    // Fetches what a later row needs for `Count` targets from `x` on, while this one is being looked up.
    template <int Count>
    INLINE void prefetch(int64_t x) const {
        ::prefetch<SECOND_LEVEL>(upcoming, sizeof(Code) * (to.x.step < from.x.step ? x / 2 : x), sizeof(Code) * Count);
    }

  private:
    const Code* source_row(int64_t y) const {
        return static_cast<const Code*>(plane.data) + std::clamp<int64_t>(y, 0, plane.height - 1) * plane.row_stride;
    }

    // Leaves a copy of the edge sample at each end.
    void filter_down(const Taps taps) {
        const Code *above = source_row(taps.centre - (taps.before > 0)), *level = source_row(taps.centre),
                   *below = source_row(taps.centre + (taps.after > 0));
        Sum* __restrict sum = sums.get() + 1;
        const int64_t width = plane.width;
        for (int64_t x = 0; x < width; ++x) sum[x] = Sum(taps.before * above[x] + taps.middle * level[x] + taps.after * below[x]);
        sum[-1] = sum[0], sum[width] = sum[width - 1];
    }

    const Plane plane;
    const Grids from, to;
    const Taps even, odd;
    const Code* upcoming = nullptr;
    const Scratch<Sum> sums;
    const Scratch<Code> codes;
};
