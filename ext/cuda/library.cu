// The CUDA library's entry points. They allocate nothing, wait for nothing, and return the runtime's error code.
#include "kernels.h"

template <class F>
static int launch(const Job& job, int device, cudaStream_t stream, F kernel_for) {
    // This library has its own copy of the runtime, which knows nothing of torch's current device.
    if (const cudaError_t error = cudaSetDevice(device)) return error;
    specialise(job, [&](auto axes, auto zero) { kernel_for(axes, zero)<<<grid_for(job), THREADS, 0, stream>>>(job); });
    return cudaGetLastError();
}

EXPORT int lutbench_abi_version() { return ABI_VERSION; }

EXPORT const char* lutbench_error_text(int error) { return cudaGetErrorString(cudaError_t(error)); }

EXPORT int lutbench_forward(const Job* job, int device, cudaStream_t stream) {
    return launch(*job, device, stream, [](auto axes, auto zero) { return &forward_kernel<decltype(axes)::value, decltype(zero)>; });
}

EXPORT int lutbench_backward(const Job* job, int device, cudaStream_t stream) {
    return launch(*job, device, stream, [](auto axes, auto zero) { return &backward_kernel<decltype(axes)::value, decltype(zero)>; });
}
