// One value a lane, and the few ways in which lanes talk. Only this file, `joined.h`, `memory.h`,
// `seats.h` and `storage.h` know the hardware.
//
// A lane is a sphere of one creature, or a neuron. On a GPU the lanes are the threads of a warp or
// of half of one; on a CPU they are a vector. A plain `float` is the same in every lane, and only
// such values decide whether lanes talk, so every CPU test runs the GPU's logic.
//
// Every operation here is exact, and sums fold in one order, so all devices give the same bits.
#pragma once
#include "layout.h"

#ifdef __CUDACC__

#define FN __device__ __forceinline__
#define STAGE FN
// A `for` that stays rolled up. Unrolled, the code would overflow the instruction cache.
#define LOOP _Pragma("unroll 1") for
#define TIGHT_LOOP _Pragma("unroll 2") for  // whose counting would cost as much as its work
#define SHORT_LOOP LOOP
constexpr bool UNROLLS = false;
constexpr int WIDTH = LANES;
using Real = float;
using Bits = u32;
using Mask = bool;

FN Bits lane_number() { return threadIdx.x % WIDTH; }
FN float lane(Real x, int j) { return __shfl_sync(~0u, x, j, WIDTH); }
FN u32 lane(Bits x, int j) { return __shfl_sync(~0u, x, j, WIDTH); }
FN Real gather(Real x, Bits from) { return lane(x, from); }
FN Bits gather(Bits x, Bits from) { return lane(x, from); }
FN u32 vote(Mask mask) {
    return __ballot_sync(~0u, mask) >> (threadIdx.x - lane_number()) & ~0u >> (32 - WIDTH);
}
template <class Join>
FN float fold(Real x, Join join) {
    for (int half = WIDTH / 2; half; half /= 2) x = join(x, __shfl_xor_sync(~0u, x, half));
    return x;
}
template <class Lanes, class Read>
FN Lanes load(int count, Read read) {
    return int(lane_number()) < count ? Lanes(read(lane_number())) : Lanes(0);
}

#else

#define FN inline __attribute__((always_inline))
#define STAGE __attribute__((noinline))  // so that a profile names it
#define LOOP for
#define TIGHT_LOOP for
#define SHORT_LOOP _Pragma("unroll") for  // whose turns are known, and each simplify
constexpr bool UNROLLS = true;
constexpr int WIDTH = LANES;
template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));
#if LANES == 24
#include "joined.h"
template <class T>
using Row = Joined<T>;
#else
template <class T>
using Row = Vector<T, WIDTH>;
#endif
using Real = Row<float>;
using Bits = Row<u32>;
using Mask = Row<int>;

// Lane j is `read(j)` below `count`, and zero from there on.
template <class Lanes, class Read>
FN Lanes load(int count, Read read) {
    Lanes x = 0;
    for (int j = 0; j < count && j < WIDTH; j++) x[j] = read(j);
    return x;
}
FN Bits lane_number() {
    return load<Bits>(WIDTH, [](u32 j) { return j; });
}
// Through memory, since a variable index into a register is spilled anew at every use.
FN float lane(const Real& x, int j) { return ((const float*)&x)[j]; }
FN u32 lane(const Bits& x, int j) { return ((const u32*)&x)[j]; }
// Each lane's entry of a table of `rows`.
FN Real look_up(const Real* rows, const Bits& index) {
    Real found = 0.f;
#pragma unroll  // left to itself, Clang loops over 32 lanes, and spills the vector for each
    for (int j = 0; j < WIDTH; j++) found[j] = ((const float*)rows)[lane(index, j)];
    return found;
}

#if defined(__AVX512F__)
constexpr int PERMUTED = 16;  // lanes that one instruction permutes
FN Vector<float, 16> permute(Vector<float, 16> x, Vector<int, 16> from) {
    return __builtin_ia32_permvarsf512(x, from);
}
#else
constexpr int PERMUTED = 8;
#endif
#if defined(__AVX2__)
FN Vector<float, 8> permute(Vector<float, 8> x, Vector<int, 8> from) {
    return __builtin_ia32_permvarsf256(x, from);
}
template <int N, int M>
FN Vector<float, M> gather_any(Vector<float, N> x, Vector<int, M> from) {
    if constexpr (M > PERMUTED) {
        Vector<float, M> result;
        result.lo = gather_any<N, M / 2>(x, from.lo), result.hi = gather_any<N, M / 2>(x, from.hi);
        return result;
    } else if constexpr (N > PERMUTED) {
        return (from & (N / 2)) != 0 ? gather_any<N / 2, M>(x.hi, from)
                                     : gather_any<N / 2, M>(x.lo, from);
    } else {
        return permute(x, from);
    }
}
// Each lane takes the value of the lane that it names.
FN Real gather(Real x, Bits from) {
#if LANES == 24
    auto found = gather_any<32, 32>(widen(x), (Vector<int, 32>)widen(from));
    return {found.lo, found.hi.lo};
#else
    return gather_any<WIDTH, WIDTH>(x, (Mask)from);
#endif
}
#else
FN Real gather(Real x, Bits from) { return look_up(&x, from); }
#endif
FN Bits gather(Bits x, Bits from) {
    return __builtin_bit_cast(Bits, gather(__builtin_bit_cast(Real, x), from));
}

