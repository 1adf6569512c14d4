// A creature's constants, its state, and where that puts its spheres. Lane 0 is the root, and a
// sphere shares its lane with the joint to its parent.
#pragma once
#include "algebra.h"
#include "functions.h"
#include "storage.h"

using row::World;

constexpr u32 SPHERE_BITS = 5;
static_assert(MAX_SPHERES == 1 << SPHERE_BITS);

// The constants that a step reads only once or twice. A GPU keeps them out of its registers.
struct Details {
    Quats mount;
    Real length;     // m, from the parent's centre
    Real limb_mass;  // kg, of the sphere and all that hangs from it
    Real torque_limit, gain, rotor;
    Bits partners;  // the earlier spheres that this one can meet
    Real inverse_radius, inertia;
    Bits ancestry;  // bit j is set if sphere j is this one or an ancestor
};

struct Body {
    int size;
    int span;  // the lanes that loops go over; those beyond `size` add nothing
    int jump_count;
    float inverse_mass;  // 1/kg, of the whole creature
    Mask real, jointed;
    Bits jumps;   // the ancestor 1, 2, 4, ... links up, or the root, in SPHERE_BITS each
    Flags moves;  // moves[i] is 1 in the lanes of sphere i and its ancestors
    Real radius, mass;
    Details* details;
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

FN Bits jump(const Body& body, u32 k) { return body.jumps >> k * SPHERE_BITS & MAX_SPHERES - 1u; }

// Each lane's sum over its sphere and that one's ancestors. The root's value must be zero.
FN Vecs sum_from_root(const Body& body, Vecs values) {
    LOOP (int k = 0; k < body.jump_count; k++) values = values + gather(values, jump(body, k));
    return values;
}

// Each lane's sums over its limb.
template <int N>
FN void sum_over_limbs(const Body& body, const Triple<Vecs>& values, Vecs (&sums)[N]) {
    Board board;
    auto&& posted = board.post(values);
    board.publish();
    for (int k = 0; k < N; k++) sums[k] = {};
    LOOP (int i = 0; i < body.span; i++) {
        auto [first, second, third] = lane(posted, i);
        Vec each[] = {first, second, third};
        for (int k = 0; k < N; k++) sums[k] = add_scaled(sums[k], each[k], body.moves[i]);
    }
}

FN void build_tree(Body& body, Bits parent) {
    Bits own = Bits(1u) << lane_number();
    body.details->ancestry = own | 1u, body.jumps = 0u, body.jump_count = 0;
    for (Bits up = parent; either(vote(up != 0u)); up = gather(up, up)) {
        body.jumps |= up << body.jump_count++ * SPHERE_BITS;
        body.details->ancestry |= gather(body.details->ancestry, up);
    }
    // An axle passes through both centres, so a sphere keeps its distance from its parent, its
    // grandparent and its siblings.
    Bits fixed = Bits(1u) << parent | Bits(1u) << gather(parent, parent);
    body.details->limb_mass = 0.f;
    body.moves.clear();
    LOOP (int i = 0; i < body.span; i++) {
        body.moves.set(i, (own & lane(body.details->ancestry, i)) != 0u);
        body.details->limb_mass = mad(body.moves[i], lane(body.mass, i), body.details->limb_mass);
        fixed |= bits_where(parent == lane(parent, i), 1u << i);
    }
    body.details->partners = bits_where(body.real, (own - 1u) & ~fixed);
}

STAGE void build_body(Body& body, const row::Body& given, const World& world) {
    int size = given.size;
    Bits parent = load(given.parent, size);
    Real radius = load(given.radius, size), mount[4];
    load(mount, given.mount, size);
    body.size = size, body.span = larger(size);
    body.real = lane_number() < u32(size);
    body.jointed = body.real & !is_lane(0);
    body.details->mount = {where(body.jointed, mount[0], 1.f), where(body.jointed, mount[1]),
                           where(body.jointed, mount[2]), where(body.jointed, mount[3])};
    body.radius = radius;
    body.details->inverse_radius = where(body.real, 1.f / radius);
    body.details->length = where(body.jointed, radius + gather(radius, parent));
    body.mass = world.density * (4 * PI / 3) * (radius * radius * radius);
    body.details->inertia = 0.4f * body.mass * (radius * radius);
    float mass = sum(body.mass), radii = sum(radius);
    body.inverse_mass = 1 / mass;
    body.details->torque_limit =
        where(body.jointed, world.motor_strength * minimum(body.mass, gather(body.mass, parent)));
    body.details->gain = body.details->torque_limit / (world.motor_slip * world.motor_speed);
    Real rotor = body.details->torque_limit * (world.motor_spin_up / world.motor_speed);
    // Lanes without a sphere get one too, so that a pivot on them changes nothing.
    body.details->rotor = where(body.jointed, maximum(rotor, LIGHTEST_ROTOR * mass * radii * radii),
                                where(body.real, 0.f, 1.f));
    build_tree(body, parent);
}

FN Posture place_spheres(const Body& body, const State& state) {
    Real sin = small_sine(0.5f * state.angle), half = small_sine(0.25f * state.angle);
    Real cos = mad(-2.f * half, half, 1.f);
    const Quats& m = body.details->mount;
    Quats frame{mad(m.w, cos, -(m.z * sin)), mad(m.x, cos, m.y * sin), mad(m.y, cos, -(m.x * sin)),
                mad(m.z, cos, m.w * sin)};
    // Each round doubles the length of the chain that a frame is composed over.
    LOOP (int k = 0; k < body.jump_count; k++) frame = gather(frame, jump(body, k)) * frame;
    frame = state.root * frame;
    Vecs axle = where(body.jointed, z_axis(frame));
    Vecs from_root = sum_from_root(body, axle * body.details->length);
    return {frame, axle,
            where(body.real, from_root - sum(from_root * body.mass) * body.inverse_mass)};
}
