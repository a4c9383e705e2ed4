// The lookup of one pixel and its gradients, straight from the planar table. A CUDA thread runs this, and so
// does the CPU for float64 and for jobs too small to repay packing the table.
#pragma once
#include <type_traits>

#include "elements.h"

// Extrapolation stops here, so that infinite input still gives finite output and gradients.
constexpr float REACH = 65536;

template <class V, class T>
INLINE V lerp(V low, V high, T fraction) { return low + (high - low) * fraction; }

template <class T>
struct Axis {
    int32_t last_cell;
    T cells, low, high;

    INLINE Axis(int64_t points, bool extrapolate)
        : last_cell(int32_t(points - 2)), cells(T(points - 1)), low(extrapolate ? -REACH : 0), high(extrapolate ? REACH : 1) {}

    // The cell that holds `value`, and how far into it the value lies. NaN reads as 0.
    INLINE int32_t locate(T value, T& fraction) const {
        const T position = clamp(value == value ? value : T(0), low, high) * cells;
        const int32_t cell = int32_t(clamp(position, T(0), T(last_cell)));
        fraction = position - T(cell);
        return cell;
    }

    // The derivative of the fraction with respect to the value.
    INLINE T rate(T value) const { return (value >= low) & (value <= high) ? cells : T(0); }
};

INLINE int64_t entries_per_channel(const Job& job) {
    return job.axes == 1 ? job.size : job.slices * job.size * job.size * job.size;
}

INLINE int64_t table_offset(const Job& job, int64_t sample) {
    return job.tables == 1 ? 0 : sample * 3 * entries_per_channel(job);
}

template <int Axes, class T>
struct Cell {
    int32_t index = 0, stride[Axes];
    T fraction[Axes], rate[Axes];

    INLINE Cell(const Job& job, const T* coordinates) {
        for (int a = 0; a < Axes; ++a) {
            const Axis<T> axis(a == 3 ? job.slices : job.size, job.extrapolate);
            stride[a] = a == 0 ? 1 : stride[a - 1] * int32_t(job.size);
            index += axis.locate(coordinates[a], fraction[a]) * stride[a];
            rate[a] = axis.rate(coordinates[a]);
        }
    }

    // Interpolates along axes A and above; `slopes` receives the derivative along each of them.
    template <int A = 0>
    INLINE T interpolate(const T* corner, T* slopes) const {
        if constexpr (A == Axes) {
            return *corner;
        } else {
            T high_slopes[Axes];
            const T low = interpolate<A + 1>(corner, slopes);
            const T high = interpolate<A + 1>(corner + stride[A], high_slopes);
            for (int a = A + 1; a < Axes; ++a) slopes[a] = lerp(slopes[a], high_slopes[a], fraction[A]);
            slopes[A] = high - low;
            return lerp(low, high, fraction[A]);
        }
    }

    // Shares `amount` among the corners by their weights.
    template <int A = 0, class Add>
    INLINE void scatter(T* corner, T amount, const Add& add) const {
        if constexpr (A == Axes) {
            add(corner, amount);
        } else {
            scatter<A + 1>(corner, amount * (1 - fraction[A]), add);
            scatter<A + 1>(corner + stride[A], amount * fraction[A], add);
        }
    }
};

template <int Channels, class T>
INLINE void read_pixel(const View& view, int64_t sample, int64_t pixel, T* values) {
    const int64_t offset = place(view, sample, pixel).offset;
    with_elements<T>(view, [&](auto* data) {
        for (int c = 0; c < Channels; ++c) values[c] = decode(data[offset + c * view.channel_stride]);
    });
}

template <int Channels, class T>
INLINE void write_pixel(const View& view, int64_t sample, int64_t pixel, const T* values) {
    const int64_t offset = place(view, sample, pixel).offset;
    with_elements<T>(view, [&](auto* data) {
        for (int c = 0; c < Channels; ++c) encode(values[c], data[offset + c * view.channel_stride]);
    });
}

// Curves are three lookups of one channel each; a cube is one lookup of three.
template <int Axes>
struct Shape {
    static constexpr int inputs = Axes == 4 ? 4 : 3, lookups = Axes == 1 ? 3 : 1, outputs = 3 / lookups;
};

template <int Axes, class T>
INLINE void forward_pixel(const Job& job, int64_t sample, int64_t pixel) {
    using S = Shape<Axes>;
    const T* table = static_cast<const T*>(job.table) + table_offset(job, sample);
    T x[S::inputs], y[3], slopes[Axes];
    read_pixel<S::inputs>(job.x, sample, pixel, x);
    for (int first = 0; first < S::lookups; ++first) {
        const Cell<Axes, T> cell(job, x + first);
        for (int c = first; c < first + S::outputs; ++c)
            y[c] = cell.interpolate(table + c * entries_per_channel(job) + cell.index, slopes);
    }
    write_pixel<3>(job.y, sample, pixel, y);
}

// adder_for(cell) gives the function that adds an amount to one of that cell's corners.
template <int Axes, class T, class F>
INLINE void backward_pixel(const Job& job, int64_t sample, int64_t pixel, F adder_for) {
    using S = Shape<Axes>;
    T x[S::inputs], grad_y[3], grad_x[S::inputs] = {}, slopes[Axes];
    read_pixel<S::inputs>(job.x, sample, pixel, x);
    read_pixel<3>(job.y, sample, pixel, grad_y);
    for (int first = 0; first < S::lookups; ++first) {
        const Cell<Axes, T> cell(job, x + first);
        const auto add = adder_for(cell.index);
        for (int c = first; c < first + S::outputs; ++c) {
            const int64_t corner = table_offset(job, sample) + c * entries_per_channel(job) + cell.index;
            if (job.grad_table) cell.scatter(static_cast<T*>(job.grad_table) + corner, grad_y[c], add);
            if (!job.grad_x.data) continue;
            cell.interpolate(static_cast<const T*>(job.table) + corner, slopes);
            for (int a = 0; a < Axes; ++a) grad_x[first + a] += grad_y[c] * slopes[a] * cell.rate[a];
        }
    }
    if (job.grad_x.data) write_pixel<S::inputs>(job.grad_x, sample, pixel, grad_x);
}

// Calls `use` with the job's number of axes as a compile-time constant, and a zero of the type it computes in.
template <class F>
void specialise(const Job& job, F use) {
    auto with_type = [&](auto axes) { job.x.type == FLOAT64 ? use(axes, 0.0) : use(axes, 0.0f); };
    if (job.axes == 1) with_type(std::integral_constant<int, 1>());
    else if (job.axes == 3) with_type(std::integral_constant<int, 3>());
    else with_type(std::integral_constant<int, 4>());
}
