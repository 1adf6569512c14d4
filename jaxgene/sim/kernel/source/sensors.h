// The nine sensors of every sphere, in that sphere's own frame. Only those in `wanted` are read.
#pragma once
#include "scene.h"

constexpr u32 BEARING = 7;  // a distance, an azimuth and an elevation, as bits

FN void look(const Posture& posture, Vecs apart, u32 wanted, Real* readings) {
    if (wanted & 1) readings[0] = length(apart);
    Vecs v = to_local(posture.orientation, apart);
    if (wanted & 2) readings[1] = arctangent(-v.y, v.x);
    if (wanted & 4) readings[2] = arctangent(v.z, square_root(mad(v.x, v.x, v.y * v.y)));
}

STAGE void sense(const Side& own, const Side& enemy, u32 wanted, Real* readings) {
    constexpr int TOUCHED = int(Sensor::touch), ROOT = int(Sensor::enemy_root_distance),
                  NEAREST = int(Sensor::nearest_enemy_distance);
    const Vecs& offset = own.posture.offset;
    Vecs others = enemy.posture.offset + (enemy.state.centre - own.state.centre);
    if (wanted >> ROOT & BEARING)
        look(own.posture, lane(others, 0) - offset, wanted >> ROOT, readings + ROOT);
    if (wanted & (1 << TOUCHED | BEARING << NEAREST)) {
        Bits nearest = 0u;
        Real shortest = FAR, radius = own.body.radius + TOUCH;
        Real clearance = own.state.centre.z + offset.z - radius;
        for (int j = 0; j < enemy.body.size; j++) {
            Vecs apart = lane(others, j) - offset;
            Real square = dot(apart, apart), limit = radius + lane(enemy.body.radius, j);
            nearest = bits_where(square < shortest, j, nearest);
            shortest = minimum(square, shortest);
            clearance = minimum(mad(-limit, limit, square), clearance);
        }
        readings[TOUCHED] = where(clearance < 0.f, 1.f);
        look(own.posture, gather(others, nearest) - offset, wanted >> NEAREST, readings + NEAREST);
    }
    readings[int(Sensor::joint_angle)] = own.state.angle;
    readings[int(Sensor::joint_velocity)] = own.state.speed;
}
