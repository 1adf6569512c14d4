"""Comparing and corrupting the trees of arrays that the engines take."""

import jax
import numpy as np

from jaxgene.sim import blocks
from jaxgene.sim.types import Control

_ODD_FLOATS = [np.nan, np.inf, -np.inf, -1, 0, 1e30, 1e-40]
_ODD_INTEGERS = [0, 1, 2, 3, 5, 9, 17, 33, 69, 137, 322, 1025, 1400, 2048, -1, 2**31 - 1, -(2**31)]


def differences(a, b):
    """The names of the arrays whose bits differ."""
    pairs = zip(jax.tree.leaves_with_path(a), jax.tree.leaves(b), strict=True)
    return [
        jax.tree_util.keystr(path)
        for (path, x), y in pairs
        if np.shape(x) != np.shape(y) or np.asarray(x).tobytes() != np.asarray(y).tobytes()
    ]


def rows(tree, index):
    return jax.tree.map(lambda array: np.asarray(array)[index], tree)


def control_for(model, ticks):
    fights, _, spheres = model.start.angle.shape
    actions = np.ones((fights, 2, spheres), np.float32)
    drive, restart = np.zeros((fights, 2), np.int32), np.zeros(fights, bool)
    return Control(np.full(fights, ticks, np.int32), drive, actions, restart)


def corrupted(tree, rng):
    """A copy with a few arrays changed, in one place or throughout. Indices and counts are the
    likelier targets."""
    leaves, structure = jax.tree.flatten(jax.tree.map(np.array, tree))
    odds = np.array([4.0 if leaf.dtype.kind == "i" else 1.0 for leaf in leaves])
    for k in rng.choice(len(leaves), rng.integers(1, 5), p=odds / odds.sum()):
        flat = leaves[k].reshape(-1)
        where = rng.integers(flat.size) if rng.random() < 0.7 else slice(None)
        flat[where] = rng.choice(
            {"f": _ODD_FLOATS, "i": _ODD_INTEGERS, "b": [0, 1]}[flat.dtype.kind]
        )
    return jax.tree.unflatten(structure, leaves)


def joined(given):
    """Blocks, or any other arrays, end to end as the kernel's handler takes them."""
    arrays = (np.asarray(x).tobytes() for x in jax.tree.leaves(given))
    return np.frombuffer(b"".join(x + bytes(-len(x) % 4) for x in arrays), np.int32).copy()


def data_words(shape):
    return sum(blocks.words(names, shape) for names in blocks.DATA)


def data_blocks(words, shape):
    return np.split(words, np.cumsum([blocks.words(names, shape) for names in blocks.DATA])[:-1])


def measures(steps, stats):
    """[F, 2, ...] by name, with the steps that each side took."""
    return vars(stats) | {"steps": np.column_stack([steps, steps])}
