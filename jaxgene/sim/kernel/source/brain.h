// Stepping a brain, a lane to a neuron, with its wiring as data.
#pragma once
#include "functions.h"
#include "storage.h"

// Rows of `Brain::signals`: zeros, the sensors, the motor neurons, then the other neurons.
constexpr int SENSOR_ROW = 1, MOTOR_ROW = SENSOR_ROW + SENSOR_COUNT, NEURON_ROW = MOTOR_ROW + 1;
constexpr int MAX_BLOCKS = (MOST_NEURONS + WIDTH - 1) / WIDTH;

struct Wires {
    Bits index;  // into the signals
    Real weight;
};

static_assert(OPCODE_COUNT <= 32, "NeuronBlock::opcodes has a bit for each type of neuron");
struct NeuronBlock {
    u32 opcodes;  // a bit for each that occurs
    Bits opcode;
    Wires inputs[3];
    Real parameters[3];
    Real last_input;  // the first input, a brain step ago
    Real next;
};

struct Brain {
    int size, block_count;
    u32 sensors_read;  // a bit for each
    Wires motors;
    Table<Stored<Real>, NEURON_ROW + MAX_BLOCKS, 0> signals;
    NeuronBlock blocks[MAX_BLOCKS];
};

// Sets a bit in `read` for each sensor that a lane reads.
FN Wires connect(Bits source, Real weight, Bits& read) {
    constexpr u32 PAPER = PAPER_SENSORS;
    Bits kind = (source - u32(FIRST_SENSOR)) / u32(MAX_SPHERES),
         sphere = (source - u32(FIRST_SENSOR)) % u32(MAX_SPHERES);
    // SENSOR_COUNT, which is the motor neurons' row, for whatever is no sensor.
    Bits sensor =
        bits_where(source < u32(FIRST_ADDED), bits_where(kind < PAPER, kind, u32(SENSOR_COUNT)),
                   kind + (PAPER - FIRST_ADDED / MAX_SPHERES));
    read |= Bits(1u) << sensor;
    Bits of_sphere = bits_where(source != 0u, (sensor + u32(SENSOR_ROW)) * u32(WIDTH) + sphere);
    return {bits_where(source - u32(FIRST_NEURON) < u32(MAX_NEURONS),
                       source + u32(NEURON_ROW * WIDTH - FIRST_NEURON), of_sphere),
            weight};
}

// Of a brain's `size` neurons, how many are in a block.
FN int filled(int size, int block) { return minimum(size - block * WIDTH, WIDTH); }

// With every signal at zero.
STAGE void build_brain(Brain& brain, const row::Brain& given, int spheres) {
    brain.size = given.size, brain.block_count = (brain.size + WIDTH - 1) / WIDTH;
    Bits read = 0u;
    LOOP (int row = 0; row < NEURON_ROW + brain.block_count; row++) brain.signals[row] = 0.f;
    brain.motors =
        connect(load(given.motor_source, spheres), load(given.motor_weight, spheres), read);
    LOOP (int b = 0; b < brain.block_count; b++) {
        NeuronBlock& block = brain.blocks[b];
        int first = b * WIDTH, count = filled(brain.size, b);
        block.opcodes = 0;
        LOOP (int i = 0; i < count; i++) block.opcodes |= 1u << given.opcode[first + i];
        block.opcode =
            bits_where(lane_number() < u32(count), load(given.opcode + first, count), OPCODE_COUNT);
        block.last_input = 0.f;
        Real sources[3], weights[3];
        load(sources, (const float*)given.sources + 3 * first, count);
        load(weights, given.weights + 3 * first, count);
        load(block.parameters, given.parameters + 3 * first, count);
        for (int k = 0; k < 3; k++)
            block.inputs[k] = connect(bits_of(sources[k]), weights[k], read);
    }
    brain.sensors_read = 0;
    LOOP (int k = 0; k < SENSOR_COUNT; k++) brain.sensors_read |= u32(vote(has(read, k)) != 0) << k;
}

FN Real sign_of(Mask positive) { return where(positive, 1.f, -1.f); }

FN Real cycle(const Real (&parameters)[3], float time) {
    Real turns = parameters[0] * time + parameters[1];
    return turns - round_down(turns);
}

// The table of `genome/neurons.py`, which a test holds this to.
FN Real compute(Opcode opcode, const NeuronBlock& block, Real a, Real b, Real c, Real last,
                float time, float dt) {
    const auto& p = block.parameters;
    switch (opcode) {
        case Opcode::add:
            return a + b;
        case Opcode::subtract:
            return a - b;
        case Opcode::multiply:
            return a * b;
        case Opcode::divide:
            return a / where(b < 0.f, minimum(b, -TINY), maximum(b, TINY));
        case Opcode::sin:
            return sine(a);
        case Opcode::cos:
            return sine(a + PI / 2);
        case Opcode::atan:
            return arctangent(a, 1.f);
        case Opcode::log:
            return logarithm(maximum(magnitude(a), TINY));
        case Opcode::exp:
            return exponential(minimum(a, 3.f));
        case Opcode::sigmoid:
            return 1.f / (1.f + exponential(minimum(-a, 30.f)));
        case Opcode::less_than:
            return sign_of(a < b);
        case Opcode::greater_than:
            return sign_of(a > b);
        case Opcode::if_greater_than:
            return where(a > p[0], b, c);
        case Opcode::integrate:
            return last + dt * (a - p[0] * last);
        case Opcode::differentiate:
            return (a - block.last_input) / dt;
        case Opcode::smooth:
            return last + (a - last) * dt / (dt + p[0]);
        case Opcode::interpolate:
            return a + (b - a) * minimum(maximum(c, 0.f), 1.f);
        case Opcode::min:
            return minimum(a, b);
        case Opcode::max:
            return maximum(a, b);
        case Opcode::sum_threshold:
            return sign_of(a + b + c > p[0]);
        case Opcode::sine_wave:
            return p[2] * sine(2 * PI * cycle(p, time));
        case Opcode::saw_wave:
            return p[2] * (2.f * cycle(p, time) - 1.f);
        case Opcode::constant:
            return p[0];
        case Opcode::spinal:
            break;
    }
    return a;
}

FN Real read(const Brain& brain, const Wires& wires) {
    return look_up(&brain.signals[0], wires.index) * wires.weight;
}

// Every neuron reads the fresh sensors, and the other neurons' previous outputs. A motor adds
// its `reflex` to its input.
STAGE void think(Brain& brain, float time, float dt, Real reflex) {
    barrier();
    LOOP (int k = 0; k < brain.block_count; k++) {
        NeuronBlock& block = brain.blocks[k];
        Real a = read(brain, block.inputs[0]), b = read(brain, block.inputs[1]),
             c = read(brain, block.inputs[2]);
        Real value = 0.f, last = own(brain.signals[NEURON_ROW + k]);
        for (u32 opcodes = block.opcodes; opcodes; opcodes &= opcodes - 1) {
            u32 opcode = lowest_bit(opcodes);
            value = where(block.opcode == opcode,
                          compute(Opcode(opcode), block, a, b, c, last, time, dt), value);
        }
        block.next = clamp(value, SIGNAL_LIMIT), block.last_input = a;
    }
    Real motors = clamp(read(brain, brain.motors) + reflex, 1.f);
    barrier();
    brain.signals[MOTOR_ROW] = motors;
    LOOP (int k = 0; k < brain.block_count; k++)
        brain.signals[NEURON_ROW + k] = brain.blocks[k].next;
}
