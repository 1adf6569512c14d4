// 24 lanes, as a vector of 16 and one of 8. Clang would round a vector of 24 up to 32.
#pragma once

template <class T>
struct Joined {
    // Loosely aligned, so that rows of them lie end to end.
    using Low [[gnu::aligned(32)]] = Vector<T, 16>;
    Low lo;
    Vector<T, 8> hi;

    Joined() = default;
    FN Joined(T each) : lo(each), hi(each) {}
    FN Joined(Vector<T, 16> lo, Vector<T, 8> hi) : lo(lo), hi(hi) {}
    FN T& operator[](int j) { return ((T*)this)[j]; }

#define BOTH(Result, op) \
    friend FN Result operator op(Joined a, Joined b) { return {a.lo op b.lo, a.hi op b.hi}; }
#define ARITHMETIC(op) \
    BOTH(Joined, op)   \
    friend FN void operator op## = (Joined & a, Joined b) { a = a op b; }
#define COMPARISON(op) BOTH(Joined<int>, op)
#define UNARY(op) \
    friend FN Joined operator op(Joined a) { return {op a.lo, op a.hi}; }
    // clang-format off
    ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(%)
    ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^) ARITHMETIC(<<) ARITHMETIC(>>)
    COMPARISON(<) COMPARISON(<=) COMPARISON(>) COMPARISON(>=) COMPARISON(==) COMPARISON(!=)
    UNARY(-) UNARY(~) UNARY(!)
    // clang-format on
#undef BOTH
#undef ARITHMETIC
#undef COMPARISON
#undef UNARY
};
static_assert(sizeof(Joined<float>) == 24 * sizeof(float));

template <class T>
FN Joined<T> choose(Joined<int> mask, Joined<T> yes, Joined<T> no) {
    return {mask.lo ? yes.lo : no.lo, mask.hi ? yes.hi : no.hi};
}

// With its last 8 lanes twice.
template <class T>
FN Vector<T, 32> widen(Joined<T> x) {
    Vector<T, 32> wide;
    wide.lo = x.lo, wide.hi.lo = wide.hi.hi = x.hi;
    return wide;
}
