// The referee: looks for endings and broken physics after every step, and keeps each seat's
// measures.
#pragma once
#include "scene.h"

// One seat, up to the last good step.
struct FighterStats {
    bool hit, out, arrived, broken;
    Real reach;    // m, from each sphere's surface to that of the enemy's root
    Real closest;  // the least of that so far
    Real work;
    Vec first_centre, centre;
    float first_reach, path, height_sum;
    u32 airborne_steps;
};

struct Referee {
    u32 steps, contact_steps;
    float still;  // seconds for which nothing has moved
    u32 overflow[2];
    FighterStats fighters[2];
};

FN Real reach_of(const Side& own, const Side& enemy) {
    Vec root = lane(enemy.posture.offset, 0) + (enemy.state.centre - own.state.centre);
    return length(own.posture.offset - root) - own.body.radius - lane(enemy.body.radius, 0);
}

FN void start_referee(Referee& referee, const Scene& scene) {
    referee = {};
    for (int k = 0; k < 2; k++) {
        FighterStats& stats = referee.fighters[k];
        const Side& side = scene.sides[k];
        stats.closest = stats.reach = reach_of(side, scene.sides[1 - k]);
        stats.first_reach = smallest(stats.reach, side.body.real);
        stats.first_centre = stats.centre = side.state.centre;
    }
}

FN void measure(FighterStats& stats, const Side& side, const Side& enemy) {
    const State& state = side.state;
    stats.reach = reach_of(side, enemy);
    stats.closest = minimum(stats.reach, stats.closest);
    stats.work = state.work;
    stats.path += length(state.centre - stats.centre);
    stats.centre = state.centre;
    stats.height_sum += state.centre.z;
    Real height = state.centre.z + side.posture.offset.z - side.body.radius;
    stats.airborne_steps += !vote(side.body.real & (height < TOUCH));
}

// Says whether the fight is over.
STAGE bool judge(Referee& referee, const Scene& scene, const row::Game& game, float dt) {
    bool moving = false;
    float from_centre[2] = {};  // of each root, over the floor and squared
    for (int k = 0; k < 2 && plays(scene, k); k++) {
        const Side& side = scene.sides[k];
        Vecs velocity = side.state.velocity + side.state.centre_velocity,
             position = side.posture.offset + side.state.centre;
        Real square = dot(velocity, velocity);
        Mask sound =
            (square <= game.speed_limit * game.speed_limit) & (dot(position, position) < FAR);
        from_centre[k] = lane(mad(position.x, position.x, position.y * position.y), 0);
        referee.fighters[k].broken = vote(side.body.real & !sound);
        moving |= vote(side.body.real & (square >= STILL_SPEED * STILL_SPEED)) != 0;
    }
    referee.steps++;
    if (referee.fighters[0].broken || referee.fighters[1].broken) return true;
    referee.contact_steps += scene.touching;
    referee.still = moving ? 0 : referee.still + dt;
    float time = float(referee.steps) * dt, overtime = maximum(time - game.sudden_death, 0.f);
    float ring = maximum(game.ring - game.ring_shrink * time, 0.f);
    float target = TOUCH + SUDDEN_DEATH_GROWTH * overtime;
    bool over = game.ends_at_rest && referee.still >= STILL_SECONDS;
    for (int k = 0; k < 2 && plays(scene, k); k++) {
        FighterStats& stats = referee.fighters[k];
        measure(stats, scene.sides[k], scene.sides[1 - k]);
        bool touches = vote(scene.sides[k].body.real & (stats.reach < target));
        stats.hit = touches && game.ends_on_hit && !(k && game.first_attacks);
        stats.out = game.ring > 0 && from_centre[k] > ring * ring;
        stats.arrived = from_centre[k] < game.goal * game.goal;
        over |= stats.hit | stats.out | stats.arrived;
    }
    return over || referee.steps >= game.max_steps;
}
