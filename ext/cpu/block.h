// Every kernel works on whole blocks of float pixels. Dense float frames are read and written where they lie;
// any other type or layout, and a frame's ragged end, passes through a Block in the first-level cache.
#pragma once
#include <algorithm>

#include "layouts.h"
#include "runtime.h"

constexpr int BLOCK = 128;

// Prefetches as many bytes as a block takes, several blocks on.
INLINE void prefetch_ahead(const void* block, int bytes) { prefetch<FIRST_LEVEL>(block, 6 * bytes, bytes); }

// Calls use(i, indices[i]). Loads are what limits a baked lookup, so each fetches two.
template <class F>
INLINE void each_index(const uint32_t* indices, int count, F use) {
#pragma GCC unroll 8
    for (int i = 0; i + 1 < count; i += 2) {
        const uint64_t two = read<uint64_t>(indices + i);
        use(i, uint32_t(two)), use(i + 1, two >> 32);
    }
    if (count % 2) use(count - 1, indices[count - 1]);
}

struct alignas(64) Block {
    float values[4 * BLOCK];
    float* operator[](int c) { return values + c * BLOCK; }
    const float* operator[](int c) const { return values + c * BLOCK; }
};

// Where a block's floats lie: in channels `across` apart, or as packed RGB.
struct Floats {
    float* data;
    int64_t across;
    bool in_frame = false, past_cache = false;

    Floats(float* data, int64_t across, bool past_cache) : data(data), across(across), in_frame(true), past_cache(past_cache) {}
    Floats(Block& block) : data(block.values), across(BLOCK) {}

    INLINE bool packed() const { return across == 1; }
    INLINE float* at(int pixel, int k) const { return packed() ? data + 3 * pixel + k * LANES : data + k * across + pixel; }

    template <int Channels = 3>
    INLINE void get(int pixel, Lanes* channels) const {
        Lanes stored[Channels];
        for (int c = 0; c < Channels; ++c) channels[c] = stored[c] = read(at(pixel, c));
        if (Channels == 3 && packed()) unpack_rgb(stored, channels);
    }

    template <int Channels = 3>
    INLINE void set(int pixel, const Lanes* channels) const {
        if (Channels == 4) write(at(pixel, 3), channels[3]);
        Lanes stored[3] = {channels[0], channels[1], channels[2]};
        if (packed()) pack_rgb(channels, stored);
        set_as_stored(pixel, stored);
    }

    INLINE void set_as_stored(int pixel, const Lanes* stored) const {
        for (int k = 0; k < 3; ++k) past_cache ? write_past_cache(at(pixel, k), stored[k]) : write(at(pixel, k), stored[k]);
    }

    // Lookups touch a frame in bursts, which the processor's own prefetching does not keep ahead of.
    template <int Channels = 3>
    INLINE void prefetch(int pixel) const {
        if (!in_frame || past_cache) return;
        const uintptr_t ahead = (packed() ? 3 : 1) * 2 * BLOCK * sizeof(float);
        for (int c = 0; c < Channels; ++c) ::prefetch<FIRST_LEVEL>(at(pixel, c), ahead);
    }
};

// A block's worth of pixels, or fewer, from one sample.
struct Span {
    int64_t sample, pixel;
    int count;
};

// Calls move(element, lane) on `count` pixels. The common strides are spelled out for the vectoriser.
template <int Channels, class E, class F>
INLINE void each_in_run(E* __restrict data, const View& view, float* __restrict lanes, int count, F move) {
    const int64_t across = view.channel_stride, along = view.column_stride;
    if (count == BLOCK && across == 1 && along == Channels) {
        prefetch_ahead(data, BLOCK * Channels * sizeof(E));
        for (int i = 0; i < BLOCK; ++i)
            for (int c = 0; c < Channels; ++c) move(data[i * Channels + c], lanes[c * BLOCK + i]);
        return;
    }
#pragma GCC unroll 1
    for (int c = 0; c < Channels; ++c, data += across, lanes += BLOCK) {
        if (along == 1) prefetch_ahead(data, BLOCK * sizeof(E));
        if (along == 1) for (int i = 0; i < count; ++i) move(data[i], lanes[i]);
        else for (int i = 0; i < count; ++i) move(data[i * along], lanes[i]);
    }
}

