"""Measures of the faults that evolution could live on: sinking, free energy and swimming."""

from collections.abc import Sequence

import numpy as np

from jaxgene.games.poses import padded
from jaxgene.phenotype.pack import Phenotype, joined_parents
from jaxgene.settings.rules import Rules
from jaxgene.sim.arena import Arena
from jaxgene.sim.frames import probe
from jaxgene.sim.motion import Motion
from jaxgene.sim.mujoco.scene import probe_mujoco

SUNK_DEPTH, SUNK_SECONDS = 0.1, 0.1  # deeper than this share of the smaller radius, for longer
_COAST_SECONDS, FLIGHT_SECONDS = 3.0, 2.0


def penetration(position: np.ndarray, pair: Sequence[Phenotype]) -> np.ndarray:
    """[T, contacts] each possible contact's depth as a share of its smaller radius, from positions
    [T, 2, S, 3]. A parent and its child are no contact."""
    centres = np.concatenate([position[:, k, : c.size] for k, c in enumerate(pair)], axis=1)
    radius = np.concatenate([creature.radius for creature in pair])
    parent = joined_parents(*pair)
    i, j = np.triu_indices(len(radius), 1)
    i, j = i[parent[j] != i], j[parent[j] != i]
    overlap = radius[i] + radius[j] - np.linalg.norm(centres[:, i] - centres[:, j], axis=-1)
    return np.hstack([1 - centres[..., 2] / radius, overlap / np.minimum(radius[i], radius[j])])


def stays_sunk(depth: np.ndarray, frame_seconds: float) -> bool:
    frames = round(SUNK_SECONDS / frame_seconds) + 1
    so_far = np.cumsum(np.vstack([np.zeros_like(depth[:1]), depth]) > SUNK_DEPTH, axis=0)
    return bool((so_far[frames:] - so_far[:-frames] == frames).any())


def energy_gains(
    arena: Arena, creature: Phenotype, pose: np.ndarray, commands: list[np.ndarray]
) -> np.ndarray:
    """Drive it on the floor by each list of commands [T, S], and cut the motors after 0.5 to 3 s.
    Gives the most that its energy then rose above its value at the cut, as a share of that."""
    rules = arena.rules
    cuts = np.array([rules.steps(seconds) for seconds in np.linspace(0.5, 3.0, len(commands))])
    steps = cuts.max() + rules.steps(_COAST_SECONDS)
    powered = np.arange(steps)[:, None] < cuts
    motion = probe(arena, *_alone(rules, creature, pose, commands, steps), powered)
    energy = motion.energy(rules.world.gravity)[..., 0]
    at_cut = np.maximum(energy[cuts - 1, np.arange(len(cuts))], 1e-9)
    return np.nan_to_num(np.where(powered, 0, energy).max(axis=0) / at_cut - 1, nan=1e9).clip(
        0, 1e9
    )


def flight_drift(
    arena: Arena, creature: Phenotype, pose: np.ndarray, commands: list[np.ndarray]
) -> dict[str, float]:
    """Drop it from rest with its motors on. Gives the farthest that its centre of mass strays from
    a falling sphere's, and the most angular momentum that it gains, here and in MuJoCo."""
    rules, high = arena.rules, pose.copy()
    high[2] += rules.world.gravity * FLIGHT_SECONDS**2 / 2 + 2 * creature.radius.sum() + 1
    pairs, start, drive = _alone(rules, creature, high, commands, rules.steps(FLIGHT_SECONDS))
    ours, theirs = probe(arena, pairs, start, drive), probe_mujoco(rules.world, pairs, start, drive)
    # The copy beside it has its motors at rest, so it falls as any unpowered sphere does.
    apart = ours.centre()[:, :, 0] - ours.centre()[:, :, 1]
    return {
        "centre_drift": _largest(apart - (start[:, 0, :3] - start[:, 1, :3])),
        "angular_momentum_drift": _spin_gained(ours),
        "mujoco_angular_momentum_drift": _spin_gained(theirs),
    }


def _spin_gained(motion: Motion) -> float:
    return _largest(motion.angular_momentum()[:, :, 0])


def _largest(vectors: np.ndarray) -> float:
    return float(np.nan_to_num(np.linalg.norm(vectors, axis=-1), nan=1e9).clip(0, 1e9).max())


def _alone(
    rules: Rules, creature: Phenotype, pose: np.ndarray, commands: list[np.ndarray], steps: int
) -> tuple[list[list[Phenotype]], np.ndarray, np.ndarray]:
    """A probe's arguments: the creature, with an idle copy out of its reach."""
    start = np.tile(pose, (len(commands), 2, 1))
    start[:, 1, 1] += 40 + 8 * creature.radius.sum()
    ticks = np.arange(steps) // rules.steps_per_tick
    drive = padded([own[ticks % len(own), : creature.size] for own in commands], steps)
    drive = np.stack([drive, np.zeros_like(drive)], axis=2).swapaxes(0, 1)
    return [[creature, creature]] * len(commands), start, drive
