// Damage from blows. `reference/blows.py` explains it.
#pragma once
#include "scene.h"

// Adds what each held side has dealt by the impulses that were just solved. The states are from
// before them.
FN void add_blows(Scene& scene, float dt) {
    float dealt[SIDES_A_THREAD] = {};
    LOOP (int i = 0; i < scene.shared_count; i++) {
        const Contact& contact = scene.sides[0].slots[i].contact;
        auto approach = [&](int held) {
            const State& state = scene.sides[held].state;
            Vec velocity = lane(state.velocity, seat_of(held) ? contact.other : contact.sphere);
            return dot(velocity + state.centre_velocity, contact.normal) * (seat_of(held) ? 1 : -1);
        };
        if (!either(contact.impulse.x > 0)) continue;
        float own[SIDES_A_THREAD];
        for (int k = 0; k < SIDES_A_THREAD; k++) own[k] = approach(k);
        float before = sum_of_sides([&](int k) { return own[k]; });
        if (!(before > SOFTEST_BLOW)) continue;
        float after = minimum(maximum(contact.gap, 0.f) / dt, before);
        float first = before - SOFTEST_BLOW, last = maximum(after - SOFTEST_BLOW, 0.f);
        float mean = 0.5f * (first + last) * (first - last) / maximum(before - after, 1e-6f);
        for (int k = 0; k < SIDES_A_THREAD; k++) {
            bool on_root = !(seat_of(k) ? contact.sphere : contact.other);
            float share = minimum(maximum(own[k], 0.f) / before, 1.f) * (on_root ? ROOT_BLOW : 1.f);
            dealt[k] = mad(contact.impulse.x * mean, share, dealt[k]);
        }
    }
    for (int k = 0; k < SIDES_A_THREAD; k++) scene.play->blows[k] += dealt[k];
}
