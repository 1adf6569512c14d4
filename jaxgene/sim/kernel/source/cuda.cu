// The handler for an NVIDIA GPU.
#include "fight.h"
#include "handler.h"

// Resident warps to aim for on each multiprocessor. With more, registers spill.
constexpr int WARPS = 12;

// A warp a fight. The hardware hands out blocks as others finish, so none waits for a long fight.
__global__ void __launch_bounds__(WIDTH, WARPS) advance_fights(const Batch batch) {
    advance(batch, blockIdx.x, [] { return false; });
}

EXPORT XLA_FFI_Error* handler(XLA_FFI_CallFrame* call) {
    if (answer_metadata(call)) return nullptr;
    Batch batch;
    Schedule* schedule;
    void* scratch;
    if (!read_call(call, batch, schedule, scratch))
        return failure(call, "the kernel was given the wrong arrays");
    if (!batch.fights) return nullptr;
    XLA_FFI_Stream_Get_Args stream{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, call->ctx,
                                   nullptr};
    if (XLA_FFI_Error* error = call->api->XLA_FFI_Stream_Get(&stream)) return error;
    advance_fights<<<u32(batch.fights), WIDTH, 0, (cudaStream_t)stream.stream>>>(batch);
    cudaError_t status = cudaGetLastError();
    return status == cudaSuccess ? nullptr : failure(call, cudaGetErrorString(status));
}
