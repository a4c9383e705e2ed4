// What Python hands to the libraries. lutbench/native/abi.py mirrors it: change both, and raise ABI_VERSION.
#pragma once
#include <cstdint>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

constexpr int ABI_VERSION = 2;

enum Type : int64_t { UINT8, UINT16, FLOAT16, BFLOAT16, FLOAT32, FLOAT64 };

// Pixels addressed as [sample, channel, plane, row, column], with strides in elements.
struct View {
    void* data;
    Type type;
    int64_t sample_stride, channel_stride;
    int64_t rows, columns;
    int64_t plane_stride, row_stride, column_stride;
};

// One call of apply_lut or apply_curves, or of its backward pass.
struct Job {
    View x;
    View y;       // the output, or in the backward pass its gradient
    View grad_x;  // null data if it is not wanted
    const void* table;  // contiguous [table, channel, e, b, g, r]; double if x is, else float
    void* grad_table;   // like the table and zeroed, or null
    int64_t samples, pixels;
    int64_t tables;  // 1 or `samples`
    int64_t axes;    // 1 (a curve for each channel), 3 or 4
    int64_t size;    // points along r, g and b
    int64_t slices;  // points along e; 1 below four axes
    int64_t extrapolate;
};

// `parallel_for` is torch's own, or null for threads started here.
struct Pool {
    int32_t (*parallel_for)(int64_t begin, int64_t end, int64_t grain, void (*)(int64_t, int64_t, void*), void*);
    int64_t threads;
};

// One step of a LUT file: curves as [channel, point], or a cube as [b, g, r, 4].
struct Stage {
    const float* table;
    int64_t axes, size;
    float low[3], scale[3];  // (x - low) * scale maps the domain to [0, 1]
};

struct Chain {
    const Stage* stages;
    int64_t count, tetrahedral;
    float strength;
};

struct Plane {
    void* data;
    int64_t height, width, row_stride;
};

struct YUVFrame {
    Plane planes[3];
    int64_t bits;
    int64_t cosited_x, cosited_y;  // chroma lies on the first of its two luma samples, not between them
    float matrix[3][4];            // affine: codes to RGB for a source, RGB to codes for a target
};
