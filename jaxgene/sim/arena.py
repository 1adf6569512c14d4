"""The arena: takes any batch of fights between phenotypes, and gives their outcomes."""

import contextlib
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxgene.games import poses
from jaxgene.games.bouts import Bouts
from jaxgene.games.combat import VERDICT, score
from jaxgene.games.outcomes import OUTCOME
from jaxgene.games.poses import Stance
from jaxgene.phenotype.pack import Phenotype
from jaxgene.sim.backend import Backend, Batch, Frames, Pending
from jaxgene.sim.motion import Motion

_BATCH = 1 << 18  # fights laid out on the host at once
_REMEMBERED_BODIES = 4096  # beyond those of the batch at hand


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
        with self._lock:
            known = {key: self._known.pop(key) for key in keys if key in self._known}
            new = {key: body for key, body in zip(keys, creatures, strict=True) if key not in known}
            if new:
                known.update(zip(new, relax(list(new.values())), strict=True))
            stale = max(len(self._known) - _REMEMBERED_BODIES, 0)
            for key in list(itertools.islice(self._known, stale)):
                del self._known[key]
            self._known.update(known)
        return [known[key] for key in keys]


class Arena:
    """An outcome depends on its two creatures, its start and the rules, never on its batch."""

    def __init__(
        self, backend: Backend, hosts: Hosts | None = None, stances: Stances | None = None
    ) -> None:
        self.backend, self.rules, self._hosts = backend, backend.rules, hosts or Hosts()
        self._stances = stances or Stances()
        self.fought, self.simulated_seconds = 0, 0.0  # running totals, of distinct fights

    def describe(self) -> str:
        here, many = f"{self.backend.describe()} (backend {self.backend.name})", self._hosts.total
        return here if many == 1 else f"{here}, on each of {many} hosts"

    def fight(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        """An `OUTCOME` for each pair of indices in `seats` [F, 2], from `starts` [F, 3]."""
        with self.fighting(Bouts(creatures, seats, starts)) as finish:
            return finish()

    @contextlib.contextmanager
    def fighting(self, bouts: Bouts) -> Iterator[Callable[[], np.ndarray]]:
        """Starts `fight`, and gives a function that waits for it. Leaving the block stops it."""
        (first, inverse), (host, count, exchange) = bouts.distinct, self._hosts
        mine, under_way = first[host::count], deque[tuple[np.ndarray, np.ndarray, Pending]]()
        parts = deque(mine[at : at + _BATCH] for at in range(0, len(mine), _BATCH))

        def start_next() -> None:
            if parts:
                part = parts.popleft()
                batch, verdicts = self._place(
                    bouts.creatures, bouts.seats[part], bouts.starts[part]
                )
                sound = ~verdicts["broken"].any(axis=1)
                under_way.append((verdicts, sound, self.backend.fight(batch.only(sound))))

        def finish() -> np.ndarray:
            results = []
            while under_way:
                start_next()  # so that the device need not wait for it to be placed
                verdicts, sound, pending = under_way[0]
                verdicts[sound] = pending.result()
                under_way.popleft()
                results.append(self.score(verdicts).tobytes())
            distinct = np.zeros(len(first), OUTCOME)
            for other, message in enumerate(exchange(b"".join(results))):
                distinct[other::count] = np.frombuffer(message, OUTCOME)
            self.fought += len(distinct)
            self.simulated_seconds += float(distinct["seconds"].sum(dtype=float))
            outcomes = distinct.take(inverse)
            outcomes["creatures"], outcomes["start"] = bouts.seats, bouts.starts
            return outcomes

        try:
            start_next()
            yield finish
        finally:
            for *_, pending in under_way:
                pending.cancel()

    def record(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> Iterator[Frames]:
        """The fights of `fight`, in turn and on this host alone. Every pose is finite."""
        batch, forfeits = self._place(creatures, seats, starts)
        for forfeit, frames in zip(forfeits, self.backend.record(batch), strict=True):
            if forfeit["broken"].any():
                yield frames.first(1)._replace(verdict=forfeit)
            else:
                yield frames.with_finite_end()

    def probe(
        self,
        pairs: Sequence[Sequence[Phenotype]],
        start: np.ndarray,
        commands: np.ndarray,
        powered: np.ndarray | bool = True,
        launch: float = 0.0,
    ) -> Motion:
        """`Backend.probe`, from the poses `start` [pairs, 2, 7 + S]."""
        creatures = [creature for pair in pairs for creature in pair]
        batch = Batch(creatures, np.arange(len(creatures)).reshape(-1, 2), start)
        on = np.broadcast_to(powered, commands.shape[:2])
        return self.backend.probe(batch, commands, on, launch)

    def place(self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray) -> Batch:
        """The fights with their bodies settled and faced off."""
        return self._place(creatures, seats, starts)[0]

    def settle(self, creatures: Sequence[Phenotype]) -> list[Stance]:
        """How each body comes to rest. Each is relaxed once, whatever its brain."""
        return self._stances.of(creatures, self._relax)

    def score(self, verdicts: np.ndarray) -> np.ndarray:
        return score(verdicts, self.rules.world.time_step, self.rules.arena.consolation)

    def _place(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> tuple[Batch, np.ndarray]:
        """Also gives verdicts [F, 2] before the first step: a body that broke the physics while it
        relaxed never wakes."""
        used, inverse = np.unique(seats, return_inverse=True)
        creatures, seats = [creatures[i] for i in used], inverse.reshape(seats.shape)
        stances = self.settle(creatures)
        at_rest = poses.padded([stance.pose for stance in stances])
        extents, gap = np.array([stance.extent for stance in stances]), self.rules.arena.start_gap
        placed = poses.face_off(at_rest[seats], extents[seats], starts, gap)
        verdicts = np.zeros(seats.shape, VERDICT)
        verdicts["broken"] = np.array([stance.broken for stance in stances])[seats]
        return Batch(creatures, seats, placed), verdicts

    def _relax(self, bodies: list[Phenotype]) -> list[Stance]:
        angles = np.zeros((len(bodies), max(body.size for body in bodies)))
        relaxes = self.rules.steps(self.rules.arena.relax_seconds) > 0
        root = np.tile(poses.tilted(self.rules.arena.relax_tilt * relaxes), (len(bodies), 1))
        stances = poses.stand(bodies, root, angles)
        if not relaxes:
            return stances
        # Backends take pairs, so each body relaxes beside a copy that it cannot reach.
        placed = poses.padded([stance.pose for stance in stances])[:, None].repeat(2, axis=1)
        placed[:, 1, 0] = [16 * body.size * body.radius.max() + 10 for body in bodies]
        twins = np.arange(len(bodies))[:, None].repeat(2, axis=1)
        last, verdicts = self.backend.relax(Batch(bodies, twins, placed))
        broken = verdicts["broken"].any(axis=1)
        root[~broken] = last[~broken, poses.ORIENTATION]
        angles[~broken] = last[~broken, poses.ANGLES]
        stances = poses.stand(bodies, root, angles)
        return [s._replace(broken=b) for s, b in zip(stances, broken.tolist(), strict=True)]
