"""The arena: takes any batch of fights between phenotypes, and gives their outcomes."""

import contextlib
import copy
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jaxgene.core.errors import JaxgeneError, one_line
from jaxgene.games import poses
from jaxgene.games.game import level_of
from jaxgene.games.judging import outcome_type
from jaxgene.games.outcomes import extended, side_by_side
from jaxgene.games.poses import Stance
from jaxgene.games.unplaced import Unplaced
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import Phenotype, from_arrays, packed
from jaxgene.settings.rules import Rules
from jaxgene.sim.model import Batch
from jaxgene.sim.pending import Pending
from jaxgene.sim.recording import Frames, Recording, from_frames
from jaxgene.sim.types import Drive

if TYPE_CHECKING:
    from jaxgene.sim.run import Backend

_BATCH = 1 << 16  # fights laid out on the host at once
_REMEMBERED_BODIES = 4096  # beyond those of the batch at hand
Physics = Mapping[str, np.ndarray] | None  # as in `Unplaced`
# In seat 1 of a game for one. It is light, as the solver scales some limits by the heavier body.
PLACEHOLDER = from_arrays(np.array([[0.02, 0, 1, 0, 0, 0, 0, 0]]), np.zeros((0, 10)))
_FAR_AWAY = (0, 1000, 0.02, 1, 0, 0, 0)  # its pose


class Hosts(NamedTuple):
    """The machines that share each batch."""

    number: int = 0  # of this one
    total: int = 1
    exchange: Callable[[bytes], list[bytes]] = lambda message: [message]  # gives each one's


class Stances:
    """How the bodies that were met most recently come to rest."""

    def __init__(self) -> None:
        self._known: dict[bytes, Stance] = {}
        self._lock = threading.Lock()

    def of(
        self, creatures: Sequence[Phenotype], relax: Callable[[list[Phenotype]], list[Stance]]
    ) -> list[Stance]:
        keys = [creature.body_key for creature in creatures]
        bodies = dict(zip(keys, creatures, strict=True))
        with self._lock:
            known = {key: self._known.pop(key) for key in bodies if key in self._known}
            if new := {k: body for k, body in bodies.items() if k not in known}:
                known.update(zip(new, relax(list(new.values())), strict=True))
            stale = max(len(self._known) - _REMEMBERED_BODIES, 0)
            for key in list(itertools.islice(self._known, stale)):
                del self._known[key]
            self._known.update(known)
        return list(map(known.__getitem__, keys))


