"""The arena: takes any batch of fights between phenotypes, and gives their outcomes."""

from collections.abc import Sequence

import numpy as np

from jaxgene.arena import backend, hosts, poses, rollout
from jaxgene.arena.outcome import OUTCOME, score
from jaxgene.arena.poses import Stance
from jaxgene.arena.referee import Verdict
from jaxgene.arena.rollout import Orders
from jaxgene.arena.settings import Rules
from jaxgene.arena.tiles import Queue, Workers, size_class
from jaxgene.phenotype.pack import Phenotype

_BATCH = 1 << 16  # fights laid out on the host at once
_REMEMBERED_BODIES = 4096  # beyond those of the batch at hand


class Arena:
    """An outcome depends on its two creatures, its start and the rules, never on its batch."""

    def __init__(self, rules: Rules, threads: int | None = None, width: int | None = None) -> None:
        self.rules, self.workers = rules, Workers(threads, width)
        self._stances: dict[bytes, Stance] = {}
        self.fought, self.simulated_seconds = 0, 0.0  # running totals, of distinct fights

    def describe(self) -> str:
        count, many = len(self.workers.devices), hosts.rank()[1]
        unit = "thread" if self.workers.devices[0].platform == "cpu" else "device"
        here = f"{backend.device_kind()}, {count} {unit}{'s' * (count > 1)}"
        return here if many == 1 else f"{here}, on each of {many} hosts"

    def fight(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        """An `OUTCOME` for each pair of indices in `seats` [F, 2], from `starts` [F, 3]."""
        digests = np.array([creature.digest for creature in creatures], np.uint64)
        keys = np.zeros(len(seats), [("pair", np.uint64, 2), ("start", np.float32, 3)])
        keys["pair"], keys["start"] = digests[seats], starts
        _, first, inverse = np.unique(keys.view("V28"), return_index=True, return_inverse=True)
        host, count = hosts.rank()
        mine = first[host::count]
        parts = np.array_split(mine, len(mine) // _BATCH + 1)
        results = [self._fight(creatures, seats[part], starts[part]) for part in parts]
        distinct = np.zeros(len(first), OUTCOME)
        for other, message in enumerate(hosts.exchange(np.concatenate(results).tobytes())):
            distinct[other::count] = np.frombuffer(message, OUTCOME)
        self.fought += len(distinct)
        self.simulated_seconds += float(distinct["seconds"].sum(dtype=float))
        outcomes = distinct[inverse]
        outcomes["creatures"], outcomes["start"] = seats, starts
        return outcomes

    def queues(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> list[tuple[np.ndarray, Queue]]:
        """The fights by size class, settled and placed, with each one's place in `seats`."""
        used, inverse = np.unique(seats, return_inverse=True)
        creatures, seats = [creatures[i] for i in used], inverse.reshape(seats.shape)
        stances = self.settle(creatures)
        sizes = np.array([creature.size for creature in creatures])[seats]
        classes = size_class(sizes.max(axis=1))
        at_rest = poses.padded([stance.pose for stance in stances], 7 + classes.max())
        extents = np.array([stance.extent for stance in stances])
        result = []
        for size in np.unique(classes).tolist():
            which = np.flatnonzero(classes == size)
            # Like with like: a tile works as hard as its busiest lane.
            which = which[np.argsort(-sizes[which].sum(axis=1), kind="stable")]
            who, gap = seats[which], self.rules.arena.start_gap
            placed = poses.face_off(at_rest[who, : 7 + size], extents[who], starts[which], gap)
            result.append((which, Queue(size, creatures, who, placed)))
        return result

    def settle(self, creatures: Sequence[Phenotype]) -> list[Stance]:
        """How each body comes to rest. Each is relaxed once, whatever its brain."""
        keys = [creature.body_key for creature in creatures]
        known = {key: self._stances.pop(key) for key in keys if key in self._stances}
        new = {key: body for key, body in zip(keys, creatures, strict=True) if key not in known}
        if new:
            known.update(zip(new, self._relax(list(new.values())), strict=True))
        self._stances = dict(list(self._stances.items())[-_REMEMBERED_BODIES:]) | known
        return [known[key] for key in keys]

    def _fight(
        self, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        verdicts = np.zeros((len(seats), len(Verdict._fields), 2), np.float32)
        queues = self.queues(creatures, seats, starts) if len(seats) else []
        self._drain([queue for _, queue in queues], Orders.of(self.rules))
        for which, queue in queues:
            verdicts[which] = queue.verdicts
        fields = dict(zip(Verdict._fields, verdicts.swapaxes(0, 1), strict=True))
        return score(fields, self.rules.world.time_step, self.rules.arena.consolation)

    def _relax(self, bodies: list[Phenotype]) -> list[Stance]:
        classes = size_class([body.size for body in bodies])
        angles = np.zeros((len(bodies), classes.max()))
        relaxes = self.rules.steps(self.rules.arena.relax_seconds) > 0
        root = np.tile(poses.tilted(self.rules.arena.relax_tilt * relaxes), (len(bodies), 1))
        stances = poses.stand(bodies, root, angles)
        if not relaxes:
            return stances
        queues = []
        for size in np.unique(classes).tolist():
            which = np.flatnonzero(classes == size)
            placed = poses.padded([stances[i].pose for i in which], 7 + size)[:, None].repeat(2, 1)
            # A tile holds pairs, so the body relaxes beside a copy that it cannot reach.
            placed[:, 1, 0] = [8 * bodies[i].radius.sum() + 10 for i in which]
            queues.append((which, Queue(size, bodies, np.column_stack([which, which]), placed)))
        self._drain([queue for _, queue in queues], Orders.of(self.rules, relaxing=True))
        for which, queue in queues:
            sound = ~queue.verdicts[:, Verdict._fields.index("broken")].any(axis=1)
            root[which[sound]] = queue.last_poses[sound, rollout.ORIENTATION]
            angles[which[sound], : queue.size] = queue.last_poses[sound, rollout.ANGLES]
        return poses.stand(bodies, root, angles)

    def _drain(self, queues: list[Queue], orders: Orders) -> None:
        self.workers.drain(queues, self.rules.physics, orders)
