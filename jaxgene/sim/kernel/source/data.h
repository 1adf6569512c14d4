// Between a fight's rows of `Data` and the lanes. Only what a later step cannot work out again is
// loaded, so a fight has the same bits however it is cut into calls. Padding is never written.
#pragma once
#include "brain.h"
#include "referee.h"
#include "sensors.h"
#include "step.h"

FN Vec load_vector(const float* from) { return {from[0], from[1], from[2]}; }
FN Quat load_quaternion(const float* from) { return {from[0], from[1], from[2], from[3]}; }
FN void save(float* to, Vec v) {
    to[0] = canonical(v.x), to[1] = canonical(v.y), to[2] = canonical(v.z);
}
FN void save(float* to, Quat q) { to[0] = canonical(q.w), save(to + 1, Vec{q.x, q.y, q.z}); }
template <int K>
FN void save(float* to, const Real (&columns)[K], int count) {
    Real clean[K];
    for (int k = 0; k < K; k++) clean[k] = canonical(columns[k]);
    store(to, clean, count);
}
FN void save(float* to, Real x, int count) { save<1>(to, {x}, count); }
FN void save(float* to, const Vecs& v, int count) { save<3>(to, {v.x, v.y, v.z}, count); }

STAGE void load(Side& side, const row::State& from) {
    int size = side.body.size;
    Real velocity[3];
    load(velocity, from.velocity, size);
    side.state = {
        .root = load_quaternion(from.root),
        .centre = load_vector(from.centre),
        .centre_velocity = load_vector(from.centre_velocity),
        .angular_momentum = load_vector(from.angular_momentum),
        .last_spin = load_vector(from.last_spin),
        .energy = from.energy,
        .angle = where(side.body.jointed, load(from.angle, size)),
        .momentum = load(from.momentum, size),
        .last_speed = load(from.last_speed, size),
        .speed = load(from.speed, size),
        .velocity = {velocity[0], velocity[1], velocity[2]},
        .work = load(from.work, size),
    };
    place(side);
}

STAGE void save(const row::State& to, const State& state, int size) {
    save(to.root, state.root);
    save(to.centre, state.centre);
    save(to.centre_velocity, state.centre_velocity);
    save(to.angular_momentum, state.angular_momentum);
    save(to.last_spin, state.last_spin);
    to.energy = canonical(state.energy);
    save(to.angle, state.angle, size);
    save(to.momentum, state.momentum, size);
    save(to.last_speed, state.last_speed, size);
    save(to.speed, state.speed, size);
    save(to.velocity, state.velocity, size);
    save(to.work, state.work, size);
}

// The mass matrices must be those of this pose.
STAGE void save(const row::Spheres& to, const Side& side, float last_step) {
    int size = side.body.size;
    Turning now = recover_speeds(side.body, side.inertia, side.state, last_step);
    auto [velocity, spin] = sphere_motion(side.body, side.posture, side.inertia,
                                          root_spin(side.inertia, now), now.joints);
    const Quats& q = side.posture.orientation;
    save(to.position, side.posture.offset + side.state.centre, size);
    save<4>(to.orientation, {q.w, q.x, q.y, q.z}, size);
    save(to.velocity, velocity + side.state.centre_velocity, size);
    save(to.spin, spin, size);
    save(to.rotor_speed, now.joints, size);
}

STAGE void save_sensors(float* to, const Scene& scene, int k, const row::Game& game, u32 steps) {
    Real readings[SENSOR_COUNT];
    for (Real& reading : readings) reading = 0.f;
    sense(scene, k, game, steps, ~0u, readings);
    save(to, readings, scene.sides[k].body.size);
}

STAGE void load(Brain& brain, const row::Signals& from, int spheres) {
    brain.signals[MOTOR_ROW] = load(from.motors, spheres);
    for (int b = 0; b < brain.block_count; b++) {
        int count = filled(brain.size, b);
        brain.signals[NEURON_ROW + b] = load(from.outputs + b * WIDTH, count);
        brain.blocks[b].last_input = load(from.last_inputs + b * WIDTH, count);
    }
}

