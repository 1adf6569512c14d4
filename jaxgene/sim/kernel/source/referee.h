// The referee: looks for hits and broken physics after every step, and keeps each seat's measures.
#pragma once
#include "scene.h"

// One seat, up to the last good step.
struct Account {
    bool hit, broken;
    Real reach;    // m, from each sphere's surface to that of the enemy's root
    Real closest;  // the least of that so far
    Real work;
    Vec first_centre, centre;
    float first_reach, path, heights;
    int airborne_steps;
};

struct Referee {
    u32 steps, good_steps, contact_steps;
    float still;  // seconds for which nothing has moved
    int overflow[2];
    Account accounts[2];
};

FN Real reach_of(const Side& own, const Side& enemy) {
    Vec root = lane(enemy.posture.offset, 0) + (enemy.state.centre - own.state.centre);
    return length(own.posture.offset - root) - own.body.radius - lane(enemy.body.radius, 0);
}

FN void begin_watch(Referee& referee, const Scene& scene) {
    referee = {};
    for (int k = 0; k < 2; k++) {
        Account& account = referee.accounts[k];
        const Side& side = scene.sides[k];
        account.closest = account.reach = reach_of(side, scene.sides[1 - k]);
        account.first_reach = smallest(account.reach, side.body.real);
        account.first_centre = account.centre = side.state.centre;
    }
}

FN void measure(Account& account, const Side& side, const Side& enemy) {
    const State& state = side.state;
    account.reach = reach_of(side, enemy);
    account.closest = least(account.reach, account.closest);
    account.work = state.work;
    account.path += length(state.centre - account.centre);
    account.centre = state.centre;
    account.heights += state.centre.z;
    Real height = state.centre.z + side.posture.offset.z - side.body.radius;
    account.airborne_steps += !vote(side.body.real & (height < TOUCH));
}

// Says whether the fight is over.
STAGE bool judge(Referee& referee, const Scene& scene, const Orders& o) {
    bool moving = false;
    for (int k = 0; k < 2; k++) {
        const Side& side = scene.sides[k];
        Vecs velocity = side.state.velocity + side.state.centre_velocity,
             position = side.posture.offset + side.state.centre;
        Real square = dot(velocity, velocity);
        Mask sound = (square <= o.speed_limit * o.speed_limit) & (dot(position, position) < FAR);
        referee.accounts[k].broken = vote(side.body.real & !sound);
        moving |= vote(side.body.real & (square >= STILL_SPEED * STILL_SPEED)) != 0;
    }
    referee.steps++;
    if (referee.accounts[0].broken || referee.accounts[1].broken) return true;
    referee.good_steps++;
    referee.contact_steps += scene.touching;
    referee.still = moving ? 0 : referee.still + o.time_step;
    bool relaxing = o.mode == Mode::relax, over = relaxing && referee.still >= STILL_SECONDS;
    for (int k = 0; k < 2; k++) {
        Account& account = referee.accounts[k];
        measure(account, scene.sides[k], scene.sides[1 - k]);
        account.hit = !relaxing && vote(scene.sides[k].body.real & (account.reach < TOUCH));
        over |= account.hit;
    }
    return over || referee.steps >= o.max_steps;
}

FN float finite(float x) { return magnitude(x) < FAR ? x + 0.f : 0.f; }

FN Verdict verdict_of(const Referee& referee, int k, const Body& body, float dt) {
    const Account &own = referee.accounts[k], &other = referee.accounts[1 - k];
    return {.steps = int(referee.steps),
            .hit = own.hit,
            .broken = own.broken,
            .overflow = referee.overflow[k],
            .reach = finite(smallest(own.reach, body.real)),
            .apart = finite(length(own.centre - other.centre)),
            .first_reach = finite(own.first_reach),
            .first_apart = finite(length(own.first_centre - other.first_centre)),
            .work = finite(sum(own.work)),
            .path = finite(own.path),
            .displacement = finite(length(own.centre - own.first_centre)),
            .closest = finite(most(smallest(own.closest, body.real), 0.f)),
            .contact_seconds = float(referee.contact_steps) * dt,
            .airborne_seconds = float(own.airborne_steps) * dt,
            .mean_height = finite(referee.good_steps ? own.heights / float(referee.good_steps)
                                                     : own.centre.z)};
}
