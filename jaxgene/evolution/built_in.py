"""The strategies that a setting can name."""

from jaxgene.evolution.paper import Paper
from jaxgene.evolution.racing import Racing
from jaxgene.evolution.strategy import Strategy
from jaxgene.evolution.zoo import Zoo
from jaxgene.settings import Settings


def strategy_for(given: Strategy, settings: Settings) -> Strategy:
    """The one that the settings name, unless the user has given their own."""
    if type(given) is not Paper or given.scheme:
        return given
    named: dict[str, Strategy] = {
        "racing": Racing(fitness=given.fitness),
        "zoo": Zoo(given.fitness),
    }
    return named.get(settings.selection.scheme, given)
