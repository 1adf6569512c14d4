// What each contact means for the speeds of a creature.
#pragma once
#include "scene.h"

// The normal, then tangents that vary smoothly with it except near straight down.
FN Matrix frame_of(Vec n) {
    float pole = n.z > -0.9f ? 1.f : -1.f, bend = -1 / (pole + n.z);
    return {n,
            {1 + pole * n.x * n.x * bend, pole * n.x * n.y * bend, -pole * n.x},
            {n.x * n.y * bend, pole + n.y * n.y * bend, -n.y}};
}

// The velocity of a point of `sphere`, in world axes, for each unit speed.
FN Rows point_rows(const Side& side, int sphere, Vec point) {
    const Inertia& inertia = side.inertia;
    Real moves = side.body.moves[sphere];
    Vecs sweep = add_scaled(inertia.recoil * -1.f, inertia.sweep, moves);
    Vecs axle = add_scaled(inertia.counterturn * -1.f, side.posture.axle, moves);
    return {add_cross(sweep, axle, point), add_cross(units(TRAVEL), units(SPIN), point)};
}

FN Rows floor_rows(const Side& side, int sphere, Vec centre, float radius) {
    auto [joints, whole] = point_rows(side, sphere, {centre.x, centre.y, centre.z - radius});
    return {{joints.z, joints.x, joints.y}, {whole.z, whole.x, whole.y}};
}

// Halfway across the gap, from the centre of mass.
FN Vec point_of(Vec centre, float radius, Vec normal, float gap) {
    return centre - normal * mad(0.5f, gap, radius);
}

FN Rows shared_rows(const Side& side, int sphere, const Matrix& frame, float gap) {
    Vec point =
        point_of(lane(side.posture.offset, sphere), lane(side.body.radius, sphere), frame.x, gap);
    auto [joints, whole] = point_rows(side, sphere, point);
    return {times(frame, joints), times(frame, whole)};
}

// Between two spheres of one creature, only the joints between them count.
FN Rows inner_rows(const Side& side, const Contact& contact, Vec centre, float radius) {
    Vec point = point_of(centre, radius, contact.normal, contact.gap);
    Real moves = side.body.moves[contact.sphere] - side.body.moves[contact.other];
    Vecs travel = add_cross(side.inertia.sweep, side.posture.axle, point) * moves;
    return {times(frame_of(contact.normal), travel), {}};
}

FN Rows own_rows(const Side& side, const Contact& contact) {
    Vec centre = lane(side.posture.offset, contact.sphere);
    float radius = lane(side.body.radius, contact.sphere);
    if (contact.other == contact.sphere) return floor_rows(side, contact.sphere, centre, radius);
    return inner_rows(side, contact, centre, radius);
}

// Fills in the response of a slot.
FN Compliance respond(const Side& side, Slot& slot) {
    const auto &a = own(slot.jacobian.joints), &b = own(slot.jacobian.whole);
    Board board;
    auto &&joint_rows = board.post(a), &&whole_rows = board.post(b);
    board.publish();
    Vecs joints = {}, whole = where(lane_number() < u32(SPIN), b * side.body.inverse_mass);
    TIGHT_LOOP (int j = 1; j < side.body.span; j++)
        joints = add_scaled(joints, lane(joint_rows, j), own(side.inertia.inverse[j]));
    whole = add_scaled(whole, lane(whole_rows, SPIN), side.turning.x);
    whole = add_scaled(whole, lane(whole_rows, SPIN + 1), side.turning.y);
    whole = add_scaled(whole, lane(whole_rows, SPIN + 2), side.turning.z);
    slot.response = Rows{joints, whole};
    return {sum(Vecs{mad(a.x, joints.x, b.x * whole.x), mad(a.y, joints.y, b.y * whole.y),
                     mad(a.z, joints.z, b.z * whole.z)}),
            sum(Vecs{mad(a.x, joints.y, b.x * whole.y), mad(a.x, joints.z, b.x * whole.z),
                     mad(a.y, joints.z, b.y * whole.z)})};
}

// Each lane's part in the contact's velocity.
FN Vecs velocity_terms(const Slot& slot, const Speeds& speeds) {
    auto [joints, whole] = own(slot.jacobian);
    return add_scaled(whole * speeds.whole, joints, speeds.joints);
}

FN void push(Speeds& speeds, const Slot& slot, Vec impulse) {
    auto [joints, whole] = own(slot.response);
    speeds = {add_dot(speeds.joints, joints, impulse), add_dot(speeds.whole, whole, impulse)};
}
