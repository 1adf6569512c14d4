"""What is to be learned, and how. Imports no JAX."""

from typing import Any, Literal

from jaxgene.core.schema import Schema, setting
from jaxgene.genome.policy import MAX_REPEAT

FORMAT_VERSION = 1
DEFAULT_STEPS, MAX_STEPS = 4_000_000, 10**12
UNROLL = 32  # steps of each environment between two updates


class Options(Schema):
    """A folder keeps those that it began with."""

    seed: int = setting(0, "Chooses the first network and the starts.", ge=0, lt=2**32)
    self_play: bool = setting(
        False, "Play half of the fights against its own past, beside the opponents."
    )
    role: str | None = setting(
        None, "Its side in a game whose sides differ, such as prey.", max_length=100
    )
    any_bearing: bool = setting(False, "Each fighter starts facing a random way.")
    action_repeat: int = setting(
        4, "For how many ticks (brain steps) an action is held.", ge=1, le=MAX_REPEAT
    )
    hidden: int = setting(64, "Units in each of the two hidden layers.", ge=1, le=512)
    environments: int = setting(
        128, "How many fights run at once.", ge=16, le=2**16, multiple_of=16
    )
    learning_rate: float = setting(
        1e-3, "The first learning rate of the Adam optimiser. It falls slowly.", gt=0, le=1
    )
    discount: float = setting(
        0.99, "The factor by which a reward counts less for each step of delay.", gt=0, le=1
    )
    entropy_cost: float = setting(0.003, "The weight of keeping actions varied.", ge=0, le=1)


class Plan(Schema):
    """`learning.json`. The fighters are as in their own files, and the body's origin holds the
    rules that it learns under."""

    format: Literal["jaxgene-learning"] = "jaxgene-learning"
    version: int = FORMAT_VERSION
    steps: int = setting(DEFAULT_STEPS, "To learn for.", ge=1, le=MAX_STEPS)
    options: Options
    body: dict[str, Any]
    opponents: tuple[dict[str, Any], ...]
