// A whole fight: sensors, brains, physics and the referee.
#pragma once
#include "record.h"
#include "referee.h"
#include "sensors.h"
#include "step.h"

struct Fight {
    Scene scene;
    Brain brains[2];
    Referee referee;
    Film film;
};

STAGE void wake(Side& side, Brain& brain, const Batch& batch, const Seat& seat) {
    const Orders& o = orders_of(batch);
    const Sphere* spheres = table<Sphere>(batch, seat.spheres_at);
    const float* pose = table<float>(batch, seat.pose_at);
    build_body(side.body, spheres, seat.sphere_count, o);
    build_brain(brain, spheres, seat.sphere_count, table<Neuron>(batch, seat.neurons_at),
                seat.neuron_count);
    if (o.mode == Mode::record) brain.sensors_read = ~0u;
    State& state = side.state = {};
    state.root = {pose[3], pose[4], pose[5], pose[6]};
    state.angle = where(side.body.jointed,
                        load<Real>(seat.sphere_count, [&](int i) { return pose[POSE_HEAD + i]; }));
    place(side);
    state.centre = Vec{pose[0], pose[1], pose[2]} - lane(side.posture.offset, 0);
    state.centre_velocity.x = o.launch;
    side.last.count = 0, side.last.largest = 0;
}

FN void tick(Fight& fight, const Orders& o) {
    for (int k = 0; k < 2; k++) {
        Brain& brain = fight.brains[k];
        sense(fight.scene.sides[k], fight.scene.sides[1 - k], brain.sensors_read,
              brain.signals + SENSOR_ROW);
    }
    for (Brain& brain : fight.brains)
        think(brain, float(fight.referee.steps) * o.time_step, o.brain_step);
    if (o.mode == Mode::record) record_frame(fight.film, fight.scene, fight.brains, o);
}

// A probe's row for a step: whether the motors are on, then their commands.
FN Drive given_drive(const Batch& batch, const Seat& seat, u32 step) {
    const float* row =
        table<float>(batch, seat.commands_at) + u64(step) * (1 + orders_of(batch).sphere_room);
    return {load<Real>(seat.sphere_count, [&](int i) { return row[1 + i]; }), row[0] != 0};
}

// `cancelled()` is asked at every step.
template <class Cancelled>
FN void run_fight(const Batch& batch, u32 index, Cancelled cancelled) {
    const Orders& o = orders_of(batch);
    const Seat* seats = seats_of(batch, index);
    Report& report = batch.reports[index];
    if (!is_sound(batch, seats[0]) || !is_sound(batch, seats[1])) {
        report = {};
        return;
    }
    Fight fight;
    Scene& scene = fight.scene;
    Referee& referee = fight.referee;
    fight.film = {batch.frames + u64(index) * o.frames * 2 * frame_size(o), o.frames};
    for (int k = 0; k < 2; k++) wake(scene.sides[k], fight.brains[k], batch, seats[k]);
    scene.parts = 1, scene.last_step = o.time_step, scene.tally = {};
    find_contacts(scene, o.time_step);
    begin_watch(referee, scene);

    bool thinking = o.mode == Mode::fight || o.mode == Mode::record, over = !o.max_steps;
    for (u32 until_tick = 0; !cancelled(); until_tick--) {
        if (thinking && (over ? o.mode == Mode::record : !until_tick)) tick(fight, o);
        if (over) break;
        if (!until_tick) until_tick = o.steps_per_tick;
        Drive drives[2];
        for (int k = 0; k < 2; k++)
            drives[k] = o.mode == Mode::probe ? given_drive(batch, seats[k], referee.steps)
                                              : Drive{fight.brains[k].signals[MOTOR_ROW], thinking};
        step(scene, drives, o, referee.overflow);
        if (o.mode == Mode::probe) {
            weigh(scene);
            record_motion(fight.film, scene, o);
            over = ++referee.steps == o.max_steps;
        } else {
            over = judge(referee, scene, o);
        }
    }
    if (o.mode == Mode::relax) record_pose(fight.film, scene, o);
    // On a GPU, every lane writes the same values.
    for (int k = 0; k < 2; k++)
        report.verdicts[k] = verdict_of(referee, k, scene.sides[k].body, o.time_step);
    report.tally = scene.tally;
    report.tally.deepest = finite(scene.tally.deepest);
    report.fought = over;
}
