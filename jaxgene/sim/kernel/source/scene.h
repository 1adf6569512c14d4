// Two creatures on a floor: all that the physics holds of a fight.
#pragma once
#include "momentum.h"

// As the solver sees them. Lanes 0 to 2 of `whole` are the velocity of the centre of mass, lanes 3
// to 5 the locked spin, and the rest are zero.
constexpr int TRAVEL = 0, SPIN = 3, WHOLE_LANES = 6;
struct Speeds {
    Real joints, whole;
};
// One row along a contact's normal, and two along its tangents.
struct Rows {
    Vecs joints, whole;
};
struct StoredRows {
    Stored<Vecs> joints;
    Stored<Vecs, WHOLE_LANES + 1> whole;
    FN void operator=(const Rows& rows) { joints = rows.joints, whole = rows.whole; }
};
FN Rows own(const StoredRows& rows) { return {own(rows.joints), own(rows.whole)}; }

// A contact's velocity for each unit of its own impulse: a symmetric matrix.
struct Compliance {
    Vec diagonal;
    Vec across;  // normal with first tangent, normal with second, and first with second
};
FN Compliance operator+(const Compliance& a, const Compliance& b) {
    return {a.diagonal + b.diagonal, a.across + b.across};
}

// A pair that may touch within a step. One with the opponent has the same slot on both sides.
struct alignas(16) Contact {
    Vec impulse;            // N s, along the normal and the tangents
    float target_velocity;  // m/s, the least parting speed
    float normal_mass, tangent_mass, first_coupling, second_coupling;  // once it is `pressed`
    Vec normal;         // towards `sphere`; for a shared contact, towards that of seat 0
    float gap;          // m, negative for penetration
    u32 key;            // names the pair from step to step, and rises from slot to slot
    int sphere, other;  // the same, for the floor
    Compliance compliance;
    bool pressed;  // it has been, in this step, so its masses and response are filled in
};

// A contact's impulse in the last step, to start the next from.
struct alignas(16) LastImpulse {
    Vec impulse;
    u32 key;
};

struct Slot {
    StoredRows jacobian;  // contact velocity for each unit speed
    StoredRows response;  // speeds for each unit impulse
    Contact contact;
    LastImpulse last;  // of the contact that had this slot then
};
// A GPU keeps so many in shared memory. Six hold 86% of evolved creatures' contacts, and leave room
// for eight fights in a multiprocessor's 100 KB.
constexpr int USUAL_SLOTS = WIDTH == 16 ? 6 : 4;

// The slots that hold a `last`, and the largest of those impulses.
struct WarmStart {
    int first, end;
    float largest;
};

struct Side {
    Body body;
    State state;
    Posture posture;
    Inertia inertia;
    Speeds speeds;
    Vecs turning;  // the inverse of the locked inertia, in the lanes of the locked spin
    WarmStart warm;
    int contact_count;
    bool sunk;    // one of its contacts is deeper than SUNK
    int dropped;  // pairs that found no slot
    Table<Slot, SLOTS, USUAL_SLOTS> slots;
};

// What one creature can meet and see of the other.
struct Outline {
    Vecs offset;
    Real radius;
    Vec centre;
    int size;
    FN Mask real() const { return lane_number() < u32(size); }
};
FN Outline outline(const Side& side) {
    return {side.posture.offset, side.body.radius, side.state.centre, side.body.size};
}

struct Ball {
    Vec position, velocity, spin;
    Quat orientation;
};

// The ball's constants, and its walls.
struct Pitch {
    float radius, inverse_mass, bounce, resistance, length, width, goal_width;
};

// What few steps need, and a GPU so keeps out of its registers.
struct Play {
    bool with_ball;
    Ball ball, ball_before;  // this step
    Pitch pitch;
    u32 substeps_taken;
    float deepest_so_far;
    float step_before, settled_depth;  // `last_step` and `deepest`, as this step found them
    float damage[SIDES_A_THREAD];      // J, that each held side has dealt, up to the last good step
    float blows[SIDES_A_THREAD];       // and in this step
};

// The first held side keeps what there is only one of for a shared contact: its `Contact` and its
// last impulse.
struct Scene {
    Side sides[SIDES_A_THREAD];
    int shared_count;  // contacts between the two, which come first
    float deepest;     // penetration, as a share of the smaller radius
    bool touching;     // each other
    float found_for;   // s, the step that the contacts were found for
    float last_step;   // s
    int substeps;      // into which the next physics step is split
    bool solo;         // seat 1 is a placeholder, which is neither moved nor met
    Play* play;
};

FN void open(Side& side, int seat, u8*& scratch) {
    side.inertia.inverse.open(seat, scratch);
    side.slots.open(seat, scratch);
}

FN bool plays(const Scene& scene, int held) { return !(seat_of(held) && scene.solo); }
// The middle of the one that a held side attacks.
FN Vec goal_of(const Scene& scene, int held) {
    return {scene.play->pitch.length * (seat_of(held) ? -0.5f : 0.5f), 0, 0};
}

// From -1 to 1.
FN float lead_of(const Scene& scene, int held) {
    float own = scene.play->damage[held],
          other = of_enemy(held, [&](int k) { return scene.play->damage[k]; });
    return (own - other) / (own + other + EVEN_SCORE);
}

FN float time_left(const row::Game& game, u32 steps) {
    return maximum(1 - float(steps) / float(maximum(game.max_steps, 1u)), 0.f);
}

// How many of the held sides a step goes through.
FN int stepped(const Scene& scene) {
    return SIDES_A_THREAD == 2 && scene.solo ? 1 : SIDES_A_THREAD;
}
