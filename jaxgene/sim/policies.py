"""Running the policies of agents between the calls of a launch, on any backend."""

import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgene.core import checksums
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.neurons import ALL_SENSORS
from jaxgene.phenotype.pack import Phenotype
from jaxgene.phenotype.policy import Policy, policy_of
from jaxgene.sim import devices
from jaxgene.sim.batch import Batch
from jaxgene.sim.options import own_options
from jaxgene.sim.types import Control, Data, Drive

_BLOCK = 16  # observations a call of a policy
_TICKS = 100  # a call, which bounds the wait for Ctrl-C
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


@own_options()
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


def act(policy: Policy, observations: np.ndarray) -> np.ndarray:
    """Actions [N, motors], each of which depends on its own observation alone."""
    if policy not in _programs:
        _programs[policy] = _program(policy.function)
    blocks = np.zeros((math.ceil(len(observations) / _BLOCK), _BLOCK, observations.shape[1]), "f4")
    blocks.reshape(-1, observations.shape[1])[: len(observations)] = observations
    with jax.default_device(devices.cpu()):  # a GPU would round otherwise
        return np.concatenate([_programs[policy](block) for block in blocks])[: len(observations)]


def with_policies(launch: Any, batch: Batch) -> Any:
    """A `Launch` of that batch in which agents follow their policies, where others follow their
    brains. A call takes 100 ticks at most."""
    return follow(launch, batch.creatures, batch.sides, batch.constants["steps_per_tick"])


def follow(
    launch: Any, creatures: Sequence[Phenotype], roster: np.ndarray, steps_per_tick: np.ndarray
) -> Any:
    """`with_policies`, for fights whose `roster` [F, 2] holds indices of `creatures`."""
    used = {i: policy_of(creatures[i]) for i in np.unique(roster).tolist()}
    seats = {i: np.nonzero(roster == i) for i, policy in used.items() if policy}
    if not seats:
        return launch
    agents: list[Any] = [(policy, *seats[i]) for i, policy in used.items() if policy]
    stride = math.gcd(*(policy.action_repeat for policy, _, _ in agents))

    def advance(held: Any, control: Control) -> Any:
        held = launch.advance(None, launch.control(0)) if held is None else held
        left = min(int(control.ticks.max()), _TICKS)
        while left and not (data := launch.read(held)).done.all():
            tick = data.steps[: len(steps_per_tick)] // steps_per_tick
            drive, actions = control.drive.copy(), control.actions.copy()
            for policy, rows, sides in agents:
                own = (drive[rows, sides] == Drive.brain) & ~data.done[rows]
                rows, sides = rows[own], sides[own]
                drive[rows, sides] = Drive.actions
                actions[rows, sides] = data.signals.motors[rows, sides]
                if (due := tick[rows] % policy.action_repeat == 0).any():
                    at = rows[due], sides[due]
                    seen = observation_of(data.spheres.sensors[at], policy.spheres, policy.sensors)
                    actions[rows[due], sides[due], 1 : policy.spheres] = act(policy, seen)
            if (faulty := np.isnan(actions).any(axis=-1)).any():
                held = launch.upload(forfeited(data, faulty))
            ticks = min(left, int((stride - tick % stride)[~data.done[: len(tick)]].min()))
            held = launch.advance(held, launch.control(ticks, drive, actions))
            left -= ticks
        return held

    return launch._replace(advance=advance)
