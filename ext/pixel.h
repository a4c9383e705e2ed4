// The lookup of one pixel and its gradients. A CUDA thread runs this, and so does the CPU for float64 and for
// jobs too small to repay packing the table.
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
    INLINE T rate(T value) const { return ((value >= low) & (value <= high)) ? cells : T(0); }
};

EVERYWHERE int64_t entries_per_channel(const Job& job) {
    return job.axes == 1 ? job.size : job.slices * job.size * job.size * job.size;
}

INLINE int64_t table_offset(const Job& job, int64_t sample) {
    return job.tables == 1 ? 0 : sample * 3 * entries_per_channel(job);
}

// Padded, so that it moves in one load.
template <class T>
struct alignas(4 * sizeof(T)) Colour {
    T channels[4];

    INLINE T& operator[](int c) { return channels[c]; }
    INLINE T operator[](int c) const { return channels[c]; }
    INLINE Colour operator+(Colour other) const { return {channels[0] + other[0], channels[1] + other[1], channels[2] + other[2]}; }
    INLINE Colour operator-(Colour other) const { return {channels[0] - other[0], channels[1] - other[1], channels[2] - other[2]}; }
    INLINE Colour operator*(T factor) const { return {channels[0] * factor, channels[1] * factor, channels[2] * factor}; }
    INLINE T dot(Colour other) const { return channels[0] * other[0] + channels[1] * other[1] + channels[2] * other[2]; }
};

// A table as torch holds it, one channel after another.
template <class T>
struct Planar {
    T* data;
    int64_t entries;

    INLINE Planar(const Job& job, const void* tables, int64_t sample)
        : data(static_cast<T*>(const_cast<void*>(tables)) + (tables ? table_offset(job, sample) : 0)), entries(entries_per_channel(job)) {}

    INLINE Colour<T> operator[](int32_t index) const { return {data[index], data[entries + index], data[2 * entries + index]}; }
    INLINE void add(int32_t index, int c, T amount) const { data[c * entries + index] += amount; }
    INLINE void add(int32_t index, Colour<T> amount) const {
        for (int c = 0; c < 3; ++c) add(index, c, amount[c]);
    }
};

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

    // Interpolates entry(index) along axes A and below; `slopes` receives the derivative along each of them.
    template <int A = Axes - 1, class F, class V>
    INLINE V interpolate(F entry, V* slopes, int32_t offset = 0) const {
        if constexpr (A < 0) {
            return entry(index + offset);
        } else {
            V high_slopes[Axes];
            const V low = interpolate<A - 1>(entry, slopes, offset);
            const V high = interpolate<A - 1>(entry, high_slopes, offset + stride[A]);
            for (int a = 0; a < A; ++a) slopes[a] = lerp(slopes[a], high_slopes[a], fraction[A]);
            slopes[A] = high - low;
            return lerp(low, high, fraction[A]);
        }
    }

    // Calls add(index, share) for each corner, sharing `amount` by their weights.
    template <int A = Axes - 1, class F, class V>
    INLINE void scatter(F add, V amount, int32_t offset = 0) const {
        if constexpr (A < 0) {
            add(index + offset, amount);
        } else {
            scatter<A - 1>(add, amount * (1 - fraction[A]), offset);
            scatter<A - 1>(add, amount * fraction[A], offset + stride[A]);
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

template <int Axes>
constexpr int INPUTS = Axes == 4 ? 4 : 3;

// `table[index]` is a Colour. Curves are three lookups of one channel each; a cube is one lookup of three.
template <int Axes, class T, class Table>
INLINE Colour<T> look_up_pixel(const Job& job, Table table, const T* x) {
    Colour<T> y{}, slopes[Axes];
    if constexpr (Axes == 1) {
        for (int c = 0; c < 3; ++c) y[c] = Cell<1, T>(job, x + c).interpolate([&](int32_t i) { return table[i][c]; }, slopes->channels);
    } else {
        y = Cell<Axes, T>(job, x).interpolate([&](int32_t i) { return table[i]; }, slopes);
    }
    return y;
}

// sums_for(cell) gives what adds to the table's gradient at that cell's corners, with the `add`s of Planar.
template <int Axes, class T, class Table, class F>
INLINE void backward_pixel(const Job& job, Table table, int64_t sample, int64_t pixel, F sums_for) {
    T x[INPUTS<Axes>], grad_x[INPUTS<Axes>];
    Colour<T> grad_y{};
    read_pixel<INPUTS<Axes>>(job.x, sample, pixel, x);
    read_pixel<3>(job.y, sample, pixel, grad_y.channels);
    for (int c = 0; c < (Axes == 1 ? 3 : 1); ++c) {
        const Cell<Axes, T> cell(job, x + c);
        if (job.grad_table) {
            const auto sums = sums_for(cell.index);
            if constexpr (Axes == 1) cell.scatter([&](int32_t i, T amount) { sums.add(i, c, amount); }, grad_y[c]);
            else cell.scatter([&](int32_t i, Colour<T> amount) { sums.add(i, amount); }, grad_y);
        }
        if (!job.grad_x.data) continue;
        cell.interpolate([&](int32_t i) { return Axes == 1 ? table[i][c] * grad_y[c] : grad_y.dot(table[i]); }, grad_x + c);
        for (int a = 0; a < Axes; ++a) grad_x[c + a] *= cell.rate[a];
    }
    if (job.grad_x.data) write_pixel<INPUTS<Axes>>(job.grad_x, sample, pixel, grad_x);
}

// Calls `use` with the job's number of axes as a compile-time constant, and a zero of the type it computes in.
template <class F>
void specialise(const Job& job, F use) {
    auto with_type = [&](auto axes) { job.x.type == FLOAT64 ? use(axes, 0.0) : use(axes, 0.0f); };
    if (job.axes == 1) with_type(std::integral_constant<int, 1>());
    else if (job.axes == 3) with_type(std::integral_constant<int, 3>());
    else with_type(std::integral_constant<int, 4>());
}
