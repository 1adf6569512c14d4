// Between arrays in memory and lanes. An array has `count` rows of K numbers, and lane j has row j.
// Lanes from `count` on are loaded as zero, and are not stored.
#pragma once
#include "lanes.h"

#ifdef __CUDACC__

template <int K>
FN void load(Real (&columns)[K], const float* from, int count) {
    for (int k = 0; k < K; k++)
        columns[k] = int(lane_number()) < count ? from[lane_number() * K + k] : 0.f;
}
template <int K>
FN void store(float* to, const Real (&columns)[K], int count) {
    for (int k = 0; k < K && int(lane_number()) < count; k++)
        to[lane_number() * K + k] = columns[k];
}
// Every lane's reads and writes of memory so far come before any lane's next.
FN void barrier() { __syncwarp(); }
FN void clear(u8* bytes, u64 count) {
    LOOP (u32 j = threadIdx.x; j < count; j += 32) bytes[j] = 0;
}

#else

// Whole registers are read and written under a mask, and transposed by constant shuffles. A lane
// at a time, a call of one tick takes an eighth longer.
using Piece = Vector<float, WIDTH % 16 ? 8 : 16>;
constexpr int PIECE = sizeof(Piece) / sizeof(float);
#ifdef __AVX512F__
constexpr bool CHEAP_MASKS = true;
#else
constexpr bool CHEAP_MASKS = false;  // so only an array's last register is stored under one
#endif

FN Vector<bool, PIECE> first_lanes(int count) {
    u32 bits = (1u << maximum(minimum(count, PIECE), 0)) - 1;
    return __builtin_bit_cast(Vector<bool, PIECE>, (unsigned _BitInt(PIECE))bits);
}

template <int K>
FN void load(Real (&columns)[K], const float* from, int count) {
#pragma unroll
    for (int first = 0; first < WIDTH; first += PIECE) {
        Piece rows[K];
#pragma unroll
        for (int k = 0, at = first * K; k < K; k++, at += PIECE)
            rows[k] = __builtin_masked_load(first_lanes(count * K - at), from + at, Piece(0.f));
#pragma unroll
        for (int k = 0; k < K; k++) {
            Piece column;
#pragma unroll
            for (int j = 0; j < PIECE; j++)
                column[j] = rows[(j * K + k) / PIECE][(j * K + k) % PIECE];
            ((Piece*)&columns[k])[first / PIECE] = column;
        }
    }
}

template <int K>
FN void store(float* to, const Real (&columns)[K], int count) {
#pragma unroll
    for (int at = 0; at < K * WIDTH; at += PIECE) {
        Piece row;
#pragma unroll
        for (int j = 0; j < PIECE; j++)
            row[j] =
                ((const Piece*)&columns[(at + j) % K])[(at + j) / K / PIECE][(at + j) / K % PIECE];
        if (CHEAP_MASKS || count * K - at < PIECE) {
            __builtin_masked_store(first_lanes(count * K - at), row, to + at);
            if (!CHEAP_MASKS) return;
        } else {
            __builtin_memcpy(to + at, &row, sizeof row);
        }
    }
}

FN void barrier() {}
FN void clear(u8* bytes, u64 count) { __builtin_memset(bytes, 0, count); }

#endif

FN Real load(const float* from, int count) {
    Real column[1];
    load(column, from, count);
    return column[0];
}
FN Bits load(const u32* from, int count) { return bits_of(load((const float*)from, count)); }