STAGE void save(const row::Signals& to, const Brain& brain) {
    for (int b = 0; b < brain.block_count; b++) {
        int count = filled(brain.size, b);
        save(to.outputs + b * WIDTH, brain.signals[NEURON_ROW + b], count);
        save(to.last_inputs + b * WIDTH, brain.blocks[b].last_input, count);
    }
}

// In `Data`, the keys of seat 1 follow those of seat 0.
STAGE void load(Scene& scene, const row::Solver& from) {
    scene.substeps = from.substeps, scene.last_step = from.last_step;
    scene.substeps_taken = from.substeps_taken, scene.deepest_so_far = from.deepest;
    for (u32 i = 0; i < from.count; i++) {
        bool second = from.key[i] >= 2 * OWN_KEYS;
        Impulses& last = scene.sides[second].last;
        Vec impulse = load_vector(from.impulse + 3 * i);
        if (!(impulse.x > 0) || last.count == SLOTS) continue;
        last.kept[last.count++] = {from.key[i] - second * OWN_KEYS, impulse};
        last.largest = maximum(impulse.x, last.largest);
    }
}

STAGE void save(const row::Solver& to, const Scene& scene, u32 count_before) {
    to.substeps = scene.substeps, to.last_step = canonical(scene.last_step);
    to.substeps_taken = scene.substeps_taken, to.deepest = canonical(scene.deepest_so_far);
    u32 count = 0;
    for (int k = 0; k < 2; k++) {
        const Impulses& last = scene.sides[k].last;
        for (int i = 0; i < last.count; i++, count++) {
            to.key[count] = last.kept[i].key + k * OWN_KEYS;
            save(to.impulse + 3 * count, last.kept[i].impulse);
        }
    }
    to.count = count;
    for (; count < count_before; count++) to.key[count] = 0, save(to.impulse + 3 * count, Vec{});
}

FN void load(Referee& referee, int k, const row::Stats& from) {
    referee.overflow[k] = from.overflow;
    referee.fighters[k] = {
        .hit = from.hit != 0,
        .out = from.out != 0,
        .arrived = from.arrived != 0,
        .broken = from.broken != 0,
        .reach = from.reach,
        .closest = from.closest,
        .work = where(is_lane(0), from.work),
        .first_centre = load_vector(from.first_centre),
        .centre = load_vector(from.centre),
        .first_reach = from.first_reach,
        .path = from.path,
        .height_sum = from.height_sum,
        .airborne_steps = from.airborne_steps,
    };
}

FN float finite(float x) { return magnitude(x) < FAR ? x + 0.f : 0.f; }

STAGE void save(const row::Stats& to, const Referee& referee, int k, const Side& side, float dt) {
    const Body& body = side.body;
    const FighterStats &own = referee.fighters[k], &other = referee.fighters[1 - k];
    u32 good_steps = referee.steps - (own.broken || other.broken);
    to.hit = own.hit, to.broken = own.broken, to.overflow = referee.overflow[k];
    to.out = own.out, to.arrived = own.arrived;
    Vec root = lane(side.posture.offset, 0) + side.state.centre;
    save(to.root, own.broken || other.broken ? Vec{} : root);
    to.reach = finite(smallest(own.reach, body.real));
    to.apart = finite(length(own.centre - other.centre));
    to.first_reach = finite(own.first_reach);
    to.first_apart = finite(length(own.first_centre - other.first_centre));
    to.work = finite(sum(own.work));
    to.path = finite(own.path);
    to.displacement = finite(length(own.centre - own.first_centre));
    to.closest = finite(maximum(smallest(own.closest, body.real), 0.f));
    to.contact_seconds = finite(float(referee.contact_steps) * dt);
    to.airborne_seconds = finite(float(own.airborne_steps) * dt);
    to.mean_height = finite(good_steps ? own.height_sum / float(good_steps) : own.centre.z);
    save(to.centre, own.centre), save(to.first_centre, own.first_centre);
    to.height_sum = canonical(own.height_sum), to.airborne_steps = own.airborne_steps;
}
