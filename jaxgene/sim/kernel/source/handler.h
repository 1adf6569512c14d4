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

inline XLA_FFI_Error* failure(const XLA_FFI_CallFrame* call, const char* message) {
    XLA_FFI_Error_Create_Args error{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message,
                                    XLA_FFI_Error_Code_INTERNAL};
    return call->api->XLA_FFI_Error_Create(&error);
}

// XLA first calls a handler to ask which version of the interface it was built for.
inline bool answer_metadata(XLA_FFI_CallFrame* call) {
    auto* extension = call->extension_start;
    if (!extension || extension->type != XLA_FFI_Extension_Metadata) return false;
    XLA_FFI_Metadata* metadata = ((XLA_FFI_Metadata_Extension*)extension)->metadata;
    metadata->api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                             XLA_FFI_API_MINOR};
    metadata->traits = 0;
    return true;
}

// The size of a flat array of 32-bit words, or else 0.
inline u64 words_in(const XLA_FFI_Buffer* buffer) {
    return buffer->dtype == XLA_FFI_DataType_U32 && buffer->rank == 1 ? buffer->dims[0] : 0;
}

// One argument, the input; and three results: the reports, the frames and scratch space.
inline bool read_call(const XLA_FFI_CallFrame* call, Batch& batch, void*& scratch) {
    if (call->args.size != 1 || call->rets.size != 3) return false;
    auto* input = (const XLA_FFI_Buffer*)call->args.args[0];
    auto** results = (const XLA_FFI_Buffer**)call->rets.rets;
    batch = {(const u32*)input->data,
             (Report*)results[0]->data,
             (float*)results[1]->data,
             words_in(input),
             words_in(results[0]) / (sizeof(Report) / sizeof(u32)),
             words_in(results[1])};
    scratch = results[2]->data;
    return words_in(results[2]) >= SCRATCH_WORDS;
}
