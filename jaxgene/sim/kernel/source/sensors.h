// The sensors of every sphere, in that sphere's own frame. Only those in `wanted` are read.
#pragma once
#include "scene.h"

constexpr u32 BEARING = 7;  // a distance, an azimuth and an elevation, as bits

using Readings = Stored<Real>*;

FN void look(const Posture& posture, Vecs apart, u32 wanted, Readings readings) {
    if (wanted & 1) readings[0] = length(apart);
    Vecs v = to_local(posture.orientation, apart);
    if (wanted & 2) readings[1] = arctangent(-v.y, v.x);
    if (wanted & 4) readings[2] = arctangent(v.z, square_root(mad(v.x, v.x, v.y * v.y)));
}

STAGE void read_sensors(const Scene& scene, int held, u32 wanted, Readings readings) {
    constexpr int TOUCHED = int(Sensor::touch), ROOT = int(Sensor::enemy_root_distance),
                  NEAREST = int(Sensor::nearest_enemy_distance),
                  CENTRE = int(Sensor::centre_distance), ANGLE = int(Sensor::joint_angle),
                  SPEED = int(Sensor::joint_velocity), BALL = int(Sensor::ball_distance),
                  GOAL = int(Sensor::goal_distance);
    const Side& side = scene.sides[held];
    const Vecs& offset = side.posture.offset;
    const Outline enemy = of_enemy(held, [&](int k) { return outline(scene.sides[k]); });
    Vecs others = enemy.offset + (enemy.centre - side.state.centre);
    Board board;
    auto&& centres = board.post(others);
    auto&& radii = board.post(enemy.radius);
    board.publish();
    Bits nearest = 0u;
    if (wanted & (1 << TOUCHED | BEARING << NEAREST)) {
        Real shortest = FAR, radius = side.body.radius + TOUCH;
        Real clearance = side.state.centre.z + offset.z - radius;
        LOOP (int j = 0; j < enemy.size; j++) {
            Vecs apart = lane(centres, j) - offset;
            Real square = dot(apart, apart), limit = radius + lane(radii, j);
            nearest = bits_where(square < shortest, j, nearest);
            shortest = minimum(square, shortest);
            clearance = minimum(mad(-limit, limit, square), clearance);
        }
        if (wanted >> TOUCHED & 1) readings[TOUCHED] = where(clearance < 0.f, 1.f);
    }
    constexpr u32 TARGETS = 1 << ROOT | 1 << NEAREST | 1 << CENTRE | 1 << BALL | 1 << GOAL;
    LOOP (u32 left = TARGETS & (wanted | wanted >> 1 | wanted >> 2); left; left &= left - 1) {
        int first = lowest_bit(left);
        Vec point = first == BALL   ? scene.play->ball.position
                    : first == GOAL ? goal_of(scene, held)
                                    : Vec{};
        Vecs apart = first >= CENTRE ? (offset + side.state.centre - point) * -1.f
                     : first == ROOT ? lane(centres, 0) - offset
                                     : gather(centres, nearest) - offset;
        look(side.posture, apart, wanted >> first, readings + first);
    }
    if (wanted >> ANGLE & 1) readings[ANGLE] = side.state.angle;
    if (wanted >> SPEED & 1) readings[SPEED] = side.state.speed;
}

// The finaliser of MurmurHash3.
template <class T>
FN T scramble(T x) {
    x = (x ^ x >> 16u) * 0x85ebca6bu;
    x = (x ^ x >> 13u) * 0xc2b2ae35u;
    return x ^ x >> 16u;
}

// Noise is a hash of the seed, the step, the seat, the sensor and the sphere, so it needs no state.
FN u32 noise_key(const row::Game& game, u32 steps, u32 seat) {
    return scramble(game.seed ^ scramble(2 * steps + seat));
}

// From -1 to 1.
FN Real noise(u32 key, int stream) {
    return real_of(scramble(lane_number() + (key + stream * MAX_SPHERES)) >> 9u | 0x40000000u) -
           3.f;
}

STAGE void add_noise(const row::Game& game, u32 steps, u32 seat, u32 wanted, Readings readings) {
    u32 key = noise_key(game, steps, seat);
    LOOP (int k = 0; k < SENSOR_COUNT; k++)
        if (wanted >> k & 1)
            readings[k] = mad(noise(key, k), game.sensor_noise * sensor_range(k), own(readings[k]));
}

// Those that are `wanted` and that the game has. The others keep their values.
FN void sense(const Scene& scene, int held, const row::Game& game, u32 steps, u32 wanted,
              Readings readings) {
    wanted &= plays(scene, held) ? game.senses : 0;
    if (!either(wanted)) return;
    read_sensors(scene, held, wanted, readings);
    constexpr int LEAD = int(Sensor::lead), TIME_LEFT = int(Sensor::time_left);
    if (either(wanted >> LEAD & 3)) {
        float lead = lead_of(scene, held);
        if (wanted >> LEAD & 1) readings[LEAD] = lead;
        if (wanted >> TIME_LEFT & 1) readings[TIME_LEFT] = time_left(game, steps);
    }
    if (game.sensor_noise > 0) add_noise(game, steps, seat_of(held), wanted, readings);
}
