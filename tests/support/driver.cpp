// A stand-in for NVIDIA's driver, and for what XLA gives a handler on a GPU. Every call goes on to
// `driver.py`, which decides what it does.
#include "handler.h"

namespace {

int (*answer)(const char* name, const u64* arguments);
XLA_FFI_Handler *gpu_handler, *cpu_handler;
thread_local XLA_FFI_CallFrame* under_way;

template <class... Arguments>
int ask(const char* name, Arguments... arguments) {
    u64 words[] = {u64(arguments)...};
    return answer(name, words);
}

template <class... Arguments>
XLA_FFI_Error* ask_xla(const char* name, Arguments... arguments) {
    return ask(name, arguments...) ? failure(under_way, name) : nullptr;
}

}  // namespace

// As in cuda.h, where handles are pointers and a device is an int.
#define DRIVER(name, parameters, ...) \
    EXPORT int name parameters { return ask(#name, __VA_ARGS__); }
// clang-format off
DRIVER(cuInit, (u32 flags), flags)
DRIVER(cuDriverGetVersion, (int* version), version)
DRIVER(cuGetErrorName, (int error, const char** name), error, name)
DRIVER(cuDeviceGet, (int* device, int ordinal), device, ordinal)
DRIVER(cuDeviceGetAttribute, (int* value, int attribute, int device), value, attribute, device)
DRIVER(cuDevicePrimaryCtxRetain, (void** context, int device), context, device)
DRIVER(cuCtxPushCurrent_v2, (void* context), context)
DRIVER(cuCtxPopCurrent_v2, (void** context), context)
DRIVER(cuModuleLoadData, (void** module, const void* image), module, image)
DRIVER(cuModuleGetFunction, (void** function, void* module, const char* name), function, module, name)
DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, void* function, int threads, size_t shared),
       blocks, function, threads, shared)
DRIVER(cuMemsetD32Async, (u64 address, u32 word, size_t count, void* stream), address, word, count, stream)
DRIVER(cuLaunchKernel, (void* function, u32 x, u32 y, u32 z, u32 tx, u32 ty, u32 tz, u32 shared, void* stream,
                        void** parameters, void** extra), function, x, y, z, tx, ty, tz, shared, stream, parameters, extra)
// clang-format on

// With a `cpu` handler, that does the work of each call that the `gpu` handler has launched.
EXPORT void connect_to(decltype(answer) python, XLA_FFI_Handler* gpu, XLA_FFI_Handler* cpu) {
    answer = python, gpu_handler = gpu, cpu_handler = cpu;
}

EXPORT u64 batch_bytes() { return sizeof(Batch); }

// Of the arrays and then the roster, whose addresses begin the struct. Gives how many there are.
EXPORT int array_sizes(const Batch* batch, u64* sizes) {
    for (int k = 0; k < ARRAY_COUNT; k++) sizes[k] = array_bytes(*batch, k);
    sizes[ARRAY_COUNT] = batch->roster ? 2 * batch->fights * sizeof(u32) : 0;
    return ARRAY_COUNT + 1;
}

// What XLA's CPU runtime calls in place of the GPU's handler.
EXPORT XLA_FFI_Error* handler(XLA_FFI_CallFrame* call) {
    if (answer_metadata(call)) return gpu_handler(call);
    XLA_FFI_Api api = *call->api;
    api.XLA_FFI_DeviceOrdinal_Get = [](XLA_FFI_DeviceOrdinal_Get_Args* a) {
        return ask_xla("xlaOrdinal", &a->device_ordinal);
    };
    api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* a) {
        return ask_xla("xlaStream", &a->stream);
    };
    api.XLA_FFI_DeviceMemory_Allocate = [](XLA_FFI_DeviceMemory_Allocate_Args* a) {
        return ask_xla("xlaAllocate", &a->data, a->size, a->alignment);
    };
    api.XLA_FFI_DeviceMemory_Free = [](XLA_FFI_DeviceMemory_Free_Args* a) {
        return ask_xla("xlaFree", a->data, a->size);
    };
    XLA_FFI_CallFrame on_gpu = *(under_way = call);
    on_gpu.api = &api;
    if (XLA_FFI_Error* error = gpu_handler(&on_gpu)) return error;
    return cpu_handler ? cpu_handler(call) : nullptr;
}
