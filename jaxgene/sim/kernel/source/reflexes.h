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
template <class T>
FN Triple<T> direction(Triple<T> v, float softness) {
    return v * (1.f / square_root(dot(v, v) + softness));
}

// From the centre of mass, the enemy's sphere that is nearest to our root.
FN Vec nearest_threat(const Side& side, const Vecs& others, Mask real) {
    Vecs apart = others - lane(side.posture.offset, 0);
    Real square = dot(apart, apart);
    u32 nearest = vote(real & (square <= smallest(square, real)));
    return lane(others, nearest ? lowest_bit(nearest) : 0);
}

// What the signals are made of. A GPU has no registers to spare for it.
struct Circumstances {
    Vec enemy_root, threat;  // from the centre of mass
    float danger, lead;
    Vecs middle, swing;  // of each sphere's limb
};

FN Vec point_of(Target target, const Scene& scene, int held, const Circumstances& seen) {
    if (target == Target::enemy) return seen.enemy_root;
    if (target == Target::threat) return seen.threat;
    Vec point = {};
    if (target >= Target::ball) {
        Vec ball = scene.play->ball.position, goal = goal_of(scene, held);
        Vec away = direction(Vec{ball.x - goal.x, ball.y, 0}, AHEAD_SOFTNESS);
        point = target == Target::goal
                    ? goal
                    : add_scaled(ball, away, target == Target::ball ? 0 : BEHIND_BALL);
    }
    return point - scene.sides[held].state.centre;
}

// The cosine and the sine of the turn from the way to the ball, to its way to the goal.
FN float line_up(Gate gate, const Scene& scene, int held) {
    Vec ball = scene.play->ball.position, centre = scene.sides[held].state.centre;
    Vec to = direction(Vec{ball.x - centre.x, ball.y - centre.y, 0}, AHEAD_SOFTNESS);
    Vec on = direction(Vec{goal_of(scene, held).x - ball.x, -ball.y, 0}, AHEAD_SOFTNESS);
    return gate == Gate::aside ? cross(to, on).z : maximum(dot(to, on), 0.f);
}

STAGE Real react(const Scene& scene, int held, const Reflexes& reflexes, const row::Game& game,
                 u32 steps) {
    const Side& side = scene.sides[held];
    const Body& body = side.body;
    const Vecs &offset = side.posture.offset, &axle = side.posture.axle;
    Circumstances seen;
    const Outline enemy = of_enemy(held, [&](int k) { return outline(scene.sides[k]); });
    Vecs others = enemy.offset + (enemy.centre - side.state.centre), moments[1];
    seen.enemy_root = lane(others, 0), seen.threat = nearest_threat(side, others, enemy.real());
    Vec from_root = seen.threat - lane(offset, 0);
    seen.danger = 2 / mad(4.f, dot(from_root, from_root), 1.f), seen.lead = lead_of(scene, held);
    keep_in_memory(&seen);
    sum_over_limbs(body, {offset * body.mass, {}, {}}, moments);
    const Vecs &middle = seen.middle, &swing = seen.swing;
    seen.middle = where(body.real, moments[0] * (1.f / body.details->limb_mass));
    seen.swing = direction(cross(axle, middle - offset), SWING_SOFTNESS);

    Real command = 0.f;
    SHORT_LOOP (u32 target = 0; target < TARGET_COUNT; target++) {
        u32 signals = reflexes.used & signals_of(target);
        if (!signals) continue;
        keep_in_memory(&seen);
        Vec point = point_of(Target(target), scene, held, seen);
        Vecs apart = point - offset, from_middle = point - middle;
        if (Target(target) == Target::heading) apart = Vecs{} + side.state.centre_velocity;
        Vecs ahead = direction(Vecs{apart.x, apart.y, 0.f}, AHEAD_SOFTNESS);
        Real square = dot(from_middle, from_middle);
        Real reach = dot(swing, from_middle) / square_root(square + AHEAD_SOFTNESS);
        // Unrolled, each signal has code of its own with no choices left, which saves a third.
        SHORT_LOOP (u32 left = UNROLLS ? signals_of(target) : signals; left; left &= left - 1) {
            keep_in_memory(&seen);
            int k = lowest_bit(left);
            if (UNROLLS && !(signals >> k & 1)) continue;
            Urge urge = Urge(drive_of(k));
            Gate gate = Gate(gate_of(k));
            Real signal = urge == Urge::roll     ? mad(axle.y, ahead.x, -(axle.x * ahead.y))
                          : urge == Urge::reach  ? reach
                          : urge == Urge::circle ? dot(axle, ahead)
                          : urge == Urge::sweep  ? dot(swing, ahead)
                          : urge == Urge::lift   ? swing.z
                          : urge == Urge::spin   ? side.state.speed * SPIN_SCALE
                                                 : Real(1.f);
            if (gate == Gate::grounded)
                signal = where(side.state.centre.z + offset.z - body.radius < GROUNDED, signal);
            else if (gate == Gate::near)
                signal = signal * (2.f / (1.f + square));
            else if (gate != Gate::always)
                signal = signal * (gate == Gate::threatened ? seen.danger
                                   : gate == Gate::leading  ? seen.lead
                                   : gate == Gate::late     ? 1 - time_left(game, steps)
                                                            : line_up(gate, scene, held));
            if (game.sensor_noise > 0)
                signal = mad(noise(noise_key(game, steps, seat_of(held)), FIRST_REFLEX_NOISE + k),
                             2 * game.sensor_noise, signal);
            command = mad(weights_of(reflexes, k, body.size), signal, command);
        }
    }
    return where(body.jointed, command);
}
