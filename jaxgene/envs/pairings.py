"""What every environment is made of: pairings of creatures, and pure functions that play them.

The JAX functions are of one fight, and `jax.vmap` makes them one batch for the kernel.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.envs import rewards
from jaxgene.games import Game, register
from jaxgene.games import starts as seeded
from jaxgene.games.roles import seat_of
from jaxgene.genome.creature import dummy
from jaxgene.genome.policy import MAX_REPEAT
from jaxgene.phenotype.pack import packed
from jaxgene.sim import policies
from jaxgene.sim.arena import PLACEHOLDER, Arena
from jaxgene.sim.engines import Choice, check_choice, open_arena
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.model import Batch
from jaxgene.sim.series import Series
from jaxgene.sim.stepping import advance
from jaxgene.sim.types import Control, Data, Drive, Model
from jaxgene.store.match_setup import resolve_match
from jaxgene.store.names import Named, SettingsLike

OneOrMore = Named | Sequence[Named]
LARGEST_READING = 1e6
_STARTS, _FEWEST_STARTS = 1 << 14, 64  # that are laid out in all, and for each pairing


class Episode(NamedTuple):
    pairing: Any
    start: Any  # its number among those of `jaxgene.fight`
    data: Data


class Pairings:
    """Bodies and opponents go together one for one, and a single one goes with each of the others.
    The body plays on `side`. Each side's spheres are padded to those of its largest creature.
    If it is `lazy`, JAX is not started, nor the bodies checked, until a fight is needed."""

    def __init__(
        self,
        body: OneOrMore,
        opponent: OneOrMore | None = None,
        lazy: bool = False,
        /,
        *,
        role: str | None = None,
        action_repeat: int = 1,
        any_bearing: bool = False,
        seed: int = 0,
        settings: SettingsLike = None,
        backend: Choice = "auto",
        **changes: Any,
    ) -> None:
        self.action_repeat = whole_number("action_repeat", action_repeat, 1, MAX_REPEAT)
        named, pairs = _paired(body, opponent)
        self.creatures, self.settings, self.arena = resolve_match(named, settings, changes)
        game = self.settings.rules.game
        first, *others = (self.creatures[i] for i in (pairs[0, 0], *pairs[:, 1]))
        self.side = seat_of(first, game, role, *others)
        self.sensors = game.observed
        if game.solo and opponent is not None:
            raise JaxgeneError(f"{game.name} has no opponent. Give only a body.")
        pairs = pairs[:, [self.side, self.side if game.solo else 1 - self.side]]
        self.count, self.starts = len(pairs), max(_STARTS // len(pairs), _FEWEST_STARTS)
        drawn = self.starts, *seeded.checked(seed, any_bearing)
        self._series = Series(self.creatures, pairs, *drawn, self.settings, self.arena)
        self.pairs, self.phenotypes = pairs, [packed(c) for c in self.creatures]
        self.sizes, self._backend = np.array([p.size for p in self.phenotypes])[pairs], backend
        if game.solo:
            self.sizes[:, 1] = PLACEHOLDER.size
        self.spheres: list[int] = self.sizes.max(axis=0).tolist()
        check_choice(backend, self.settings.physics)
        if not lazy:
            self.batch  # noqa: B018

    def __getstate__(self) -> dict[str, Any]:
        """Without what lives on a device, and what a copy can work out again."""
        from loky import wrap_non_picklable_objects

        kept = {k: v for k, v in vars(self).items() if k not in ("simulator", "batch", "table")}
        return kept | {
            "_game": self.settings.arena.game_id
            and wrap_non_picklable_objects(self.game, keep_wrapper=False)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The process that it is sent to may not know its game."""
        if game := state.pop("_game"):
            register(game)
        vars(self).update(state)

    @property
    def game(self) -> Game:
        return self.settings.rules.game

    @functools.cached_property
    def simulator(self) -> Arena:
        return open_arena(self.settings.rules, self._backend)

    @functools.cached_property
    @jax_defaults()
    def batch(self) -> Batch:
        """Every fight that an environment can begin: all the starts of each pairing in turn."""
        batch = self._series.placed(self.simulator)
        for number in batch.roster[batch.model.start.unsettled][:1]:
            name = self.creatures[self.phenotypes.index(batch.creatures[number])].name
            raise JaxgeneError(
                f"{name} breaks the physics while it relaxes. Raise speed_limit, or set "
                "relax_seconds to 0."
            )
        return batch._replace(model=batch.model.replace(engine=self.simulator.backend.engine))

    @functools.cached_property
    def table(self) -> Batch:
        """The arrays of `batch`, on the device."""
        with jax.core.eval_context(), jax_defaults():  # its first use may be under `jit`
            return jax.device_put(self.batch._replace(creatures=(), policies={}, uploaded={}))

    def rows(self, table: Batch, pairing: Any, start: Any) -> Batch:
        return table.only(pairing * self.starts + start)

    def model(self, table: Batch, pairing: Any, start: Any) -> Model:
        return self.rows(table, pairing, start).unshared()

    @property
    def seconds(self) -> float:
        """Simulated in a step."""
        return self.action_repeat / self.settings.arena.brain_rate

    def names(self, pairing: int) -> tuple[str, ...]:
        return tuple(self.creatures[i].name for i in self.pairs[pairing])

    def need_motors(self, side: int) -> None:
        if self.sizes[:, side].min() < 2:
            name = self.names(int(self.sizes[:, side].argmin()))[side]
            raise JaxgeneError(f"{name} has no motor to drive. Choose another body.")

    def check_action(self, shape: tuple[int, ...], side: int, batch: tuple[int, ...] = ()) -> None:
        if shape != (wanted := (*batch, self.spheres[side] - 1)):
            name = self.names(int(self.sizes[:, side].argmax()))[side]
            raise JaxgeneError(
                f"{name} has {wanted[-1]} motors, so give the shape {wanted}, not {shape}."
            )

    def observe(self, episode: Episode, side: int, xp: Any = jnp) -> Any:
        """[spheres * sensors]. Where the physics broke, a reading may be 0 in place of nonsense."""
        readings = episode.data.spheres.sensors[..., side, :, :]
        seen = policies.observation_of(readings, self.spheres[side], self.sensors)
        if xp is np and -LARGEST_READING <= seen.min() <= seen.max() <= LARGEST_READING:
            return np.require(seen, requirements="W")  # a view of the launch's data is copied
        return xp.where(abs(seen) <= LARGEST_READING, seen, 0)

    def mask(self, pairing: Any, side: int) -> Array:
        """[spheres] which of them are real."""
        return jnp.arange(self.spheres[side]) < jnp.asarray(self.sizes[:, side])[pairing, None]

    @jax_defaults()
    def begin(self, table: Batch, pairing: Any, start: Any) -> Episode:
        return Episode(pairing, start, advance(self.model(table, pairing, start), None, 0))

    @jax_defaults()
    def begin_if(self, needed: Array, table: Batch, episode: Episode, start: Array) -> Episode:
        """The same pairing from another start, or else the episode as it is."""

        def begin(_: tuple[Array, Episode]) -> tuple[Array, Episode]:
            model = self.model(table, episode.pairing, start)
            # The engines pass over a fight that has no bodies.
            model = model.replace(body=model.body.replace(size=model.body.size * needed))
            return jnp.zeros_like(needed), Episode(episode.pairing, start, advance(model, None, 0))

        # Under `vmap` a `cond` would always run, where this runs only if some fight needs it.
        return jax.lax.while_loop(lambda carry: carry[0], begin, (needed, episode))[1]

    @jax_defaults()
    def step(
        self, model: Model, episode: Episode, actions: dict[int, Array], ignored: Any = False
    ) -> tuple[Episode, rewards.Ending, Array]:
        """`model` is the episode's row of the table. Also gives each side's reward [2].

        `actions` are by side. A side that has none, or whose action is `ignored` [2], follows its
        own brain or policy."""
        commands = [_padded(actions.get(side, ()), model.body.radius.shape[-1]) for side in (0, 1)]
        given = np.array([side in actions for side in (0, 1)]) & ~jnp.asarray(ignored)
        drive = jnp.where(given, Drive.actions.value, Drive.brain.value)
        control = Control(self.action_repeat, drive, jnp.stack(commands), False)
        agents = [
            agent._replace(fights=jnp.asarray(agent.fights)[episode.pairing])
            for agent in policies.seated(self.batch.policies, self.batch.roster[:: self.starts])
            if agent.side not in actions or ignored is not False
        ]
        stride = math.gcd(self.action_repeat, *(agent.policy.action_repeat for agent in agents))

        def go_on(_: Any, data: Data) -> Data:
            tick, sizes = data.steps // model.game.steps_per_tick, model.body.size
            drive, chosen, faulty = policies.steer(agents, data, control, tick, sizes, jnp)
            data = policies.forfeited(data, faulty)
            return advance(model, data, stride, chosen, think=drive == Drive.brain)

        calls, before = self.action_repeat // stride, rewards.of_step(model, episode.data, jnp)[2]
        data = jax.lax.fori_loop(0, calls, go_on, episode.data, unroll=calls == 1)
        return episode._replace(data=data), *rewards.of_step(model, data, jnp, before)[:2]


def _padded(action: Any, width: int) -> Array:
    """From one command a motor to one a sphere."""
    return jnp.pad(jnp.asarray(action, jnp.float32), (1, width - 1 - len(action)))


def _paired(body: OneOrMore, opponent: OneOrMore | None) -> tuple[list[Named], np.ndarray]:
    """Each creature once, and the pairs [pairings, 2] of their numbers."""
    bodies, opponents = (
        list(x) if isinstance(x, list | tuple) and not isinstance(x, Named) else [x]
        for x in (body, dummy() if opponent is None else opponent)
    )
    count = max(len(bodies), len(opponents))
    if not count or not {len(bodies), len(opponents)} <= {1, count}:
        raise JaxgeneError(
            f"there are {len(bodies)} bodies and {len(opponents)} opponents. Give as many of each, "
            "or one of either."
        )
    named = {id(x): x for x in (*bodies, *opponents)}
    numbers = {key: number for number, key in enumerate(named)}
    columns = np.broadcast_arrays(*([numbers[id(x)] for x in own] for own in (bodies, opponents)))
    return list(named.values()), np.column_stack(columns)
