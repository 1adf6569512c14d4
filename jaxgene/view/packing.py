"""A fight made small enough for a page. `js/fight.js` unpacks it.

A body is a rigid tree, so a frame holds only each root's pose and each joint's angle.
"""

import base64
import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.genome.creature import Creature
from jaxgene.genome.neurons import MOTOR
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.quaternions import multiply
from jaxgene.sim.recording import Recording
from jaxgene.view import scene, tally
from jaxgene.view.wiring import wiring_of

_INVERSE = np.array([1, -1, -1, -1])
_TIME_BYTES = 8  # of a frame
_RATES = (
    8,
    25,
)  # frames a second. At the least, a motor at its usual top speed turns by 72 degrees
_SHARED_RATE = 2000  # frames a second, of all a page's brief fights together


def pack_fight(
    fight: Recording, budget: int, signals: bool = True, pair: Sequence[Creature] | None = None
) -> dict[str, Any]:
    """Thinned to as many frames as fit in `budget` bytes; the viewer interpolates. With `signals`,
    it can show the brains, whose wiring is that of `pair`, or else the trajectory's own."""
    packed = _description(fight)
    spheres, labelled = len(fight.radius), len(fight.neuron_id)
    frame = 2 * (spheres + 14 + 7 * bool(fight.ball.size))
    if signals:
        wiring = wiring_of(pair, fight) if pair else getattr(fight, "wiring", {})
        packed |= {
            "signalNames": [*ALL_SENSORS[: fight.sensors.shape[-1]], MOTOR],
            "neurons": list(zip(fight.neuron_sphere, fight.neuron_id, strict=True)),
            "wiring": wiring or None,
        }
        frame += spheres * len(packed["signalNames"]) + labelled
    count = scene.frames_of(fight)
    room = max(budget - size_of(packed) - 20 * frame, budget // 4)
    frames = _every(math.ceil(count * (frame * 4 / 3 + _TIME_BYTES) / room), count)
    if signals:
        read = np.concatenate([fight.sensors[frames], fight.motor_command[frames, :, None]], -1)
        read = np.hstack([read.reshape(len(frames), -1), fight.neurons[frames, :labelled]])
        packed["signals"] = _rounded(np.nan_to_num(read), "u1")
    return packed | _motion(fight, frames, "<u2")


def pack_briefly(fight: Recording, among: int) -> dict[str, Any]:
    """For a page of `among` fights: no brains, few frames, and angles to 1.4 degrees."""
    count, rate = scene.frames_of(fight), np.clip(_SHARED_RATE / among, *_RATES)
    stride = max(int(count / max(fight.time[count - 1], 1) / rate), 1)
    return _description(fight) | _motion(fight, _every(stride, count), "u1")


def size_of(packed: Any) -> int:
    """In bytes, on a page."""
    return len(json.dumps(packed, separators=(",", ":")))


def _every(stride: int, count: int) -> list[int]:
    return sorted({*range(0, count, stride), count - 1})


def _description(fight: Recording) -> dict[str, Any]:
    names, finish, floor = scene.names_of(fight), scene.Finish.of(fight), scene.floor_of(fight)
    return {
        "names": names,
        "labels": scene.shortened(names, 24),
        "rule": scene.rule(fight),
        "ending": scene.ending(fight),
        "arena": getattr(fight, "arena", ""),  # a page of many fights says it once, itself
        "floor": floor._asdict(),
        "patches": [[colour.tolist(), *box] for colour, box in floor.patches()],
        "landmarks": scene.landmarks(fight),
        "flip": scene.flip(fight),
        "blows": tally.blows(fight),
        "finish": finish._asdict(),
        "ballRadius": fight.pitch[0],
        "radius": _short(fight.radius),
        "side": fight.side.tolist(),
        "parent": fight.parent.tolist(),
    }


def _motion(fight: Recording, frames: list[int], kind: str) -> dict[str, Any]:
    position, turn = fight.position[frames].astype(float), fight.orientation[frames].astype(float)
    roots, parent = fight.parent < 0, np.maximum(fight.parent, 0)
    back = turn[:, parent] * _INVERSE
    relative = multiply(back, turn)
    since = multiply(relative[0] * _INVERSE, relative)
    angle = 2 * np.arctan2(since[..., 3], since[..., 0]) % (2 * math.pi)
    arm = np.pad(position[0] - position[0, parent], ((0, 0), (1, 0)))
    arm = multiply(multiply(back[0], arm), back[0] * _INVERSE)[:, 1:]
    poses = np.concatenate([position[:, roots], turn[:, roots]], axis=-1)
    score = tally.Tally.of(fight)
    return {
        "tally": score._asdict() | {"values": _rounded(score.values[frames], "<u2")},
        "ball": _rounded(fight.ball[frames], "<u2") if fight.ball.size else None,
        "time": fight.time[frames].astype(float).round(4).tolist(),
        # For each sphere, in its parent's frame: where it is, and how it is turned at waking.
        "mounts": _rounded(np.hstack([arm, relative[0]]), "<u2"),
        "roots": _rounded(poses.reshape(-1, 7), "<u2"),
        "angles": _rounded(angle.reshape(-1, 1), kind),
    }


def _rounded(table: np.ndarray, kind: str) -> dict[str, Any]:
    """Whole numbers that span the range of each column."""
    low, high = table.min(axis=0).astype(float), table.max(axis=0).astype(float)
    step = np.maximum(high - low, 1e-9) / np.iinfo(kind).max
    data = np.round((table - low) / step).astype(kind)
    text = base64.b64encode(data.tobytes()).decode()
    return {"low": _short(low, 6), "step": _short(step, 6), "bytes": data.itemsize, "data": text}


def _short(values: np.ndarray, digits: int = 3) -> list[float]:
    return [float(f"{x:.{digits}g}") for x in values]
