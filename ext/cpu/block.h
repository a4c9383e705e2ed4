// Every kernel works on blocks of planar floats that stay in the first-level cache, whatever the frame's type
// and layout. Arithmetic always runs over a whole block: its loops then vectorise with no remainder.
#pragma once
#include <algorithm>

#include "../pixel.h"

constexpr int BLOCK = 128;

struct alignas(64) Block {
    float channel[4][BLOCK];
    float* operator[](int c) { return channel[c]; }
    const float* operator[](int c) const { return channel[c]; }
};

// Calls move(element, lane) on `count` pixels. The common strides are spelled out for the vectoriser.
template <int Channels, class E, class F>
INLINE void each_in_run(E* __restrict data, const View& view, float* __restrict lanes, int count, F move) {
    const int64_t across = view.channel_stride, along = view.column_stride;
    if (across == 1 && along == Channels) {
        for (int i = 0; i < count; ++i)
            for (int c = 0; c < Channels; ++c) move(data[i * Channels + c], lanes[c * BLOCK + i]);
    } else if (along == 1) {
        for (int c = 0; c < Channels; ++c)
            for (int i = 0; i < count; ++i) move(data[c * across + i], lanes[c * BLOCK + i]);
    } else {
        for (int i = 0; i < count; ++i)
            for (int c = 0; c < Channels; ++c) move(data[c * across + i * along], lanes[c * BLOCK + i]);
    }
}

// A block's worth of pixels, or fewer, from one sample.
struct Span {
    int64_t sample, pixel;
    int count;
};

template <int Channels, class F>
INLINE void each_element(const View& view, Span span, float* lanes, F move) {
    for (int done = 0; done < span.count;) {
        const Place at = place(view, span.sample, span.pixel + done);
        const int count = int(std::min<int64_t>(at.run, span.count - done));
        with_elements<float>(view, [&](auto* data) { each_in_run<Channels>(data + at.offset, view, lanes + done, count, move); });
        done += count;
    }
}

template <int Channels>
void load(const View& view, Span span, Block& block) {
    each_element<Channels>(view, span, reinterpret_cast<float*>(&block), [](auto& element, float& lane) { lane = decode(element); });
}

template <int Channels>
void store(const View& view, Span span, Block& block) {
    each_element<Channels>(view, span, reinterpret_cast<float*>(&block), [](auto& element, float& lane) { encode(lane, element); });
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