template <int N>
FN u32 vote(Vector<int, N> mask) {
    auto flags = __builtin_convertvector(mask < 0, Vector<bool, N>);
    return __builtin_bit_cast(unsigned _BitInt(N), flags);
}
// Joins halves in the order of a warp's butterfly. Lanes without a sphere must hold the value that
// changes nothing, so that the width changes no result.
template <int N, class Join>
FN float fold(Vector<float, N> x, Join join) {
    if constexpr (N == 2)
        return join(x.x, x.y);
    else
        return fold<N / 2>(join(x.lo, x.hi), join);
}
template <int N>
FN Vector<float, N> fused(Vector<float, N> a, Vector<float, N> b, Vector<float, N> c) {
    return __builtin_elementwise_fma(a, b, c);
}
template <int N>
FN Vector<float, N> square_root(Vector<float, N> x) {
    return __builtin_elementwise_sqrt(x);
}
template <int N>
FN Vector<float, N> round_down(Vector<float, N> x) {
    return __builtin_elementwise_floor(x);
}

#if LANES == 24
FN u32 vote(Mask mask) { return vote(mask.lo) | vote(mask.hi) << 16; }
template <class Join>
FN float fold(Real x, Join join) {
    return fold<8>(join(join(x.lo.lo, x.hi), x.lo.hi), join);
}
FN Real fused(Real a, Real b, Real c) { return {fused(a.lo, b.lo, c.lo), fused(a.hi, b.hi, c.hi)}; }
FN Real square_root(Real x) { return {square_root(x.lo), square_root(x.hi)}; }
FN Real round_down(Real x) { return {round_down(x.lo), round_down(x.hi)}; }
#endif

#endif

#ifdef __CUDACC__
FN float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
FN float square_root(float x) { return __fsqrt_rn(x); }
FN float round_down(float x) { return floorf(x); }
FN int highest_bit(u32 bits) { return 31 - __clz(bits); }
FN int lowest_bit(u32 bits) { return __ffs(bits) - 1; }
FN Bits bits_of(Real x) { return __float_as_uint(x); }
FN Real real_of(Bits bits) { return __uint_as_float(bits); }
#else
FN float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
FN float square_root(float x) { return __builtin_sqrtf(x); }
FN int highest_bit(u32 bits) { return 31 - __builtin_clz(bits); }
FN int lowest_bit(u32 bits) { return __builtin_ctz(bits); }
FN Bits bits_of(Real x) { return __builtin_bit_cast(Bits, x); }
FN Real real_of(Bits bits) { return __builtin_bit_cast(Real, bits); }
#endif

// a * b + c, rounded once. Compilers are told to fuse nothing else.
template <class A, class B, class C>
FN auto mad(A a, B b, C c) {
    using T = decltype(a * b + c);
    return fused(T(a), T(b), T(c));
}
template <class Condition, class T>
FN T choose(Condition condition, T yes, T no) {
    return condition ? yes : no;
}
// Selects, since each instruction set has its own minimum. If either is NaN, they give `b`.
template <class A, class B>
FN auto minimum(A a, B b) {
    using T = decltype(a + b);
    return choose(T(a) < T(b), T(a), T(b));
}
template <class A, class B>
FN auto maximum(A a, B b) {
    using T = decltype(a + b);
    return choose(T(a) > T(b), T(a), T(b));
}
template <class T>
FN T magnitude(T x) {
    return maximum(-x, x);
}
FN Real clamp(Real x, Real limit) { return minimum(limit, maximum(-limit, x)); }
FN Real where(Mask mask, Real yes, Real no = 0.f) { return choose(mask, yes, no); }
FN Bits bits_where(Mask mask, Bits yes, Bits no = 0u) { return choose(mask, yes, no); }
FN Mask is_lane(int j) { return lane_number() == u32(j); }
FN Mask has(Bits bits, int j) { return (bits & (1u << j)) != 0u; }

FN float sum(Real x) {
    return fold(x, [](auto a, auto b) { return a + b; });
}
#ifdef __CUDACC__
// Three sums in 8 shuffles, where `sum` takes 12. At each of the first two halvings, half of the
// lanes go on with one value and half with another. The order of the additions stays that of
// `fold`.
template <class Three>
FN Three sums(Real x, Real y, Real z) {
    auto halve = [](Real low, Real high, int half) {
        bool upper = lane_number() & half;
        return (upper ? high : low) + __shfl_xor_sync(~0u, upper ? low : high, half);
    };
    Real all = halve(halve(x, y, WIDTH / 2), z + __shfl_xor_sync(~0u, z, WIDTH / 2), WIDTH / 4);
    for (int half = WIDTH / 8; half; half /= 2) all += __shfl_xor_sync(~0u, all, half);
    return {lane(all, 0), lane(all, WIDTH / 2), lane(all, WIDTH / 4)};
}
#else
template <class Three>
FN Three sums(Real x, Real y, Real z) {
    return {sum(x), sum(y), sum(z)};
}
#endif
constexpr float FAR = 1e30f;
// Of the lanes in `among`. NaN is left out, or a warp's threads would disagree.
FN float smallest(Real x, Mask among) {
    return fold(where(among, minimum(x, FAR), FAR), [](auto a, auto b) { return minimum(a, b); });
}
FN float largest(Real x, Mask among) { return -smallest(-x, among); }

// For output: one zero and one NaN, whose bits would otherwise vary with the device and the width.
FN Real canonical(Real x) { return where(x == x, x + 0.f, real_of(0x7fc00000u)); }
#ifndef __CUDACC__
FN float canonical(float x) { return x == x ? x + 0.f : __builtin_bit_cast(float, 0x7fc00000u); }
#endif
