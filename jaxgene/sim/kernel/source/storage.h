// Where a fight keeps what does not fit in registers. On a CPU it is all plain arrays.
//
// A GPU thread's own memory holds 32 copies of whatever the lanes have in common, and soon
// overflows the cache. So tables lie in shared memory, as far as most fights fill them, and go on
// in a scratch in global memory. Lanes there must meet at a `barrier` before one reads what another
// wrote, and before they change what they have read.
#pragma once
#include "memory.h"
#include "seats.h"

#ifdef __CUDACC__

// A value for each lane. Lanes from KEPT - 1 on must have the same one.
template <class T, int KEPT = WIDTH>
struct Stored {
    T of_lane[KEPT];
    FN int own_lane() const { return KEPT == WIDTH ? lane_number() : min(lane_number(), KEPT - 1); }
    FN void operator=(const T& value) { of_lane[own_lane()] = value; }
};
template <class T, int KEPT>
FN T own(const Stored<T, KEPT>& stored) {
    return stored.of_lane[stored.own_lane()];
}

FN Real look_up(const Stored<Real>* rows, Bits index) { return ((const float*)rows)[index]; }

// One side's COUNT entries, of which the first NEAR are in shared memory.
template <class T, int COUNT, int NEAR>
struct Table {
    static constexpr u32 SCRATCH_BYTES = 2 * (COUNT - NEAR) * sizeof(T);  // for both seats
    T *near, *far;

    FN void open(int seat, u8*& scratch) {
        if constexpr (NEAR > 0) {
            __shared__ T entries[NEAR][2];
            near = (T*)((u8*)entries + seat * int(sizeof(T)));
        }
        far = (T*)(scratch + seat * (SCRATCH_BYTES / 2)) - NEAR;
        scratch += SCRATCH_BYTES;
    }
    FN T& operator[](int i) const {
        return NEAR == COUNT || (NEAR > 0 && i < NEAR) ? *(T*)((u8*)near + i * int(2 * sizeof(T)))
                                                       : far[i];
    }
};

// Lanes post values on a board for all to read: one instruction loads four numbers, where a shuffle
// moves one, and the halves of a warp need not keep in step to read them.
constexpr int BOARD_WORDS = 12;
FN u32* board_row(int thread) {
    __shared__ __align__(16) u32 words[32][BOARD_WORDS];
    return words[thread];
}

template <class T>
struct Posted {
    int at;
};
template <class T>
FN T lane(Posted<T> posted, int j) {
    return *(const T*)(board_row(threadIdx.x - lane_number() + j) + posted.at);
}
template <class T>
FN T gather(Posted<T> posted, Bits from) {
    return lane(posted, from);
}

// What is posted can be read from `publish` until the next board is made.
struct Board {
    int used = 0;
    FN Board() { barrier(); }
    template <class T>
    FN Posted<T> post(const T& value) {
        *(T*)(board_row(threadIdx.x) + used) = value;
        Posted<T> posted{used};
        used += sizeof(T) / sizeof(u32);
        return posted;
    }
    FN void publish() { barrier(); }
};

// Keeps something that is seldom used out of the registers.
FN void keep_in_memory(const void* address) { asm volatile("" ::"l"(address) : "memory"); }

// What follows from it is worked out here, and is not held in registers from an earlier use.
FN u64 afresh(u64 index) {
    asm volatile("" : "+l"(index));
    return index;
}

// Rows that are 1 in some lanes and 0 in the rest.
struct Flags {
    Bits rows;
    FN void clear() { rows = 0; }
    FN void set(int row, Mask lanes) { rows |= u32(lanes) << row; }
    FN Real operator[](int row) const { return where(has(rows, row), 1.f); }
};

// Each lane takes a share of the turns, so `work` must not have lanes talk.
template <class Work>
FN void share_out(int first, int end, Work work) {
    barrier();
#pragma unroll 1
    for (int i = first + lane_number(); i < end; i += WIDTH) work(i);
    barrier();
}
// Of what the lanes found, when work was shared out.
FN float largest_found(float found) { return largest(found, true); }

#else

template <class T, int KEPT = WIDTH>
using Stored = T;
template <class T>
FN const T& own(const T& stored) {
    return stored;
}

template <class T, int COUNT, int NEAR>
struct Table {
    T entries[COUNT];
    FN void open(int, u8*&) {}
    FN T& operator[](int i) { return entries[i]; }
    FN const T& operator[](int i) const { return entries[i]; }
};

struct Board {
    template <class T>
    FN const T& post(const T& value) {
        return value;
    }
    FN void publish() {}
};

FN void keep_in_memory(const void*) {}
FN u64 afresh(u64 index) { return index; }

struct Flags {
    Real rows[WIDTH];
    FN void clear() {}
    FN void set(int row, Mask lanes) { rows[row] = where(lanes, 1.f); }
    FN const Real& operator[](int row) const { return rows[row]; }
};

template <class Work>
FN void share_out(int first, int end, Work work) {
    for (int i = first; i < end; i++) work(i);
}
FN float largest_found(float found) { return found; }

#endif
