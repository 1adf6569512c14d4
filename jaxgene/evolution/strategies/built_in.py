"""The strategies that a setting can name."""

from jaxgene.evolution.strategies.paper import Paper
from jaxgene.evolution.strategies.racing import Racing
from jaxgene.evolution.strategies.zoo import Zoo
from jaxgene.evolution.strategy import Strategy
from jaxgene.settings import Settings

BUILT_IN = (Paper, Racing, Zoo)


def strategy_for(given: Strategy, settings: Settings) -> Strategy:
    """The one that the settings name, unless the user has given their own."""
    if type(given) is not Paper:
        return given
    named: dict[str, Strategy] = {"racing": Racing(given.fitness), "zoo": Zoo(given.fitness)}
    return named.get(settings.selection.scheme, given)
