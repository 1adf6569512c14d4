// Finding the pairs that may touch within a step.
#pragma once
#include "scene.h"

constexpr u32 OWN_KEYS = MAX_SPHERES * MAX_SPHERES;  // they follow those of shared contacts

FN u32 key_of(int sphere, int other) { return MAX_SPHERES * sphere + (MAX_SPHERES - 1 - other); }

FN Mask within(const Vecs& centres, Real reach, Vec centre, float own_reach) {
    Vecs apart = centres - centre;
    Real limit = reach + own_reach;
    return dot(apart, apart) < limit * limit;
}

FN void measure_gap(Contact& contact, Vec apart, float radii) {
    float distance = maximum(length(apart), 1e-9f);
    contact.gap = distance - radii;
    contact.normal = apart * (1 / distance);
}

FN void note_depth(Scene& scene, const Contact& contact, const Body& own, const Body& other) {
    float scale = maximum(lane(own.inverse_radius, contact.sphere),
                          lane(other.inverse_radius, contact.other));
    scene.deepest = maximum(-contact.gap * scale, scene.deepest);
}

FN void find_shared(Scene& scene, float horizon) {
    Side &a = scene.sides[0], &b = scene.sides[1];
    Real reach[2];
    for (int k = 0; k < 2; k++) {
        const Side& side = scene.sides[k];
        reach[k] = mad(horizon, length(side.state.velocity + side.state.centre_velocity),
                       side.body.radius + 0.5f * MARGIN);
    }
    // Along the line between the centres, a sphere must reach the nearest of the others.
    Vec between = b.state.centre - a.state.centre;
    float distance = length(between);
    Vecs others = b.posture.offset + between;
    float nearest = smallest(mad(-distance, reach[1], dot(others, between)), b.body.real);
    u32 candidates =
        vote(a.body.real & (mad(distance, reach[0], dot(a.posture.offset, between)) >= nearest));
    int count = 0;
    for (; candidates; candidates &= candidates - 1) {
        int i = lowest_bit(candidates);
        Vec here = lane(a.posture.offset, i);
        for (u32 near = vote(b.body.real & within(others, reach[1], here, lane(reach[0], i)));
             near;) {
            int j = highest_bit(near);
            near ^= 1u << j;
            if (count == SLOTS) {
                scene.dropped[0]++;
                continue;
            }
            Contact& contact = a.contacts[count++];
            contact.key = key_of(i, j), contact.sphere = i, contact.other = j;
            measure_gap(contact, here - lane(others, j),
                        lane(a.body.radius, i) + lane(b.body.radius, j));
            note_depth(scene, contact, a.body, b.body);
            scene.touching |= contact.gap < TOUCH;
        }
    }
    scene.shared_count = count;
}

FN void find_own(Scene& scene, int k, float horizon) {
    Side& side = scene.sides[k];
    const Body& body = side.body;
    const State& state = side.state;
    const Vecs& offset = side.posture.offset;
    Real reach = mad(horizon, length(state.velocity), body.radius + 0.5f * MARGIN);
    Bits pairs = 0u;
    for (int j = 0; j < body.size - 1; j++)
        pairs |= bits_where(within(offset, reach, lane(offset, j), lane(reach, j)), 1u << j);
    Real height = state.centre.z + offset.z - body.radius;
    Mask grounded =
        body.real &
        (mad(horizon, minimum(state.velocity.z + state.centre_velocity.z, 0.f), height) < MARGIN);
    pairs = (pairs & body.partners) | bits_where(grounded, Bits(1u) << lane_number());

    int count = scene.shared_count;
    for (u32 spheres = vote(pairs != 0u); spheres; spheres &= spheres - 1) {
        int i = lowest_bit(spheres);
        for (u32 near = lane(pairs, i); near;) {
            int j = highest_bit(near);
            near ^= 1u << j;
            if (count == SLOTS) {
                scene.dropped[k]++;
                continue;
            }
            Contact& contact = side.contacts[count++];
            contact.key = OWN_KEYS + key_of(i, j), contact.sphere = i, contact.other = j;
            if (j == i)
                contact.gap = lane(height, i);
            else
                measure_gap(contact, lane(offset, i) - lane(offset, j),
                            lane(body.radius, i) + lane(body.radius, j));
            note_depth(scene, contact, body, body);
        }
    }
    side.contact_count = count;
}

STAGE void find_contacts(Scene& scene, float dt) {
    scene.deepest = 0, scene.touching = false, scene.dropped[0] = scene.dropped[1] = 0;
    scene.found_for = dt;
    scene.shared_count = scene.sides[1].contact_count = 0;
    if (!scene.solo) find_shared(scene, TRAVEL_STEPS * dt);
    for (int k = 0; k < 2 && plays(scene, k); k++) find_own(scene, k, TRAVEL_STEPS * dt);
}
