// Advancing one fight: sensors, brains, physics and the referee.
#pragma once
#include "batch.h"
#include "data.h"
#include "reflexes.h"

// What a fight holds besides its `Scene`, for each held side. A GPU keeps the scene in registers,
// and this, which it needs far less often, in the thread's memory.
struct Fight {
    Brain brains[SIDES_A_THREAD];  // of use only to a side that follows its brain
    Reflexes reflexes[SIDES_A_THREAD];
    Details details[SIDES_A_THREAD];
    Referee referee;
    Play play;
    Command commands[SIDES_A_THREAD];
    Snapshot snapshots[SIDES_A_THREAD];
    bool thinks[SIDES_A_THREAD];
    u64 rows[SIDES_A_THREAD];
    int ticks_left;
    bool fresh, forfeit;
};

FN void open(Fight& fight, Scene& scene, int k, u8* scratch) {
    open(scene.sides[k], seat_of(k), scratch);
    scene.sides[k].body.details = &fight.details[k];
    fight.snapshots[k].impulses.open(seat_of(k), scratch);
    fight.brains[k].signals.open(seat_of(k), scratch);
#ifdef __CUDACC__
    static_assert(decltype(Side::slots)::SCRATCH_BYTES +
                      decltype(Snapshot::impulses)::SCRATCH_BYTES +
                      decltype(Brain::signals)::SCRATCH_BYTES <=
                  BLOCK_SCRATCH_BYTES);
#endif
}

// Builds a seat's creature, and takes what it is to follow.
FN void seat(Fight& fight, Body& body, int k, const Batch& batch, u64 index, const World& world) {
    u64 side = fight.rows[k] % 2, creature = creature_row(batch, fight.rows[k]);
    row::Control control(batch, index);
    build_body(body, row::Body(batch, creature), world);
    Drive drive = Drive(control.drive[side]);
    fight.thinks[k] = drive == Drive::brain;
    fight.commands[k] = {0.f, drive != Drive::limp};
    if (must_execute(drive == Drive::brain)) {
        build_brain(fight.brains[k], row::Brain(batch, creature), body.size);
        build_reflexes(fight.reflexes[k], row::Brain(batch, creature), batch.spheres, body,
                       row::Game(batch, index).senses);
        if (!batch.fresh) load(fight.brains[k], row::Signals(batch, fight.rows[k]), body.size);
    }
    if (drive != Drive::brain && drive != Drive::limp) {
        Real actions = load(control.actions + side * batch.spheres, body.size);
        fight.commands[k].speed = where(body.jointed, clamp(actions, 1.f));
    }
}

// From the start poses. `centre` is then that of the root, until the spheres have been placed.
FN void load(Side& side, const row::Start& start) {
    State& state = side.state = {};
    state.root = load_quaternion(start.orientation);
    state.angle = where(side.body.jointed, load(start.angle, side.body.size));
    state.centre = load_vector(start.position);
}

FN void begin(Fight& fight, Scene& scene, const World& world) {
    for (Side& side : scene.sides)
        side.state.centre = side.state.centre - lane(side.posture.offset, 0);
    scene.substeps = 1, scene.last_step = world.time_step;
    scene.play->substeps_taken = 0, scene.play->deepest_so_far = 0;
    start_referee(fight.referee, scene);
}

// From where an earlier call left it.
FN void resume(Fight& fight, Scene& scene, const Batch& batch, u64 index) {
    row::Data data(batch, index);
    Referee& referee = fight.referee;
    referee.steps = data.steps, referee.contact_steps = data.contact_steps;
    referee.still = data.still_seconds;
    load(scene, row::Solver(batch, index));
    for (int k = 0; k < SIDES_A_THREAD; k++)
        load(referee, fight.play, k, row::Stats(batch, fight.rows[k]));
}

// One step of the brains, and the physics steps up to the next. Says whether the fight is over.
template <class Cancelled>
FN bool tick(Fight& fight, Scene& scene, const World& world, const row::Game& game,
             Cancelled cancelled) {
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        bool thinks = fight.thinks[k] && plays(scene, k);
        if (!either(thinks)) continue;
        Brain& brain = fight.brains[k];
        sense(scene, k, game, fight.referee.steps, brain.sensors_read, &brain.signals[SENSOR_ROW]);
        Real reflex = -0.f;  // which changes no sum
        if (either(fight.reflexes[k].used)) {
            Real command = react(scene, k, fight.reflexes[k], game, fight.referee.steps);
            if (fight.reflexes[k].used) reflex = command;
        }
        think(brain, float(fight.referee.steps) * world.time_step, game.tick_seconds, reflex);
        if (thinks) fight.commands[k].speed = own(brain.signals[MOTOR_ROW]);
    }
    LOOP (u32 taken = 0; taken < game.steps_per_tick && !cancelled(); taken++) {
        step(scene, fight.commands, world, fight.snapshots, fight.referee.overflow);
        if (judge(fight.referee, scene, game, world.time_step)) return true;
    }
    return false;
}

