// The boundary. All input is checked here, once a fight, and trusted from then on: no index leads
// out of its array, and every loop has a bound. Numbers that are not finite merely break a fight.
#pragma once
#include "lanes.h"

constexpr int POSE_HEAD = 7;  // the root's position and orientation, before the joint angles
constexpr int FRAME_ROWS = 8 + SENSOR_COUNT, MOTION_ROWS = 15;

template <class T>
FN bool fits(const Batch& batch, u32 at, u64 count) {
    return at + count * (sizeof(T) / sizeof(u32)) <= batch.input_words;
}
template <class T>
FN const T* table(const Batch& batch, u32 at) {
    return (const T*)(batch.input + at);
}
FN const Orders& orders_of(const Batch& batch) { return *table<Orders>(batch, 0); }
FN const Seat* seats_of(const Batch& batch, u32 fight) {
    return table<Seat>(batch, orders_of(batch).seats_at) + 2 * u64(fight);
}

// Floats in one seat's part of a frame.
FN u32 frame_size(const Orders& orders) {
    switch (orders.mode) {
        case Mode::relax:
            return POSE_HEAD + orders.sphere_room;
        case Mode::record:
            return FRAME_ROWS * orders.sphere_room + orders.neuron_room;
        case Mode::probe:
            return MOTION_ROWS * orders.sphere_room;
        default:
            return 0;
    }
}

// How many fights there are, or none if the orders are not sound.
FN u32 fight_count(const Batch& batch) {
    if (!fits<Orders>(batch, 0, 1)) return 0;
    const Orders& o = orders_of(batch);
    bool bounded = o.mode <= Mode::probe && o.max_steps <= MAX_STEPS && o.steps_per_tick >= 1 &&
                   o.solver_sweeps <= MAX_SWEEPS && o.sphere_room <= MAX_SPHERES &&
                   o.neuron_room <= MAX_NEURONS;
    bool housed =
        bounded && o.fights <= batch.report_rows &&
        fits<Seat>(batch, o.seats_at, 2 * u64(o.fights)) &&
        (!frame_size(o) || u64(o.fights) * o.frames <= batch.frame_words / (2 * frame_size(o)));
    return housed ? o.fights : 0;
}

FN bool is_signal(u32 number, const Seat& seat) {
    if (number >= FIRST_NEURON) return number - FIRST_NEURON < seat.neuron_count;
    return number < FIRST_SENSOR || (number - FIRST_SENSOR) % MAX_SPHERES < seat.sphere_count;
}

FN bool is_sound(const Batch& batch, const Seat& seat) {
    const Orders& o = orders_of(batch);
    u64 commands = o.mode == Mode::probe ? u64(o.max_steps) * (1 + o.sphere_room) : 0;
    bool sound = seat.sphere_count >= 1 && seat.sphere_count <= o.sphere_room &&
                 seat.sphere_count <= WIDTH && seat.neuron_count <= o.neuron_room &&
                 fits<Sphere>(batch, seat.spheres_at, seat.sphere_count) &&
                 fits<Neuron>(batch, seat.neurons_at, seat.neuron_count) &&
                 fits<float>(batch, seat.pose_at, POSE_HEAD + seat.sphere_count) &&
                 fits<float>(batch, seat.commands_at, commands);
    for (u32 i = 0; sound && i < seat.sphere_count; i++) {
        const Sphere& sphere = table<Sphere>(batch, seat.spheres_at)[i];
        sound = sphere.parent < (i ? i : 1) && is_signal(sphere.motor_source, seat);
    }
    for (u32 n = 0; sound && n < seat.neuron_count; n++) {
        const Neuron& neuron = table<Neuron>(batch, seat.neurons_at)[n];
        sound = neuron.opcode < OPCODE_COUNT;
        for (u32 source : neuron.sources) sound = sound && is_signal(source, seat);
    }
    return sound;
}
