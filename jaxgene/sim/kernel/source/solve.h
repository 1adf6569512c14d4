// Contact impulses with Coulomb friction, by warm-started projected Gauss-Seidel.
#pragma once
#include "rows.h"

FN void press(Contact& contact, const Compliance& compliance, float friction) {
    auto [normal, first, second] = compliance.diagonal;
    // One step size for both tangents, so that friction ends up opposing the slip exactly.
    float spread = 0.5f * (first - second), across = compliance.across.z;
    float stiffest = 0.5f * (first + second) + square_root(mad(spread, spread, across * across));
    float dragged = friction * square_root(mad(compliance.across.x, compliance.across.x,
                                               compliance.across.y * compliance.across.y));
    normal = maximum(normal, (normal + dragged) * (1 / MAX_OVERSHOOT));
    // The small terms keep a pair that no joint can part from taking an unbounded impulse.
    contact.normal_mass = 1 / (mad(1e-3f, stiffest, normal) + 1e-9f);
    contact.tangent_mass = 1 / (stiffest + 1e-9f);
    contact.first_coupling = contact.tangent_mass * compliance.across.x;
    contact.second_coupling = contact.tangent_mass * compliance.across.y;
    contact.pressed = true;
}

// Many contacts are near but never press, so a response is worked out only once one does.
STAGE void press_own(Side& side, int slot, const World& world) {
    press(side.contacts[slot], respond(side, slot), world.friction);
}

STAGE void press_shared(Scene& scene, int slot, const World& world) {
    Compliance a = respond(scene.sides[0], slot), b = respond(scene.sides[1], slot);
    press(scene.sides[0].contacts[slot], {a.diagonal + b.diagonal, a.across + b.across},
          world.friction);
}

// Sets the impulse to start from, and the parting speed to aim for. Says whether there is one.
FN bool begin_contact(Contact& contact, const Impulses& last, int& cursor, float inherited,
                      float inverse_mass, float rate) {
    while (cursor < last.count && last.kept[cursor].key < contact.key) cursor++;
    bool known = cursor < last.count && last.kept[cursor].key == contact.key;
    contact.impulse = known ? last.kept[cursor].impulse * inherited : Vec{};
    float push_out = minimum(PUSH_OUT * maximum(-contact.gap - SLOP, 0.f) * rate, PUSH_OUT_SPEED);
    float free = maximum(1 - contact.impulse.x * inverse_mass * (1 / WEDGED), 0.f);
    contact.target_velocity = free * push_out - maximum(contact.gap, 0.f) * rate;
    contact.pressed = false;
    return known;
}

// One factor for all of a fight's impulses, so that those which cancel still do.
FN float inherited_share(const Scene& scene, float dt) {
    const Side &a = scene.sides[0], &b = scene.sides[1];
    float speed =
        maximum(a.last.largest, b.last.largest) * minimum(a.body.inverse_mass, b.body.inverse_mass);
    return minimum(MAX_INHERITED / maximum(speed, 1e-9f), dt / scene.last_step);
}

STAGE void begin_contacts(Scene& scene, float dt, const World& world) {
    float inherited = inherited_share(scene, dt), rate = 1 / dt;
    Side &a = scene.sides[0], &b = scene.sides[1];
    for (Side& side : scene.sides) side.turning = times(side.inertia.inverse_locked, units(SPIN));
    for (int slot = 0, cursor = 0; slot < scene.shared_count; slot++) {
        Contact& contact = a.contacts[slot];
        Matrix frame = frame_of(contact.normal),
               opposite{frame.x * -1.f, frame.y * -1.f, frame.z * -1.f};
        a.jacobian[slot] = shared_rows(a, contact.sphere, frame, contact.gap);
        b.jacobian[slot] = shared_rows(b, contact.other, opposite, contact.gap);
        if (!begin_contact(contact, a.last, cursor, inherited,
                           minimum(a.body.inverse_mass, b.body.inverse_mass), rate))
            continue;
        press_shared(scene, slot, world);
        for (Side& side : scene.sides) push(side.speeds, side.response[slot], contact.impulse);
    }
    for (Side& side : scene.sides)
        for (int slot = scene.shared_count, cursor = 0; slot < side.contact_count; slot++) {
            Contact& contact = side.contacts[slot];
            side.jacobian[slot] = contact.other == contact.sphere ? floor_rows(side, contact.sphere)
                                                                  : inner_rows(side, contact);
            if (!begin_contact(contact, side.last, cursor, inherited, side.body.inverse_mass, rate))
                continue;
            press_own(side, slot, world);
            push(side.speeds, side.response[slot], contact.impulse);
        }
}

