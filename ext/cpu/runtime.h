// Threads and memory.
#pragma once
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

#include "../elements.h"

constexpr uintptr_t PAGE = 4096;
constexpr Pool SERIAL = {nullptr, 1};

// The second-level cache can wait on more misses at once than the first.
enum Cache { SECOND_LEVEL = 2, FIRST_LEVEL = 3 };

// Fetches `bytes` bytes from `offset` bytes past `base`. The addresses need not be valid.
template <Cache Level>
INLINE void prefetch(const void* base, size_t offset = 0, size_t bytes = 1) {
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(reinterpret_cast<void*>(uintptr_t(base) + offset + at), 0, Level);
}

inline int64_t divide_up(int64_t total, int64_t part) { return (total + part - 1) / part; }

// Calls work(task) for each task below `tasks`, on whichever thread is free.
template <class F>
void each_task(const Pool& pool, int64_t tasks, F work) {
    std::atomic<int64_t> next{0};
    std::atomic<bool> out_of_memory{false};
    auto drain = [&] {
        try {
            for (int64_t task; (task = next++) < tasks;) work(task);
        } catch (const std::bad_alloc&) {
            out_of_memory = true;
        }
    };
    const int64_t workers = std::min(pool.threads, tasks);
    std::vector<std::thread> threads;
    if (workers > 1 && pool.parallel_for) {
        pool.parallel_for(0, workers, 1, [](int64_t, int64_t, void* f) { (*static_cast<decltype(drain)*>(f))(); }, &drain);
    } else {
        try {
            while (int64_t(threads.size()) + 1 < workers) threads.emplace_back(drain);
        } catch (const std::system_error&) {
            // At the limit on threads, those that did start take all the tasks.
        }
    }
    drain();
    for (auto& thread : threads) thread.join();
    if (out_of_memory) throw std::bad_alloc();
}

// Calls work(begin, end) on ranges that cover [0, total) and start at multiples of `grain`. They are long, so
// that two threads seldom fault in the same huge page, yet several to a thread, in case a core is busy.
template <class F>
void each_range(const Pool& pool, int64_t total, int64_t grain, F work) {
    const int64_t length = grain * std::max<int64_t>(1, total / (8 * pool.threads * grain));
    each_task(pool, divide_up(total, length), [&](int64_t i) { work(i * length, std::min(total, (i + 1) * length)); });
}

// Faulting in a fresh frame 4 kB at a time takes longer than the lookup.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
    const uintptr_t skipped = -uintptr_t(data) % PAGE;
    if (bytes >= 4 << 20) madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / PAGE * PAGE, MADV_HUGEPAGE);
#endif
}

inline bool is_resident([[maybe_unused]] const void* address) {
    unsigned char state = 0;
#ifdef __linux__
    mincore(reinterpret_cast<void*>(uintptr_t(address) / PAGE * PAGE), 1, &state);
#endif
    return state & 1;
}

// Uninitialised memory that starts on a cache line.
template <class T>
class Scratch {
  public:
    explicit Scratch(size_t count) : memory(new char[count * sizeof(T) + 64]) { prefer_huge_pages(get(), count * sizeof(T)); }
    T* get() const { return reinterpret_cast<T*>(memory.get() + -uintptr_t(memory.get()) % 64); }

  private:
    std::unique_ptr<char[]> memory;
};

// The status of an entry point: 0, or 1 if memory ran out.
template <class F>
int status_of(F work) {
    try {
        work();
        return 0;
    } catch (const std::bad_alloc&) {
        return 1;
    }
}
