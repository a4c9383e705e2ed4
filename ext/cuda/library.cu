// The CUDA library's entry points. They allocate nothing, wait for nothing, and return the runtime's error code.
#include "passes.h"

struct Queue {
    cudaStream_t stream;

    template <class Kernel, class... Arguments>
    void launch(Kernel kernel, dim3 grid, Arguments... arguments) const { kernel<<<grid, THREADS, 0, stream>>>(arguments...); }
    void clear(void* memory, size_t bytes) const { cudaMemsetAsync(memory, 0, bytes, stream); }
};

static int run(void (*pass)(const Job&, void*, Queue), const Job& job, void* scratch, int device, cudaStream_t stream) {
    // This library has its own copy of the runtime, which knows nothing of torch's current device.
    if (const cudaError_t error = cudaSetDevice(device)) return error;
    pass(job, scratch, {stream});
    return cudaGetLastError();
}

EXPORT int lutbench_abi_version() { return ABI_VERSION; }

EXPORT const char* lutbench_error_text(int error) { return cudaGetErrorString(cudaError_t(error)); }

EXPORT int64_t lutbench_scratch_bytes(const Job* job) { return scratch_bytes(*job); }

EXPORT int lutbench_forward(const Job* job, void* scratch, int device, cudaStream_t stream) {
    return run(forward<Queue>, *job, scratch, device, stream);
}

EXPORT int lutbench_backward(const Job* job, void* scratch, int device, cudaStream_t stream) {
    return run(backward<Queue>, *job, scratch, device, stream);
}
