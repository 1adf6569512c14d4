// What both of XLA's handlers need. The C interface is used since the C++ one needs a standard
// library, which Zig would take a minute to build.
#pragma once
#include "layout.h"
#include "xla/ffi/api/c_api.h"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

// Options for one call on a CPU. `ticket` is the ID that `cancel` takes.
struct Schedule {
    u32 threads, ticket;
};

inline XLA_FFI_Error* failure(const XLA_FFI_CallFrame* call, const char* message,
                              XLA_FFI_Error_Code code = XLA_FFI_Error_Code_INTERNAL) {
    XLA_FFI_Error_Create_Args error{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message, code};
    return call->api->XLA_FFI_Error_Create(&error);
}

inline void discard(const XLA_FFI_CallFrame* call, XLA_FFI_Error* error) {
    XLA_FFI_Error_Destroy_Args spent{XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error};
    call->api->XLA_FFI_Error_Destroy(&spent);
}

// XLA first calls a handler to ask which version of the interface it was built for. A CUDA plugin
// may be older than jaxlib's header, and crashes at a version beyond its own. Nothing newer than
// the first versions' fields is used here.
inline bool answer_metadata(XLA_FFI_CallFrame* call) {
    auto* extension = call->extension_start;
    if (!extension || extension->type != XLA_FFI_Extension_Metadata) return false;
    XLA_FFI_Metadata* metadata = ((XLA_FFI_Metadata_Extension*)extension)->metadata;
    int minor = call->api->api_version.minor_version;
    metadata->api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                             minor < XLA_FFI_API_MINOR ? minor : XLA_FFI_API_MINOR};
    metadata->traits = 0;
    return true;
}

inline u64 bytes(const void* buffer) {
    auto* array = (const XLA_FFI_Buffer*)buffer;
    bool words = array->dtype == XLA_FFI_DataType_F32 || array->dtype == XLA_FFI_DataType_S32;
    u64 count = words ? 4 : array->dtype == XLA_FFI_DataType_PRED ? 1 : 0;
    for (int axis = 0; axis < array->rank; axis++) count *= array->dims[axis];
    return count;
}

inline void* contents(const void* buffer) { return ((const XLA_FFI_Buffer*)buffer)->data; }

// Finds the arrays from `first` up to `end` in the buffers from `next` on. A buffer holds one
// array, or several end to end, each padded to whole words.
inline bool find_arrays(Batch& batch, int first, int end, void**& next, void** last) {
    for (int k = first; k < end; next++) {
        if (next == last || !bytes(*next)) return false;
        for (u64 at = 0; at < bytes(*next); k++) {
            if (k == end || array_bytes(batch, k) > bytes(*next) - at) return false;
            batch.arrays[k] = (u8*)contents(*next) + at;
            at += (array_bytes(batch, k) + 3) / 4 * 4;
        }
    }
    return true;
}

// The arguments are the schedule, the roster, `Control`, `Model` and, unless the fights are fresh,
// `Data`. The results are scratch space, and `Data` in the same memory. Only their sizes count, so
// `jax.vmap` may add axes. The one attribute holds the padded sizes. Of fresh fights, a call may
// ask for the results only.
inline bool read_call(const XLA_FFI_CallFrame* call, Batch& batch, Schedule*& schedule,
                      void*& scratch) {
    if (call->args.size < 3 || !call->rets.size || call->attrs.size != 1) return false;
    if (call->attrs.types[0] != XLA_FFI_AttrType_ARRAY) return false;
    auto* attribute = (const XLA_FFI_Array*)call->attrs.attrs[0];
    if (attribute->dtype != XLA_FFI_DataType_S32 || attribute->size != 3) return false;
    void **given = call->args.args, **results = call->rets.rets;
    const u32* sizes = (const u32*)attribute->data;
    batch.fights = bytes(given[2]) / sizeof(u32);
    if (!batch.fights) return true;
    batch.roster = bytes(given[1]) ? (const u32*)contents(given[1]) : nullptr;
    batch.creatures = batch.roster ? sizes[0] : 2 * batch.fights;
    batch.spheres = sizes[1], batch.neurons = sizes[2];
    schedule = (Schedule*)contents(given[0]), scratch = contents(results[0]);
    if (bytes(given[0]) < sizeof(Schedule) || bytes(results[0]) < SCRATCH_WORDS * sizeof(u32) ||
        (batch.roster && bytes(given[1]) != 2 * batch.fights * sizeof(u32)))
        return false;

    void **argument = given + 2, **last = given + call->args.size, **result = results + 1;
    if (!find_arrays(batch, 0, FIRST_DATA, argument, last)) return false;
    batch.fresh = argument == last;
    for (int k = 1; argument != last; argument++, k++)
        if (k == call->rets.size || contents(*argument) != contents(results[k])) return false;
    void** end = results + call->rets.size;
    if (!find_arrays(batch, FIRST_DATA, END_OF_RESULTS, result, end)) return false;
    batch.results_only = batch.fresh && result == end;
    return batch.results_only || find_arrays(batch, END_OF_RESULTS, ARRAY_COUNT, result, end);
}
