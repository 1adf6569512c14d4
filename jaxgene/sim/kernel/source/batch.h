// The boundary. `Model` and `Data` come from users' code, so each call checks every index and count
// in a fight's rows, and trusts them from then on: no index leads out of its array, and every loop
// has a bound. Numbers that are not finite merely break a fight.
#pragma once
#include "memory.h"
#include "seats.h"

// The rows of the creature on one side of a fight. `side_row` is 2 * fight + side.
FN u64 creature_row(const Batch& batch, u64 side_row) {
    return batch.roster ? batch.roster[side_row] : side_row;
}

// Of a fight's larger body, or 0 if it names a creature that there is not.
FN u32 size_of(const Batch& batch, u64 fight) {
    u64 a = creature_row(batch, 2 * fight), b = creature_row(batch, 2 * fight + 1);
    if (a >= batch.creatures || b >= batch.creatures) return 0;
    return maximum(row::Body(batch, a).size, row::Body(batch, b).size);
}

// The lanes in which `test(values, positions)` fails for one of so many whole numbers.
template <class Test>
FN Mask failing(const u32* values, int count, Test test) {
    Mask failed = 0;
    LOOP (int at = 0; at < count; at += WIDTH) {
        Bits position = lane_number() + u32(at);
        failed |= (position < u32(count)) & !test(load(values + at, count - at), position);
    }
    return failed;
}

FN Mask flaws(const Batch& batch, const row::Body& body, const row::Brain& brain) {
    if (!body.size || body.size > minimum(batch.spheres, u64(WIDTH)) ||
        brain.size > minimum(batch.neurons, u64(MOST_NEURONS)))
        return is_lane(0);
    auto is_signal = [&](Bits number, Bits) {
        Mask of_sphere = (number - u32(FIRST_SENSOR)) % u32(MAX_SPHERES) < body.size;
        Mask added = number - u32(FIRST_ADDED) < u32(SENSOR_COUNT - PAPER_SENSORS) * MAX_SPHERES;
        return (number < u32(FIRST_SENSOR)) | (of_sphere & ((number < u32(FIRST_NEURON)) | added)) |
               (number - u32(FIRST_NEURON) < brain.size);
    };
    return failing(body.parent, body.size,
                   [](Bits parent, Bits i) { return parent < maximum(i, 1u); }) |
           failing(brain.opcode, brain.size,
                   [](Bits opcode, Bits) { return opcode < u32(OPCODE_COUNT); }) |
           failing(brain.motor_source, body.size, is_signal) |
           failing(brain.sources, 3 * brain.size, is_signal);
}

FN bool is_sound(const row::Solver& solver) {
    u32 substeps = solver.substeps;
    return substeps && substeps <= MAX_SUBSTEPS && !(substeps & (substeps - 1)) &&
           solver.count <= 2 * SLOTS;
}

FN bool is_sound(const Batch& batch, u64 fight, bool fresh) {
    row::Game game(batch, fight);
    bool sound = size_of(batch, fight) && game.max_steps <= MAX_STEPS &&
                 game.steps_per_tick - 1 < MAX_STEPS &&
                 row::World(batch, fight).solver_sweeps <= MAX_SWEEPS &&
                 row::Data(batch, fight).steps <= MAX_STEPS &&
                 (fresh || is_sound(row::Solver(batch, fight)));
    for (int k = 0; sound && k < SIDES_A_THREAD; k++) {
        u64 creature = creature_row(batch, 2 * fight + seat_of(k));
        sound =
            !either(vote(flaws(batch, row::Body(batch, creature), row::Brain(batch, creature))));
    }
    return sound;
}

// Ends a fight that is not sound, as invalid for both sides.
FN void refuse(const Batch& batch, u64 fight) {
    row::Data data(batch, fight);
    barrier();
    data.done = data.refused = true;
    for (int side = 0; side < 2; side++) {
        row::Stats stats(batch, 2 * fight + side);
        stats.hit = stats.out = stats.arrived = stats.scored = false, stats.broken = true;
    }
}
