// The handler for a CPU. XLA's threads each take the next fight until none is left.
#include "handler.h"

#define LANES 8
namespace {
#include "batch.h"
}

void fight_in_8(const Batch&, u32, const u32*);
void fight_in_16(const Batch&, u32, const u32*);
void fight_in_24(const Batch&, u32, const u32*);
void fight_in_32(const Batch&, u32, const u32*);

namespace {

constexpr u32 TICKET_SLOTS = 256;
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
    u32 fights, next, workers;
};
static_assert(sizeof(Job) <= SCRATCH_WORDS * sizeof(u32));

void fight_all(Job& job) {
    ExactArithmetic exact;
    for (u32 index; (index = __atomic_fetch_add(&job.next, 1, __ATOMIC_RELAXED)) < job.fights;) {
        const Seat* seats = seats_of(job.batch, index);
        u32 size = most(seats[0].sphere_count, seats[1].sphere_count);
        auto fight = size <= 8    ? fight_in_8
                     : size <= 16 ? fight_in_16
                     : size <= 24 ? fight_in_24
                                  : fight_in_32;
        fight(job.batch, index, cancelled + orders_of(job.batch).ticket % TICKET_SLOTS);
    }
}

void work(void* data) {
    Job& job = *(Job*)data;
    fight_all(job);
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
    void* scratch;
    if (!read_call(call, batch, scratch))
        return failure(call, "the kernel was given the wrong arrays");
    for (u64 row = 0; row < batch.report_rows; row++) batch.reports[row].fought = false;
    u32 fights = fight_count(batch);
    if (!fights) return nullptr;

    XLA_FFI_Future_Create_Args future{XLA_FFI_Future_Create_Args_STRUCT_SIZE, nullptr, nullptr};
    if (XLA_FFI_Error* error = call->api->XLA_FFI_Future_Create(&future)) return error;
    u32 workers = most(least(orders_of(batch).threads, fights), 1u);
    Job* job = (Job*)scratch;
    *job = {batch, call->api, future.future, fights, 0, workers};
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
