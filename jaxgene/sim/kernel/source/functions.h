// Elementary functions as polynomials, within about 1e-6. The C library's differ between platforms.
#pragma once
#include "lanes.h"

constexpr float PI = 3.14159265358979f;

// Coefficients from the constant term up.
template <class... Rest>
FN Real polynomial(Real x, float constant, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
        return constant;
    else
        return mad(polynomial(x, rest...), x, constant);
}

// The same angle in (-pi, pi].
FN Real wrap(Real angle) { return mad(2 * PI, round_down(0.5f - angle * (0.5f / PI)), angle); }

// Within a quarter turn of 0.
FN Real small_sine(Real x) {
    return x *
           polynomial(x * x, 1.f, -1 / 6.f, 1 / 120.f, -1 / 5040.f, 1 / 362880.f, -1 / 39916800.f);
}

FN Real sine(Real x) {
    x = wrap(x);
    return small_sine(maximum(minimum(x, PI - x), -PI - x));
}

FN Real arctangent(Real y, Real x) {
    Real small = minimum(magnitude(x), magnitude(y)), large = maximum(magnitude(x), magnitude(y));
    // Measure from the diagonal where that is nearer, so the series sees at most tan(pi / 8).
    Mask diagonal = small > 0.41421356f * large;
    Real ratio = where(diagonal, small - large, small) /
                 maximum(where(diagonal, small + large, large), 1e-30f);
    Real series = polynomial(ratio * ratio, 1.f, -1 / 3.f, 1 / 5.f, -1 / 7.f, 1 / 9.f, -1 / 11.f,
                             1 / 13.f, -1 / 15.f);
    Real angle = mad(series, ratio, where(diagonal, PI / 4));
    angle = where(magnitude(y) > magnitude(x), PI / 2 - angle, angle);
    angle = where(x < 0.f, PI - angle, angle);
    return where(y < 0.f, -angle, angle);
}

// Adding this leaves a small whole number in a float's lowest bits, with no conversion.
constexpr float TWO_TO_23 = 8388608.f;
constexpr int MANTISSA_BITS = 23;
constexpr float EXPONENT_BIAS = 127;

// For x up to 80.
FN Real exponential(Real x) {
    x = maximum(x, -80.f);
    Real doublings = round_down(mad(x, 1.44269504f, 0.5f));
    Real rest =
        mad(doublings, 2.12194440e-4f, mad(doublings, -0.693359375f, x));  // ln 2, in two parts
    Real power = real_of(bits_of(doublings + (TWO_TO_23 + EXPONENT_BIAS)) << MANTISSA_BITS);
    return power * polynomial(rest, 1.f, 1.f, 0.5f, 1 / 6.f, 1 / 24.f, 1 / 120.f, 1 / 720.f);
}

// For normal, positive x.
FN Real logarithm(Real x) {
    Bits low = bits_of(0.70710678f), shifted = bits_of(x) + (bits_of(1.f) - low);
    Real mantissa = real_of((shifted & ((1u << MANTISSA_BITS) - 1)) + low);  // near 1
    Real doublings =
        real_of(shifted >> MANTISSA_BITS | bits_of(TWO_TO_23)) - (TWO_TO_23 + EXPONENT_BIAS);
    Real t = (mantissa - 1.f) / (mantissa + 1.f);
    return mad(doublings, 0.69314718f, t * polynomial(t * t, 2.f, 2 / 3.f, 2 / 5.f, 2 / 7.f));
}
