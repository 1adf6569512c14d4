// Carrying motion from one pose to the next without inventing momentum or energy.
#pragma once
#include "inertia.h"

// About the centre of mass, in rad/s.
struct Turning {
    Vec locked_spin;
    Real joints;
};

FN Vec root_spin(const Inertia& inertia, const Turning& turning) {
    return turning.locked_spin - sum(inertia.counterturn * turning.joints);
}

// The speeds in the new pose. Coasting conserves kinetic energy, but a finite step gains some at
// high spin. The gain is taken out of the joints, which leaves the angular momentum as it is.
FN Turning recover_speeds(const Body& body, const Inertia& inertia, const State& state, float dt) {
    Vec spin = times(inertia.inverse_locked, state.angular_momentum);
    Real momentum = state.momentum - dot(inertia.counterturn, state.angular_momentum);
    Real speeds = accelerate(body, inertia, momentum);
    float allowed = state.energy - 0.5f * dot(spin, state.angular_momentum);
    float energy = 0.5f * sum(speeds * momentum);
    float share = square_root(minimum(maximum(allowed / maximum(energy, 1e-12f), 0.f), 1.f));
    share = energy > allowed ? maximum(share, 1 - GUARD_RATE * dt) : 1.f;
    Real turns = magnitude(speeds) * dt;
    if (either(vote(turns > LONGEST_TURN))) {
        float longest = largest(turns, body.real);
        if (longest > LONGEST_TURN) share = minimum(share, LONGEST_TURN / longest);
    }
    return {spin, share * speeds};
}

struct SphereMotion {
    Vecs velocity;  // relative to the centre of mass
    Vecs spin;
};

FN SphereMotion sphere_motion(const Body& body, const Posture& posture, const Inertia& inertia,
                              Vec root, Real joints) {
    Vecs spin = sum_from_root(body, posture.axle * joints) + root;
    Vecs swept = sum_from_root(body, inertia.sweep * joints) - sum(inertia.recoil * joints);
    return {where(body.real, add_cross(swept, spin, posture.offset)), spin};
}

// The momenta after a force-free step that sets out at these speeds.
FN void coast(const Body& body, const Posture& posture, const Inertia& inertia,
              const Turning& turning, float dt, State& state) {
    Vec root = root_spin(inertia, turning);
    auto [velocity, spin] = sphere_motion(body, posture, inertia, root, turning.joints);
    Vecs own = velocity * body.mass, axle = posture.axle, limb[2];
    sum_over_limbs(body, {own, add_cross(spin * body.details->inertia, posture.offset, own), {}},
                   limb);
    Vecs linear = limb[0], angular = limb[1];
    Real momentum = add_dot(add_dot(body.details->rotor * turning.joints, axle, angular),
                            inertia.sweep, linear);
    // A joint's momentum changes as its axle swings and travels through its limb's momentum.
    Vecs about_joint = add_cross(angular, linear, posture.offset);
    Real change = dot(axle, add_cross(cross(about_joint, spin), linear, velocity));
    state.angular_momentum = lane(angular, 0);
    state.momentum = mad(dt, change, momentum);
    state.energy = 0.5f * add_dot(sum(momentum * turning.joints), state.angular_momentum, root);
    state.last_spin = root, state.last_speed = turning.joints, state.velocity = velocity;
}

// Rotate by a world rotation vector. tan(a / 2) / a is taken to fourth order in the angle.
FN Quat turn(Quat orientation, Vec rotation) {
    float square = dot(rotation, rotation);
    Vec half = rotation * mad(square, mad(square, 1 / 240.f, 1 / 24.f), 0.5f);
    Quat q = Quat{1, half.x, half.y, half.z} * orientation;
    float scale = 1 / square_root(mad(q.w, q.w, q.x * q.x) + mad(q.y, q.y, q.z * q.z));
    return {q.w * scale, q.x * scale, q.y * scale, q.z * scale};
}