// What a later call goes on from, and what can be seen of the spheres.
FN void save_state(const Batch& batch, u64 index, Fight& fight, Scene& scene) {
    u32 steps = fight.referee.steps;
    row::Solver solver(batch, index);
    u32 count_before = solver.count;
    bool advanced = steps != row::Data(batch, index).steps;
    barrier();  // on a GPU, every lane writes the same numbers
    save(solver, scene, count_before);
    if (scene.play->with_ball) save(row::Ball(batch, index), fight.play.ball);
    const row::Game game(batch, index);
    factor_mass_matrices(scene, SIDES_A_THREAD);
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        const Side& side = scene.sides[k];
        u64 at = fight.rows[k];
        row::Signals signals(batch, at);
        save(row::State(batch, at), side.state, side.body.size);
        save(row::Spheres(batch, at), side, scene.last_step);
        save_sensors(row::Spheres(batch, at).sensors, scene, k, fight.brains[k], game, steps);
        if (advanced) save(signals.motors, fight.commands[k].speed, side.body.size);
        if (fight.thinks[k] && plays(scene, k)) save(signals, fight.brains[k]);
    }
}

// A body that broke the physics while it relaxed never wakes, and its fight has no statistics
// but where the roots were.
FN void save_results(const Batch& batch, u64 index, const Fight& fight, const Scene& scene,
                     bool over, float dt) {
    const Referee& referee = fight.referee;
    row::Data data(batch, index);
    data.done = over, data.steps = referee.steps, data.contact_steps = referee.contact_steps;
    data.seconds = finite(float(referee.steps) / (1 / dt));  // which rounds 0.01 s steps exactly
    data.still_seconds = canonical(referee.still);
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        u64 at = fight.rows[k];
        row::Stats stats(batch, at);
        row::Start start(batch, at);
        if (fight.fresh) save(stats.first_root, load_vector(start.position));
        if (either(fight.forfeit))
            stats.broken = start.unsettled != 0, save(stats.root, load_vector(start.position));
        else
            save(stats, referee, k, scene, dt);
    }
}

// Gives up, with the rows as they were, once `cancelled()` is true. Only a GPU needs `scratch`.
template <class Cancelled>
FN void advance(const Batch& batch, u64 index, u8* scratch, Cancelled cancelled) {
    const bool fresh = batch.fresh || row::Control(batch, index).restart;
    if (fresh) clear_data(batch, index);
    barrier();
    if (row::Data(batch, index).done) return;
    if (!is_sound(batch, index, fresh)) return refuse(batch, index);

    const World world(batch, index);
    const row::Game game(batch, index);
    Fight fight;
    Scene scene;
    keep_in_memory(&fight);
    scene.solo = game.solo, scene.play = &(fight.play = {});
    fight.play.with_ball = row::Pitch(batch, index).radius > 0;
    if (scene.play->with_ball)
        load(fight.play, row::Pitch(batch, index), row::Ball(batch, index), fresh);
    bool forfeit = false;
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        Side& side = scene.sides[k];
        open(fight, scene, k, scratch);
        side.warm = {}, side.speeds = {};
        fight.rows[k] = 2 * index + (seat_of(k) ^ (game.swapped != 0));
        seat(fight, side.body, k, batch, index, world);
        row::Start start(batch, fight.rows[k]);
        fresh ? load(side, start) : load(side, row::State(batch, fight.rows[k]));
        place(side);
        forfeit |= fresh && start.unsettled;
    }
    fight.fresh = fresh, fight.forfeit = forfeit = either(forfeit);
    fresh ? begin(fight, scene, world) : resume(fight, scene, batch, index);
    find_contacts(scene, scene.last_step);

    bool over = forfeit;
    fight.ticks_left = row::Control(batch, index).ticks;
    LOOP (; either(fight.ticks_left > 0 && !over); fight.ticks_left--) {
        over = tick(fight, scene, world, game, cancelled);
        if (cancelled()) return;
    }
    index = afresh(index);
    if (!batch.results_only) save_state(batch, index, fight, scene);
    save_results(batch, index, fight, scene, over, world.time_step);
}