class Arena:
    """An outcome depends on its two creatures, its start and the rules, never on its batch."""

    def __init__(
        self,
        rules: Rules,
        backend: "Backend",
        hosts: Hosts | None = None,
        stances: Stances | None = None,
    ) -> None:
        self.backend, self.rules, self._hosts = backend, rules, hosts or Hosts()
        self._stances = stances or Stances()
        self._constants: dict[str, Any] = {}
        self.fought, self.simulated_seconds = 0, 0.0  # running totals, of distinct fights

    def changed(self, **constants: Any) -> "Arena":
        """One whose fights have these values for fields of `Game`. Bodies settle as here."""
        arena = copy.copy(self)
        arena._constants = self._constants | constants
        return arena

    def describe(self) -> str:
        here, many = f"{self.backend.describe()} (backend {self.backend.name})", self._hosts.total
        return here if many == 1 else f"{here}, on each of {many} hosts"

    def fight(
        self,
        creatures: Sequence[Phenotype],
        seats: np.ndarray,
        starts: np.ndarray,
        physics: Physics = None,
    ) -> np.ndarray:
        """An `OUTCOME` for each pair of indices in `seats` [F, 2], from `starts` [F, 3]."""
        with self.fighting(Unplaced(creatures, seats, starts, physics or {})) as finish:
            return finish()

    def compare(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        """As `fight`; but in a game for one, each of a pair plays alone from the same start, and
        the higher score wins."""
        if not self.rules.game.solo:
            return self.fight(creatures, seats, starts)
        alone = self.fight(creatures, seats.reshape(-1, 1).repeat(2, 1), starts.repeat(2, 0))
        return side_by_side(alone.reshape(-1, 2), level_of(self.rules.game.unit))

    @contextlib.contextmanager
    def fighting(self, fights: Unplaced) -> Iterator[Callable[[], np.ndarray]]:
        """Starts `fight`, and gives a function that waits for it. Leaving the block stops it."""
        (first, inverse), (host, count, exchange) = fights.distinct, self._hosts
        mine, under_way = first[host::count], deque[Pending]()
        parts = deque(mine[at : at + _BATCH] for at in range(0, len(mine), _BATCH))

        def start_next() -> None:
            if parts:
                part = parts.popleft()
                given = {name: values[part] for name, values in fights.physics.items()}
                batch = self.place(fights.creatures, fights.seats[part], fights.starts[part], given)
                under_way.append(self.backend.run(batch))

        def finish() -> np.ndarray:
            results = [np.zeros(0, outcome_type(self.rules.game))]
            while under_way:
                start_next()  # so that the device need not wait for it to be placed
                results.append(self.rules.score(*under_way[0].result()))
                under_way.popleft()
            distinct = own = np.concatenate(results)
            if count > 1:
                distinct = np.zeros(len(first), own.dtype)
                for other, message in enumerate(exchange(own.tobytes())):
                    distinct[other::count] = np.frombuffer(message, own.dtype)
            self.fought += len(distinct)
            self.simulated_seconds += float(distinct["seconds"].sum(dtype=float))
            outcomes = distinct.take(inverse)
            outcomes["creatures"], outcomes["start"] = fights.seats, fights.starts
            return extended(outcomes, self.rules.physics_for(fights.starts, fights.physics))

        try:
            start_next()
            yield finish
        finally:
            for pending in under_way:
                pending.cancel()

    def record(
        self,
        creatures: Sequence[Phenotype],
        seats: np.ndarray,
        starts: np.ndarray,
        swapped: np.ndarray | None = None,
        physics: Physics = None,
    ) -> Iterator[Frames]:
        """The fights of `fight`, in turn and on this host alone. Every pose is finite. In those
        that are `swapped`, the creature in seat 1 is listed first."""
        from jaxgene.sim import frames

        batch = self.place(creatures, seats, starts, physics)
        batch = batch if swapped is None else batch.by_pair(swapped)
        return map(Frames.with_finite_end, frames.record(self.backend, batch))

    def recordings(
        self,
        creatures: Sequence[Phenotype],
        pairs: np.ndarray,
        starts: np.ndarray,
        swapped: np.ndarray,
        physics: Physics = None,
    ) -> Iterator[Recording]:
        """The fight of each of `pairs` [F, 2], listed in that order. In those that are `swapped`,
        the first takes seat 1."""
        swapped = swapped & (not self.rules.game.solo)
        seats = np.where(swapped[:, None], pairs[:, ::-1], pairs)
        density = self.rules.physics_for(starts, physics).get("density", [None] * len(pairs))
        for k, frames in enumerate(self.record(creatures, seats, starts, swapped, physics)):
            pair = [creatures[i] for i in pairs[k]]
            yield from_frames(frames, pair, self.rules, swapped[k], density[k])

    def admit(self, creatures: Sequence[Creature]) -> list[Phenotype]:
        """The one check of who may enter. A body that is too wide to start inside the game's ring
        would lose before it has moved, and the result would pass for a fight's. A game with its own
        `start` answers for where it puts the bodies."""
        rules, bodies = self.rules, list(map(packed, creatures))
        ringed = rules.ring and not (rules.game.start or rules.game.solo)
        for creature, stance in zip(creatures, self.settle(bodies * bool(ringed)), strict=False):
            if (distance := stance.extent + rules.arena.start_gap / 2) >= rules.ring:
                raise JaxgeneError(
                    f"{one_line(creature.name)} is too wide for the ring of radius {rules.ring:g} "
                    f"m: its root would start {distance:.2f} m from the centre. Raise ring_radius."
                )
        return bodies

    def first_reaches(self, creatures: Sequence[Phenotype], outcomes: np.ndarray) -> np.ndarray:
        """[F, 2] metres from each seat's nearest surface to that of the enemy's root, at waking."""
        batch = self.place(creatures, outcomes["creatures"], outcomes["start"]).changed(max_steps=1)
        return self.backend.run(batch).result()[1].first_reach

    def place(
        self,
        creatures: Sequence[Phenotype],
        seats: np.ndarray,
        starts: np.ndarray,
        physics: Physics = None,
    ) -> Batch:
        """The fights with their bodies settled, and set where the game starts them."""
        game = self.rules.game
        seats = seats[:, :1].repeat(2, axis=1) if game.solo else seats
        used = np.bincount(seats.ravel()) > 0
        who = (np.cumsum(used) - 1)[seats]
        creatures = list(itertools.compress(creatures, used.tolist()))
        at_rest, extents, broken = zip(*self.settle(creatures), strict=True)
        places = game.places(np.array(extents)[who], starts, self.rules.arena.start_gap)
        placed = poses.placed(poses.padded(at_rest)[who], places, starts[:, :2].astype(float))
        unsettled = np.array(broken)[who]
        if ball := game.ball:
            near = (
                np.array(extents)[who] + ball.radius
                > np.hypot(*(places[..., :2] - (ball.x, ball.y)).T).T
            )
            near[:, 1] &= not game.solo
            bodies, centre = (
                [creatures[i] for i in who[near]],
                (ball.x, ball.y, ball.drop + ball.radius),
            )
            if bodies and poses.gaps_to(centre, bodies, placed[near]).min() < ball.radius:
                raise JaxgeneError(
                    f"the ball of the game {game.name} overlaps a creature at the start. Move the "
                    "ball, raise start_gap, or give the game a start that leaves it room."
                )
        if game.solo:
            placed[:, 1], unsettled[:, 1] = np.pad(_FAR_AWAY, (0, placed.shape[-1] - 7)), False
            who[:, 1], creatures = len(creatures), [*creatures, PLACEHOLDER]
        batch = Batch.of(self.rules, creatures, who, placed, unsettled)
        # Bounding circles may overlap, as bodies can start nearer than those; roots may not.
        apart = np.linalg.norm(placed[:, 0, :3] - placed[:, 1, :3], axis=1)
        if game.start and (apart < np.add(*batch.model.body.radius[:, 0][who].T)).any():
            raise JaxgeneError(
                f"the start of the game {game.name} makes the two roots overlap. Set them apart by "
                "the sum of their setup.extent."
            )
        varied = self.rules.physics_for(starts, physics)
        return batch.in_game(self.rules, starts).changed(**varied | self._constants)

    def settle(self, creatures: Sequence[Phenotype]) -> list[Stance]:
        """How each body comes to rest. Each is relaxed once, whatever its brain."""
        return self._stances.of(creatures, self._relax)

    def _relax(self, bodies: list[Phenotype]) -> list[Stance]:
        """Each body goes limp and is damped, until it is still."""
        arena, angles = self.rules.arena, np.zeros((len(bodies), max(b.size for b in bodies)))
        steps = self.rules.steps(arena.relax_seconds)
        root = np.tile(poses.tilted(arena.relax_tilt * (steps > 0)), (len(bodies), 1))
        stances = poses.stand(bodies, root, angles)
        if not steps:
            return stances
        # A fight has two sides, so each body relaxes beside a copy that it cannot reach.
        placed = poses.padded([stance.pose for stance in stances])[:, None].repeat(2, axis=1)
        placed[:, 1, 0] = [16 * body.size * body.radius.max() + 10 for body in bodies]
        twins = np.arange(len(bodies))[:, None].repeat(2, axis=1)
        batch = Batch.of(self.rules, bodies, twins, placed).changed(
            damping=arena.relax_damping, max_steps=steps, ends_on_hit=False, ends_at_rest=True
        )

        def read(data: Any) -> tuple[np.ndarray, ...]:
            angle = poses.padded(data.state.angle[:, 0, : angles.shape[1]], angles.shape[1])
            return data.stats.broken.any(axis=1), data.spheres.orientation[:, 0, 0], angle

        broken, last_root, last_angles = self.backend.run(batch, read, Drive.limp).result()
        root[~broken], angles[~broken] = last_root[~broken], last_angles[~broken]
        stances = poses.stand(bodies, root, angles)
        return [s._replace(broken=b) for s, b in zip(stances, broken.tolist(), strict=True)]
