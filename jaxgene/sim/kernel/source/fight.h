// Advancing one fight: sensors, brains, physics and the referee.
#pragma once
#include "batch.h"
#include "data.h"

// Its arrays of two are by seat.
struct Fight {
    Scene scene;
    Brain brains[2];  // built only for a side that follows its brain
    Referee referee;
    Command commands[2];
    bool thinks[2];
    u64 rows[2];  // of each seat's side
};

FN void wake(Side& side, const row::Start& start) {
    State& state = side.state = {};
    state.root = load_quaternion(start.orientation);
    state.angle = where(side.body.jointed, load(start.angle, side.body.size));
    place(side);
    state.centre = load_vector(start.position) - lane(side.posture.offset, 0);
}

// Builds a seat's creature, and takes what it is to follow.
FN void seat(Fight& fight, int k, const Batch& batch, u64 index, const World& world) {
    u64 side = fight.rows[k] % 2, creature = creature_row(batch, fight.rows[k]);
    row::Control control(batch, index);
    row::Signals signals(batch, fight.rows[k]);
    Body& body = fight.scene.sides[k].body;
    build_body(body, row::Body(batch, creature), world);
    fight.scene.sides[k].last.count = 0, fight.scene.sides[k].last.largest = 0;
    Drive drive = Drive(control.drive[side]);
    fight.thinks[k] = drive == Drive::brain;
    fight.commands[k] = {0.f, drive != Drive::limp};
    if (fight.thinks[k]) {
        build_brain(fight.brains[k], row::Brain(batch, creature), body.size);
        load(fight.brains[k], signals, body.size);
    } else if (drive != Drive::limp) {
        Real actions = load(control.actions + side * batch.spheres, body.size);
        fight.commands[k].speed = where(body.jointed, clamp(actions, 1.f));
    }
}

// From the start poses.
FN void begin(Fight& fight, const Batch& batch, const World& world) {
    Scene& scene = fight.scene;
    for (int k = 0; k < 2; k++) wake(scene.sides[k], row::Start(batch, fight.rows[k]));
    scene.substeps = 1, scene.last_step = world.time_step;
    scene.substeps_taken = 0, scene.deepest_so_far = 0;
    start_referee(fight.referee, scene);
}

// From where an earlier call left it.
FN void resume(Fight& fight, const Batch& batch, u64 index) {
    row::Data data(batch, index);
    Referee& referee = fight.referee;
    referee.steps = data.steps, referee.contact_steps = data.contact_steps;
    referee.still = data.still_seconds;
    load(fight.scene, row::Solver(batch, index));
    for (int k = 0; k < 2; k++) {
        load(fight.scene.sides[k], row::State(batch, fight.rows[k]));
        load(referee, k, row::Stats(batch, fight.rows[k]));
    }
}

// One step of the brains, and the physics steps up to the next. Says whether the fight is over.
template <class Cancelled>
FN bool tick(Fight& fight, const World& world, const row::Game& game, Cancelled cancelled) {
    Scene& scene = fight.scene;
    for (int k = 0; k < 2; k++) {
        if (!fight.thinks[k] || !plays(scene, k)) continue;
        Brain& brain = fight.brains[k];
        sense(scene, k, game, fight.referee.steps, brain.sensors_read, brain.signals + SENSOR_ROW);
        think(brain, float(fight.referee.steps) * world.time_step, game.tick_seconds);
        fight.commands[k].speed = brain.signals[MOTOR_ROW];
    }
    for (u32 taken = 0; taken < game.steps_per_tick && !cancelled(); taken++) {
        step(scene, fight.commands, world, fight.referee.overflow);
        if (judge(fight.referee, scene, game, world.time_step)) return true;
    }
    return false;
}

// A body that broke the physics while it relaxed never wakes, and its fight has no statistics.
FN void save(const Batch& batch, u64 index, Fight& fight, bool over, bool forfeit, float dt) {
    Scene& scene = fight.scene;
    const Referee& referee = fight.referee;
    row::Data data(batch, index);
    row::Solver solver(batch, index);
    u32 count_before = solver.count;
    bool stepped = referee.steps != data.steps;
    barrier();  // on a GPU, every lane writes the same numbers
    data.done = over, data.steps = referee.steps, data.contact_steps = referee.contact_steps;
    data.seconds = finite(float(referee.steps) / (1 / dt));  // which rounds 0.01 s steps exactly
    data.still_seconds = canonical(referee.still);
    save(solver, scene, count_before);
    const row::Game game(batch, index);
    factor_mass_matrices(scene);
    for (int k = 0; k < 2; k++) {
        const Side& side = scene.sides[k];
        u64 at = fight.rows[k];
        row::Signals signals(batch, at);
        save(row::State(batch, at), side.state, side.body.size);
        save(row::Spheres(batch, at), side, scene.last_step);
        save_sensors(row::Spheres(batch, at).sensors, scene, k, game, referee.steps);
        if (stepped) save(signals.motors, fight.commands[k].speed, side.body.size);
        if (fight.thinks[k]) save(signals, fight.brains[k]);
        row::Stats stats(batch, at);
        if (forfeit) {
            stats.broken = row::Start(batch, at).unsettled != 0;
        } else {
            save(stats, referee, k, side, dt);
            if (batch.fresh) save(stats.first_root, load_vector(row::Start(batch, at).position));
        }
    }
}

// Gives up, with the rows as they were, once `cancelled()` is true.
template <class Cancelled>
FN void advance(const Batch& batch, u64 index, Cancelled cancelled) {
    if (batch.fresh) row::clear_data(batch, index, [](u8* at, u64 count) { clear(at, count); });
    barrier();
    if (row::Data(batch, index).done) return;
    if (!is_sound(batch, index)) return refuse(batch, index);

    const World world(batch, index);
    const row::Game game(batch, index);
    Fight fight;
    bool forfeit = false;
    for (int k = 0; k < 2; k++) {
        fight.rows[k] = 2 * index + (k ^ (game.swapped != 0));
        seat(fight, k, batch, index, world);
        forfeit |= batch.fresh && row::Start(batch, fight.rows[k]).unsettled;
    }
    batch.fresh ? begin(fight, batch, world) : resume(fight, batch, index);
    fight.scene.solo = game.solo;
    if (game.solo) {  // the steps leave it out, but the solver and `save` read these
        Side& absent = fight.scene.sides[1];
        absent.speeds = {};
        measure_inertia(absent.body, absent.posture, absent.inertia);
    }
    find_contacts(fight.scene, fight.scene.last_step);

    bool over = forfeit;
    for (int ticks = row::Control(batch, index).ticks; ticks > 0 && !over; ticks--) {
        over = tick(fight, world, game, cancelled);
        if (cancelled()) return;
    }
    save(batch, index, fight, over, forfeit, world.time_step);
}
