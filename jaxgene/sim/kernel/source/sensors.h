// The sensors of every sphere, in that sphere's own frame. Only those in `wanted` are read.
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
                  NEAREST = int(Sensor::nearest_enemy_distance),
                  CENTRE = int(Sensor::centre_distance), ANGLE = int(Sensor::joint_angle),
                  SPEED = int(Sensor::joint_velocity);
    const Vecs& offset = own.posture.offset;
    Vecs others = enemy.posture.offset + (enemy.state.centre - own.state.centre);
    if (wanted >> ROOT & BEARING)
        look(own.posture, lane(others, 0) - offset, wanted >> ROOT, readings + ROOT);
    if (wanted >> CENTRE & BEARING)
        look(own.posture, (offset + own.state.centre) * -1.f, wanted >> CENTRE, readings + CENTRE);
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
        if (wanted >> TOUCHED & 1) readings[TOUCHED] = where(clearance < 0.f, 1.f);
        look(own.posture, gather(others, nearest) - offset, wanted >> NEAREST, readings + NEAREST);
    }
    if (wanted >> ANGLE & 1) readings[ANGLE] = own.state.angle;
    if (wanted >> SPEED & 1) readings[SPEED] = own.state.speed;
}

// The finaliser of MurmurHash3.
template <class T>
FN T scramble(T x) {
    x = (x ^ x >> 16u) * 0x85ebca6bu;
    x = (x ^ x >> 13u) * 0xc2b2ae35u;
    return x ^ x >> 16u;
}

// Noise is a hash of the seed, the step, the seat, the sensor and the sphere, so it needs no state.
STAGE void add_noise(const row::Game& game, u32 steps, u32 seat, u32 wanted, Real* readings) {
    u32 key = scramble(game.seed ^ scramble(2 * steps + seat));
    for (int k = 0; k < SENSOR_COUNT; k++) {
        if (!(wanted >> k & 1)) continue;
        Bits bits = scramble(lane_number() + (key + k * MAX_SPHERES));
        Real uniform = real_of(bits >> 9u | 0x40000000u) - 3.f;  // from -1 to 1
        readings[k] = mad(uniform, game.sensor_noise * sensor_range(k), readings[k]);
    }
}

// Those that are `wanted` and that the game has. The others keep their values.
FN void sense(const Scene& scene, int seat, const row::Game& game, u32 steps, u32 wanted,
              Real* readings) {
    wanted &= plays(scene, seat) ? game.senses : 0;
    sense(scene.sides[seat], scene.sides[1 - seat], wanted, readings);
    if (game.sensor_noise > 0) add_noise(game, steps, seat, wanted, readings);
}