FN bool is_slack(const Contact& contact, Vec velocity) {
    return contact.impulse.x == 0 && velocity.x >= contact.target_velocity;
}

// Pushes just enough not to sink, then rubs within the cone. Gives the change of impulse.
FN Vec project(Contact& contact, Vec velocity, const World& world, bool& unsettled) {
    Vec old = contact.impulse;
    // Arranged for the shortest chain of dependent operations, which is what a sweep waits for.
    float pushed = maximum(-old.x, mad(-contact.normal_mass, velocity.x,
                                       contact.normal_mass * contact.target_velocity));
    float first =
        mad(-contact.first_coupling, pushed, mad(-contact.tangent_mass, velocity.y, old.y));
    float second =
        mad(-contact.second_coupling, pushed, mad(-contact.tangent_mass, velocity.z, old.z));
    float normal = old.x + pushed, cone = world.friction * normal;
    float square = mad(first, first, mad(second, second, 1e-30f));
    float share = minimum(cone / square * square_root(square), 1.f);
    contact.impulse = {normal, share * first, share * second};
    unsettled |= magnitude(pushed) > world.solver_tolerance * contact.normal_mass;
    return {pushed, mad(share, first, -old.y), mad(share, second, -old.z)};
}

FN void visit_own(Side& side, int slot, Speeds& speeds, const World& world, bool& unsettled) {
    Contact& contact = side.contacts[slot];
    Vec velocity = sum(velocity_terms(side.jacobian[slot], speeds));
    if (is_slack(contact, velocity)) return;
    if (!contact.pressed) press_own(side, slot, world);
    push(speeds, side.response[slot], project(contact, velocity, world, unsettled));
}

// Sweeps until a creature's contacts are within tolerance. Two that touch stop together.
STAGE void sweep_contacts(Scene& scene, const World& world) {
    Side &a = scene.sides[0], &b = scene.sides[1];
    Speeds first = a.speeds, second = b.speeds;
    int shared = scene.shared_count, ends[2] = {a.contact_count, b.contact_count};
    for (u32 sweep = 1; sweep <= world.solver_sweeps && (ends[0] || ends[1]); sweep++) {
        bool unsettled[2] = {};
        for (int slot = 0; slot < shared; slot++) {
            Contact& contact = a.contacts[slot];
            Vec velocity = sum(velocity_terms(a.jacobian[slot], first) +
                               velocity_terms(b.jacobian[slot], second));
            if (is_slack(contact, velocity)) continue;
            if (!contact.pressed) press_shared(scene, slot, world);
            Vec change = project(contact, velocity, world, unsettled[0]);
            push(first, a.response[slot], change), push(second, b.response[slot], change);
        }
        // The sides take turns, so that one's chain of dependent operations hides the other's.
        for (int slot = shared; slot < ends[0] || slot < ends[1]; slot++) {
            if (slot < ends[0]) visit_own(a, slot, first, world, unsettled[0]);
            if (slot < ends[1]) visit_own(b, slot, second, world, unsettled[1]);
        }
        for (int k = 0; k < 2; k++)
            if (sweep >= MIN_SWEEPS && !unsettled[k] && !(shared && unsettled[1 - k])) ends[k] = 0;
    }
    a.speeds = first, b.speeds = second;
}

FN void keep_impulses(Side& side, int first_slot) {
    Impulses& last = side.last;
    int count = 0;
    float largest = 0;
    for (int slot = first_slot; slot < side.contact_count; slot++) {
        const Contact& contact = side.contacts[slot];
        last.kept[count] = {contact.key, contact.impulse};
        count += contact.impulse.x > 0;
        largest = maximum(contact.impulse.x, largest);
    }
    last.count = count, last.largest = largest;
}

FN void solve_contacts(Scene& scene, float dt, const World& world) {
    begin_contacts(scene, dt, world);
    sweep_contacts(scene, world);
    keep_impulses(scene.sides[0], 0), keep_impulses(scene.sides[1], scene.shared_count);
}
