"""Advancing fights, and reading them. These are pure JAX functions."""

import math
import numbers
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from flax import serialization
from jax import Array

from jaxgene.core.cores import core_count
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.trees import INT, Arrays
from jaxgene.games import COMBAT, compiled_as
from jaxgene.games.judging import judged
from jaxgene.sim import engines
from jaxgene.sim.blocks import KINDS, specs
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.types import TO_THE_END, Control, Data, Drive, Model, Spec

T = TypeVar("T")
_STATIC = ("engine", "definition", "arena")


def _to_state(tree: Arrays) -> dict[str, Any]:
    return {k: serialization.to_state_dict(v) for k, v in vars(tree).items() if k not in _STATIC}


def _from_state(tree: Arrays, state: dict[str, Any]) -> Arrays:
    parts = {k: v for k, v in vars(tree).items() if k not in _STATIC}
    return tree.replace(**serialization.from_state_dict(parts, state))


for _kind in KINDS:
    serialization.register_serialization_state(_kind, _to_state, _from_state)


@jax_defaults()
def advance(
    model: Model,
    data: Data | None,
    ticks: Any = 1,
    actions: Any = None,
    *,
    limp: Any = False,
    think: Any = False,
) -> Data:
    """The fights' `Data`, `ticks` brain steps later. Those that are done stay as they are. If
    `data` is None, the fights begin from the start poses in `model`.

    `actions` [F, 2, S] drive the motors in place of the brains, as shares of top speed, one for
    each sphere; the root's is ignored. A pair `(first, second)` of [F, S] arrays does so too, and
    None in it leaves that side to its brain. Where `limp` [F, 2] is true, the motors are off.
    Where `think` [F, 2] is true, a side follows its brain, whatever actions it is given.

        data = jaxgene.sim.advance(model, data, ticks=50)  # one second, by default
    """
    if not isinstance(model, Model) or not isinstance(data, Data | None):
        raise JaxgeneError("advance takes a Model and then a Data, as jaxgene.sim.make gives them.")
    if isinstance(ticks, numbers.Integral):
        if ticks < 0:
            raise JaxgeneError(f"ticks must be 0 or more, not {ticks}.")
        # None says that the JAX engine need not compile a step.
        ticks = None if data is None and not ticks else min(int(ticks), TO_THE_END)
    if isinstance(actions, tuple):
        actions = tuple(None if side is None else jnp.asarray(side) for side in actions)
    elif actions is not None:
        actions = jnp.asarray(actions)
    # The engines read only the arrays, so one program serves every game.
    alike = compiled_as(model.definition)
    return _advance(model.replace(definition=alike), data, ticks, actions, limp, think)


@jax.jit
def _advance(
    model: Model, data: Data | None, ticks: Any, actions: Any, limp: Any, think: Any
) -> Data:
    batch = jnp.shape(model.game.swapped if data is None else data.done)
    sizes = jnp.shape(model.body.radius)[-1], jnp.shape(model.brain.opcode)[-1]
    game, model = model.definition, model.replace(definition=COMBAT)
    model = _checked("model", model, specs(Model, model.engine), batch, sizes)
    if data is not None:
        data = _checked("data", data, specs(Data, model.engine), batch, sizes)
    control = _control(batch, sizes[0], 0 if ticks is None else ticks, actions, limp, think)
    given = jax.lax.stop_gradient((model, data, control))
    if model.engine == "kernel":
        return engines.stepping_kernel().advance(*given, core_count())

    from jaxgene.sim.reference import fight

    rows = math.prod(batch)
    model, data, control = jax.tree.map(lambda x: x.reshape(rows, *x.shape[len(batch) :]), given)
    model = model.replace(definition=game)
    data = fight.begin(model) if data is None else data
    data = data if ticks is None else fight.advance(model, data, control)
    return jax.tree.map(lambda x: x.reshape(batch + x.shape[1:]), data)


