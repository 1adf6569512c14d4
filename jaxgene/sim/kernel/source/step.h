// The step of the `spheres` engine, and the rule by which a violent one is split.
#pragma once
#include "ball.h"
#include "blows.h"
#include "collide.h"
#include "solve.h"

struct Command {
    Real speed;  // share of top speed
    bool powered;
};

// What a side holds between its motors' push and its move.
struct Thrust {
    Real torque;
    Turning lead;
};

// The sides take turns, as each pivot waits for a division.
STAGE void invert_inertias(Scene& scene, int sides) {
    LOOP (int k = 1; k < maximum(scene.sides[0].body.span, scene.sides[LAST].body.span); k += 2)
#pragma unroll
        for (int held = 0; held < SIDES_A_THREAD; held++)
            if (Side& side = scene.sides[held]; k < side.body.span && held < sides)
                eliminate(side.inertia.inverse, side.body.span, k);
}

FN void factor_mass_matrices(Scene& scene, int sides) {
    for (int k = 0; k < sides; k++)
        measure_inertia(scene.sides[k].body, scene.sides[k].posture, scene.sides[k].inertia);
    invert_inertias(scene, sides);
}

// The speeds that motors, damping and gravity would give without contacts.
STAGE void apply_forces(Side& side, const Command& command, float dt, float last_step,
                        const World& world, Thrust& thrust) {
    const Body& body = side.body;
    const State& state = side.state;
    Turning now = recover_speeds(body, side.inertia, state, dt);
    // Coasting bends the speeds during a step. Half a step's worth of the last one's bend gives
    // their mean over this one. Without it, a spinning body on the floor winds itself up.
    float half = 0.5f * dt / last_step, fade = 1 / (1 + dt * world.damping);
    Vec before = state.last_spin + sum(side.inertia.counterturn * state.last_speed);
    thrust.lead = {(now.locked_spin - before) * half, (now.joints - state.last_speed) * half};
    thrust.torque = 0.f;
    if (command.powered)
        thrust.torque =
            clamp(body.details->gain * mad(command.speed, world.motor_speed, -now.joints),
                  body.details->torque_limit);
    Vec velocity = state.centre_velocity * fade - Vec{0, 0, dt * world.gravity};
    Vec spin = add_scaled(thrust.lead.locked_spin, now.locked_spin, fade);
    side.speeds = {mad(fade, now.joints, thrust.lead.joints) +
                       accelerate(body, side.inertia, dt * thrust.torque),
                   add_dot(dot(units(TRAVEL), velocity), units(SPIN), spin)};
}

// Takes the state to the end of the step.
STAGE void move(Side& side, const Thrust& thrust, float dt) {
    State& state = side.state;
    Turning mean{take(side.speeds.whole, SPIN), side.speeds.joints};
    state.speed = mean.joints;
    state.angle = wrap(mad(dt, mean.joints, state.angle));
    state.root = turn(state.root, root_spin(side.inertia, mean) * dt);
    state.centre_velocity = take(side.speeds.whole, TRAVEL);
    state.centre = add_scaled(state.centre, state.centre_velocity, dt);
    state.work = mad(dt, maximum(thrust.torque * mean.joints, 0.f), state.work);
    Turning outset{mean.locked_spin - thrust.lead.locked_spin, mean.joints - thrust.lead.joints};
    coast(side.body, side.posture, side.inertia, outset, dt, state);
}

STAGE void place(Side& side) { side.posture = place_spheres(side.body, side.state); }

// Places the spheres after a move. Gives the square of how far each one's path bent, in radii.
FN Real follow(Side& side, float dt) {
    Vecs straight = add_scaled(side.posture.offset, side.state.velocity, dt);
    place(side);
    Vecs bent = (side.posture.offset - straight) * side.body.details->inverse_radius;
    return dot(bent, bent);
}

// A side as a step found it.
struct Snapshot {
    State state;
    WarmStart warm;
    Table<LastImpulse, SLOTS, 0> impulses;
};

// How hard the substeps were on the physics.
struct Strain {
    bool rough;  // it should be split further
    bool calm;   // half as many substeps would do
    float deepest;
    int dropped[SIDES_A_THREAD];
};

