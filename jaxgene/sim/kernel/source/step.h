// The step of the `spheres` engine, and the rule by which a violent one is split.
#pragma once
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
STAGE void invert_inertias(Scene& scene) {
    Side &a = scene.sides[0], &b = scene.sides[1];
    for (int k = 1; k < a.body.size || k < b.body.size; k += 2) {
        if (k < a.body.size) eliminate(a.inertia.inverse, a.body.size, k);
        if (k < b.body.size) eliminate(b.inertia.inverse, b.body.size, k);
    }
}

FN void factor_mass_matrices(Scene& scene) {
    for (int k = 0; k < 2 && plays(scene, k); k++)
        measure_inertia(scene.sides[k].body, scene.sides[k].posture, scene.sides[k].inertia);
    invert_inertias(scene);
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
        thrust.torque = clamp(body.gain * mad(command.speed, world.motor_speed, -now.joints),
                              body.torque_limit);
    Vec velocity = state.centre_velocity * fade - Vec{0, 0, dt * world.gravity};
    Vec spin = add_scaled(thrust.lead.locked_spin, now.locked_spin, fade);
    side.speeds = {mad(fade, now.joints, thrust.lead.joints) +
                       accelerate(body, side.inertia, dt * thrust.torque),
                   add_dot(dot(units(TRAVEL), velocity), units(SPIN), spin)};
}

// Moves to the next pose. Gives the square of how far each sphere's path bent, in radii.
STAGE void move(Side& side, const Thrust& thrust, float dt, Real& bend) {
    const Body& body = side.body;
    State& state = side.state;
    Turning mean{take(side.speeds.whole, SPIN), side.speeds.joints};
    state.speed = mean.joints;
    state.angle = wrap(mad(dt, mean.joints, state.angle));
    state.root = turn(state.root, root_spin(side.inertia, mean) * dt);
    state.centre_velocity = take(side.speeds.whole, TRAVEL);
    state.centre = add_scaled(state.centre, state.centre_velocity, dt);
    state.work = mad(dt, maximum(thrust.torque * mean.joints, 0.f), state.work);
    Turning outset{mean.locked_spin - thrust.lead.locked_spin, mean.joints - thrust.lead.joints};
    coast(body, side.posture, side.inertia, outset, dt, state);
    Vecs straight = add_scaled(side.posture.offset, state.velocity, dt);
    side.posture = place_spheres(body, state);
    Vecs bent = (side.posture.offset - straight) * body.inverse_radius;
    bend = dot(bent, bent);
}

// How hard the substeps were on the physics.
struct Strain {
    bool rough;  // it should be split further
    bool calm;   // half as many substeps would do
    float deepest;
    int dropped[2];
};

FN Strain take_substeps(Scene& scene, const Command (&commands)[2], float settled_depth,
                        const World& world) {
    float dt = world.time_step / float(scene.substeps);
    if (scene.found_for != dt) find_contacts(scene, dt);
    Strain strain{false, true, 0, {}};
    for (int taken = 0; taken < scene.substeps && !(strain.rough && scene.substeps < MAX_SUBSTEPS);
         taken++) {
        Thrust thrusts[2];
        Real bends[2];
        factor_mass_matrices(scene);
        for (int k = 0; k < 2 && plays(scene, k); k++)
            apply_forces(scene.sides[k], commands[k], dt, scene.last_step, world, thrusts[k]);
        solve_contacts(scene, dt, world);
        for (int k = 0; k < 2 && plays(scene, k); k++) {
            move(scene.sides[k], thrusts[k], dt, bends[k]);
            strain.dropped[k] += scene.dropped[k];
            strain.rough |= scene.dropped[k] || vote(!(bends[k] <= ROUGH_BEND * ROUGH_BEND));
            strain.calm &= !vote(bends[k] > CALM_BEND * CALM_BEND);
        }
        scene.last_step = dt;
        find_contacts(scene, dt);
        strain.deepest = maximum(scene.deepest, strain.deepest);
        strain.rough |= scene.deepest > settled_depth + ROUGH_SINKING;
        strain.calm &= scene.deepest <= settled_depth;
        scene.substeps_taken++;
    }
    return strain;
}

FN void copy(const Impulses& from, Impulses& to) {
    to.count = from.count, to.largest = from.largest;
    for (int i = 0; i < from.count; i++) to.kept[i] = from.kept[i];
}

STAGE void place(Side& side) { side.posture = place_spheres(side.body, side.state); }

// One physics step. If it turns out rough, it is taken again in twice as many substeps.
STAGE void step(Scene& scene, const Command (&commands)[2], const World& world,
                u32 (&overflow)[2]) {
    State states[2] = {scene.sides[0].state, scene.sides[1].state};
    Impulses impulses[2];
    for (int k = 0; k < 2; k++) copy(scene.sides[k].last, impulses[k]);
    float last_step = scene.last_step, settled_depth = maximum(scene.deepest, SHALLOW);
    for (;; scene.substeps *= 2) {
        Strain strain = take_substeps(scene, commands, settled_depth, world);
        if (!strain.rough || scene.substeps == MAX_SUBSTEPS) {
            if (strain.calm && !strain.rough && scene.substeps > 1) scene.substeps /= 2;
            scene.deepest_so_far = maximum(strain.deepest, scene.deepest_so_far);
            for (int k = 0; k < 2; k++)
                overflow[k] = minimum(overflow[k] + strain.dropped[k], 1u << 29);
            return;
        }
        scene.last_step = last_step;
        for (int k = 0; k < 2; k++) {
            scene.sides[k].state = states[k];
            copy(impulses[k], scene.sides[k].last);
            place(scene.sides[k]);
        }
    }
}
