// Reflexes: each motor's command as a weighted sum of its sphere's signals. `genome/reflexes.py`
// has their table, and `reference/reflexes.py` the same sums in plainer form.
#pragma once
#include "sensors.h"

struct Reflexes {
    const float* weights;  // a row for each signal, which is read anew at every tick
    int stride;
    u32 used;  // a bit for each signal that has a weight, and that the game has
};

FN Real weights_of(const Reflexes& reflexes, int signal, int spheres) {
    return load(reflexes.weights + signal * reflexes.stride, spheres);
}

STAGE void build_reflexes(Reflexes& reflexes, const row::Brain& given, int stride, const Body& body,
                          u32 senses) {
    reflexes = {given.reflexes, stride, 0};
    if (!either(given.has_reflexes)) return;
    LOOP (int k = 0; k < REFLEX_COUNT; k++)
        reflexes.used |= u32(vote(weights_of(reflexes, k, body.size) != 0.f) != 0) << k;
    reflexes.used &= given.has_reflexes ? reflexes_with(senses) : 0;
}

// About a unit vector, which fades to nothing where it would have no direction.
FN Vecs direction(Vecs v, float softness) { return v * (1.f / square_root(dot(v, v) + softness)); }

// From the centre of mass, the enemy's sphere that is nearest to our root.
FN Vec nearest_threat(const Side& side, const Vecs& others, Mask real) {
    Vecs apart = others - lane(side.posture.offset, 0);
    Real square = dot(apart, apart);
    u32 nearest = vote(real & (square <= smallest(square, real)));
    return lane(others, nearest ? lowest_bit(nearest) : 0);
}

STAGE Real react(const Scene& scene, int held, const Reflexes& reflexes, const row::Game& game,
                 u32 steps) {
    const Side& side = scene.sides[held];
    const Body& body = side.body;
    const Vecs &offset = side.posture.offset, &axle = side.posture.axle;
    const Outline enemy = of_enemy(held, [&](int k) { return outline(scene.sides[k]); });
    Vecs others = enemy.offset + (enemy.centre - side.state.centre), moments[1];
    Vec enemy_root = lane(others, 0), threat = nearest_threat(side, others, enemy.real());
    Vec from_root = threat - lane(offset, 0);
    float danger = 2 / mad(4.f, dot(from_root, from_root), 1.f);
    sum_over_limbs(body, {offset * body.mass, {}, {}}, moments);
    Vecs middle = where(body.real, moments[0] * (1.f / body.details->limb_mass));
    Vecs swing = direction(cross(axle, middle - offset), SWING_SOFTNESS);
    Real grounded = where(side.state.centre.z + offset.z - body.radius < GROUNDED, 1.f);

    Real command = 0.f;
    u32 key = noise_key(game, steps, seat_of(held));
    LOOP (u32 target = 0; target < TARGET_COUNT; target++) {
        u32 signals = reflexes.used & signals_of(target);
        if (!signals) continue;
        Vec point = Target(target) == Target::enemy    ? enemy_root
                    : Target(target) == Target::threat ? threat
                                                       : side.state.centre * -1.f;
        Vecs apart = point - offset, from_middle = point - middle;
        if (Target(target) == Target::heading) apart = Vecs{} + side.state.centre_velocity;
        Vecs ahead = direction({apart.x, apart.y, 0.f}, AHEAD_SOFTNESS);
        Real square = dot(from_middle, from_middle);
        Real reach = dot(swing, from_middle) / square_root(square + AHEAD_SOFTNESS);
        Real near = 2.f / (1.f + square);
        for (; signals; signals &= signals - 1) {
            int k = lowest_bit(signals);
            Urge urge = Urge(drive_of(k));
            Gate gate = Gate(gate_of(k));
            Real signal = urge == Urge::roll     ? mad(axle.y, ahead.x, -(axle.x * ahead.y))
                          : urge == Urge::reach  ? reach
                          : urge == Urge::circle ? dot(axle, ahead)
                          : urge == Urge::sweep  ? dot(swing, ahead)
                          : urge == Urge::lift   ? swing.z
                          : urge == Urge::spin   ? side.state.speed * SPIN_SCALE
                                                 : Real(1.f);
            signal = signal * (gate == Gate::always     ? Real(1.f)
                               : gate == Gate::grounded ? grounded
                               : gate == Gate::near     ? near
                                                        : Real(danger));
            if (game.sensor_noise > 0)
                signal = mad(noise(key, FIRST_REFLEX_NOISE + k), 2 * game.sensor_noise, signal);
            command = mad(weights_of(reflexes, k, body.size), signal, command);
        }
    }
    return where(body.jointed, command);
}
