// Contact impulses with Coulomb friction, by warm-started projected Gauss-Seidel.
#pragma once
#include "rows.h"

FN void press(Contact& contact, float friction) {
    const Compliance& compliance = contact.compliance;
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

FN void respond_shared(Scene& scene, int i) {
    auto of_side = [&](int k) { return respond(scene.sides[k], scene.sides[k].slots[i]); };
    scene.sides[0].slots[i].contact.compliance = sum_of_sides(of_side);
}

// Many contacts are near but never press, so a response is worked out only once one does.
STAGE void press_own(const Side& side, Slot& slot, const World& world) {
    slot.contact.compliance = respond(side, slot);
    press(slot.contact, world.friction);
}

STAGE void press_shared(Scene& scene, int i, const World& world) {
    respond_shared(scene, i);
    press(scene.sides[0].slots[i].contact, world.friction);
}

// Sets the impulse that each contact starts from, and the parting speed that it aims for.
FN void warm_start(Side& side, int first, int shared, float inherited, float least_inverse_mass,
                   float rate) {
    int cursor = side.warm.first;
    share_out(first, side.contact_count, [&](int i) {
        Contact& contact = side.slots[i].contact;
        while (cursor < side.warm.end && side.slots[cursor].last.key < contact.key) cursor++;
        LastImpulse last = cursor < side.warm.end ? side.slots[cursor].last : LastImpulse{};
        contact.pressed = last.key == contact.key && last.impulse.x > 0;
        contact.impulse = contact.pressed ? last.impulse * inherited : Vec{};
        float inverse_mass = i < shared ? least_inverse_mass : side.body.inverse_mass;
        float push_out =
            minimum(PUSH_OUT * maximum(-contact.gap - SLOP, 0.f) * rate, PUSH_OUT_SPEED);
        float free = maximum(1 - contact.impulse.x * inverse_mass * (1 / WEDGED), 0.f);
        contact.target_velocity = free * push_out - maximum(contact.gap, 0.f) * rate;
    });
}

// Where the contacts start whose impulses a held side keeps.
FN int first_kept(const Scene& scene, int k) { return k ? scene.shared_count : 0; }

STAGE void warm_start(Scene& scene, float dt) {
    auto impulse = [&](int k) { return scene.sides[k].warm.largest; };
    auto inverse_mass = [&](int k) { return scene.sides[k].body.inverse_mass; };
    float least = minimum(of_seat(0, inverse_mass), of_seat(1, inverse_mass));
    // One factor for all of a fight's impulses, so that those which cancel still do.
    float speed = maximum(of_seat(0, impulse), of_seat(1, impulse)) * least;
    float inherited = minimum(MAX_INHERITED / maximum(speed, 1e-9f), dt / scene.last_step);
    for (int k = 0; k < SIDES_A_THREAD; k++)
        warm_start(scene.sides[k], first_kept(scene, k), scene.shared_count, inherited, least,
                   1 / dt);
}

STAGE void fill_rows(Scene& scene) {
    for (int k = 0; k < stepped(scene); k++)
        scene.sides[k].turning = times(scene.sides[k].inertia.inverse_locked, units(SPIN));
    LOOP (int i = 0; i < scene.shared_count; i++) {
        const Contact& contact = scene.sides[0].slots[i].contact;
        Matrix frame = frame_of(contact.normal);
#pragma unroll
        for (int k = 0; k < SIDES_A_THREAD; k++) {
            float sign = seat_of(k) ? -1.f : 1.f;
            scene.sides[k].slots[i].jacobian =
                shared_rows(scene.sides[k], seat_of(k) ? contact.other : contact.sphere,
                            {frame.x * sign, frame.y * sign, frame.z * sign}, contact.gap);
        }
    }
    for (Side& side : scene.sides)
        LOOP (int i = scene.shared_count, end = larger(side.contact_count); i < end; i++)
            side.slots[i].jacobian = own_rows(side, side.slots[i].contact);
}

// Applies the impulses that the contacts start from.
STAGE void press_again(Scene& scene, const World& world) {
    LOOP (int i = 0; i < scene.shared_count; i++) {
        const Contact& contact = scene.sides[0].slots[i].contact;
        if (!either(contact.pressed)) continue;
        respond_shared(scene, i);
        for (Side& side : scene.sides) push(side.speeds, side.slots[i], contact.impulse);
    }
    for (Side& side : scene.sides) {
        Speeds speeds = side.speeds;
        LOOP (int i = scene.shared_count, end = larger(side.contact_count); i < end; i++) {
            Slot& slot = side.slots[i];
            bool pressed = i < side.contact_count && slot.contact.pressed;
            if (either(pressed)) slot.contact.compliance = respond(side, slot);
            if (pressed) push(speeds, slot, slot.contact.impulse);
        }
        side.speeds = speeds;
    }
    // In a loop of their own, the roots and divisions of several contacts overlap.
    for (int k = 0; k < SIDES_A_THREAD; k++)
        share_out(first_kept(scene, k), scene.sides[k].contact_count, [&](int i) {
            Contact& contact = scene.sides[k].slots[i].contact;
            if (contact.pressed) press(contact, world.friction);
        });
}

FN bool is_slack(const Contact& contact, Vec velocity) {
    return (contact.impulse.x == 0) & (velocity.x >= contact.target_velocity);
}

// Pushes just enough not to sink, then rubs within the cone. Gives the change of impulse.
FN Vec project(Contact& contact, Vec old, Vec velocity, const World& world, bool& unsettled) {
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

FN void visit_shared(Scene& scene, int i, Speeds (&speeds)[SIDES_A_THREAD], const World& world,
                     bool& unsettled) {
    Contact& contact = scene.sides[0].slots[i].contact;
    Vec velocity = sum(
        sum_of_sides([&](int k) { return velocity_terms(scene.sides[k].slots[i], speeds[k]); }));
    if (either(is_slack(contact, velocity))) return;
    if (either(!contact.pressed)) press_shared(scene, i, world);
    Vec old = contact.impulse;
    barrier();
    Vec change = project(contact, old, velocity, world, unsettled);
    for (int k = 0; k < SIDES_A_THREAD; k++) push(speeds[k], scene.sides[k].slots[i], change);
}

FN void visit_own(const Side& side, Slot& slot, bool due, Speeds& speeds, const World& world,
                  bool& unsettled) {
    Contact& contact = slot.contact;
    Vec velocity = sum(velocity_terms(slot, speeds));
    bool presses = due && !is_slack(contact, velocity);
    if (!must_execute(presses)) return;
    if (either(presses && !contact.pressed)) press_own(side, slot, world);
    Vec old = contact.impulse;
    barrier();
    if (presses) push(speeds, slot, project(contact, old, velocity, world, unsettled));
}

// Sweeps until a creature's contacts are within tolerance. Two that touch stop together.
STAGE void sweep_contacts(Scene& scene, const World& world) {
    Speeds speeds[SIDES_A_THREAD];
    int shared = scene.shared_count, ends[SIDES_A_THREAD];
    for (int k = 0; k < SIDES_A_THREAD; k++)
        speeds[k] = scene.sides[k].speeds, ends[k] = scene.sides[k].contact_count;
    LOOP (u32 sweep = 1; sweep <= world.solver_sweeps; sweep++) {
        int end = larger(maximum(ends[0], ends[LAST]));
        if (!end) break;
        bool unsettled[SIDES_A_THREAD] = {};
        LOOP (int i = 0; i < shared; i++) visit_shared(scene, i, speeds, world, unsettled[0]);
        // The sides take turns, so that one's chain of dependent operations hides the other's.
        LOOP (int i = shared; i < end; i++)
#pragma unroll
            for (int k = 0; k < SIDES_A_THREAD; k++)
                if (Side& side = scene.sides[k]; must_execute(i < ends[k]))
                    visit_own(side, side.slots[i], i < ends[k], speeds[k], world, unsettled[k]);
        bool any = either(unsettled[0] || unsettled[LAST]);
        for (int k = 0; k < SIDES_A_THREAD; k++)
            if (sweep >= MIN_SWEEPS && !(shared ? any : unsettled[k])) ends[k] = 0;
    }
    for (int k = 0; k < SIDES_A_THREAD; k++) scene.sides[k].speeds = speeds[k];
}

FN void keep_impulses(Side& side, int first) {
    float largest = 0;
    share_out(first, side.contact_count, [&](int i) {
        Slot& slot = side.slots[i];
        slot.last = {slot.contact.impulse, slot.contact.key};
        largest = maximum(slot.contact.impulse.x, largest);
    });
    side.warm = {first, side.contact_count, largest_found(largest)};
}

FN void solve_contacts(Scene& scene, float dt, const World& world) {
    fill_rows(scene);
    warm_start(scene, dt);
    press_again(scene, world);
    sweep_contacts(scene, world);
    for (int k = 0; k < SIDES_A_THREAD; k++) keep_impulses(scene.sides[k], first_kept(scene, k));
}
