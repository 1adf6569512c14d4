"""The rules of a fight. Imports no JAX."""

import functools
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pydantic

from jaxgene import games
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.schema import Schema, setting
from jaxgene.games import judging
from jaxgene.games.game import MAX_FITNESS as MAX_FITNESS
from jaxgene.games.measures import Stats
from jaxgene.genome.sensors import sensors_of
from jaxgene.settings import ranges
from jaxgene.settings.ranges import Ranges
from jaxgene.settings.world import WorldSettings

_LEAST_SPREAD = 1e-6  # degrees
Physics = Literal["spheres", "brax"]


class ArenaSettings(Schema):
    """The fight."""

    game: str = setting("combat", "What a fight is about.", examples=list(games.BUILT_IN))
    game_id: str = setting(
        "",
        "Tells your own games of one name apart. It is filled in when you give the game.",
        pattern="^([0-9a-f]{8}-[0-9a-f]{4}(\\+(score|ball|goal))*)?$",
    )
    fight_seconds: float = setting(
        20.0, "The time limit of a fight, in simulated seconds.", ge=0.02, le=600
    )
    brain_rate: float = setting(
        50.0, "How many times a second the brains update. Each update is a tick.", ge=50, le=10_000
    )
    start_gap: float = setting(
        2.0,
        "The gap at the start between the circles that enclose the two bodies, m.",
        ge=0.01,
        le=100,
    )
    jitter: float = setting(
        15.0,
        "The most that a creature is turned aside at random at the start, degrees.",
        ge=0,
        le=45,
    )
    relax_seconds: float = setting(
        6.0,
        "The longest that a body lies limp to come to rest before a fight, s; 0 skips this "
        "relaxing.",
        ge=0,
        le=60,
    )
    relax_tilt: float = setting(
        10.0, "How far a relaxing body is tilted, so that towers topple, degrees.", ge=0, le=90
    )
    relax_damping: float = setting(
        2.0, "The rate at which a relaxing body's motion fades, 1/s.", ge=0, le=50
    )
    speed_limit: float = setting(
        50.0, "A sphere faster than this makes its fight invalid, m/s.", gt=0, le=10_000
    )
    consolation: bool = setting(
        True, "Whether a creature that does not win still scores for closing in."
    )
    ring_radius: float = setting(
        0.0,
        "The radius of the ring, m; 0 is the game's own, which is 3 in sumo and 10 in chase.",
        ge=0,
        le=500,
    )
    ring_shrink: float = setting(0.0, "Rate at which the ring's radius shrinks, m/s.", ge=0, le=10)
    blind: bool = setting(False, "The six sensors of the opponent read 0.")
    sensor_noise: float = setting(
        0.0, "Largest random error of a sensor, as a share of its range.", ge=0, le=1
    )
    randomise: Ranges = pydantic.Field(
        default_factory=Ranges,
        description="Settings of the world that each fight draws anew, each from a range.",
        examples=["friction=0.5:1.5,gravity=8:11"],
    )

    @classmethod
    def respell(cls, data: dict[Any, Any]) -> dict[str, Any]:
        data = super().respell(data)
        if isinstance(game := data.get("game"), games.Game):
            data["game_id"] = games.register(game)
        return data

    @pydantic.field_validator("game", mode="before")
    @classmethod
    def _named(cls, game: Any) -> str:
        return games.name_for(game)

    @pydantic.model_validator(mode="after")
    def _suits_the_game(self) -> Self:
        if not games.is_known(self.game, self.game_id):
            return self
        for name, reason in unusable(games.find(self.game, self.game_id)).items():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(
                    f"{self.game} {reason}, so it cannot use {name}. Leave that setting out, or "
                    "choose another game."
                )
        ring = self.ring_radius or games.find(self.game, self.game_id).ring
        if self.game in games.BUILT_IN and 0 < ring <= self.start_gap / 2:
            raise ValueError(
                f"with start_gap {self.start_gap:g}, the creatures would start outside a ring of "
                f"radius {ring:g}. Lower start_gap, or raise ring_radius."
            )
        return self

    @property
    def sensors(self) -> tuple[str, ...]:
        """Those that mutation offers. For a user's game they include the enemy's and the centre's,
        since the processes that breed know only its name and ID."""
        return _offered(self.game, self.game_id, self.blind)

    @property
    def spread(self) -> float:
        """The `jitter` to draw starts with. A fight's other draws are seeded by its start, so where
        there are any, starts differ at least in their last digits."""
        draws = self.sensor_noise or self.randomise.given or self.game not in games.BUILT_IN
        return max(self.jitter, _LEAST_SPREAD if draws else 0.0)


