// Stored elements to numbers and back, on host and device. Branch-free, so that loops over them vectorise.
#pragma once
#include <cstring>

#include "abi.h"

#ifdef __CUDACC__
#define INLINE __device__ __forceinline__
#define EVERYWHERE __host__ __device__ __forceinline__
#else
#define INLINE inline __attribute__((always_inline))
#define EVERYWHERE INLINE
#endif

struct Half { uint16_t bits; };
struct BFloat { uint16_t bits; };

template <class To, class From>
INLINE To reinterpret(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// NaN gives `low`.
template <class T>
INLINE T clamp(T value, T low, T high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

INLINE float decode(uint8_t code) { return code * (1.0f / 255); }
INLINE float decode(uint16_t code) { return code * (1.0f / 65535); }
INLINE float decode(BFloat value) { return reinterpret<float>(uint32_t(value.bits) << 16); }
INLINE float decode(float value) { return value; }
INLINE double decode(double value) { return value; }

INLINE float decode(Half value) {
    const uint32_t magnitude = value.bits & 0x7fffu;
    const uint32_t subnormal = reinterpret<uint32_t>(int32_t(magnitude) * 0x1p-24f);
    const uint32_t rebiased = (magnitude << 13) + (magnitude >= 0x7c00u ? 224u << 23 : 112u << 23);
    return reinterpret<float>((magnitude < 0x400u ? subnormal : rebiased) | uint32_t(value.bits & 0x8000u) << 16);
}

INLINE int32_t quantise(float code, float largest) { return int32_t(clamp(code, 0.0f, largest) + 0.5f); }

INLINE void encode(float value, uint8_t& to) { to = uint8_t(quantise(value * 255, 255)); }
INLINE void encode(float value, uint16_t& to) { to = uint16_t(quantise(value * 65535, 65535)); }
INLINE void encode(float value, float& to) { to = value; }
INLINE void encode(double value, double& to) { to = value; }

// Drops the low bits, rounding to nearest and ties to even.
INLINE uint32_t round_off(uint32_t bits, int dropped) {
    return (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

INLINE void encode(float value, BFloat& to) {
    to.bits = uint16_t(value == value ? round_off(reinterpret<uint32_t>(value), 16) : 0x7fc0u);
}

INLINE void encode(float value, Half& to) {
    const uint32_t bits = reinterpret<uint32_t>(value), magnitude = bits & 0x7fffffffu;
    // Floats just above 0.5 are spaced as subnormal halves are, so the addition does the rounding.
    const uint32_t subnormal = reinterpret<uint32_t>(reinterpret<float>(magnitude) + 0.5f) - (126u << 23);
    uint32_t half = magnitude < 113u << 23 ? subnormal : round_off(magnitude - (112u << 23), 13);
    half = half < 0x7c00u ? half : 0x7c00u;
    half |= magnitude > 0x7f800000u ? 0x200u : 0u;
    to.bits = uint16_t(half | (bits >> 16 & 0x8000u));
}

// Calls `use` with the view's data as a pointer to its own type. T is the type that the job computes in.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class T, class F>
EVERYWHERE void with_elements(const View& view, F use) {
    if constexpr (sizeof(T) == sizeof(double)) use(static_cast<double*>(view.data));
    else if (view.type == FLOAT32) use(static_cast<float*>(view.data));
    else if (view.type == UINT8) use(static_cast<uint8_t*>(view.data));
    else if (view.type == FLOAT16) use(static_cast<Half*>(view.data));
    else if (view.type == BFLOAT16) use(static_cast<BFloat*>(view.data));
    else use(static_cast<uint16_t*>(view.data));
}

// Where a pixel's first channel lies, and how many pixels are left in its row.
struct Place { int64_t offset, run; };

INLINE Place place(const View& view, int64_t sample, int64_t pixel) {
    int64_t offset = sample * view.sample_stride;
    if (pixel >= view.columns) {
        const int64_t row = pixel / view.columns;
        offset += row / view.rows * view.plane_stride + row % view.rows * view.row_stride;
        pixel -= row * view.columns;
    }
    return {offset + pixel * view.column_stride, view.columns - pixel};
}
