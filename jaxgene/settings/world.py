"""The physical constants of the arena, in SI units. Imports no JAX."""

from typing import Self

import pydantic

from jaxgene.core.schema import Schema, setting

# Raised whenever a change to an engine, the sensors, the brain or the referee alters a fight.
PHYSICS_VERSION = 2
# In version 1, a fight stayed valid when a sphere sank. Up to version 2, the roots of an invalid
# fight were scored as if at the centre.
REFEREE_VERSION = 3
# Raised whenever the JAX engine's arithmetic is rearranged, which changes how it rounds.
JAX_ENGINE_VERSION = 2
MAX_SWEEPS = 1000
MAX_BRAX_SUBSTEPS = 100
MAX_STEPS = 6_000_000  # the longest fight at the shortest step


class WorldSettings(Schema):
    """Physics: the time step, materials and motors."""

    time_step: float = setting(0.01, "The length of a physics step, s.", ge=1e-4, le=0.02)
    gravity: float = setting(9.81, "Downward acceleration, m/s^2.", ge=0, le=50)
    density: float = setting(500.0, "The density of every sphere, kg/m^3.", ge=1, le=20_000)
    friction: float = setting(1.0, "The coefficient of friction at every contact.", ge=0, le=2)
    motor_speed: float = setting(10.0, "A motor's top speed, rad/s.", gt=0, le=100)
    motor_strength: float = setting(
        6.0, "A motor's torque limit, N m for each kg of its joint's lighter sphere.", gt=0, le=100
    )
    motor_slip: float = setting(
        0.1, "Speed error, as a share of top speed, at which a motor gives full torque.", gt=0, le=1
    )
    motor_spin_up: float = setting(
        0.1, "Seconds that full torque takes to bring the bare rotor to top speed.", gt=0, le=10
    )
    solver_tolerance: float = setting(
        0.1, "Error left in a contact's closing speed, m/s.", ge=0, le=1
    )
    solver_sweeps: int = setting(
        50,
        "The most passes that the solver makes over the contacts in a step.",
        ge=1,
        le=MAX_SWEEPS,
    )
    brax_substeps: int = setting(
        10,
        "With Brax's physics: the smaller steps that it takes within each step.",
        ge=1,
        le=MAX_BRAX_SUBSTEPS,
    )

    @pydantic.model_validator(mode="after")
    def _stable(self) -> Self:
        # The motor is an explicit servo: one step must not carry the bare rotor past its target.
        longest = self.motor_slip * self.motor_spin_up
        if self.time_step > longest * (1 + 1e-9):
            raise ValueError(
                f"time_step {self.time_step:g} is too long to be stable. Keep it at or under "
                f"motor_slip * motor_spin_up = {longest:g}, or raise those."
            )
        if self.time_step * self.motor_speed > 0.3:
            raise ValueError(
                f"a joint would turn {self.time_step * self.motor_speed:g} rad a step, and 0.3 is "
                "the most that is stable. Lower time_step or motor_speed."
            )
        return self