@functools.cache  # every mutation asks
def _offered(name: str, game_id: str, blind: bool) -> tuple[str, ...]:
    game = games.BUILT_IN.get(name)
    own = game.sensors if game else sensors_of("body", "enemy", "centre", *game_id.split("+"))
    return tuple(sensor for sensor in own if sensor not in sensors_of("enemy") * blind)


def unusable(game: games.Game) -> dict[str, str]:
    """The settings of the arena that mean nothing in this game, each with the reason."""
    own = game in games.BUILT_IN.values()
    reasons = {
        "has no ring": ("ring_radius", "ring_shrink") * (not game.ring),
        "has no opponent": ("blind", "start_gap")[: 1 + own] * game.solo,
        "scores every fight alike": ("consolation",) * (own and game.name in ("hill", "walk")),
    }
    return {name: reason for reason, names in reasons.items() for name in names}


class Rules(NamedTuple):
    """Everything that decides a fight, besides its creatures and its start."""

    physics: Physics
    world: WorldSettings
    arena: ArenaSettings

    @property
    def game(self) -> games.Game:
        return games.find(self.arena.game, self.arena.game_id)

    @property
    def ring(self) -> float:
        """Its radius at waking, m; 0 if there is none."""
        return self.arena.ring_radius or self.game.ring

    def score(self, steps: np.ndarray, stats: Stats) -> np.ndarray:
        """Outcomes [F], from those parts of finished fights' `Data`."""
        arena = self.arena
        limit = self.steps(arena.fight_seconds) * self.world.time_step
        rules = {"fight_seconds": limit, "ring": self.ring, "consolation": arena.consolation}
        return judging.score(self.game, stats, steps * self.world.time_step, rules)

    def physics_for(
        self, starts: np.ndarray, given: Mapping[str, np.ndarray] | None = None
    ) -> dict[str, np.ndarray]:
        """[F] for each setting of the world that differs from fight to fight: the value that is
        `given`, or where that is missing or NaN, the fight's draw or else the rules' own."""
        return ranges.values_for(self.world, self.arena.randomise, starts, given or {})

    def check_physics(self, given: Mapping[str, Any]) -> None:
        """Raises `JaxgeneError` unless fights can have these values, some for each setting."""
        try:
            ranges.check(self.world, self.arena.randomise.given | ranges.spans(given))
        except ValueError as error:
            raise JaxgeneError(f"physics: {error}") from None

    @property
    def steps_per_tick(self) -> int:
        """Physics steps to a brain step."""
        return round(1 / (self.arena.brain_rate * self.world.time_step))

    def steps(self, seconds: float) -> int:
        return round(seconds / self.world.time_step)

    def checked(self) -> Self:
        """Raises `ValueError` where the sections contradict each other."""
        try:
            ranges.check(self.world, self.arena.randomise.given)
        except ValueError as error:
            raise ValueError(f"randomise: {error}") from None
        known = games.is_known(self.arena.game, self.arena.game_id)
        if self.physics == "brax" and known and self.game.ball:
            raise ValueError("Brax's physics has no ball. Use the physics spheres.")
        step, rate = self.world.time_step, self.arena.brain_rate
        if abs(self.steps_per_tick * step * rate - 1) > 1e-3:
            raise ValueError(
                f"a brain step (1 / brain_rate = {1 / rate:g} s) must be a whole number of physics "
                f"steps of {step:g} s. Try time_step = {1 / rate / (int(1 / rate / step) + 1):.6g}."
            )
        return self
