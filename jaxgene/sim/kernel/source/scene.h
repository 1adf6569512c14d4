// Two creatures on a floor: all that the physics holds of a fight.
#pragma once
#include "momentum.h"

// As the solver sees them. Lanes 0 to 2 of `whole` are the velocity of the centre of mass, and
// lanes 3 to 5 the locked spin.
constexpr int TRAVEL = 0, SPIN = 3;
struct Speeds {
    Real joints, whole;
};
// One row along a contact's normal, and two along its tangents.
struct Rows {
    Vecs joints, whole;
};

// A pair that may touch within a step. One with the opponent has the same slot on both sides.
struct Contact {
    u32 key;                // names the pair from step to step, and rises from slot to slot
    int sphere, other;      // the same, for the floor
    float gap;              // m, negative for penetration
    Vec normal;             // towards `sphere`; for a shared contact, towards that of side 0
    Vec impulse;            // N s, along the normal and the tangents
    float target_velocity;  // m/s, the least parting speed
    bool pressed;           // it has been, in this step, so the rest is filled in
    float normal_mass, tangent_mass, first_coupling, second_coupling;
};

// The last step's impulses, to start the next from.
struct Impulses {
    int count;
    float largest;
    struct {
        u32 key;
        Vec impulse;
    } kept[SLOTS];
};

struct Side {
    Body body;
    State state;
    Posture posture;
    Inertia inertia;
    Speeds speeds;
    Vecs turning;  // the inverse of the locked inertia, in the lanes of the locked spin
    Impulses last;
    int contact_count;
    Contact contacts[SLOTS];
    Rows jacobian[SLOTS];  // contact velocity for each unit speed
    Rows response[SLOTS];  // speeds for each unit impulse
};

struct Scene {
    Side sides[2];
    int shared_count;  // contacts between the two, which come first
    int dropped[2];    // pairs that found no slot
    float deepest;     // penetration, as a share of the smaller radius
    bool touching;     // each other
    float found_for;   // s, the step that the contacts were found for
    float last_step;   // s
    int substeps;      // into which the next physics step is split
    u32 substeps_taken;
    float deepest_so_far;
    bool solo;  // seat 1 is a placeholder, which is neither moved nor met
};

FN bool plays(const Scene& scene, int seat) { return !(seat && scene.solo); }
