// The handler for a CPU. XLA's threads each take the next fight until none is left.
#include "handler.h"

#define LANES 8
namespace {
#include "batch.h"
}

using Advance = void(const Batch&, u64 index, const u32* cancelled, u32 ticket);
Advance advance_in_8, advance_in_16, advance_in_24, advance_in_32;

namespace {

constexpr u32 TICKET_SLOTS = 256, BRIEF_RUN = 8;
u32 cancelled[TICKET_SLOTS];

// XLA has its threads flush denormal numbers to zero, and a GPU does not. This gives IEEE's default
// arithmetic for as long as it lives.
class ExactArithmetic {
#if defined(__x86_64__)
    static constexpr u32 DEFAULT = 0x1f80;
    static u64 get() { return __builtin_ia32_stmxcsr(); }
    static void set(u64 mode) { __builtin_ia32_ldmxcsr(u32(mode)); }
#elif defined(__aarch64__)
    static constexpr u32 DEFAULT = 0;
    static u64 get() { return __builtin_arm_rsr64("fpcr"); }
    static void set(u64 mode) { __builtin_arm_wsr64("fpcr", mode); }
#endif
    u64 before = get();

   public:
    ExactArithmetic() { set(DEFAULT); }
    ~ExactArithmetic() { set(before); }
};

struct Job {
    Batch batch;
    const XLA_FFI_Api* api;
    XLA_FFI_Future* done;
    u64 next, run;  // a thread takes `run` fights at a time
    u32 ticket, workers;
};
static_assert(sizeof(Job) <= SCRATCH_WORDS * sizeof(u32));

void advance_all(Job& job) {
    ExactArithmetic exact;
    const Batch& batch = job.batch;
    for (u64 at; (at = __atomic_fetch_add(&job.next, job.run, __ATOMIC_RELAXED)) < batch.fights;)
        for (u64 index = at; index < minimum(at + job.run, batch.fights); index++) {
            u32 size = size_of(batch, index);
            Advance* advance = size <= 8    ? advance_in_8
                               : size <= 16 ? advance_in_16
                               : size <= 24 ? advance_in_24
                                            : advance_in_32;
            advance(batch, index, cancelled + job.ticket % TICKET_SLOTS, job.ticket);
        }
}

void work(void* data) {
    Job& job = *(Job*)data;
    advance_all(job);
    if (__atomic_sub_fetch(&job.workers, 1, __ATOMIC_ACQ_REL)) return;
    XLA_FFI_Future_SetAvailable_Args done{XLA_FFI_Future_SetAvailable_Args_STRUCT_SIZE, nullptr,
                                          job.done};
    job.api->XLA_FFI_Future_SetAvailable(&done);
}

}  // namespace

// Ends the batch that has this ticket, within a step.
EXPORT void cancel(u32 ticket) {
    __atomic_store_n(cancelled + ticket % TICKET_SLOTS, ticket, __ATOMIC_RELAXED);
}

EXPORT XLA_FFI_Error* handler(XLA_FFI_CallFrame* call) {
    if (answer_metadata(call)) return nullptr;
    Batch batch;
    Schedule* schedule;
    void* scratch;
    if (!read_call(call, batch, schedule, scratch))
        return failure(call, "the kernel was given the wrong arrays");
    if (!batch.fights) return nullptr;

    XLA_FFI_Future_Create_Args future{XLA_FFI_Future_Create_Args_STRUCT_SIZE, nullptr, nullptr};
    if (XLA_FFI_Error* error = call->api->XLA_FFI_Future_Create(&future)) return error;
    // Neighbouring rows share cache lines, so where fights are brief, a thread takes several.
    u64 ticks = maximum(row::Control(batch, 0).ticks, 1u), run = maximum(BRIEF_RUN / ticks, 1u);
    u32 workers = maximum(minimum(schedule->threads, batch.fights / run), 1u);
    Job* job = (Job*)scratch;
    *job = {batch, call->api, future.future, 0, run, schedule->ticket, workers};
    for (u32 k = 1; k < workers; k++) {
        XLA_FFI_ThreadPool_Schedule_Args task{XLA_FFI_ThreadPool_Schedule_Args_STRUCT_SIZE, nullptr,
                                              call->ctx, work, job};
        if (XLA_FFI_Error* error =
                call->api->XLA_FFI_ThreadPool_Schedule(&task)) {  // there is no pool
            XLA_FFI_Error_Destroy_Args spent{XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr,
                                             error};
            call->api->XLA_FFI_Error_Destroy(&spent);
            work(job);
        }
    }
    work(job);
    call->future = future.future;
    return nullptr;
}
