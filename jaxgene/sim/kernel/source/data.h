// Between a fight's rows of `Data` and the lanes. Only what a later step cannot work out again is
// loaded, so a fight has the same bits however it is cut into calls. Padding is never written.
#pragma once
#include "brain.h"
#include "referee.h"
#include "sensors.h"
#include "step.h"

FN void clear_data(const Batch& batch, u64 fight) {
    int end = batch.results_only ? END_OF_RESULTS : ARRAY_COUNT;
    LOOP (int number = FIRST_DATA; number < end; number++) {
        u64 bytes = fight_bytes(batch, number);
        clear((u8*)batch.arrays[number] + fight * bytes, bytes);
    }
}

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

// It reads them into a brain's signals, which a step reads only once they are fresh.
STAGE void save_sensors(float* to, const Scene& scene, int k, Brain& brain, const row::Game& game,
                        u32 steps) {
    Readings readings = &brain.signals[SENSOR_ROW];
    for (int i = 0; i < SENSOR_COUNT; i++) readings[i] = 0.f;
    sense(scene, k, game, steps, ~0u, readings);
    Real columns[SENSOR_COUNT];
    for (int i = 0; i < SENSOR_COUNT; i++) columns[i] = own(readings[i]);
    save(to, columns, scene.sides[k].body.size);
}

FN void load(Play& play, const row::Pitch& given, const row::Ball& from, bool fresh) {
    play.pitch = {given.radius,       1 / given.mass,    given.bounce,    given.resistance,
                  given.pitch_length, given.pitch_width, given.goal_width};
    play.ball = {{given.x, given.y, given.drop + given.radius}, {}, {}, {1, 0, 0, 0}};
    if (fresh) return;
    play.ball = {load_vector(from.position), load_vector(from.velocity), load_vector(from.spin),
                 load_quaternion(from.orientation)};
}

FN void save(const row::Ball& to, const Ball& ball) {
    save(to.position, ball.position), save(to.velocity, ball.velocity);
    save(to.spin, ball.spin), save(to.orientation, ball.orientation);
}

STAGE void load(Brain& brain, const row::Signals& from, int spheres) {
    brain.signals[MOTOR_ROW] = load(from.motors, spheres);
    LOOP (int b = 0; b < brain.block_count; b++) {
        int count = filled(brain.size, b);
        brain.signals[NEURON_ROW + b] = load(from.outputs + b * WIDTH, count);
        brain.blocks[b].last_input = load(from.last_inputs + b * WIDTH, count);
    }
}

STAGE void save(const row::Signals& to, const Brain& brain) {
    LOOP (int b = 0; b < brain.block_count; b++) {
        int count = filled(brain.size, b);
        save(to.outputs + b * WIDTH, own(brain.signals[NEURON_ROW + b]), count);
        save(to.last_inputs + b * WIDTH, brain.blocks[b].last_input, count);
    }
}

// In `Data`, the keys of seat 1 follow those of seat 0.
STAGE void load(Scene& scene, const row::Solver& from) {
    scene.substeps = from.substeps, scene.last_step = from.last_step;
    scene.play->substeps_taken = from.substeps_taken, scene.play->deepest_so_far = from.deepest;
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        Side& side = scene.sides[k];
        LOOP (u32 i = 0; i < from.count; i++) {
            u32 key = from.key[i];
            int seat = key >= 2 * OWN_KEYS;
            bool kept = key < OWN_KEYS ? k == 0 : seat == seat_of(k);
            Vec impulse = load_vector(from.impulse + 3 * i);
            if (!kept || !(impulse.x > 0) || side.warm.end == SLOTS) continue;
            side.slots[side.warm.end++].last = {impulse, key - seat * OWN_KEYS};
            side.warm.largest = maximum(impulse.x, side.warm.largest);
        }
    }
}

// Calls `take(key, impulse)` for those of a side's impulses that `Data` holds.
template <class Take>
FN void each_impulse(const Scene& scene, int k, Take take) {
    const Side& side = scene.sides[k];
    LOOP (int i = side.warm.first; i < side.warm.end; i++) {
        auto [impulse, key] = side.slots[i].last;
        if (impulse.x > 0 && !(seat_of(k) && key < OWN_KEYS))
            take(key + seat_of(k) * OWN_KEYS, impulse);
    }
}

STAGE void save(const row::Solver& to, const Scene& scene, u32 count_before) {
    to.substeps = scene.substeps, to.last_step = canonical(scene.last_step);
    to.substeps_taken = scene.play->substeps_taken,
    to.deepest = canonical(scene.play->deepest_so_far);
    u32 count = 0;
    if constexpr (SIDES_A_THREAD == 1) {  // seat 1 does not wait for seat 0 to have written
        each_impulse(scene, 0, [&](u32, Vec) { count++; });
        count = seat_of(0) * of_seat(0, [&](int) { return count; });
    }
    for (int k = 0; k < SIDES_A_THREAD; k++)
        each_impulse(scene, k, [&](u32 key, Vec impulse) {
            to.key[count] = key, save(to.impulse + 3 * count++, impulse);
        });
    count = of_seat(1, [&](int) { return count; });
    to.count = count;
    share_out(count, count_before, [&](int i) { to.key[i] = 0, save(to.impulse + 3 * i, Vec{}); });
}

FN void load(Referee& referee, Play& play, int k, const row::Stats& from) {
    play.damage[k] = from.damage, referee.ball = load_vector(from.ball);
    referee.overflow[k] = from.overflow;
    referee.fighters[k] = {
        .hit = from.hit != 0,
        .out = from.out != 0,
        .arrived = from.arrived != 0,
        .scored = from.scored != 0,
        .broken = from.broken != 0,
        .reach = from.reach,
        .closest = from.closest,
        .work = where(is_lane(0), from.work),
        .first_centre = load_vector(from.first_centre),
        .centre = load_vector(from.centre),
        .root = load_vector(from.root),
        .first_reach = from.first_reach,
        .path = from.path,
        .height_sum = from.height_sum,
        .ball_closest = from.ball_closest,
        .airborne_steps = from.airborne_steps,
    };
}

FN float finite(float x) { return magnitude(x) < FAR ? x + 0.f : 0.f; }

STAGE void save(const row::Stats& to, const Referee& referee, int k, const Scene& scene, float dt) {
    const Body& body = scene.sides[k].body;
    const FighterStats& own = referee.fighters[k];
    Vec other = of_enemy(k, [&](int enemy) { return referee.fighters[enemy].centre; });
    Vec first_other = of_enemy(k, [&](int enemy) { return referee.fighters[enemy].first_centre; });
    bool broken = is_broken(referee);
    u32 good_steps = referee.steps - broken;
    to.hit = own.hit, to.broken = own.broken, to.overflow = referee.overflow[k];
    to.out = own.out, to.arrived = own.arrived;
    save(to.root, own.root), save(to.ball, referee.ball);
    to.damage = finite(scene.play->damage[k]);
    to.scored = own.scored, to.ball_closest = canonical(own.ball_closest);
    to.reach = finite(smallest(own.reach, body.real));
    to.apart = finite(length(own.centre - other));
    to.first_reach = finite(own.first_reach);
    to.first_apart = finite(length(own.first_centre - first_other));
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
