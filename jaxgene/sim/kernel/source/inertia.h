// How a posed body resists motion.
//
// Its speeds are taken in three groups that the mass matrix does not couple: the velocity of the
// centre of mass; the *locked spin*, which the body would have with its angular momentum and every
// joint held; and the joints' speeds. Only the last need lanes, so 16 spheres fit in 16.
#pragma once
#include "body.h"

using JointMatrix = Table<Stored<Real>, WIDTH, WIDTH>;

// At unit speed, a joint moves a point p of its limb at `sweep + axle x p`, and the whole creature
// at `-(recoil + counterturn x p)`, which leaves both momenta as they are.
struct Inertia {
    Vecs sweep, recoil, counterturn;
    Matrix inverse_locked;  // of the inertia tensor with every joint held
    JointMatrix inverse;    // of the joints' mass matrix; row 0 is not used
};

// By composite bodies. It leaves minus the mass matrix in `inverse`, for `eliminate`.
STAGE void measure_inertia(const Body& body, const Posture& posture, Inertia& inertia) {
    Vecs o = posture.offset, axle = posture.axle, moment = o * body.mass, limb[3];
    Vecs squares{moment.x * o.x, moment.y * o.y, moment.z * o.z};
    Vecs diagonal{squares.y + squares.z + body.details->inertia,
                  squares.x + squares.z + body.details->inertia,
                  squares.x + squares.y + body.details->inertia};
    sum_over_limbs(body, {moment, diagonal, {-moment.y * o.z, -moment.x * o.z, -moment.x * o.y}},
                   limb);
    Triple<Vecs> tensor = symmetric(limb[1], limb[2]);
    inertia.inverse_locked = invert_symmetric(symmetric(lane(limb[1], 0), lane(limb[2], 0)));

    // The momenta of each joint's limb when it turns at unit speed.
    Vecs sweep = cross(o, axle);
    Vecs linear = add_cross(sweep * body.details->limb_mass, axle, limb[0]);
    Vecs angular = add_cross(times(tensor, axle), limb[0], sweep);
    Vecs recoil = linear * body.inverse_mass, counterturn = times(inertia.inverse_locked, angular);
    inertia.sweep = sweep, inertia.recoil = recoil, inertia.counterturn = counterturn;

    Board board;
    auto &&linears = board.post(linear), &&angulars = board.post(angular);
    auto &&axles = board.post(posture.axle), &&sweeps = board.post(inertia.sweep);
    board.publish();
    LOOP (int j = 1; j < body.span; j++) {
        Vec pushes = lane(linears, j), twists = lane(angulars, j);
        Real with_ancestors = add_dot(dot(twists, axle), pushes, sweep) * body.moves[j];
        Real with_limb = add_dot(dot(angular, lane(axles, j)), linear, lane(sweeps, j));
        Real held = where(has(body.details->ancestry, j), with_limb, with_ancestors);
        Real yielded = add_dot(dot(twists, counterturn), pushes, recoil);
        inertia.inverse[j] = (yielded - held) - where(is_lane(j), body.details->rotor);
    }
}

// A symmetric Gauss-Jordan pivot. After one for each joint, the matrix is the inverse.
struct Pivot {
    Mask at;
    Real column, scaled;
};
FN Pivot pivot_on(const Real& row, int k) {
    Real column = where(is_lane(k), -1.f, row);
    return {is_lane(k), column, column * (-1 / lane(row, k))};
}
FN Real reduce(Real row, float entry, const Pivot& pivot) {
    return mad(entry, pivot.scaled, where(pivot.at, 0.f, row));
}

// The pivots of joint k and the next, if there is one. Two a pass halve the stores.
FN void eliminate(JointMatrix& matrix, int size, int k) {
    Pivot first = pivot_on(own(matrix[k]), k);
    matrix[k] = 0.f;
    if (k + 1 == size) {
        LOOP (int i = 1; i < size; i++)
            matrix[i] = reduce(own(matrix[i]), lane(first.column, i), first);
        return;
    }
    Pivot second = pivot_on(reduce(own(matrix[k + 1]), lane(first.column, k + 1), first), k + 1);
    Board board;
    auto &&firsts = board.post(first.column), &&seconds = board.post(second.column);
    board.publish();
    TIGHT_LOOP (int i = 1; i < size; i++)
        matrix[i] =
            reduce(reduce(own(matrix[i]), lane(firsts, i), first), lane(seconds, i), second);
    matrix[k + 1] = -second.scaled;
}

// The joints' speeds that an impulse on them gives.
FN Real accelerate(const Body& body, const Inertia& inertia, const Real& impulse) {
    Real speeds = 0.f;
    TIGHT_LOOP (int j = 1; j < body.span; j++)
        speeds = mad(own(inertia.inverse[j]), lane(impulse, j), speeds);
    return speeds;
}
