"""Running the policies of agents between two ticks, on any backend."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgene.core import checksums
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.policy import Policy
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.sim.machine import devices
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.types import Control, Data, Drive

_BLOCK = 16  # observations a call of a policy
_programs = weakref.WeakKeyDictionary[Policy, Any]()


def observation_of(sensors: Any, spheres: int, names: tuple[str, ...]) -> Any:
    """From one side's readings [..., S, all sensors] to [..., spheres * len(names)]."""
    columns = [ALL_SENSORS.index(name) for name in names]
    picked = slice(len(names)) if columns == list(range(len(names))) else np.array(columns)
    return sensors[..., :spheres, picked].reshape(*sensors.shape[:-2], -1)


def forfeited(data: Data, faulty: Any) -> Data:
    """With the fights ended in which a side is `faulty` [..., 2]. It loses, unless both are."""
    faulty = faulty & ~data.done[..., None]
    hit = data.stats.hit | faulty[..., ::-1]  # which gives the winner full marks in combat
    stats = data.stats.replace(conceded=data.stats.conceded | faulty, hit=hit)
    return data.replace(done=data.done | faulty.any(axis=-1), stats=stats)


@jax_defaults()
def compile_policy(
    function: Callable[[Any], Any], sensors: tuple[str, ...], spheres: int, repeat: int, name: str
) -> Policy:
    """Checks a user's function, and fixes the values that it closes over."""
    inputs, motors = spheres * len(sensors), spheres - 1
    blank = jax.ShapeDtypeStruct((inputs,), np.float32)
    wanted = f"a JAX function from an observation of shape ({inputs},) to an action of ({motors},)"
    try:
        traced, action = jax.make_jaxpr(lambda x: function(x), return_shape=True)(blank)
    except (TypeError, ValueError, IndexError, JaxgeneError) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise JaxgeneError(
            f"the policy of {name} must be {wanted}, and this one fails on such an observation "
            f"({cause}). Is it for another body?"
        ) from error
    if getattr(action, "shape", None) != (motors,):
        given = f"the shape {action.shape}" if hasattr(action, "shape") else "no single array"
        raise JaxgeneError(
            f"the policy of {name} must be {wanted}, and this one gives {given}. Is it for "
            "another body?"
        )
    constants = [x.copy() if isinstance(x, np.ndarray) else x for x in traced.consts]

    def fixed(observation: Any) -> Any:
        return jax.core.eval_jaxpr(traced.jaxpr, constants, observation)[0].astype(np.float32)

    # The program's text may leave out its constants, and the probes show those.
    program = _program(fixed)
    probes = np.random.default_rng(0).uniform(-2, 2, (_BLOCK, inputs)).astype(np.float32)
    known = program.lower(probes).as_text().encode() + np.asarray(program(probes)).tobytes()
    policy = Policy(fixed, sensors, spheres, repeat, checksums.of(known + bytes([repeat])))
    _programs[policy] = program
    return policy


def _program(function: Callable[[Any], Any]) -> Any:
    """One row at a time, since a product of matrices may round by a row's place in its batch."""
    return jax.jit(
        lambda observations: jax.lax.map(lambda x: function(jnp.asarray(x)), observations)
    )


def act(policy: Policy, observations: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Actions [N, motors] on the host, each of which depends on its own observation alone. Those
    that are not `due` are 0."""
    if policy not in _programs:
        _programs[policy] = _program(policy.function)
    actions, rows = np.zeros((len(due), policy.spheres - 1), np.float32), np.flatnonzero(due)
    with jax.default_device(devices.cpu()):  # a GPU would round otherwise
        for first in range(0, len(rows), _BLOCK):
            block = np.resize(rows[first : first + _BLOCK], _BLOCK)
            actions[block] = _programs[policy](observations[block])
    return actions


class Seated(NamedTuple):
    policy: Policy
    side: int
    fights: Any  # [...] whether it has that side


def seated(policies: dict[int, Policy], roster: np.ndarray) -> list[Seated]:
    """The agents among the creatures of a `roster` [F, 2], whose policies are given by index."""
    each = ((i, side, roster[:, side] == i) for i in policies for side in (0, 1))
    return [Seated(policies[i], side, fights) for i, side, fights in each if fights.any()]


def steer(
    agents: Sequence[Seated], data: Data, control: Control, tick: Any, sizes: Any, xp: Any
) -> tuple[Any, Any, Any]:
    """The `drive` and `actions` for this `tick`, with each agent's policy in place of its brain,
    and which sides [..., 2] forfeit by a NaN. It serves a batch in NumPy, and one fight in JAX."""
    drive, actions = control.drive, control.actions
    sphere = np.arange(actions.shape[-1])
    for policy, side, fights in agents:
        plays = fights & (control.drive[..., side] == Drive.brain)
        due = plays & (tick % policy.action_repeat == 0) & ~data.done
        seen = observation_of(data.spheres.sensors[..., side, :, :], policy.spheres, policy.sensors)
        new = act(policy, seen, due) if xp is np else policy(seen)
        new = new[..., np.clip(sphere - 1, 0, policy.spheres - 2)]  # only those with motors count
        own = xp.where(due[..., None], new, data.signals.motors[..., side, :])
        driven = plays[..., None] & (np.arange(2) == side)
        drive = xp.where(driven, Drive.actions.value, drive)
        actions = xp.where(driven[..., None], own[..., None, :], actions)
    jointed = (sphere > 0) & (sphere < sizes[..., None])
    return drive, actions, (xp.isnan(actions) & jointed).any(axis=-1) & (drive == Drive.actions)
