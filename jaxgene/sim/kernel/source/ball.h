// The free ball. It is no third creature: its response is a closed form, and its contacts with the
// creatures have one row each, with no friction. `reference/ball.py` has the same in plainer form.
#pragma once
#include "rows.h"

// From the centre to the walls that the ball's own centre can reach. Within a goal's mouth, the
// posts are the side walls.
struct Room {
    float x, y;
};

FN Room room_of(const Play& play) {
    const Pitch& pitch = play.pitch;
    Vec at = play.ball.position;
    float x = pitch.length > 0 ? 0.5f * pitch.length - pitch.radius : FAR;
    float y = pitch.width > 0 ? 0.5f * pitch.width - pitch.radius : FAR;
    float post = 0.5f * pitch.goal_width - pitch.radius;
    return {magnitude(at.y) <= post ? FAR : x, magnitude(at.x) > x ? post : y};
}

// How the ball can yield to a push: not into the floor or a wall that it is against.
FN Vec free_part(const Play& play, Vec push) {
    Room room = room_of(play);
    Vec at = play.ball.position;
    auto unless_held = [](float push, float at, float room) {
        return magnitude(at) > room - TOUCH && push * at > 0 ? 0.f : push;
    };
    return {unless_held(push.x, at.x, room.x), unless_held(push.y, at.y, room.y),
            at.z < play.pitch.radius + TOUCH ? maximum(push.z, 0.f) : push.z};
}

// Each sphere's contact with the ball.
struct Kicks {
    Vecs normal;  // towards the ball
    Real target_velocity, impulse;
    u32 near;
};

FN Kicks find_kicks(const Side& side, const Play& play, float dt) {
    const Ball& ball = play.ball;
    Vecs apart = (side.posture.offset + (side.state.centre - ball.position)) * -1.f;
    Real distance = maximum(length(apart), 1e-9f);
    Real gap = distance - side.body.radius - play.pitch.radius;
    Vecs normal = apart * (1.f / distance);
    Vecs relative = side.state.velocity + (side.state.centre_velocity - ball.velocity);
    Real closing = dot(relative, normal);
    Real push_out = minimum(PUSH_OUT / dt * maximum(-gap - SLOP, 0.f), PUSH_OUT_SPEED);
    Mask bounces = (closing * dt > gap) & (closing > BOUNCE_SPEED);
    return {normal,
            where(bounces, play.pitch.bounce * closing, push_out - maximum(gap, 0.f) * (1 / dt)),
            0.f, vote(side.body.real & (gap < mad(TRAVEL_STEPS * dt, length(relative), MARGIN)))};
}

// One sweep over a side's contacts. Gives the change of the ball's velocity.
FN Vec sweep_kicks(Side& side, Kicks& kicks, const Play& play, const World& world,
                   bool& unsettled) {
    Vec change = {};
    for (u32 left = kicks.near; either(left); left &= left - 1) {
        int i = left ? lowest_bit(left) : 0;
        Vec normal = lane(kicks.normal, i),
            yields = free_part(play, normal) * play.pitch.inverse_mass;
        Rows rows = point_rows(side, i, lane(side.posture.offset, i));
        Speeds row{dot(rows.joints, normal), dot(rows.whole, normal)};
        Vec spin = times(side.inertia.inverse_locked, take(row.whole, SPIN));
        Speeds response{
            accelerate(side.body, side.inertia, row.joints),
            add_dot(where(lane_number() < u32(SPIN), row.whole * side.body.inverse_mass),
                    units(SPIN), spin)};
        float compliance = sum(mad(row.joints, response.joints, row.whole * response.whole));
        float parting = dot(play.ball.velocity + change, normal) -
                        sum(mad(row.joints, side.speeds.joints, row.whole * side.speeds.whole));
        float lacking = lane(kicks.target_velocity, i) - parting, old = lane(kicks.impulse, i);
        compliance += dot(yields, normal) + 1e-9f;
        float pushed = left ? maximum(lacking / compliance, -old) : 0.f;
        if (!left) continue;
        kicks.impulse = kicks.impulse + where(is_lane(i), pushed);
        side.speeds = {mad(-pushed, response.joints, side.speeds.joints),
                       mad(-pushed, response.whole, side.speeds.whole)};
        change = add_scaled(change, yields, pushed);
        unsettled |= magnitude(pushed) * compliance > world.solver_tolerance;
    }
    return change;
}

