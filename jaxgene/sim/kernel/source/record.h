// Writing frames. A seat's part of one is rows of `sphere_room` floats, with zeros for padding.
#pragma once
#include "batch.h"
#include "brain.h"
#include "scene.h"

// Where one fight's frames go.
struct Film {
    float* next;
    u32 frames_left;
};

FN void put(float*& to, const Body& body, const Orders& o, const Real* rows, int count) {
    for (int k = 0; k < count; k++, to += o.sphere_room)
        store(to, where(body.real, canonical(rows[k])), o.sphere_room);
}

FN void put_places(float*& to, const Side& side, const Orders& o) {
    auto [x, y, z] = side.posture.offset + side.state.centre;
    const Quats& q = side.posture.orientation;
    Real rows[] = {x, y, z, q.w, q.x, q.y, q.z};
    put(to, side.body, o, rows, POSE_HEAD);
}

FN bool take_frame(Film& film) { return film.frames_left && film.frames_left--; }

// Places, sensors and motor commands, then the neurons' outputs.
STAGE void record_frame(Film& film, const Scene& scene, const Brain (&brains)[2], const Orders& o) {
    if (!take_frame(film)) return;
    for (int k = 0; k < 2; k++) {
        const Brain& brain = brains[k];
        put_places(film.next, scene.sides[k], o);
        put(film.next, scene.sides[k].body, o, brain.signals + SENSOR_ROW, SENSOR_COUNT + 1);
        for (int b = 0, left = o.neuron_room; left > 0; b++, left -= WIDTH) {
            Real outputs = b < brain.block_count ? brain.signals[NEURON_ROW + b] : Real(0.f);
            store(film.next + b * WIDTH, canonical(outputs), least(left, WIDTH));
        }
        film.next += o.neuron_room;
    }
}

// Places, velocities, spins, joint angles and joint speeds. The inertia must be this pose's.
STAGE void record_motion(Film& film, const Scene& scene, const Orders& o) {
    if (!take_frame(film)) return;
    for (const Side& side : scene.sides) {
        Turning now = recover_speeds(side.body, side.inertia, side.state, scene.last_step);
        auto [relative, spin] = sphere_motion(side.body, side.posture, side.inertia,
                                              root_spin(side.inertia, now), now.joints);
        Vecs v = relative + side.state.centre_velocity;
        Real rows[] = {v.x, v.y, v.z, spin.x, spin.y, spin.z, side.state.angle, now.joints};
        put_places(film.next, side, o);
        put(film.next, side.body, o, rows, MOTION_ROWS - POSE_HEAD);
    }
}

// A pose as `arena/poses.py` has it.
STAGE void record_pose(Film& film, const Scene& scene, const Orders& o) {
    if (!take_frame(film)) return;
    for (const Side& side : scene.sides) {
        auto [x, y, z] = side.state.centre + lane(side.posture.offset, 0);
        const Quat& q = side.state.root;
        float head[] = {x, y, z, q.w, q.x, q.y, q.z};
        store(film.next, canonical(load<Real>(POSE_HEAD, [&](int i) { return head[i]; })),
              POSE_HEAD);
        film.next += POSE_HEAD;
        put(film.next, side.body, o, &side.state.angle, 1);
    }
}
