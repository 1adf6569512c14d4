"""Writing a learned folder, and going on from it."""

import contextlib
import json
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgene.core import checksums, files
from jaxgene.core.errors import DamageError, JaxgeneError
from jaxgene.learning.plan import FORMAT_VERSION, MAX_STEPS, Plan
from jaxgene.learning.ppo import Learner, with_layers
from jaxgene.store.checkpoints import Checkpoints
from jaxgene.store.learned import LearnedLayout

log = logging.getLogger(__name__)
# An agent's `about`, from which `restore` reads its steps.
ABOUT = "Learned in the body of {}, from {:,} steps."
_KEPT = 2  # checkpoints


class Progress(NamedTuple):
    """A row of `progress.csv`. The counts are of the fights that ended since the row before."""

    steps: int  # so far
    episodes: int
    won: int
    lost: int
    reward: float  # the mean of a step
    seconds: float  # that these steps took


def write_plan(layout: LearnedLayout, plan: Plan) -> None:
    files.write(layout.plan, checksums.sealed(plan.model_dump(mode="json"), indent=2))


def read_plan(layout: LearnedLayout) -> Plan:
    record = checksums.unsealed(files.read_bytes(layout.plan))
    if record is None:
        raise DamageError(
            f"{layout.plan} is damaged or was edited. Restore it, or choose another --out."
        )
    files.check_version(record.get("version"), FORMAT_VERSION, layout.plan)
    return Plan.parse(record, str(layout.plan))


def _without_episodes(learner: Any) -> Any:
    return learner._replace(episodes=None)


def _named(learner: Learner) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(_without_episodes(learner))
    return {jax.tree_util.keystr(path, simple=True, separator="_"): x for path, x in leaves}


def _layout_of(learner: Learner) -> np.ndarray:
    """A checksum of the names and shapes of the episodes' arrays, which a release may change."""
    shapes = [(str(path), x.shape) for path, x in jax.tree.leaves_with_path(learner.episodes)]
    return np.frombuffer(checksums.of(json.dumps(shapes).encode()).encode(), np.uint8)


def save(layout: LearnedLayout, steps: int, learner: Learner, rows: list[Progress]) -> None:
    learner = jax.device_get(learner)
    # Orbax takes about 20 ms for each array, and the episodes have fifty.
    block = np.concatenate([np.ravel(x).view(np.uint8) for x in jax.tree.leaves(learner.episodes)])
    arrays = _named(learner) | {"episodes": block, "episodes_layout": _layout_of(learner)}
    Checkpoints(layout.checkpoints).write(
        steps, arrays | {"progress": np.array(rows, float)}, _KEPT
    )


def write_progress(layout: LearnedLayout, rows: list[Progress]) -> None:
    lines = [Progress._fields, *rows]
    files.write(layout.progress, "".join(",".join(map(str, line)) + "\n" for line in lines))


def restore(layout: LearnedLayout, fresh: Learner, each: int) -> tuple[Learner, list[Progress]]:
    """From the newest sound checkpoint, but with the published agent's network where that has
    learned for longer. An update takes `each` steps."""
    learner, rows = _from_checkpoint(layout, fresh)
    try:
        agent = layout.read_agent() if layout.agent.exists() else None
    except DamageError:
        if rows:
            return learner, rows
        raise DamageError(
            f"{layout.agent} is damaged, and no checkpoint is sound. Restore one of them from a "
            "copy, or choose another --out."
        ) from None
    if not (agent and agent.policy and agent.policy.network):
        return learner, rows
    logged, said = _read_progress(layout), re.search(r"from ([\d,]+) steps\.$", agent.about)
    steps = int(said[1].replace(",", "")) if said else max((r.steps for r in logged), default=0)
    if rows and steps <= rows[-1].steps:
        return learner, rows
    if steps:
        log.warning("No checkpoint is as far on as %s, so it goes on from that.", layout.agent)
    learner = with_layers(learner, agent.policy.network.layers)
    rows = max(rows, [row for row in logged if row.steps <= steps], key=len)
    return learner._replace(updates=np.int32(steps // each)), rows


def _read_progress(layout: LearnedLayout) -> list[Progress]:
    """Its rows up to the first that is not sound."""
    rows: list[Progress] = []
    with contextlib.suppress(JaxgeneError, ValueError, TypeError):
        for line in files.read_text(layout.progress).splitlines()[1:]:
            rows.append(_row(list(map(float, line.split(",")))))
    return rows


def _row(values: list[Any]) -> Progress:
    return Progress(*map(int, values[:4]), *values[4:])


def _from_checkpoint(layout: LearnedLayout, fresh: Learner) -> tuple[Learner, list[Progress]]:
    """From the newest that is sound, if any. Damaged ones are set aside."""
    if not (found := Checkpoints(layout.checkpoints).newest(MAX_STEPS)):
        return fresh, []
    steps, arrays = found
    wanted = _named(fresh)
    if any(name not in arrays or arrays[name].shape != x.shape for name, x in wanted.items()):
        raise DamageError(
            f"{Path(layout.checkpoints, str(steps))} is of another network than {layout.plan} "
            "describes. Move it away, or choose another --out."
        )
    tree = jax.tree.structure(_without_episodes(fresh))
    learner, episodes = jax.tree.unflatten(tree, [arrays[name] for name in wanted]), fresh.episodes
    if np.array_equal(arrays["episodes_layout"], _layout_of(fresh)):
        leaves, tree = jax.tree.flatten(episodes)
        parts = np.split(arrays["episodes"], np.cumsum([x.nbytes for x in leaves[:-1]]))
        parts = [
            p.copy().view(x.dtype).reshape(x.shape) for p, x in zip(parts, leaves, strict=True)
        ]
        episodes = jax.tree.unflatten(tree, parts)
    else:
        log.warning("Its fights were saved by another release or engine, so they begin anew.")
    return learner._replace(episodes=episodes), list(map(_row, arrays["progress"].tolist()))
