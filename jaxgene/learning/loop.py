"""`jaxgene.learn`."""

import dataclasses
import logging
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError, one_line, whole_number
from jaxgene.core.layout import Layout, outside_records
from jaxgene.envs.pairings import Pairings
from jaxgene.games import Game
from jaxgene.games.roles import seat_of
from jaxgene.genome.creature import Creature
from jaxgene.genome.network import Network
from jaxgene.genome.origin import Origin
from jaxgene.genome.policy import Policy
from jaxgene.learning import folder, ppo
from jaxgene.learning.folder import Progress
from jaxgene.learning.plan import MAX_STEPS, UNROLL, Options, Plan
from jaxgene.phenotype.pack import body_checksum, packed
from jaxgene.settings.origins import departures
from jaxgene.sim.engines import Choice
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.store.agents import fighter_from
from jaxgene.store.learned import LearnedLayout
from jaxgene.store.lock import lock
from jaxgene.store.match_setup import resolve_match
from jaxgene.store.names import Named, SettingsLike

log = logging.getLogger(__name__)
_UPDATES_A_ROW = 16
_CHECKPOINT_SECONDS = 30
# Added to the seed, so that `fight` tries an agent on starts that are new to it.
_OWN_STARTS = 2**64


def learn(
    body: Named,
    out: str | Path,
    opponents: Named | Sequence[Named] | None = None,
    *,
    steps: int | None = None,
    resume: bool = False,
    on_progress: Callable[[Progress, int], None] | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Creature:
    """Train a network to drive `body`, by PPO, in the folder `out`, which then names the `Agent`.

    A `body` that was learned goes on from its network. It meets `opponents`, or with none, its own
    past. `steps` counts its actions. `resume` goes on from the folder's last checkpoint.
    `on_progress` gets each new row of `progress.csv`, and the steps that are planned. `changes` are
    settings, or the options in docs/learning.md. `settings` and `backend` are as in `fight`.

        agent = jaxgene.learn("buggy", "learned/buggy", opponents=["flail"], steps=500_000)
    """
    layout = LearnedLayout(outside_records(out))
    options = {name: changes.pop(name) for name in Options.model_fields if name in changes}
    opponents = [opponents] if isinstance(opponents, Named) else list(opponents or ())
    _check_place(layout, resume)
    kept = folder.read_plan(layout) if layout.is_learned else None
    plan = _planned(body, opponents, options, settings, changes, kept, layout)
    if steps is not None:
        plan = plan.model_copy(update={"steps": whole_number("steps", steps, 1, MAX_STEPS)})
    creature, *others = (fighter_from(x, str(layout.plan)) for x in (plan.body, *plan.opponents))
    # The same creature, if it is given again, holds a policy that no file could keep.
    others = [
        new if isinstance(new, Creature) and new.policy else old
        for new, old in zip(opponents or others, others, strict=True)
    ]
    pairings = _pairings(creature.creature, others, plan.options, backend)
    with lock(Layout(layout.path)), jax_defaults():
        folder.write_plan(layout, plan)
        _train(layout, plan, creature, pairings, on_progress)
    return layout.read_agent()


def _check_place(layout: LearnedLayout, resume: bool) -> None:
    if layout.is_learned and not resume:
        raise JaxgeneError(
            f"{layout.path} is a learned folder. Go on with --resume, or choose another --out."
        )
    if not layout.is_learned and layout.path.exists():
        with files.reading(layout.path):
            taken = not layout.path.is_dir() or any(p.name[0] != "." for p in layout.path.iterdir())
        if taken:
            raise JaxgeneError(f"{layout.path} is no empty folder. Choose another --out.")


def _planned(
    body: Named,
    opponents: list[Named],
    options: dict[str, Any],
    settings: SettingsLike,
    changes: dict[str, Any],
    kept: Plan | None,
    layout: LearnedLayout,
) -> Plan:
    """What is given again on resuming must be as it was."""
    if kept:
        options = kept.options.model_dump() | options
        if settings is None:
            settings = resolve_match([fighter_from(kept.body)], None, {}).settings
    (creature, *others), chosen, _ = resolve_match([body, *opponents], settings, changes)
    game = chosen.rules.game
    defaults: dict[str, Any] = {"self_play": game.alternates and not opponents}
    if (policy := creature.policy) and (network := policy.network) and not kept:
        defaults |= {"hidden": len(network.layers[0][1]), "action_repeat": policy.action_repeat}
    else:
        creature = creature.creature
    asked = Options(**defaults | options)
    if asked.self_play and not game.alternates:
        cause = "has no opponent" if game.solo else "has two roles, and a network learns one"
        raise JaxgeneError(f"{game.name} {cause}. Leave out --self-play.")
    if not (opponents or asked.self_play or game.solo or kept):
        raise JaxgeneError(f"it has nobody to meet in {game.name}. Name --opponents.")
    species = game.roles[seat_of(creature, game, asked.role, *others)] if game.roles else None
    origin = Origin(species=species, rules=departures(chosen))
    plan = Plan(
        options=asked,
        body=dataclasses.replace(creature, origin=origin).to_dict(),
        opponents=tuple(opponent.to_dict() for opponent in others),
    )
    if creature.policy and creature.policy.network:
        _check_fit(creature.name, creature.policy.network, asked.hidden, game)
    if not kept:
        return plan
    then = fighter_from(kept.body)
    stored = resolve_match([then], None, {}).settings
    digests = [[packed(fighter_from(x)).digest for x in p.opponents] for p in (plan, kept)]
    differs = {
        "body": body_checksum(creature) != body_checksum(then),
        "opponents": opponents and digests[0] != digests[1],
        "settings": chosen.in_place_of(stored).rules != stored.rules,
        **{name: value != getattr(kept.options, name) for name, value in plan.options},
    }
    if names := [name for name, other in differs.items() if other]:
        raise JaxgeneError(
            f"{layout.path} began with other values for {', '.join(names)}. Give those in its "
            f"{layout.plan.name}, or choose another --out."
        )
    return kept


def _check_fit(name: str, network: Network, hidden: int, game: Game) -> None:
    """That learning can go on from a network."""
    if len(network.layers) != 3 or {len(biases) for _, biases in network.layers[:2]} != {hidden}:
        raise JaxgeneError(
            f"the network of {name} has not two layers of {hidden}. Leave out --hidden to go on "
            "from it, or name the creature that its body is from."
        )
    if network.sensors != game.observed:
        raise JaxgeneError(
            f"the network of {name} reads other sensors than {game.name} has. To begin anew, name "
            "the creature that its body is from."
        )


def _pairings(
    body: Creature, others: list[Creature], options: Options, backend: Choice
) -> Pairings:
    if len(others) > (room := options.environments // (1 + options.self_play)):
        raise JaxgeneError(f"there is room for {room} opponents. Raise --environments.")
    pairings = Pairings(
        body,
        others + [body] * options.self_play or None,
        role=options.role,
        action_repeat=options.action_repeat,
        any_bearing=options.any_bearing,
        seed=_OWN_STARTS + options.seed,
        backend=backend,
    )
    pairings.need_motors(pairings.side)
    return pairings


def _train(
    layout: LearnedLayout,
    plan: Plan,
    body: Creature,
    pairings: Pairings,
    on_progress: Callable[[Progress, int], None] | None,
) -> None:
    trainer, each = ppo.Trainer(pairings, plan.options), plan.options.environments * UNROLL
    fresh = jax.jit(trainer.begin)(pairings.table)
    if body.policy and body.policy.network:
        fresh = ppo.with_layers(fresh, body.policy.network.layers)
    learner, rows = folder.restore(layout, fresh, each)
    improve, last = jax.jit(trainer.improve), math.ceil(plan.steps / each)

    def publish(learner: ppo.Learner, rows: list[Progress]) -> None:
        network = Network(ppo.layers_of(learner), pairings.sensors, body_checksum(body))
        if not all(np.isfinite(array).all() for layer in network.layers for array in layer):
            raise JaxgeneError(
                "the network is no longer finite. Begin anew with a lower --learning-rate."
            )
        about = folder.ABOUT.format(body.name, int(learner.updates) * each)
        policy = Policy.of(network, packed(body).size, plan.options.action_repeat)
        agent = body.copy(about=about).with_policy(policy, one_line(layout.path.name))
        files.write(layout.agent, agent.to_json())
        folder.write_progress(layout, rows)

    def save(learner: ppo.Learner, rows: list[Progress]) -> None:
        publish(learner, rows)
        folder.save(layout, rows[-1].steps, learner, rows)

    publish(learner, rows)
    saved, saved_at, reached = len(rows), time.monotonic(), (learner, rows)
    try:
        while (first := int(learner.updates)) < last:
            began, tallies = time.monotonic(), []
            for _ in range(min(_UPDATES_A_ROW - first % _UPDATES_A_ROW, last - first)):
                learner, tally = improve(pairings.table, learner)
                tallies.append(jax.device_get(tally))
            ended, won, lost, reward = np.sum(tallies, axis=0, dtype=float).tolist()
            row = Progress(
                steps=int(learner.updates) * each,
                episodes=int(ended),
                won=int(won),
                lost=int(lost),
                reward=round(reward / (len(tallies) * each), 6),
                seconds=round(time.monotonic() - began, 3),
            )
            reached = learner, (rows := [*rows, row])
            if on_progress:
                on_progress(row, last * each)
            if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                save(*reached)
                saved, saved_at = len(rows), time.monotonic()
    except KeyboardInterrupt:
        if len(reached[1]) > saved:
            save(*reached)
        raise
    if len(rows) > saved:
        save(*reached)