// Before the creatures' own contacts are solved. In each sweep, both meet the ball as it was.
STAGE void kick(Scene& scene, float dt, const World& world) {
    Play& play = *scene.play;
    Kicks kicks[SIDES_A_THREAD];
    keep_in_memory(kicks);
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        kicks[k] = find_kicks(scene.sides[k], play, dt);
        if (!plays(scene, k)) kicks[k].near = 0;
    }
    LOOP (int sweep = 0; sweep < BALL_SWEEPS; sweep++) {
        bool unsettled = false;
        Vec changes[SIDES_A_THREAD];
        for (int k = 0; k < SIDES_A_THREAD; k++)
            changes[k] = sweep_kicks(scene.sides[k], kicks[k], play, world, unsettled);
        play.ball.velocity = play.ball.velocity + sum_of_sides([&](int k) { return changes[k]; });
        if (!either(unsettled)) break;
    }
}

// The flight is exact, bounce and all. Gives the floor's impulse for each kg.
FN float fall(Ball& ball, const Pitch& pitch, float gravity, float dt) {
    float height = ball.position.z - pitch.radius, rising = ball.velocity.z, pressed = 0;
    if (mad(dt, mad(-0.5f * gravity, dt, rising), height) < 0) {
        height = maximum(height, 0.f);
        float impact = square_root(mad(rising, rising, 2 * gravity * height));
        float rebound = pitch.bounce * impact;
        if (rebound <= gravity * dt || !(impact > rising)) {
            ball.position.z = pitch.radius, ball.velocity.z = 0;
            return maximum(mad(gravity, dt, -rising), 0.f);
        }
        dt -= 2 * height / (impact - rising);
        height = 0, rising = rebound, pressed = impact + rebound;
    }
    ball.position.z = mad(dt, mad(-0.5f * gravity, dt, rising), height) + pitch.radius;
    ball.velocity.z = mad(-gravity, dt, rising);
    return pressed;
}

FN void rebound(float& at, float& speed, float room, float bounce) {
    if (!(magnitude(at) > room)) return;
    if (at * speed > 0) speed *= -bounce;
    at = at > 0 ? room : -room;
}

// It is a solid sphere, so friction undoes a slip with 2/7 of it in travel and 5/7 in spin.
STAGE void move_ball(Play& play, float dt, const World& world) {
    Ball ball = play.ball;
    const Pitch& pitch = play.pitch;
    Room room = room_of(play);
    float pressed = fall(ball, pitch, world.gravity, dt), radius = pitch.radius;
    float surface = maximum(radius * length(ball.spin), 1e-9f);
    ball.spin = ball.spin * maximum(1 - 3.5f * pitch.resistance * pressed / surface, 0.f);
    Vec slip{mad(-radius, ball.spin.y, ball.velocity.x), mad(radius, ball.spin.x, ball.velocity.y),
             0};
    Vec rub = slip * minimum(world.friction * pressed / maximum(length(slip), 1e-9f), 2 / 7.f);
    ball.velocity = ball.velocity - rub;
    ball.spin = add_scaled(ball.spin, Vec{-rub.y, rub.x, 0}, 2.5f / radius);
    if (pressed > 0 && length(ball.velocity) < BALL_STILL) ball.velocity = {};
    ball.position.x = mad(dt, ball.velocity.x, ball.position.x);
    ball.position.y = mad(dt, ball.velocity.y, ball.position.y);
    rebound(ball.position.x, ball.velocity.x, room.x, pitch.bounce);
    rebound(ball.position.y, ball.velocity.y, room.y, pitch.bounce);
    ball.orientation = turn(ball.orientation, ball.spin * dt);
    play.ball = ball;
}
