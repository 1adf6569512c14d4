// Damage from blows. `reference/blows.py` explains it.
#pragma once
#include "scene.h"

// What a held side has dealt by the impulses that were just solved. Its state is from before them.
FN float blows_of(const Scene& scene, int k, float dt) {
    float dealt = 0;
    LOOP (int i = 0; i < scene.shared_count; i++) {
        const Contact& contact = scene.sides[0].slots[i].contact;
        if (!either(contact.impulse.x > 0)) continue;
        auto approach = [&](int held) {
            const State& state = scene.sides[held].state;
            Vec velocity = lane(state.velocity, seat_of(held) ? contact.other : contact.sphere);
            return dot(velocity + state.centre_velocity, contact.normal) * (seat_of(held) ? 1 : -1);
        };
        float own = approach(k), other = of_enemy(k, approach), before = own + other;
        if (!(before > SOFTEST_BLOW)) continue;
        float after = minimum(maximum(contact.gap, 0.f) / dt, before);
        float first = before - SOFTEST_BLOW, last = maximum(after - SOFTEST_BLOW, 0.f);
        float mean = 0.5f * (first + last) * (first - last) / maximum(before - after, 1e-6f);
        bool on_root = !(seat_of(k) ? contact.sphere : contact.other);
        float share = minimum(maximum(own, 0.f) / before, 1.f) * (on_root ? ROOT_BLOW : 1.f);
        dealt = mad(contact.impulse.x * mean, share, dealt);
    }
    return dealt;
}
