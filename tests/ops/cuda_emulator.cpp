// Runs the CUDA kernels' own source on the CPU, behind the CPU library's entry points. A warp is 32 coroutines,
// and a warp intrinsic waits for every lane that it names, as on a GPU.
#include <ucontext.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#define __global__
#define __launch_bounds__(threads)

struct dim3 {
    unsigned x, y;
    dim3(unsigned x = 0, unsigned y = 0) : x(x), y(y) {}
};

static dim3 gridDim, blockIdx, threadIdx;
static ucontext_t scheduler;
static std::function<void()> body;
static int64_t atomics;

static struct Lane {
    ucontext_t context;
    char stack[1 << 16];
    bool done;
    unsigned awaits;
    uint64_t offered, received[32];
} warp[32];

// Gives what each of the named lanes passed to the same call.
template <class T>
static const uint64_t* exchange(unsigned lanes, T value) {
    Lane& lane = warp[threadIdx.x % 32];
    if (!(lanes >> threadIdx.x % 32 & 1)) abort();
    lane.awaits = lanes, lane.offered = 0;
    memcpy(&lane.offered, &value, sizeof value);
    swapcontext(&lane.context, &scheduler);
    return lane.received;
}

static unsigned __match_any_sync(unsigned lanes, unsigned value) {
    const uint64_t* values = exchange(lanes, value);
    unsigned same = 0;
    for (int i = 0; i < 32; ++i) same |= unsigned(values[i] == value) << i;
    return same & lanes;
}

static unsigned __ballot_sync(unsigned lanes, bool vote) { return __match_any_sync(lanes, vote) ^ (vote ? 0 : lanes); }
static bool __any_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, vote); }
static int __ffs(unsigned bits) { return __builtin_ffs(int(bits)); }

template <class T>
static T __shfl_sync(unsigned lanes, T value, int source) {
    if (source < 0 || !(lanes >> source & 1)) abort();
    memcpy(&value, exchange(lanes, value) + source, sizeof value);
    return value;
}

template <class T>
static void atomicAdd(T* to, T amount) { *to += amount, ++atomics; }

#include "../../ext/cuda/passes.h"

// Lets the lanes go on whose call every named lane has reached.
static void release() {
    for (const Lane& waiting : warp) {
        unsigned arrived = 0;
        for (int i = 0; i < 32; ++i) arrived |= unsigned(warp[i].awaits == waiting.awaits) << i;
        if (!waiting.awaits || arrived != waiting.awaits) continue;
        for (int i = 0; i < 32; ++i) {
            if (!(arrived >> i & 1)) continue;
            for (int j = 0; j < 32; ++j) warp[i].received[j] = warp[j].offered;
            warp[i].awaits = 0;
        }
    }
}

// False if lanes wait for one that will never come.
static bool run_warp(unsigned first) {
    for (Lane& lane : warp) {
        getcontext(&lane.context);
        lane.context.uc_stack.ss_sp = lane.stack, lane.context.uc_stack.ss_size = sizeof lane.stack;
        lane.context.uc_link = &scheduler, lane.done = false, lane.awaits = 0;
        makecontext(&lane.context, [] { body(), warp[threadIdx.x % 32].done = true; }, 0);
    }
    for (bool ran = true; ran; release()) {
        ran = false;
        for (unsigned i = 0; i < 32; ++i)
            if (!warp[i].done && !warp[i].awaits) threadIdx.x = first + i, ran = true, swapcontext(&scheduler, &warp[i].context);
    }
    return std::all_of(warp, warp + 32, [](const Lane& lane) { return lane.done; });
}

static bool stuck;

struct Queue {
    template <class Kernel, class... Arguments>
    void launch(Kernel kernel, dim3 grid, Arguments... arguments) const {
        body = [&] { kernel(arguments...); }, gridDim = grid;
        gridDim.y = std::min(gridDim.y, 2u);  // as if the batch were past the grid's limit
        for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x)
                for (unsigned first = 0; first < THREADS; first += WARP) stuck |= !run_warp(first);
    }

    void clear(void* memory, size_t bytes) const { memset(memory, 0, bytes); }
};

static int run(void (*pass)(const Job&, void*, Queue), const Job& job) {
    std::vector<Colour<double>> scratch(scratch_bytes(job) / sizeof(Colour<double>) + 1);
    memset(scratch.data(), 0xff, scratch_bytes(job));  // NaN, to show any read of what was never written
    atomics = 0, stuck = false;
    pass(job, scratch.data(), {});
    return stuck;
}

EXPORT int lutbench_forward(const Job* job) { return run(forward<Queue>, *job); }
EXPORT int lutbench_backward(const Job* job) { return run(backward<Queue>, *job); }
EXPORT int atomics_in_last_launch() { return int(atomics); }