FN Strain take_substeps(Scene& scene, const Command (&commands)[SIDES_A_THREAD],
                        const Snapshot (&snapshots)[SIDES_A_THREAD], const World& world) {
    float dt = world.time_step / float(scene.substeps);
    Strain strain{false, true, 0, {}};
    LOOP (int taken = 0;; taken++) {
        // A quotient is the same in both halves, but the compiler cannot tell.
        if (taken || either(scene.found_for != dt)) find_contacts(scene, dt);
        if (taken) {
            strain.deepest = maximum(scene.deepest, strain.deepest);
            strain.rough |= either(scene.deepest > scene.play->settled_depth + ROUGH_SINKING);
            strain.calm &= !either(scene.deepest > scene.play->settled_depth);
        }
        if (taken == scene.substeps || (strain.rough && scene.substeps < MAX_SUBSTEPS))
            return strain;
        Thrust thrusts[SIDES_A_THREAD];
        factor_mass_matrices(scene, stepped(scene));
        for (int k = 0; k < stepped(scene); k++)
            apply_forces(scene.sides[k], commands[k], dt, scene.last_step, world, thrusts[k]);
        if (either(scene.play->with_ball))
            kick(scene, dt, world), move_ball(*scene.play, dt, world);
        solve_contacts(scene, dt, world);
        if (scene.shared_count) add_blows(scene, dt);
        for (int k = 0; k < stepped(scene); k++) move(scene.sides[k], thrusts[k], dt);
        bool rough = false, bent = false;
        for (int k = 0; k < stepped(scene); k++) {
            if (!plays(scene, k)) scene.sides[k].state = snapshots[k].state;
            Real bend = follow(scene.sides[k], dt);
            if (!plays(scene, k)) bend = 0.f;
            strain.dropped[k] += scene.sides[k].dropped;
            rough |= vote(!(bend <= ROUGH_BEND * ROUGH_BEND)) || scene.sides[k].dropped;
            bent |= vote(bend > CALM_BEND * CALM_BEND) != 0;
        }
        strain.rough |= either(rough), strain.calm &= !either(bent);
        scene.last_step = dt, scene.play->substeps_taken++;
    }
}

FN void take_snapshot(Side& side, Snapshot& snapshot) {
    snapshot.state = side.state, snapshot.warm = side.warm;
    share_out(side.warm.first, side.warm.end,
              [&](int i) { snapshot.impulses[i] = side.slots[i].last; });
}

FN void go_back(Side& side, const Snapshot& snapshot) {
    side.state = snapshot.state, side.warm = snapshot.warm;
    share_out(side.warm.first, side.warm.end,
              [&](int i) { side.slots[i].last = snapshot.impulses[i]; });
    place(side);
}

// One physics step. If it turns out rough, it is taken again in twice as many substeps.
STAGE void step(Scene& scene, const Command (&commands)[SIDES_A_THREAD], const World& world,
                Snapshot (&snapshots)[SIDES_A_THREAD], u32 (&overflow)[SIDES_A_THREAD]) {
    for (int k = 0; k < SIDES_A_THREAD; k++) take_snapshot(scene.sides[k], snapshots[k]);
    if (scene.play->with_ball) scene.play->ball_before = scene.play->ball;
    Play& play = *scene.play;
    play.step_before = scene.last_step, play.settled_depth = maximum(scene.deepest, SHALLOW);
    LOOP (;; scene.substeps *= 2) {
        for (float& dealt : scene.play->blows) dealt = 0;
        Strain strain = take_substeps(scene, commands, snapshots, world);
        if (!strain.rough || scene.substeps == MAX_SUBSTEPS) {
            if (strain.calm && !strain.rough && scene.substeps > 1) scene.substeps /= 2;
            scene.play->deepest_so_far = maximum(strain.deepest, scene.play->deepest_so_far);
            for (int k = 0; k < SIDES_A_THREAD; k++)
                overflow[k] = minimum(overflow[k] + strain.dropped[k], 1u << 29);
            return;
        }
        scene.last_step = play.step_before;
        if (scene.play->with_ball) scene.play->ball = scene.play->ball_before;
        for (int k = 0; k < SIDES_A_THREAD; k++) go_back(scene.sides[k], snapshots[k]);
    }
}
