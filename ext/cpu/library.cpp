// The CPU library's entry points. It is built once for each instruction set, each as a library of its own,
// so that no linker can hand AVX code to a processor without it.
#include "enhance/entries.h"
#include "op.h"
#include "rgb.h"
#include "stored.h"
#include "yuv.h"

EXPORT int lutbench_abi_version() { return ABI_VERSION; }

// Asked of the portable build: 0 if only that one runs here, 1 if AVX2 does, 2 if AVX-512 does too.
EXPORT int lutbench_processor_level() {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
#else
    return 0;
#endif
}

EXPORT int lutbench_forward(const Job* job, const Pool* pool) {
    return status_of([&] { specialise(*job, [&](auto axes, auto zero) { forward<axes(), decltype(zero)>(*job, *pool); }); });
}

EXPORT int lutbench_backward(const Job* job, const Pool* pool) {
    return status_of([&] { specialise(*job, [&](auto axes, auto zero) { backward<axes(), decltype(zero)>(*job, *pool); }); });
}

EXPORT int lutbench_with_prior(const Job* job, const Stage* curves, const View* prior, const Pool* pool) {
    return status_of([&] { look_up_with_prior(*job, *curves, *prior, *pool); });
}

EXPORT int lutbench_convert(const View* x, const View* y, int64_t pixels, const Pool* pool) {
    return status_of([&] { convert_pixels(*x, *y, pixels, *pool); });
}

EXPORT int lutbench_baked_rgb_bytes() { return BAKED_RGB_BYTES; }
EXPORT int lutbench_baked_yuv_bytes() { return BAKED_YUV_BYTES; }

EXPORT int lutbench_bake_rgb(const Chain* chain, uint8_t* table, const Pool* pool) {
    return status_of([&] { bake_rgb(*chain, table, *pool); });
}

EXPORT int lutbench_bake_yuv(const Chain* chain, uint8_t* table, const YUVFrame* source, const YUVFrame* target, const Pool* pool) {
    return status_of([&] { bake_yuv({*chain, *source, *target}, table, *pool); });
}

// In these two, `baked` may be null.
EXPORT int lutbench_rgb(const Chain* chain, const uint8_t* baked, const View* x, const View* y, int64_t pixels, const Pool* pool) {
    return status_of([&] { look_up_rgb(*chain, baked, *x, *y, pixels, *pool); });
}

EXPORT int lutbench_yuv(const Chain* chain, const uint8_t* baked, const YUVFrame* source, const YUVFrame* target, const Pool* pool) {
    return status_of([&] { look_up_yuv({*chain, *source, *target}, baked, *pool); });
}