template <int Channels, class F>
INLINE void each_element(const View& view, Span span, Block& block, F move) {
    for (int done = 0; done < span.count;) {
        const Place at = place(view, span.sample, span.pixel + done);
        const int count = int(std::min<int64_t>(at.run, span.count - done));
        with_elements<float>(view, [&](auto* data) { each_in_run<Channels>(data + at.offset, view, block.values + done, count, move); });
        done += count;
    }
}

template <int Channels>
__attribute__((noinline)) void load(const View& view, Span span, Block& block) {
    each_element<Channels>(view, span, block, [](auto& element, float& lane) { lane = decode(element); });
}

template <int Channels>
__attribute__((noinline)) void store(const View& view, Span span, Block& block) {
    each_element<Channels>(view, span, block, [](auto& element, float& lane) { encode(lane, element); });
}

// The span's floats in the frame itself, if they are dense there; otherwise `spare`.
template <int Channels>
INLINE Floats floats_of(const View& view, Span span, Block& spare, bool past_cache) {
    const bool planar = view.column_stride == 1 && view.channel_stride != 1;
    const bool packed = Channels == 3 && view.column_stride == 3 && view.channel_stride == 1;
    if (view.type != FLOAT32 || span.count < BLOCK || !(planar || packed)) return spare;
    const Place at = place(view, span.sample, span.pixel);
    if (at.run < BLOCK) return spare;
    float* data = static_cast<float*>(view.data) + at.offset;
    return {data, view.channel_stride, past_cache && uintptr_t(data) % 64 == 0 && (packed || view.channel_stride % 16 == 0)};
}

template <int Channels>
INLINE Floats fetch(const View& view, Span span, Block& spare) {
    const Floats floats = floats_of<Channels>(view, span, spare, false);
    if (!floats.in_frame) load<Channels>(view, span, spare);
    return floats;
}

// Calls use(span) over [begin, end), which counts pixels through consecutive samples of `pixels` each.
template <class F>
INLINE void each_span(int64_t begin, int64_t end, int64_t pixels, F use) {
    for (int64_t sample = begin / pixels; begin < end; ++sample) {
        const int64_t stop = std::min(end, (sample + 1) * pixels);
        for (; begin < stop; begin = std::min(stop, begin + BLOCK))
            use(Span{sample, begin - sample * pixels, int(std::min<int64_t>(BLOCK, stop - begin))});
    }
}

// Writing past the cache saves reading the old contents of a large output. Fresh pages are the exception: the
// system clears them on first touch, which leaves them cached.
inline bool suits_writing_past_cache(const View& x, const View& y, int64_t pixels) {
    return y.type == FLOAT32 && pixels >= 1 << 20 && y.data != x.data &&
           is_resident(static_cast<float*>(y.data) + place(y, 0, std::min(pixels, y.rows * y.columns) / 2).offset);
}

// Calls look_up(from, to) for each block of [begin, end).
template <int Channels, class F>
INLINE void map_pixels(const View& x, const View& y, int64_t begin, int64_t end, int64_t pixels, bool past_cache, F look_up) {
    Block block{};
    // Writes that pass the cache have to start on one of its lines.
    int64_t aligned = begin;
    auto address = [&] { return uintptr_t(y.data) + sizeof(float) * place(y, aligned / pixels, aligned % pixels).offset; };
    while (past_cache && aligned < std::min(end, begin + 16) && address() % 64) ++aligned;
    for (const auto& range : {std::pair(begin, aligned), std::pair(aligned, end)}) {
        each_span(range.first, range.second, pixels, [&](Span span) {
            const Floats from = fetch<Channels>(x, span, block), to = floats_of<3>(y, span, block, past_cache);
            look_up(from, to);
            if (!to.in_frame) store<3>(y, span, block);
        });
    }
    finish_writes_past_cache();
}
