// The kernels of a forward and of a backward pass, in order, and the scratch memory between them.
// `queue.launch(kernel, grid, arguments...)` and `queue.clear(memory, bytes)` do not wait.
#pragma once
#include <algorithm>

#include "kernels.h"

constexpr int MOST_COPIES = 32;

inline dim3 grid_for(int64_t rows, int64_t columns, int columns_a_block) {
    return dim3(unsigned(std::min<int64_t>((columns - 1) / columns_a_block + 1, INT32_MAX)), unsigned(std::min<int64_t>(rows, 65535)));
}

inline int64_t packed_entries(const Job& job) { return job.tables * entries_per_channel(job); }

// Each copy of the gradient has to repay clearing and adding it, which also bounds their memory by the frames'.
inline int gradient_copies(const Job& job) {
    return job.grad_table ? int(std::clamp<int64_t>(job.samples * job.pixels / (4 * packed_entries(job)), 1, MOST_COPIES)) : 0;
}

inline int64_t scratch_bytes(const Job& job) {
    return (1 + gradient_copies(job)) * packed_entries(job) * (job.x.type == FLOAT64 ? sizeof(Colour<double>) : sizeof(Colour<float>));
}

template <class Queue>
void forward(const Job& job, void* scratch, Queue queue) {
    specialise(job, [&](auto axes, auto zero) {
        using T = decltype(zero);
        Colour<T>* packed = static_cast<Colour<T>*>(scratch);
        queue.launch(pack_kernel<T>, grid_for(job.tables, entries_per_channel(job), THREADS), job, packed);
        with_elements<T>(job.x, [&](auto* data) {
            const auto kernel = forward_kernel<decltype(axes)::value, T, std::remove_pointer_t<decltype(data)>>;
            queue.launch(kernel, grid_for(job.samples, job.pixels, IN_FLIGHT * THREADS), job, packed);
        });
    });
}

template <class Queue>
void backward(const Job& job, void* scratch, Queue queue) {
    specialise(job, [&](auto axes, auto zero) {
        using T = decltype(zero);
        Colour<T>*packed = static_cast<Colour<T>*>(scratch), *sums = packed + packed_entries(job);
        const dim3 entries = grid_for(job.tables, entries_per_channel(job), THREADS), pixels = grid_for(job.samples, job.pixels, 4 * THREADS);
        const int copies = gradient_copies(job);
        if (job.grad_x.data) queue.launch(pack_kernel<T>, entries, job, packed);
        if (copies) queue.clear(sums, copies * packed_entries(job) * sizeof(Colour<T>));
        queue.launch(backward_kernel<decltype(axes)::value, T>, pixels, job, packed, sums, std::max(copies, 1));
        if (copies) queue.launch(unpack_kernel<T>, entries, job, sums, copies);
    });
}
