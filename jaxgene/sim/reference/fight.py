"""Advancing a batch of fights: sensors, brains, physics and the referee, under `vmap`."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.genome.neurons import OPCODES
from jaxgene.genome.settings import MAX_SPHERES
from jaxgene.phenotype.pack import FIRST_ADDED, FIRST_NEURON, FIRST_SENSOR, SIGNAL_COUNT
from jaxgene.settings.world import MAX_STEPS, MAX_SWEEPS
from jaxgene.sim.blocks import specs
from jaxgene.sim.constants import EVEN_SCORE, MAX_SUBSTEPS
from jaxgene.sim.reference import referee, reflexes, spheres
from jaxgene.sim.reference.algebra import FIGHTS, choose, opposite, while_any
from jaxgene.sim.reference.ball import at_start
from jaxgene.sim.reference.body import Command, Tree, View, build_tree
from jaxgene.sim.reference.brain import think
from jaxgene.sim.reference.sensors import Play, as_sensed, sense
from jaxgene.sim.types import Control, Data, Drive, Model, Signals, Spheres

T = TypeVar("T")


def batched(function: Callable[..., T]) -> Callable[..., T]:
    """From a function of one fight to one of rows. Accelerators would round products of matrices
    coarsely."""

    @functools.wraps(function)
    def of_rows(*rows: Any) -> T:
        with jax.default_matmul_precision("highest"):
            return jax.vmap(function, axis_name=FIGHTS)(*rows)

    return of_rows


def _physics(model: Model) -> Any:
    if model.engine != "brax":
        return spheres
    from jaxgene.sim.brax import physics  # Brax is slow to import

    return physics


def trees(model: Model) -> Tree:
    return jax.vmap(build_tree, (0, None))(model.body, model.world)


def blank_data(model: Model) -> Data:
    sizes = model.body.radius.shape[-1], model.brain.opcode.shape[-1]
    return jax.tree.map(lambda s: jnp.zeros(s.sized(*sizes), s.dtype), specs(Data, model.engine))


@batched
def begin(model: Model) -> Data:
    """The fight at waking."""
    physics, tree, blank = _physics(model), trees(model), blank_data(model)
    state = jax.vmap(physics.wake)(tree, model.start, blank.state)
    view, forfeit = jax.vmap(physics.view)(tree, state), model.start.unsettled
    root = model.start.position
    ball = at_start(model.pitch, blank.ball)
    stats = jax.tree.map(jnp.nan_to_num, referee.first_stats(tree, view, ball, blank.stats))
    data = blank.replace(
        done=forfeit.any(),
        state=state,
        ball=ball,
        stats=choose(
            forfeit.any(), blank.stats.replace(broken=forfeit, root=root, first_root=root), stats
        ),
        solver=blank.solver.replace(substeps=jnp.int32(1), last_step=model.world.time_step),
    )
    sensors = _sensors(tree, view, model, data, jnp.arange(2) ^ model.game.swapped)
    at_rest = (0 * view.velocity,) * 2 + (0 * view.speed,)
    woken = data.replace(spheres=_spheres(tree, view, at_rest, sensors))
    return choose(_is_sound(model, woken), woken, _refused(blank))


@batched
def advance(model: Model, data: Data, control: Control) -> Data:
    before, refused = data, ~data.done & ~_is_sound(model, data)

    def by_seat(sides: T) -> T:
        return choose(model.game.swapped, opposite(sides), sides)

    def reseated(data: Data) -> Data:
        return data.replace(**by_seat({k: getattr(data, k) for k in ("state", "signals", "stats")}))

    seated = model.replace(body=by_seat(model.body), brain=by_seat(model.brain))
    control = control.replace(drive=by_seat(control.drive), actions=by_seat(control.actions))
    data = _play(seated, reseated(data.replace(done=data.done | refused)), control)
    data = reseated(data).replace(spheres=by_seat(data.spheres))
    return choose(before.done, before, choose(refused, _refused(before), data))


def _refused(data: Data) -> Data:
    no = jnp.zeros(2, bool)
    stats = data.stats.replace(hit=no, out=no, arrived=no, scored=no, broken=~no)
    return data.replace(done=True, refused=True, stats=stats)


def _play(model: Model, data: Data, control: Control) -> Data:
    physics, tree, game = _physics(model), trees(model), model.game
    view_of = functools.partial(jax.vmap(physics.view), tree)
    actions = jnp.where(
        tree.jointed & (control.drive == Drive.actions)[:, None], control.actions, 0
    )

    def tick(carry: tuple[Array, Data]) -> tuple[Array, Data]:
        ticks, data = carry
        thought = brains(model, tree, view_of(data.state), data)
        given = data.signals.replace(motors=jnp.clip(actions, -1, 1))
        signals = choose(control.drive == Drive.brain, thought, given)
        command = Command(signals.motors, control.drive != Drive.limp)
        end = jnp.where(ticks < control.ticks, data.steps + game.steps_per_tick, 0)

        def going(data: Data) -> Array:
            return ~data.done & (data.steps < end)

        def step(data: Data) -> Data:
            moved, damage = physics.step(tree, data, command, model, going(data))
            state = choose(referee.playing(game), moved.state, data.state)
            moved = moved.replace(state=state, signals=signals)
            judged = referee.judge(tree, view_of(state), moved, model, damage)
            return choose(going(data), judged, data)

        return ticks + 1, while_any(going, step, data)

    start = (jnp.int32(0), data.replace(spheres=None))
    _, data = while_any(lambda carry: ~carry[1].done & (carry[0] < control.ticks), tick, start)
    motion = jax.vmap(physics.motion, (0, 0, None))(tree, data.state, data.solver.last_step)
    view = view_of(data.state)
    sensors = _sensors(tree, view, model, data, jnp.arange(2))
    return data.replace(spheres=_spheres(tree, view, motion, sensors))


def brains(model: Model, tree: Tree, view: View, data: Data) -> Signals:
    """Reads the sensors, and steps both brains."""
    time = data.steps * model.world.time_step
    sensors = _sensors(tree, view, model, data, jnp.arange(2))
    exact = jax.vmap(reflexes.signals)(
        tree, view, *opposite((tree, view)), _play_seen(model, data, jnp.arange(2))
    )
    weights = model.brain.reflexes * (model.brain.has_reflexes[:, None] & tree.jointed)[:, None]
    reflex = jax.vmap(reflexes.react, (0, 0, None, None, 0))(
        weights, exact, model.game, data.steps, jnp.arange(2)
    )
    signals = jax.vmap(think, (0, 0, 0, None, None, 0))(
        model.brain, data.signals, sensors, time, model.game.tick_seconds, reflex
    )
    return signals.replace(motors=jnp.where(tree.real, signals.motors, 0))


def _sensors(tree: Tree, view: View, model: Model, data: Data, seats: Array) -> Array:
    exact = jax.vmap(sense)(tree, view, *opposite((tree, view)), _play_seen(model, data, seats))
    return jax.vmap(as_sensed, (0, None, None, 0))(exact, model.game, data.steps, seats)


def _play_seen(model: Model, data: Data, seats: Array) -> Play:
    damage, limit = data.stats.damage, jnp.maximum(model.game.max_steps, 1)
    return Play(
        lead=(damage - damage[::-1]) / (damage.sum() + EVEN_SCORE),
        time_left=jnp.full(2, jnp.maximum(1 - data.steps / limit, 0)),
        ball=jnp.broadcast_to(data.ball.position, (2, 3)),
        goal=jnp.outer((0.5 - seats) * model.pitch.pitch_length, jnp.eye(3)[0]),
    )


def _spheres(tree: Tree, view: View, motion: tuple[Array, ...], sensors: Array) -> Spheres:
    seen = Spheres(view.position, view.orientation, *motion, sensors)  # type: ignore[call-arg]
    return choose(tree.real, seen, jax.tree.map(jnp.zeros_like, seen))


def _is_sound(model: Model, data: Data) -> Array:
    """The checks of the kernel's `batch.h`, so that both engines refuse the same fights."""
    body, brain, game, solver = model.body, model.brain, model.game, data.solver
    sphere, neuron = jnp.arange(body.radius.shape[1]), jnp.arange(brain.opcode.shape[1])
    size, neurons = body.size[:, None], brain.size[:, None]

    def within(values: Array, low: Any, high: Any) -> Array:
        return (low <= values) & (values <= high)

    def is_signal(number: Array) -> Array:
        added = within(number, FIRST_ADDED, SIGNAL_COUNT - 1)
        of_sphere = (within(number, 1, FIRST_NEURON - 1) | added) & (
            (number - FIRST_SENSOR) % MAX_SPHERES < size
        )
        return (number == 0) | of_sphere | within(number - FIRST_NEURON, 0, neurons - 1)

    wired = jax.vmap(is_signal, 2)(brain.sources).all(axis=0)
    jointed = within(body.parent, 0, jnp.maximum(sphere - 1, 0)) & is_signal(brain.motor_source)
    checks = [
        within(body.size, 1, len(sphere)) & within(brain.size, 0, len(neuron)),
        jointed | (sphere >= size),
        wired & within(brain.opcode, 0, len(OPCODES) - 1) | (neuron >= neurons),
        within(game.max_steps, 0, MAX_STEPS) & within(game.steps_per_tick, 1, MAX_STEPS),
        within(model.world.solver_sweeps, 0, MAX_SWEEPS) & within(data.steps, 0, MAX_STEPS),
        within(solver.substeps, 1, MAX_SUBSTEPS) & (solver.substeps & (solver.substeps - 1) == 0),
        within(solver.count, 0, len(solver.key)),
    ]
    return jnp.stack([check.all() for check in checks]).all()
