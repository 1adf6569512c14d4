// A creature's constants, its state, and where that puts its spheres. Lane 0 is the root, and a
// sphere shares its lane with the joint to its parent.
#pragma once
#include "algebra.h"
#include "functions.h"
#include "memory.h"

using row::World;

constexpr int MAX_JUMPS = 5;  // 2^5 = MAX_SPHERES

struct Body {
    int size, jump_count;
    float inverse_mass;  // 1/kg, of the whole creature
    Mask real, jointed;
    Bits ancestry;          // bit j is set if sphere j is this one or an ancestor
    Bits partners;          // the earlier spheres that this one can meet
    Bits jumps[MAX_JUMPS];  // the ancestor 1, 2, 4, ... links up, or the root
    Real moves[WIDTH];      // moves[i] is 1 in the lanes of sphere i and its ancestors
    Real radius, inverse_radius, mass, inertia;
    Real length;     // m, from the parent's centre
    Real limb_mass;  // kg, of the sphere and all that hangs from it
    Real torque_limit, gain, rotor;
    Quats mount;
};

// All that a step carries over, besides the contacts' impulses.
struct State {
    Quat root;
    Vec centre, centre_velocity;  // of mass
    Vec angular_momentum;         // about the centre of mass
    Vec last_spin;                // rad/s, of the root as the last step set out
    float energy;                 // J, kinetic, about the centre of mass
    Real angle, momentum;
    Real last_speed;  // rad/s, of the joints as the last step set out
    Real speed;       // rad/s, their mean over it
    Vecs velocity;    // m/s, relative to the centre of mass
    Real work;        // J, done by each motor so far
};

// What follows from the root's orientation and the joint angles.
struct Posture {
    Quats orientation;
    Vecs axle;    // zero for the root
    Vecs offset;  // m, from the centre of mass
};

// Each lane's sum over its sphere and that one's ancestors. The root's value must be zero.
FN Vecs sum_from_root(const Body& body, Vecs values) {
    for (int k = 0; k < body.jump_count; k++) values = values + gather(values, body.jumps[k]);
    return values;
}

// Each lane's sums over its limb.
template <int N>
FN void sum_over_limbs(const Body& body, const Vecs (&values)[N], Vecs (&sums)[N]) {
    for (int k = 0; k < N; k++) sums[k] = {};
    for (int i = 0; i < body.size; i++)
        for (int k = 0; k < N; k++)
            sums[k] = add_scaled(sums[k], lane(values[k], i), body.moves[i]);
}

FN void build_tree(Body& body, Bits parent) {
    Bits own = Bits(1u) << lane_number(), jump = parent;
    body.ancestry = own | 1u;
    for (body.jump_count = 0; vote(jump != 0u); jump = gather(jump, jump)) {
        body.jumps[body.jump_count++] = jump;
        body.ancestry |= gather(body.ancestry, jump);
    }
    // An axle passes through both centres, so a sphere keeps its distance from its parent, its
    // grandparent and its siblings.
    Bits fixed = Bits(1u) << parent | Bits(1u) << gather(parent, parent);
    body.limb_mass = 0.f;
    for (int i = 0; i < body.size; i++) {
        body.moves[i] = where((own & lane(body.ancestry, i)) != 0u, 1.f);
        body.limb_mass = mad(body.moves[i], lane(body.mass, i), body.limb_mass);
        fixed |= bits_where(parent == lane(parent, i), 1u << i);
    }
    body.partners = bits_where(body.real, (own - 1u) & ~fixed);
}

STAGE void build_body(Body& body, const row::Body& given, const World& world) {
    int size = given.size;
    Bits parent = load(given.parent, size);
    Real radius = load(given.radius, size), mount[4];
    load(mount, given.mount, size);
    body.size = size;
    body.real = lane_number() < u32(size);
    body.jointed = body.real & !is_lane(0);
    body.mount = {where(body.jointed, mount[0], 1.f), where(body.jointed, mount[1]),
                  where(body.jointed, mount[2]), where(body.jointed, mount[3])};
    body.radius = radius;
    body.inverse_radius = where(body.real, 1.f / radius);
    body.length = where(body.jointed, radius + gather(radius, parent));
    body.mass = world.density * (4 * PI / 3) * (radius * radius * radius);
    body.inertia = 0.4f * body.mass * (radius * radius);
    float mass = sum(body.mass), span = sum(radius);
    body.inverse_mass = 1 / mass;
    body.torque_limit =
        where(body.jointed, world.motor_strength * minimum(body.mass, gather(body.mass, parent)));
    body.gain = body.torque_limit / (world.motor_slip * world.motor_speed);
    Real rotor = body.torque_limit * (world.motor_spin_up / world.motor_speed);
    body.rotor = where(body.jointed, maximum(rotor, LIGHTEST_ROTOR * mass * span * span));
    build_tree(body, parent);
}

FN Posture place_spheres(const Body& body, const State& state) {
    Real sin = small_sine(0.5f * state.angle), half = small_sine(0.25f * state.angle);
    Real cos = mad(-2.f * half, half, 1.f);
    const Quats& m = body.mount;
    Quats frame{mad(m.w, cos, -(m.z * sin)), mad(m.x, cos, m.y * sin), mad(m.y, cos, -(m.x * sin)),
                mad(m.z, cos, m.w * sin)};
    // Each round doubles the length of the chain that a frame is composed over.
    for (int k = 0; k < body.jump_count; k++) frame = gather(frame, body.jumps[k]) * frame;
    frame = state.root * frame;
    Vecs axle = where(body.jointed, z_axis(frame));
    Vecs from_root = sum_from_root(body, axle * body.length);
    return {frame, axle,
            where(body.real, from_root - sum(from_root * body.mass) * body.inverse_mass)};
}
