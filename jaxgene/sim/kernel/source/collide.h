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

FN void note_depth(float& deepest, float gap, float inverse_radius, float other_inverse_radius) {
    deepest = maximum(-gap * maximum(inverse_radius, other_inverse_radius), deepest);
}

// Gives a slot to each pair of `sphere` with one of `others`.
FN void list_pairs(Side& side, int& count, u32 first_key, int sphere, u32 others) {
    while (others) {
        int other = highest_bit(others);
        others ^= 1u << other;
        if (count == SLOTS) {
            side.dropped++;
            continue;
        }
        Contact& contact = side.slots[count++].contact;
        contact.key = first_key + key_of(sphere, other), contact.sphere = sphere,
        contact.other = other;
    }
}

FN void find_shared(Scene& scene, float horizon, float& deepest) {
    auto outline_of = [&](int k) { return outline(scene.sides[k]); };
    auto inverse_radius = [&](int k) { return scene.sides[k].body.details->inverse_radius; };
    auto reach_of = [&](int k) {
        const Side& side = scene.sides[k];
        return mad(horizon, length(side.state.velocity + side.state.centre_velocity),
                   side.body.radius + 0.5f * MARGIN);
    };
    const Outline a = of_seat(0, outline_of), b = of_seat(1, outline_of);
    const Real reach[] = {of_seat(0, reach_of), of_seat(1, reach_of)};
    const Real inverse_radii[] = {of_seat(0, inverse_radius), of_seat(1, inverse_radius)};
    // Along the line between the centres, a sphere must reach the nearest of the others.
    Vec between = b.centre - a.centre;
    float distance = length(between);
    Vecs others = b.offset + between;
    float nearest = smallest(mad(-distance, reach[1], dot(others, between)), b.real());
    u32 candidates = vote(a.real() & (mad(distance, reach[0], dot(a.offset, between)) >= nearest));
    Side& keeper = scene.sides[0];
    int count = 0;
    for (; either(candidates); candidates &= candidates - 1) {
        int i = lowest_bit(candidates);
        u32 near = vote(b.real() & within(others, reach[1], lane(a.offset, i), lane(reach[0], i)));
        list_pairs(keeper, count, 0, i, near);
    }
    if (seat_of(0)) keeper.dropped = 0;
    scene.shared_count = larger(count);

    Board board;
    auto &&firsts = board.post(a.offset), &&seconds = board.post(others);
    auto &&first_radii = board.post(a.radius), &&second_radii = board.post(b.radius);
    auto &&first_inverses = board.post(inverse_radii[0]),
         &&second_inverses = board.post(inverse_radii[1]);
    board.publish();
    bool touching = false;
    share_out(0, count, [&](int slot) {
        Contact& contact = keeper.slots[slot].contact;
        int i = contact.sphere, j = contact.other;
        measure_gap(contact, lane(firsts, i) - lane(seconds, j),
                    lane(first_radii, i) + lane(second_radii, j));
        note_depth(deepest, contact.gap, lane(first_inverses, i), lane(second_inverses, j));
        touching |= contact.gap < TOUCH;
    });
    scene.touching = largest_found(touching) > 0;
}

FN void find_own(Scene& scene, int k, float horizon, float& deepest) {
    Side& side = scene.sides[k];
    const Body& body = side.body;
    const State& state = side.state;
    const Vecs& offset = side.posture.offset;
    Real reach = mad(horizon, length(state.velocity), body.radius + 0.5f * MARGIN);
    Real height = state.centre.z + offset.z - body.radius;
    Board board;
    auto&& offsets = board.post(offset);
    auto &&reaches = board.post(reach), &&heights = board.post(height);
    auto &&radii = board.post(body.radius),
         &&inverse_radii = board.post(body.details->inverse_radius);
    board.publish();
    Bits pairs = 0u;
    LOOP (int j = 0; j < body.span - 1; j++)
        pairs |= bits_where(within(offset, reach, lane(offsets, j), lane(reaches, j)), 1u << j);
    Mask grounded =
        body.real &
        (mad(horizon, minimum(state.velocity.z + state.centre_velocity.z, 0.f), height) < MARGIN);
    pairs = (pairs & body.details->partners) | bits_where(grounded, Bits(1u) << lane_number());
    if (!plays(scene, k)) pairs = 0u;

    int count = scene.shared_count;
    for (u32 spheres = vote(pairs != 0u); either(spheres); spheres &= spheres - 1) {
        int i = lowest_bit(spheres);
        u32 near = lane(pairs, i);
        if (spheres) list_pairs(side, count, OWN_KEYS, i, near);
    }
    side.contact_count = count;
    share_out(scene.shared_count, count, [&](int slot) {
        Contact& contact = side.slots[slot].contact;
        int i = contact.sphere, j = contact.other;
        if (j == i)
            contact.gap = lane(heights, i);
        else
            measure_gap(contact, lane(offsets, i) - lane(offsets, j),
                        lane(radii, i) + lane(radii, j));
        note_depth(deepest, contact.gap, lane(inverse_radii, i), lane(inverse_radii, j));
    });
}

STAGE void find_contacts(Scene& scene, float dt) {
    barrier();
    scene.touching = false, scene.found_for = dt;
    for (Side& side : scene.sides) side.dropped = 0;
    scene.shared_count = scene.sides[LAST].contact_count = 0;
    float shared_depth = 0, deepest = 0;
    if (!scene.solo) find_shared(scene, TRAVEL_STEPS * dt, shared_depth);
    for (int k = 0; k < stepped(scene); k++) {
        float depth = shared_depth;
        find_own(scene, k, TRAVEL_STEPS * dt, depth);
        depth = largest_found(depth);
        scene.sides[k].sunk = depth > SUNK, deepest = maximum(depth, deepest);
    }
    scene.deepest = maximum(deepest, of_enemy(0, [&](int) { return deepest; }));
}
