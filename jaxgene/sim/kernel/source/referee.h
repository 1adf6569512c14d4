// The referee: looks for endings and broken physics after every step, and keeps each seat's
// measures.
#pragma once
#include "scene.h"

// One seat, up to the last good step.
struct FighterStats {
    bool hit, out, arrived, scored, broken;
    Real reach;    // m, from each sphere's surface to that of the enemy's root
    Real closest;  // the least of that so far
    Real work;
    Vec first_centre, centre, root;
    float first_reach, path, height_sum, ball_closest;
    u32 airborne_steps;
};

struct Referee {
    u32 steps, contact_steps;
    float still;  // seconds for which nothing has moved
    Vec ball;
    u32 overflow[SIDES_A_THREAD];
    FighterStats fighters[SIDES_A_THREAD];
};

FN Real reach_of(const Scene& scene, int held) {
    struct Root {
        Vec offset, centre;
        float radius;
    } enemy = of_enemy(held, [&](int k) {
        const Side& side = scene.sides[k];
        return Root{lane(side.posture.offset, 0), side.state.centre, lane(side.body.radius, 0)};
    });
    const Side& side = scene.sides[held];
    Vec root = enemy.offset + (enemy.centre - side.state.centre);
    return length(side.posture.offset - root) - side.body.radius - enemy.radius;
}

FN Vec root_of(const Side& side) { return lane(side.posture.offset, 0) + side.state.centre; }

// From a side's nearest surface to the ball's.
FN float ball_gap(const Side& side, const Play& play) {
    Real gap =
        length(side.posture.offset + (side.state.centre - play.ball.position)) - side.body.radius;
    return maximum(smallest(gap, side.body.real) - play.pitch.radius, 0.f);
}

FN void start_referee(Referee& referee, const Scene& scene) {
    referee = {};
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        FighterStats& stats = referee.fighters[k];
        const Side& side = scene.sides[k];
        stats.closest = stats.reach = reach_of(scene, k);
        stats.first_reach = smallest(stats.reach, side.body.real);
        stats.first_centre = stats.centre = side.state.centre;
        stats.root = root_of(side), stats.ball_closest = scene.play->with_ball ? FAR : 0;
    }
    referee.ball = scene.play->ball.position;
}

FN void measure(FighterStats& stats, const State& state, Real reach, bool airborne) {
    stats.reach = reach;
    stats.closest = minimum(reach, stats.closest);
    stats.work = state.work;
    stats.path += length(state.centre - stats.centre);
    stats.centre = state.centre;
    stats.height_sum += state.centre.z;
    stats.airborne_steps += airborne;
}

FN bool is_broken(const Referee& referee) {
    return either(referee.fighters[0].broken || referee.fighters[LAST].broken);
}

// Says whether there is a goal.
FN bool watch_ball(Referee& referee, const Scene& scene) {
    const Play& play = *scene.play;
    referee.ball = play.ball.position;
    bool goal = play.pitch.goal_width > 0 && magnitude(referee.ball.x) > 0.5f * play.pitch.length;
    for (int k = 0; k < SIDES_A_THREAD; k++) {
        FighterStats& stats = referee.fighters[k];
        stats.ball_closest = minimum(ball_gap(scene.sides[k], play), stats.ball_closest);
        stats.scored = goal && (referee.ball.x < 0) == bool(seat_of(k));
    }
    return goal;
}

// Says whether the fight is over.
STAGE bool judge(Referee& referee, const Scene& scene, const row::Game& game, float dt) {
    Play& play = *scene.play;
    bool moving = false;
    float from_centre[SIDES_A_THREAD] = {};  // of each root, over the floor and squared
    for (int k = 0; k < stepped(scene); k++) {
        const Side& side = scene.sides[k];
        Vecs velocity = side.state.velocity + side.state.centre_velocity,
             position = side.posture.offset + side.state.centre;
        Real square = dot(velocity, velocity);
        Mask sound =
            (square <= game.speed_limit * game.speed_limit) & (dot(position, position) < FAR);
        from_centre[k] = lane(mad(position.x, position.x, position.y * position.y), 0);
        bool broken = vote(side.body.real & !sound) || (side.sunk && game.ends_on_sinking);
        bool moves = vote(side.body.real & (square >= STILL_SPEED * STILL_SPEED));
        if (plays(scene, k)) referee.fighters[k].broken = broken, moving |= moves;
    }
    referee.steps++;
    if (is_broken(referee)) return true;
    referee.contact_steps += scene.touching;
    referee.still = either(moving) ? 0 : referee.still + dt;
    float time = float(referee.steps) * dt, overtime = maximum(time - game.sudden_death, 0.f);
    float ring = maximum(game.ring - game.ring_shrink * time, 0.f);
    float target = TOUCH + SUDDEN_DEATH_GROWTH * overtime;
    bool over = game.ends_at_rest && referee.still >= STILL_SECONDS;
    for (int k = 0; k < stepped(scene); k++) {
        const Side& side = scene.sides[k];
        Real reach = reach_of(scene, k);
        Real height = side.state.centre.z + side.posture.offset.z - side.body.radius;
        bool touches = vote(side.body.real & (reach < target));
        bool grounded = vote(side.body.real & (height < TOUCH));
        Vec root = root_of(side);
        if (!plays(scene, k)) continue;
        FighterStats& stats = referee.fighters[k];
        stats.root = root;
        measure(stats, side.state, reach, !grounded);
        stats.hit = touches && game.ends_on_hit && !(seat_of(k) && game.first_attacks);
        stats.out = game.ring > 0 && from_centre[k] > ring * ring;
        stats.arrived = from_centre[k] < game.goal * game.goal;
        play.damage[k] += play.blows[k];
        over |= stats.hit | stats.out | stats.arrived |
                (game.knockout > 0 && play.damage[k] >= game.knockout);
    }
    if (either(scene.play->with_ball)) over |= watch_ball(referee, scene);
    return either(over || referee.steps >= game.max_steps);
}
