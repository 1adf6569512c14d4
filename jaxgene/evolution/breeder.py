"""Breeding, developing and packing on every core.

Many offspring are bred in chunks, each from a random stream of its own, so the number of workers
changes nothing.
"""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from jaxgene.evolution import breed, chunks, species
from jaxgene.evolution.births import Birth
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.evolution.workers import WorkerLostError, Workers
from jaxgene.games.roles import evolved_seat
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.limits import weigh_in
from jaxgene.settings import Settings

T = TypeVar("T")
MAX_SERIAL = 128  # so many are bred in turn from one stream, which workers would not speed up
_MAX_TASK = 8  # chunks


class Breeder:
    """Its workers start when they are first needed. It has none if the user has a `mutation` of
    their own, since a function cannot always be sent to another process."""

    def __init__(self, workers: int = 1, mutation: Mutation | None = None) -> None:
        # A daemon, such as a worker of `multiprocessing.Pool`, may start no process.
        self._count = 1 if multiprocessing.current_process().daemon or mutation else workers
        self.mutation = mutation
        self._workers: Workers | None = None

    def founders(self, settings: Settings, given: Sequence[Creature] = ()) -> list[Creature]:
        """Generation 0: the founders and mutants of them, or else small random creatures. Of two
        species, each has the founders that evolved for it and half of the rest. One that is left
        with none has all."""
        founders = [creature.genotype for creature in given]
        rng, roles = Random(f"{settings.seed}/founders"), settings.rules.game.roles
        if not roles:
            return self._found(settings, founders, settings.population, rng)
        seats, members = [evolved_seat(c, settings.rules.game) for c in given], []
        free = [k for k, seat in enumerate(seats) if seat is None]
        for place, k in enumerate(free):
            seats[k] = int(2 * place >= len(free))
        shares = [
            [own for own, seat in zip(founders, seats, strict=True) if seat == k] or founders
            for k in (0, 1)
        ]
        for role, share, group in zip(roles, shares, species.groups(settings), strict=True):
            own = species.limited(settings, role)
            share = share[: len(group)]
            for genotype in share:
                founder = Creature(genotype, f"a founder of the {role}", body=own.body)
                grow(founder)
                weigh_in(founder, own.body.max_mass, own.world.density)
            members += self._found(own, share, len(group), rng)
        return [member.copy(body=settings.body) for member in members]

    def _found(
        self, settings: Settings, founders: Sequence[Genotype], count: int, rng: Random
    ) -> list[Creature]:
        given = [Creature(each, body=settings.body) for each in founders]
        matings: list[Mating] = [
            (given[k % len(given)],) if given else () for k in range(len(given), count)
        ]
        return given + [birth.child for birth in self.offspring(matings, settings, rng)]

    def breed(
        self, groups: Sequence[Sequence[Creature]], settings: Settings, rng: Random
    ) -> list[list[Birth]]:
        """For each group of parents, one offspring a parent."""
        if sum(map(len, groups)) <= MAX_SERIAL:
            return [self.offspring(breed.pair_off(g, settings, rng), settings, rng) for g in groups]
        matings = [mating for group in groups for mating in breed.pair_off(group, settings, rng)]
        born = iter(self.offspring(matings, settings, rng))
        return [[next(born) for _ in group] for group in groups]

    def offspring(self, matings: Sequence[Mating], settings: Settings, rng: Random) -> list[Birth]:
        if len(matings) <= MAX_SERIAL:
            return [breed.offspring(mating, settings, rng, self.mutation) for mating in matings]
        seed = rng.getrandbits(64) << 32
        if self._count == 1:
            return list(chunks.breed_chunks(matings, seed, settings, self.mutation))
        self._workers = self._workers or Workers(self._count)
        share = len(matings) // (chunks.SIZE * 4 * self._count)
        step = chunks.SIZE * min(max(share, 1), _MAX_TASK)
        parts = {seed + at: matings[at : at + step] for at in range(0, len(matings), step)}
        values = settings.model_dump_json()
        tasks = ((values, first, chunks.encode_matings(part)) for first, part in parts.items())
        replies = self._workers.map(chunks.breed_encoded, tasks)
        each = zip(parts.values(), replies, strict=True)
        return [birth for part, rows in each for birth in chunks.decode(rows, part, settings.body)]

    def meanwhile(self, function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Hands a call to a worker, and gives a function that waits for it. Where there is no
        worker, or it was lost, that function makes the call itself."""
        replies: Iterator[T] | None = None
        with contextlib.suppress(WorkerLostError):
            replies = self._workers.map(function, [arguments]) if self._workers else None

        def wait() -> T:
            with contextlib.suppress(WorkerLostError):
                if replies:
                    return next(replies)
            return function(*arguments)

        return wait

    def close(self) -> None:
        if self._workers:
            self._workers.close()
