"""Fights with MuJoCo as the physics, and our own sensors, brains and referee."""

from collections.abc import Sequence

import jax
import numpy as np

from jaxgene.games import BUILT_IN
from jaxgene.games.outcomes import extended
from jaxgene.phenotype.pack import Phenotype
from jaxgene.sim import blocks
from jaxgene.sim.arena import Arena
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.mujoco.scene import Scene
from jaxgene.sim.reference import referee
from jaxgene.sim.reference.algebra import choose
from jaxgene.sim.reference.ball import at_start
from jaxgene.sim.reference.body import View
from jaxgene.sim.reference.fight import batched, blank_data, brains, trees
from jaxgene.sim.types import Data, Model


@jax_defaults()
def fight_in_mujoco(
    arena: Arena, pair: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Outcomes as `arena.fight` gives them, from the same settled starts. `work` is NaN, and
    `damage` is 0 in the built-in games that it does not decide."""
    rules, batch = arena.rules, arena.place(pair, seats, starts)
    model, size = jax.device_put(blocks.expanded(batch, "reference")), batch.shape.spheres
    drawn, scenes = rules.physics_for(starts), []
    for k, who in enumerate(batch.roster):
        world = rules.world.model_copy(update={name: float(drawn[name][k]) for name in drawn})
        scenes.append(Scene([batch.creatures[i] for i in who], world, size, rules.game.ball))
    for scene, pose in zip(scenes, batch.poses, strict=True):
        scene.place(pose)

    def look(last: View | None = None) -> View:
        poses = zip(*(scene.pose() for scene in scenes), strict=True)
        position, orientation, angle, speed = (np.array(each, np.float32) for each in poses)
        velocity = (position - (last.position if last else position)) / rules.world.time_step
        return View(position, orientation, velocity, angle, speed, np.nan * angle)  # type: ignore[arg-type]

    data = _wake(model, view := look())
    while not np.all(data.done):
        data = _think(model, view, data)
        commands = np.asarray(data.signals.motors)
        for _ in range(rules.steps_per_tick):
            damage = np.zeros((len(scenes), 2), np.float32)
            for k in np.flatnonzero(~np.asarray(data.done)).tolist():
                if rules.game.scoreboard or rules.game.name not in BUILT_IN:
                    damage[k] = scenes[k].spar(commands[k])
                else:
                    scenes[k].step(commands[k])
            if rules.game.ball:
                places = np.array([scene.data.body("ball").xpos for scene in scenes], np.float32)
                data = data.replace(ball=data.ball.replace(position=places))
            data = _judge(model, view := look(view), data, damage)
    outcomes = rules.score(*jax.device_get((data.steps, data.stats)))
    outcomes["creatures"], outcomes["start"] = seats, starts
    return extended(outcomes, drawn)


@jax.jit
@batched
def _wake(model: Model, view: View) -> Data:
    blank = blank_data(model).replace(spheres=None, state=None, solver=None)
    ball = at_start(model.pitch, blank.ball)
    return blank.replace(
        ball=ball, stats=referee.first_stats(trees(model), view, ball, blank.stats)
    )


@jax.jit
@batched
def _think(model: Model, view: View, data: Data) -> Data:
    return data.replace(signals=brains(model, trees(model), view, data))


@jax.jit
@batched
def _judge(model: Model, view: View, data: Data, damage: jax.Array) -> Data:
    judged = referee.judge(trees(model), view, data, model, damage)
    return choose(data.done, data, judged)
