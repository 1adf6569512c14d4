// The handler for an NVIDIA GPU. It is host code, which launches `cuda.cu` through the driver's
// API, so it needs none of CUDA's headers or libraries. `driver.py` loads that code on each card.
#include "handler.h"
#include "launch.h"

namespace {

// These three are mirrored in `driver.py`. A function of the driver gives 0, or an error's number.
struct Driver {
    int (*push_context)(void* context);
    int (*pop_context)(void** context);
    int (*fill)(u64 address, u32 word, size_t count, void* stream);
    int (*launch)(void* function, u32 blocks_x, u32 blocks_y, u32 blocks_z, u32 threads_x,
                  u32 threads_y, u32 threads_z, u32 shared_bytes, void* stream, void** parameters,
                  void** extra);
    int (*error_name)(int error, const char** name);
};
struct Program {
    void* function;
    u64 blocks;  // that the card holds at once
};
struct Card {
    Driver driver;
    void* context;  // null if the kernel is not loaded
    Program small, large;
};

constexpr u32 MAX_CARDS = 256, OUT_OF_MEMORY = 2;
// XLA promises an alignment of no more than 16 bytes.
constexpr u64 XLA_ALIGNMENT = 16, ALIGNMENT = 256;
Card cards[MAX_CARDS];

u64 least(u64 a, u64 b) { return a < b ? a : b; }

// Queues a launch for each size class, with a counter of its own. Gives the driver's error, or 0.
int launch(const Card& card, Batch& batch, void* stream, u32* counters, u8* scratch) {
    const Driver& driver = card.driver;
    if (int error = driver.push_context(card.context)) return error;
    int error = driver.fill(u64(counters), 0, 2, stream);
    for (int large = may_be_large(batch); large >= 0 && !error; large--) {
        const Program& program = large ? card.large : card.small;
        u32* next = counters + large;
        void* parameters[] = {&batch, &next, &scratch};
        error = driver.launch(program.function, least(program.blocks, batch.fights), 1, 1,
                              BLOCK_THREADS, 1, 1, 0, stream, parameters, nullptr);
    }
    void* popped;
    int late = driver.pop_context(&popped);
    return error ? error : late;
}

XLA_FFI_Error* out_of_memory(const XLA_FFI_CallFrame* call) {
    return failure(call, "the GPU has no memory for the kernel's launch",
                   XLA_FFI_Error_Code_RESOURCE_EXHAUSTED);
}

}  // namespace

EXPORT void install(u32 ordinal, const Card* card) {
    if (ordinal < MAX_CARDS) cards[ordinal] = *card;
}

EXPORT XLA_FFI_Error* handler(XLA_FFI_CallFrame* call) {
    if (answer_metadata(call)) return nullptr;
    Batch batch;
    Schedule* schedule;
    void* counters;
    if (!read_call(call, batch, schedule, counters))
        return failure(call, "the kernel was given the wrong arrays");
    if (!batch.fights) return nullptr;

    const XLA_FFI_Api& xla = *call->api;
    XLA_FFI_DeviceOrdinal_Get_Args device{XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr,
                                          call->ctx, 0};
    if (XLA_FFI_Error* error = xla.XLA_FFI_DeviceOrdinal_Get(&device)) return error;
    if (u32(device.device_ordinal) >= MAX_CARDS || !cards[device.device_ordinal].context)
        return failure(call, "the kernel is not loaded on this GPU");
    const Card& card = cards[device.device_ordinal];
    XLA_FFI_Stream_Get_Args stream{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, call->ctx,
                                   nullptr};
    if (XLA_FFI_Error* error = xla.XLA_FFI_Stream_Get(&stream)) return error;

    u64 blocks = card.small.blocks > card.large.blocks ? card.small.blocks : card.large.blocks;
    u64 size = least(blocks, batch.fights) * BLOCK_SCRATCH_BYTES + ALIGNMENT;
    XLA_FFI_DeviceMemory_Allocate_Args taken{XLA_FFI_DeviceMemory_Allocate_Args_STRUCT_SIZE,
                                             nullptr,
                                             call->ctx,
                                             size,
                                             XLA_ALIGNMENT,
                                             nullptr};
    if (XLA_FFI_Error* error = xla.XLA_FFI_DeviceMemory_Allocate(&taken)) {
        discard(call, error);
        return out_of_memory(call);
    }
    u8* scratch = (u8*)taken.data + -u64(taken.data) % ALIGNMENT;
    int status = launch(card, batch, stream.stream, (u32*)counters, scratch);
    // XLA lends it next only to work that is queued behind this.
    XLA_FFI_DeviceMemory_Free_Args returned{XLA_FFI_DeviceMemory_Free_Args_STRUCT_SIZE, nullptr,
                                            call->ctx, size, taken.data};
    if (XLA_FFI_Error* error = xla.XLA_FFI_DeviceMemory_Free(&returned)) return error;

    if (!status) return nullptr;
    if (status == OUT_OF_MEMORY) return out_of_memory(call);
    const char* name = nullptr;
    card.driver.error_name(status, &name);
    char message[160];
    __builtin_snprintf(message, sizeof message, "the kernel's launch failed with %s (%d)",
                       name ? name : "an unknown error", status);
    return failure(call, message);
}
