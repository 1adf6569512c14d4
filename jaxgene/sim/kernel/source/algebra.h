// Vectors and quaternions, of `float` or of lanes.
#pragma once
#include "lanes.h"

template <class T>
struct Triple {
    T x, y, z;
};
template <class T>
struct Quaternion {
    T w, x, y, z;
};
using Vec = Triple<float>;
using Vecs = Triple<Real>;
using Quat = Quaternion<float>;
using Quats = Quaternion<Real>;

#define MIXED                                                  \
    template <class A, class B, class T = decltype(A() * B())> \
    FN
MIXED Triple<T> operator+(Triple<A> a, Triple<B> b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
MIXED Triple<T> operator-(Triple<A> a, Triple<B> b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
MIXED Triple<T> operator*(Triple<A> a, B scale) { return {a.x * scale, a.y * scale, a.z * scale}; }
MIXED T dot(Triple<A> a, Triple<B> b) { return mad(a.z, b.z, mad(a.y, b.y, a.x * b.x)); }
MIXED Triple<T> cross(Triple<A> a, Triple<B> b) {
    return {mad(a.y, b.z, -(a.z * b.y)), mad(a.z, b.x, -(a.x * b.z)), mad(a.x, b.y, -(a.y * b.x))};
}
// The same three, added to `to` with fewer instructions.
MIXED Triple<T> add_scaled(Triple<T> to, Triple<A> a, B scale) {
    return {mad(a.x, scale, to.x), mad(a.y, scale, to.y), mad(a.z, scale, to.z)};
}
MIXED T add_dot(T to, Triple<A> a, Triple<B> b) {
    return mad(a.z, b.z, mad(a.y, b.y, mad(a.x, b.x, to)));
}
MIXED Triple<T> add_cross(Triple<T> to, Triple<A> a, Triple<B> b) {
    return {mad(a.y, b.z, mad(-a.z, b.y, to.x)), mad(a.z, b.x, mad(-a.x, b.z, to.y)),
            mad(a.x, b.y, mad(-a.y, b.x, to.z))};
}
// A matrix is three rows.
MIXED Triple<T> times(const Triple<Triple<A>>& matrix, Triple<B> v) {
    return {dot(matrix.x, v), dot(matrix.y, v), dot(matrix.z, v)};
}
// The rotation by `b`, then by `a`.
MIXED Quaternion<T> operator*(Quaternion<A> a, Quaternion<B> b) {
    return {mad(a.w, b.w, -mad(a.x, b.x, mad(a.y, b.y, a.z * b.z))),
            mad(a.w, b.x, mad(a.x, b.w, mad(a.y, b.z, -(a.z * b.y)))),
            mad(a.w, b.y, mad(a.y, b.w, mad(a.z, b.x, -(a.x * b.z)))),
            mad(a.w, b.z, mad(a.z, b.w, mad(a.x, b.y, -(a.y * b.x))))};
}
#undef MIXED
using Matrix = Triple<Vec>;

template <class T>
FN T length(Triple<T> v) {
    return square_root(dot(v, v));
}
// From the diagonal, and the entries yz, xz and xy.
template <class T>
FN Triple<Triple<T>> symmetric(Triple<T> d, Triple<T> off) {
    return {{d.x, off.z, off.y}, {off.z, d.y, off.x}, {off.y, off.x, d.z}};
}
FN Matrix invert_symmetric(const Matrix& m) {
    Vec first = cross(m.y, m.z);
    float scale = 1 / dot(m.x, first);
    return {first * scale, cross(m.z, m.x) * scale, cross(m.x, m.y) * scale};
}
FN Vecs z_axis(Quats q) {
    return {2.f * mad(q.x, q.z, q.w * q.y), 2.f * mad(q.y, q.z, -(q.w * q.x)),
            mad(-2.f, mad(q.x, q.x, q.y * q.y), 1.f)};
}
// A world vector, as seen from the rotated frame.
FN Vecs to_local(Quats q, Vecs v) {
    Vecs axis{q.x, q.y, q.z}, twice = cross(v, axis) * 2.f;
    return add_cross(add_scaled(v, twice, q.w), twice, axis);
}

FN Vec lane(const Vecs& v, int j) { return {lane(v.x, j), lane(v.y, j), lane(v.z, j)}; }
FN Matrix lane(const Triple<Vecs>& m, int j) { return {lane(m.x, j), lane(m.y, j), lane(m.z, j)}; }
FN Vecs gather(Vecs v, Bits from) {
    return {gather(v.x, from), gather(v.y, from), gather(v.z, from)};
}
FN Quats gather(Quats q, Bits from) {
    return {gather(q.w, from), gather(q.x, from), gather(q.y, from), gather(q.z, from)};
}
FN Vec sum(Vecs v) { return sums<Vec>(v.x, v.y, v.z); }
FN Vecs where(Mask mask, Vecs yes, Vecs no = {}) {
    return {where(mask, yes.x, no.x), where(mask, yes.y, no.y), where(mask, yes.z, no.z)};
}
// Three lanes from `first` on as a vector, and the unit vectors that put one there.
FN Vec take(const Real& x, int first) {
    return {lane(x, first), lane(x, first + 1), lane(x, first + 2)};
}
FN Vecs units(int first) {
    return {where(is_lane(first), 1.f), where(is_lane(first + 1), 1.f),
            where(is_lane(first + 2), 1.f)};
}
