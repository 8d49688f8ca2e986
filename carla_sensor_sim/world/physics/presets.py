"""How vehicles answer their pedals, fitted to a recorded run of CARLA's Tesla Model 3.

Every force is given per unit of mass, in m/s2.
"""

from __future__ import annotations

from dataclasses import dataclass

GRAVITY = 9.81
DRY_FRICTION = 0.9
ROLLING_RESISTANCE = 0.12
ENGINE_BRAKING = 0.3
AIR_DRAG = 0.00025
"""Times the square of the speed."""

DRIVE_SPEEDS = (0.0, 1.2, 2.5, 5.0, 6.9, 10.5, 20.0, 36.0, 50.0, 65.0)
DRIVE_FORCES = (16.0, 16.0, 8.6, 3.27, 4.0, 3.03, 2.4, 1.7, 1.1, 0.0)
"""The pull at full throttle at each of those speeds.

The dip at 5 m/s is the run's gear change. The run ends at 10.6 m/s, and the rest is a family car's.
"""

BRAKE_OVERRIDE = 1.0
"""Braking this hard parts the engine from the wheels, whatever the throttle says."""
LIGHT_PEDAL = 0.15
LIGHT_BRAKING = 1.7
"""What that pedal adds to the rolling resistance and the drag, for the run's 1.84 m/s2."""


@dataclass(frozen=True)
class VehiclePreset:
    """The brakes of a world's cars. No other class brakes harder, unless a vehicle file says so."""

    name: str
    full_braking: float
    """The deceleration at full pedal on a level road, without the drag."""
    brake_lag: float = 0.16
    """Seconds. A stop is as long as if the whole braking came this late."""

    def braking_at(self, pedal: float) -> float:
        """What the brakes add to the rolling resistance once they have built up."""
        if pedal <= LIGHT_PEDAL:
            return LIGHT_BRAKING * pedal / LIGHT_PEDAL
        return LIGHT_BRAKING + (pedal - LIGHT_PEDAL) * self._firm_braking_per_pedal

    def pedal_for(self, braking: float) -> float:
        if braking <= LIGHT_BRAKING:
            return LIGHT_PEDAL * braking / LIGHT_BRAKING
        return min(1.0, LIGHT_PEDAL + (braking - LIGHT_BRAKING) / self._firm_braking_per_pedal)

    @property
    def _firm_braking_per_pedal(self) -> float:
        return (self.full_braking - ROLLING_RESISTANCE - LIGHT_BRAKING) / (1.0 - LIGHT_PEDAL)


PRESETS = {
    "road": VehiclePreset("road", full_braking=DRY_FRICTION * GRAVITY),
    "carla": VehiclePreset("carla", full_braking=5.5),
}
