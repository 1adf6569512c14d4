"""A plain interpreter of genotypes, which shares nothing with the packed brain."""

import math

from jaxgene.genome.sensors import PAPER_SENSORS


def compute(neuron, inputs, last, last_input, time, dt):
    a, b, c = [*inputs, 0.0, 0.0, 0.0][:3]
    p, q, r = [*neuron.parameters, 0.0, 0.0, 0.0][:3]
    value = {
        "add": lambda: a + b,
        "subtract": lambda: a - b,
        "multiply": lambda: a * b,
        "divide": lambda: a / (min(b, -1e-3) if b < 0 else max(b, 1e-3)),
        "sin": lambda: math.sin(a),
        "cos": lambda: math.cos(a),
        "atan": lambda: math.atan(a),
        "log": lambda: math.log(max(abs(a), 1e-3)),
        "exp": lambda: math.exp(min(a, 100)),
        "sigmoid": lambda: 0.5 + 0.5 * math.tanh(a / 2),
        "less_than": lambda: 1 if a < b else -1,
        "greater_than": lambda: 1 if a > b else -1,
        "if_greater_than": lambda: b if a > p else c,
        "integrate": lambda: last * (1 - p * dt) + a * dt,
        "differentiate": lambda: (a - last_input) / dt,
        "smooth": lambda: (p * last + dt * a) / (p + dt),
        "interpolate": lambda: a if c < 0 else b if c > 1 else (1 - c) * a + c * b,
        "min": lambda: min(a, b),
        "max": lambda: max(a, b),
        "sum_threshold": lambda: 1 if a + b + c > p else -1,
        "sine_wave": lambda: r * math.sin(math.tau * (p * time + q)),
        "saw_wave": lambda: r * (2 * ((p * time + q) % 1) - 1),
        "constant": lambda: p,
        "spinal": lambda: a,
    }[neuron.type]()
    return min(max(value, -10), 10)


def step(body, sensors, outputs, first_inputs, time, dt):
    """The next outputs and first inputs, each by (sphere, name), from `sensors` [spheres, 9]."""

    def read(i, source):
        if source is None:
            return 0.0
        if source.place == "child":
            found = [k for k, s in enumerate(body) if s.path == (*body[i].path, source.link)]
            if not found:
                return 0.0
            i = found[0]
        i = 0 if source.place == "root" else i
        if source.signal in PAPER_SENSORS:
            return source.weight * float(sensors[i][PAPER_SENSORS.index(source.signal)])
        return source.weight * outputs.get((i, source.signal), 0.0)

    new_outputs, new_inputs = {}, {}
    for i, sphere in enumerate(body):
        new_outputs[i, "motor"] = min(max(read(i, sphere.node.motor), -1), 1)
        for neuron in sphere.node.neurons:
            key, inputs = (i, neuron.id), [read(i, source) for source in neuron.inputs]
            if neuron.type == "spinal" and i:
                inputs = [read(sphere.parent, body[sphere.parent].node.spinal[neuron.channel])]
            memory = (outputs.get(key, 0.0), first_inputs.get(key, 0.0))
            new_outputs[key] = compute(neuron, inputs, *memory, time, dt)
            new_inputs[key] = [*inputs, 0.0][0]
    return new_outputs, new_inputs
