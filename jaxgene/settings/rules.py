"""The rules of a fight. Imports no JAX."""

from typing import Literal, NamedTuple, Self

from jaxgene.core.schema import Schema, setting
from jaxgene.settings.world import WorldSettings

MAX_FITNESS = 100.0

Physics = Literal["spheres", "brax"]


class ArenaSettings(Schema):
    """The fight."""

    fight_seconds: float = setting(20.0, "Longest fight, simulated seconds.", ge=0.02, le=600)
    brain_rate: float = setting(50.0, "Brain steps a second.", ge=50, le=10_000)
    start_gap: float = setting(2.0, "Between the bodies' bounding circles, m.", ge=0.01, le=100)
    jitter: float = setting(15.0, "Most that a start is turned aside, degrees.", ge=0, le=45)
    relax_seconds: float = setting(6.0, "Longest relaxing; 0 turns it off.", ge=0, le=60)
    relax_tilt: float = setting(10.0, "Tilt that topples towers, degrees.", ge=0, le=90)
    relax_damping: float = setting(2.0, "Rate at which relaxing motion fades, 1/s.", ge=0, le=50)
    speed_limit: float = setting(50.0, "A faster sphere voids its fight, m/s.", gt=0, le=10_000)
    consolation: bool = setting(True, "Losers and drawn creatures score for closing in.")


class Rules(NamedTuple):
    """Everything that decides a fight, besides its creatures and its start."""

    physics: Physics
    world: WorldSettings
    arena: ArenaSettings

    @property
    def steps_per_tick(self) -> int:
        """Physics steps to a brain step."""
        return round(1 / (self.arena.brain_rate * self.world.time_step))

    def steps(self, seconds: float) -> int:
        return round(seconds / self.world.time_step)

    def checked(self) -> Self:
        """Raises `ValueError` where the sections contradict each other."""
        step, rate = self.world.time_step, self.arena.brain_rate
        if abs(self.steps_per_tick * step * rate - 1) > 1e-3:
            raise ValueError(
                f"a brain step (1 / brain_rate = {1 / rate:g} s) must be a whole number of physics "
                f"steps of {step:g} s. Try time_step = {1 / rate / (int(1 / rate / step) + 1):.6g}."
            )
        return self
