// Stepping a brain, a lane to a neuron, with its wiring as data.
#pragma once
#include "functions.h"

// Rows of `Brain::signals`: zeros, the sensors, the motor neurons, then the other neurons.
constexpr int SENSOR_ROW = 1, MOTOR_ROW = SENSOR_ROW + SENSOR_COUNT, NEURON_ROW = MOTOR_ROW + 1;
constexpr int MOST_BLOCKS = (MAX_NEURONS + WIDTH - 1) / WIDTH;

struct Wires {
    Bits index;  // into the signals
    Real weight;
};

struct NeuronBlock {
    u32 opcodes;  // a bit for each that occurs
    Bits opcode;
    Wires inputs[3];
    Real parameters[3];
    Real last_input;  // the first input, a brain step ago
    Real next;
};

struct Brain {
    int block_count;
    u32 sensors_read;  // a bit for each
    Wires motors;
    Real signals[NEURON_ROW + MOST_BLOCKS];
    NeuronBlock blocks[MOST_BLOCKS];
};

FN Wires connect(Brain& brain, Bits source, Real weight) {
    Bits sensor = (source - u32(FIRST_SENSOR)) / u32(MAX_SPHERES),
         sphere = (source - u32(FIRST_SENSOR)) % u32(MAX_SPHERES);
    for (u32 k = 0; k < SENSOR_COUNT; k++) brain.sensors_read |= u32(vote(sensor == k) != 0) << k;
    Bits of_sphere = bits_where(source != 0u, (sensor + u32(SENSOR_ROW)) * u32(WIDTH) + sphere);
    return {bits_where(source < u32(FIRST_NEURON), of_sphere,
                       source + u32(NEURON_ROW * WIDTH - FIRST_NEURON)),
            weight};
}

STAGE void build_brain(Brain& brain, const Sphere* spheres, int size, const Neuron* neurons,
                       int count) {
    brain.block_count = (count + WIDTH - 1) / WIDTH;
    brain.sensors_read = 0;
    for (int row = 0; row < NEURON_ROW + brain.block_count; row++) brain.signals[row] = 0.f;
    brain.motors = connect(brain, load<Bits>(size, [&](int i) { return spheres[i].motor_source; }),
                           load<Real>(size, [&](int i) { return spheres[i].motor_weight; }));
    for (int b = 0; b < brain.block_count; b++) {
        NeuronBlock& block = brain.blocks[b];
        const Neuron* own = neurons + b * WIDTH;
        int filled = least(count - b * WIDTH, WIDTH);
        block.opcodes = 0;
        for (int i = 0; i < filled; i++) block.opcodes |= 1u << own[i].opcode;
        Bits opcode = load<Bits>(filled, [&](int i) { return own[i].opcode; });
        block.opcode = bits_where(lane_number() < u32(filled), opcode, OPCODE_COUNT);
        block.last_input = 0.f;
        for (int k = 0; k < 3; k++) {
            block.inputs[k] =
                connect(brain, load<Bits>(filled, [&](int i) { return own[i].sources[k]; }),
                        load<Real>(filled, [&](int i) { return own[i].weights[k]; }));
            block.parameters[k] = load<Real>(filled, [&](int i) { return own[i].parameters[k]; });
        }
    }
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
            return a / where(b < 0.f, least(b, -TINY), most(b, TINY));
        case Opcode::sin:
            return sine(a);
        case Opcode::cos:
            return sine(a + PI / 2);
        case Opcode::atan:
            return arctangent(a, 1.f);
        case Opcode::log:
            return logarithm(most(magnitude(a), TINY));
        case Opcode::exp:
            return exponential(least(a, 3.f));
        case Opcode::sigmoid:
            return 1.f / (1.f + exponential(least(-a, 30.f)));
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
            return a + (b - a) * least(most(c, 0.f), 1.f);
        case Opcode::min:
            return least(a, b);
        case Opcode::max:
            return most(a, b);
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
    return look_up(brain.signals, NEURON_ROW + brain.block_count, wires.index) * wires.weight;
}

// Every neuron reads the fresh sensors, and the other neurons' previous outputs.
STAGE void think(Brain& brain, float time, float dt) {
    for (int k = 0; k < brain.block_count; k++) {
        NeuronBlock& block = brain.blocks[k];
        Real a = read(brain, block.inputs[0]), b = read(brain, block.inputs[1]),
             c = read(brain, block.inputs[2]);
        Real value = 0.f, last = brain.signals[NEURON_ROW + k];
        for (u32 opcodes = block.opcodes; opcodes; opcodes &= opcodes - 1) {
            u32 opcode = lowest_bit(opcodes);
            value = where(block.opcode == opcode,
                          compute(Opcode(opcode), block, a, b, c, last, time, dt), value);
        }
        block.next = clamp(value, SIGNAL_LIMIT), block.last_input = a;
    }
    brain.signals[MOTOR_ROW] = clamp(read(brain, brain.motors), 1.f);
    for (int k = 0; k < brain.block_count; k++)
        brain.signals[NEURON_ROW + k] = brain.blocks[k].next;
}
