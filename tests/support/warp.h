// A GPU's warp on a CPU: 32 coroutines that meet at each shuffle and vote, as its threads do.
#pragma once
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

constexpr int THREADS = 32;
static struct {
    unsigned x;
} threadIdx;
static ucontext_t caller, threads[THREADS];
static unsigned posted[2][THREADS], meetings[THREADS];

// Posts a value, lets every other thread come as far, and gives all their values.
static const unsigned* meet(unsigned value) {
    unsigned me = threadIdx.x, *values = posted[meetings[me]++ & 1];
    values[me] = value;
    threadIdx.x = (me + 1) % THREADS;
    swapcontext(&threads[me], &threads[threadIdx.x]);
    threadIdx.x = me;
    return values;
}
template <class T>
T __shfl_sync(unsigned, T x, int from) {
    if (from < 0 || from >= THREADS) abort();
    return __builtin_bit_cast(T, meet(__builtin_bit_cast(unsigned, x))[from]);
}
template <class T>
T __shfl_xor_sync(unsigned all, T x, int flip) {
    return __shfl_sync(all, x, threadIdx.x ^ flip);
}
static unsigned __ballot_sync(unsigned, bool vote) {
    const unsigned* votes = meet(vote);
    unsigned bits = 0;
    for (int j = 0; j < THREADS; j++) bits |= votes[j] << j;
    return bits;
}

static void __syncwarp() { meet(0); }

static void (*program)();

static void run_as_warp(void (*function)()) {
    static char stacks[THREADS][1 << 17];
    program = function;
    for (int j = 0; j < THREADS; j++) {
        memset(stacks[j], 0xff, sizeof stacks[j]);  // whatever is read before it is set is NaN
        getcontext(&threads[j]);
        threads[j].uc_stack = {stacks[j], 0, sizeof stacks[j]};
        threads[j].uc_link = &caller;
        makecontext(&threads[j], [] { program(), meet(0); }, 0);
    }
    swapcontext(&caller, &threads[0]);
    for (unsigned count : meetings)
        if (count != meetings[0]) abort();  // the threads took different paths
}
