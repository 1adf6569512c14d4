"""Giving a body a JAX function for its brain."""

import contextlib
from collections.abc import Callable
from typing import Any

from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.games import COMBAT, Game
from jaxgene.games.sumo import SUMO
from jaxgene.genome.creature import Creature
from jaxgene.genome.network import Network
from jaxgene.genome.policy import MAX_REPEAT, Policy
from jaxgene.phenotype.pack import packed
from jaxgene.settings import Settings
from jaxgene.settings.origins import settings_of
from jaxgene.sim.policies import compile_policy
from jaxgene.store.names import Named, load


class _HasPolicy(type):
    def __instancecheck__(cls, thing: Any) -> bool:
        return isinstance(thing, Creature) and thing.policy is not None


class Agent(metaclass=_HasPolicy):
    """A `Creature` whose brain is a JAX function. It fights wherever any other can, and its
    `creature` is the body alone.

    `body` is any creature; its own brain is left out. `policy` takes one observation, as the
    environments give it, and gives a share of top speed for each sphere but the root. It is asked
    once in `action_repeat` ticks. An action that holds a NaN loses the fight. What the function
    closes over is read once, here. `name` is the one that results show.

    In every fight it reads the sensors of one `game`. Without that, they are those of the game that
    the body evolved in, or of combat, unless its input fits only the other kind of observation.

        spinner = jaxgene.Agent("buggy", lambda observation: jnp.ones(6))
        jaxgene.fight(spinner, "dummy")
    """

    def __new__(  # type: ignore[misc]
        cls,
        body: Named,
        policy: Callable[[Any], Any],
        *,
        action_repeat: int | None = None,
        game: str | Game | None = None,
        name: str | None = None,
    ) -> Creature:
        source = load(body)
        fitted = _fitted(policy, source, action_repeat, game)
        agent = source.with_policy(fitted, f"{source.name} agent" if name is None else str(name))
        packed(agent)
        return agent


def _fitted(policy: Any, source: Creature, repeat: int | None, game: str | Game | None) -> Policy:
    name, spheres = source.name, packed(source).size
    if spheres < 2:
        raise JaxgeneError(f"{name} has no motor to drive. Choose another body.")
    if not callable(policy):
        raise JaxgeneError(f"a policy is a function of one observation, not {policy!r:.60}.")
    known = policy if isinstance(policy, Policy) else None
    repeat = (known.action_repeat if known else 1) if repeat is None else repeat
    repeat = whole_number("action_repeat", repeat, 1, MAX_REPEAT)
    if known and known.action_repeat == repeat:
        return known
    if isinstance(function := known.function if known else policy, Network):
        return Policy.of(function, spheres, repeat)
    if known:
        return compile_policy(function, known.sensors, known.spheres, repeat, name)
    settings = Settings(game=game) if game else settings_of(source.origin, name) or Settings()
    sensors = settings.rules.game.observed
    try:
        return compile_policy(function, sensors, spheres, repeat, name)
    except JaxgeneError as error:
        other = SUMO.observed if sensors == COMBAT.observed else COMBAT.observed
        with contextlib.suppress(JaxgeneError):
            if not game:
                return compile_policy(function, other, spheres, repeat, name)
        raise error
