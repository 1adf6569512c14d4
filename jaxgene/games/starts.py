"""Seeded starts. Imports no JAX.

A start is three numbers: each seat's turn away from the opponent, in radians, and the sideways
offset between them, as a share of the start gap. Whatever else a fight draws at random follows
from a hash of those three, so its logged start is all that a replay needs.
"""

import hashlib
import math

import numpy as np

from jaxgene.core import exact
from jaxgene.core.errors import JaxgeneError, whole_number


def key_of(*parts: object) -> np.uint64:
    digest = hashlib.blake2b("/".join(map(str, parts)).encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser: a whole batch of independent draws, each from its own key."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def seeds(starts: np.ndarray, purpose: str) -> np.ndarray:
    """[F] 64 random bits for each of `starts` [F, 3], independent for each purpose."""
    keys = np.full(len(starts), key_of(purpose))
    for column in np.ascontiguousarray(starts, np.float32).view(np.uint32).T:
        keys = _mix(keys ^ column)
    return keys


def uniform(starts: np.ndarray, purpose: str) -> np.ndarray:
    """[F] from 0 to 1."""
    return (seeds(starts, purpose) >> np.uint64(11)) / 2**53


def _draw(keys: np.ndarray, jitter: float, any_bearing: float) -> tuple[np.ndarray, np.ndarray]:
    """A start and a coin toss for each key. A share `any_bearing` of them face random ways."""
    drawn = (_mix(_mix(keys)[:, None] + np.arange(5, dtype=np.uint64)) >> np.uint64(11)) / 2**53
    turn = np.where(drawn[:, 3] < any_bearing, math.pi, math.radians(jitter))
    scale = np.column_stack([turn, turn, np.full_like(turn, exact.sin(math.radians(jitter)) / 2)])
    return ((2 * drawn[:, :3] - 1) * scale + 0.0).astype(np.float32), drawn[:, 4] < 0.5


def seat_pairs(
    pairs: np.ndarray,
    digests: np.ndarray,
    key: np.uint64,
    jitter: float,
    any_bearing: float,
    alternate: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Seats [F, 2] and starts [F, 3] for pairs of creatures, by their phenotypes' digests.

    Under one key, two phenotypes always meet in the same seats from the same start. Unless
    seats `alternate`, the first of each pair takes seat 0.
    """
    both = digests[pairs]
    starts, toss = _draw(_mix(both.min(axis=1) ^ key) ^ both.max(axis=1), jitter, any_bearing)
    swap = ((both[:, 0] > both[:, 1]) ^ toss) & alternate
    return np.where(swap[:, None], pairs[:, ::-1], pairs), starts


def checked(seed: object, any_bearing: object) -> tuple[int, bool]:
    """A user's choice of starts. A seed of 1.0 would otherwise give other starts than 1."""
    if np.ndim(any_bearing) or any_bearing not in (False, True):  # type: ignore[arg-type]
        raise JaxgeneError(f"any_bearing must be True or False, not {any_bearing!r:.60}.")
    return whole_number("seed", seed, -(2**128), 2**128), bool(any_bearing)


def series(
    pairs: np.ndarray,
    count: int,
    seed: int,
    jitter: float,
    any_bearing: bool,
    alternate: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Seats and starts for `count` fights of each pair, pair by pair. Unless seats `alternate`, the
    first of each pair takes seat 0."""
    seed, any_bearing = checked(seed, any_bearing)
    keys = _mix(np.arange(count, dtype=np.uint64)) ^ key_of("series", seed)
    starts, _ = _draw(keys, jitter, any_bearing)
    swap = ((np.arange(count) % 2 == 1) & alternate)[None, :, None]
    seats = np.where(swap, pairs[:, None, ::-1], pairs[:, None])
    return seats.reshape(-1, 2), np.tile(starts, (len(pairs), 1))