def _checked(name: str, tree: T, wanted: Any, batch: tuple[int, ...], sizes: tuple[int, int]) -> T:
    """With each array in its type, and repeated along the batch's axes if it lacks them."""

    def check(path: Any, spec: Spec, values: Any) -> Array:
        return _shaped(
            name + jax.tree_util.keystr(path), values, batch, spec.sized(*sizes), spec.dtype
        )

    if len({jax.tree.structure(tree), jax.tree.structure(wanted)}) > 1:
        raise JaxgeneError(
            f"{name} lacks an array, holds something else in place of one, or is for other physics."
        )
    return jax.tree.map_with_path(check, wanted, tree)


def _shaped(name: str, values: Any, batch: tuple, own: tuple, dtype: Any) -> Array:
    shape = jnp.shape(values)
    outer = shape[: max(len(shape) - len(own), 0)]
    repeats = all(n in (1, m) for n, m in zip(outer[::-1], batch[::-1], strict=False))
    if shape[len(outer) :] != own or len(outer) > len(batch) or not repeats:
        raise JaxgeneError(
            f"{name} has the shape {shape}, not {batch + own}. Keep each array's shape, and add "
            "axes with jax.vmap."
        )
    return jnp.broadcast_to(jnp.asarray(values).astype(dtype), batch + own)


def _control(
    batch: tuple[int, ...], spheres: int, ticks: Any, actions: Any, limp: Any, think: Any
) -> Control:
    if not jnp.issubdtype(jnp.result_type(ticks), jnp.integer):
        raise JaxgeneError("ticks must be a whole number.")
    if not isinstance(actions, tuple | None):
        given = [True, True]
        actions = _shaped("actions", actions, batch, (2, spheres), jnp.float32)
    elif len(sides := actions or (None, None)) == 2:
        given = [side is not None for side in sides]
        each = [np.zeros(spheres) if side is None else side for side in sides]
        each = [_shaped("a side's actions", x, batch, (spheres,), jnp.float32) for x in each]
        actions = jnp.stack(each, axis=-2)
    else:
        raise JaxgeneError("give actions as one array, or as a pair with one for each side.")
    thinks = _shaped("think", think, (*batch, 2), (), bool)
    drive = jnp.where(
        _shaped("limp", limp, (*batch, 2), (), bool),
        Drive.limp.value,
        jnp.where(np.array(given) & ~thinks, Drive.actions.value, Drive.brain.value),
    )
    ticks = _shaped("ticks", ticks, batch, (), INT)
    return Control(ticks, drive.astype(INT), actions, jnp.zeros(batch, bool))


def observe(model: Model, data: Data) -> Array:
    """[F, 2, S, 9]: the sensors of each side's spheres, as their brains read them. A game with
    sensors of the arena's centre has 12 columns. Those of padding read 0.

    It takes the `model` and `data` of `make` or `advance`. The units are in docs/model.md#sensors.

        sensors = jaxgene.sim.observe(model, data)
    """
    return data.spheres.sensors[..., : len(model.definition.observed)]


@jax_defaults()
@jax.jit
def results(model: Model, data: Data) -> dict[str, Array]:
    """A column [F] for `winner`, `seconds` and `overflow`, and for each side's `fitness`, `broken`
    and measures, as `fitness_a` and so on. A fight that is not done is scored as a draw so far.

    It takes the `model` and `data` of `make` or `advance`. The units are in docs/files.md#fights.

        winners = jaxgene.sim.results(model, data)["winner"]
    """
    columns: dict[str, Array] = {}
    for name, values in standing(model, data).items():
        sided = values.ndim > data.done.ndim
        columns |= (
            {f"{name}_a": values[..., 0], f"{name}_b": values[..., 1]} if sided else {name: values}
        )
    return columns


def standing(model: Model, data: Data, xp: Any = jnp) -> dict[str, Any]:
    """What the game makes of the fights so far, by side. `xp` is NumPy for arrays on the host."""
    game = model.game
    limit = game.max_steps * model.world.time_step
    rules = {"fight_seconds": limit, "ring": game.ring, "consolation": game.consolation}
    rules = {name: xp.asarray(value)[..., None] for name, value in rules.items()}
    return judged(model.definition, data.stats, data.seconds, rules, data.done, xp)
