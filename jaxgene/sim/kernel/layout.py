"""The data that crosses to the kernel. Its header, `layout.h`, is generated from this."""

import enum

import numpy as np

from jaxgene.games.combat import VERDICT
from jaxgene.genome import neurons
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES
from jaxgene.phenotype import pack
from jaxgene.settings.world import MAX_STEPS, MAX_SWEEPS, WorldSettings
from jaxgene.sim import constants


class Mode(enum.IntEnum):
    fight = 0
    relax = 1  # limp and damped, until still; one frame, the last pose
    record = 2  # a fight, with a frame for each brain step and one for the end
    probe = 3  # by given commands, with no referee; a frame for each physics step


def _struct(words: str = "", floats: str = "") -> np.dtype:
    return np.dtype([(n, "<u4") for n in words.split()] + [(n, "<f4") for n in floats.split()])


SCRATCH_WORDS = 32
WORLD = [name for name, field in WorldSettings.model_fields.items() if field.annotation is float]
# The input is one array of 32-bit words that begins with the orders. Fields that end in `_at` are
# offsets into it. `frames` is the room for each fight's, and a ticket names a batch to `cancel`.
ORDERS = _struct(
    "mode fights seats_at frames sphere_room neuron_room max_steps steps_per_tick solver_sweeps "
    "threads ticket",
    f"{' '.join(WORLD)} damping speed_limit brain_step launch",
)
SEAT = _struct("spheres_at sphere_count neurons_at neuron_count pose_at commands_at")
SPHERE = np.dtype(
    [
        ("radius", "<f4"),
        ("parent", "<u4"),
        ("mount", "<f4", 4),
        ("motor_source", "<u4"),
        ("motor_weight", "<f4"),
    ]
)
NEURON = np.dtype(
    [("opcode", "<u4"), ("sources", "<u4", 3), ("weights", "<f4", 3), ("parameters", "<f4", 3)]
)
# The work of a fight, summed over its substeps, and its deepest penetration in radii.
TALLY = _struct(floats="substeps contacts visits deepest")
# `fought` is 0 if the input was refused, or the batch cancelled.
REPORT = np.dtype([("fought", "<u4"), ("verdicts", VERDICT, 2), ("tally", TALLY)])

_STRUCTS = {
    "Orders": ORDERS,
    "Seat": SEAT,
    "Sphere": SPHERE,
    "Neuron": NEURON,
    "Verdict": VERDICT,
    "Tally": TALLY,
    "Report": REPORT,
}
_TYPES = {np.dtype("<u4"): "u32", np.dtype("<i4"): "int", np.dtype("<f4"): "float"}
_ENUMS = {
    "Mode": {mode.name: mode.value for mode in Mode},
    "Opcode": neurons.OPCODES,
    "Sensor": {name: row for row, name in enumerate(neurons.SENSORS)},
}
_BATCH = """struct Batch {
    const u32* input;
    Report* reports;
    float* frames;
    u64 input_words, report_rows, frame_words;
};"""


def header() -> str:
    numbers = {name: value for name, value in vars(constants).items() if name.isupper()} | {
        "MAX_SPHERES": MAX_SPHERES,
        "MAX_NEURONS": MAX_NEURONS,
        "MAX_STEPS": MAX_STEPS,
        "MAX_SWEEPS": MAX_SWEEPS,
        "FIRST_SENSOR": pack.FIRST_SENSOR,
        "FIRST_NEURON": pack.FIRST_NEURON,
        "SENSOR_COUNT": len(neurons.SENSORS),
        "OPCODE_COUNT": len(neurons.OPCODES),
        "SIGNAL_LIMIT": neurons.SIGNAL_LIMIT,
        "TINY": neurons.TINY,
        "SCRATCH_WORDS": SCRATCH_WORDS,
    }
    lines = ["#pragma once", "using u32 = unsigned;", "using u64 = unsigned long long;"]
    lines += [f"constexpr {type(v).__name__} {name} = {v!r};" for name, v in numbers.items()]
    for name, members in _ENUMS.items():
        listed = ", ".join(f"{member} = {value}" for member, value in members.items())
        lines.append(f"enum class {name} : u32 {{ {listed} }};")
    types = _TYPES | {dtype: name for name, dtype in _STRUCTS.items()}
    for name, dtype in _STRUCTS.items():
        lines.append(f"struct {name} {{")
        for field in dtype.names or ():
            kind = "Mode" if field == "mode" else types[dtype[field].base]
            lines.append(f"    {kind} {field}{''.join(f'[{n}]' for n in dtype[field].shape)};")
        lines += ["};", f"static_assert(sizeof({name}) == {dtype.itemsize});"]
    return "\n".join([*lines, _BATCH, ""])
