"""How a creature, a run and a tournament show themselves in a notebook."""

from jaxgene.analysis.round_robin import RoundRobin
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import sketch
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


def creature_html(creature: Creature) -> str:
    return page.render("notebook", heading="", sentence="", card=_card(creature), charts=[])


def run_html(run: Run) -> str:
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


def tournament_html(held: RoundRobin) -> str:
    """Its whole page, so that a result plays its fight."""
    from jaxgene.view.cross_table import tournament_page

    return page.render("inline", page=tournament_page(held))
