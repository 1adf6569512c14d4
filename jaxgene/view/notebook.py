"""How a creature, a run, a tournament and a fight show themselves in a notebook."""

import functools
from typing import Any

from jaxgene.analysis.round_robin import RoundRobin
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import sketch
from jaxgene.sim.recording import Recording
from jaxgene.store.run import Run
from jaxgene.store.status import status_of
from jaxgene.view import formulas, page
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing

_PORTRAIT = (260, 190)


def _card(creature: Creature) -> dict[str, object]:
    summary = formulas.summarise(creature)
    return {
        "name": creature.name,
        "portrait": portrait(standing(sketch(creature)), _PORTRAIT),
        "facts": filter(
            None, [formulas.headline(summary), creature.about, formulas.problem(creature)]
        ),
        "motors": formulas.motor_lines(summary),
    }


@functools.singledispatch
def html(creature: Any) -> str:
    return page.render("notebook", heading="", sentence="", card=_card(creature), charts=[])


@html.register
def _of_run(run: Run) -> str:
    """From its records alone: nothing is fought."""
    from jaxgene.view.charts import curves

    heading = f"{run.name}: {run.generations:,} generations"
    if not run.generations:
        return page.render("notebook", heading=heading, sentence="", card=None, charts=[])
    progress = status_of(run).progress
    return page.render(
        "notebook",
        heading=f"{heading}, {run.fights_so_far[-1]:,} fights",
        sentence=progress["sentence"] if progress else "",
        card=_card(run.champion()),
        charts=curves(run)[:3],
    )


@html.register
def _of_tournament(held: RoundRobin) -> str:
    """Its whole page, so that a result plays its fight."""
    from jaxgene.view.cross_table import tournament_page

    return page.render("inline", page=tournament_page(held))


html.register(Recording, page.inline_replay)
