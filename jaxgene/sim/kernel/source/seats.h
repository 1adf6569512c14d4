// Which of a fight's two creatures a thread holds, and how it hears of the other.
//
// On a CPU, and on a GPU for large bodies, a thread holds both and takes them in turn. Where each
// fits in 16 lanes, a warp takes both at once, one in each half. Code is written for both ways: it
// loops over the `SIDES_A_THREAD` sides, and whatever decides whether lanes talk (`lane`, `gather`,
// `sum`, `vote`, `barrier`) goes through `either` or `larger`, so that the two halves keep in step.
#pragma once
#include "lanes.h"
#include "launch.h"

#if defined(__CUDACC__) && LANES == 16

constexpr int SIDES_A_THREAD = 1, MOST_NEURONS = SMALL_NEURONS;

FN int seat_of(int) {
    u32 thread;  // read anew each time, so that nothing that follows from it holds a register
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread / WIDTH;
}
FN bool either(bool condition) { return __any_sync(~0u, condition); }
FN int larger(int x) { return maximum(__shfl_sync(~0u, x, 0), __shfl_sync(~0u, x, WIDTH)); }

template <class Read>
FN auto of_seat(int seat, Read read) {
    auto value = read(0);
    static_assert(sizeof value % sizeof(u32) == 0);
    u32 words[sizeof value / sizeof(u32)];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (u32& word : words) word = __shfl_sync(~0u, word, seat * WIDTH + lane_number());
    memcpy(&value, words, sizeof value);
    return value;
}

#else

constexpr int SIDES_A_THREAD = 2, MOST_NEURONS = MAX_NEURONS;

FN int seat_of(int held) { return held; }
// Whether it holds for one of the sides, and the larger of their numbers.
FN bool either(bool condition) { return condition; }
FN int larger(int x) { return x; }

// `read(k)` gives something of the held side k. This gives it for the side in `seat`.
template <class Read>
FN auto of_seat(int seat, Read read) {
    return read(seat);
}

#endif

constexpr int LAST = SIDES_A_THREAD - 1;

template <class Read>
FN auto of_enemy(int held, Read read) {
    return of_seat(1 - seat_of(held), read);
}

template <class Read>
FN auto sum_of_sides(Read read) {
    auto own = read(0);
    return own + of_enemy(0, [&](int k) { return k ? read(k) : own; });
}

// Whether to go through work that a side may have no use for. Half a warp goes along with the
// other.
FN bool must_execute(bool needed) { return SIDES_A_THREAD == 1 || needed; }
