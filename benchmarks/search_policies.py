"""A sound braking rule on one level laser, and copies of it that each have one planted flaw."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from carla_aeb_braking.policies import BRAKING, CRUISE, Decision, Observation, Policy, Situation, Track
from carla_sensor_sim.inputs.settings import Settings, setting

LASER_AHEAD_M = 2.45  # As in the rig.
TICK_S = 0.1


@dataclass(frozen=True)
class Flaw(Settings):
    """How bad a policy's flaw is."""

    size: float = setting(0.0, "Set so that about one random run in 150 fails.")


class Sound(Policy):
    """Brakes fully, and for good, when waiting would leave less than a margin."""

    rig, tuning = "search_rig.yaml", Flaw()
    _gap: float | None = None
    _lead_mps: float | None = None
    _is_braking = False

    def half_width(self, speed: float, ego_width: float) -> float:
        return ego_width / 2

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        return self.stopping_m(speed, lead_mps, lead_mps2, 6.5, 0.5) + 0.5

    @staticmethod
    def stopping_m(speed: float, lead_mps: float, lead_mps2: float, own_mps2: float, lag_s: float) -> float:
        """How much of the gap a stop would use up."""
        times = np.linspace(0, lag_s + speed / own_mps2, 30)
        lead_s = np.minimum(times, lead_mps / max(lead_mps2, 1e-3))
        own = speed * times - own_mps2 * np.maximum(times - lag_s, 0) ** 2 / 2
        return float((own - lead_mps * lead_s + lead_mps2 * lead_s**2 / 2).max())

    def perceive(self, observation: Observation) -> Situation:
        if not observation.measurements:  # A scan that repeats the last is withheld as frozen.
            return Situation(self.parameters.valid_max, observation.odometry.speed)
        speed, (x, y) = observation.odometry.speed, observation.measurements[-1][1].record.points.T[:2]
        ahead = x[np.abs(y) < self.half_width(speed, observation.ego.width_m)]
        gap = max(float(ahead.min()) + LASER_AHEAD_M - observation.ego.front_m, 0.0) if ahead.size else None
        before, self._gap = self._gap, gap
        if gap is None or before is None:
            self._lead_mps = None
            return Situation(self.parameters.valid_max, speed)
        lead_mps = max(speed - (before - gap) / TICK_S, 0.0)
        change = 0.0 if self._lead_mps is None else (lead_mps - self._lead_mps) / TICK_S
        self._lead_mps = lead_mps
        return Situation(gap, speed, speed - lead_mps, (Track(1, gap, 0.0, lead_mps, 0.0, ax_mps2=change),))

    def decide(self, situation: Situation) -> Decision:
        for lead in situation.tracks:
            needed = self.needed_m(situation.ego_speed_mps, lead.vx_mps, max(-lead.ax_mps2, 0.0))
            self._is_braking |= lead.x_m < needed
        return Decision(BRAKING, brake=1.0) if self._is_braking else Decision(CRUISE)


class OverratedBrakes(Sound):
    """Counts on more deceleration than a slippery road gives."""

    tuning = Flaw(8.18)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        return self.stopping_m(speed, lead_mps, lead_mps2, self.tuning.size, 0.5) + 0.5


class BadTableEntry(Sound):
    """Its table of braking distances has an entry that is too short, at 55 km/h."""

    tuning = Flaw(0.218)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        share = max(1 - abs(speed * 3.6 - 55) / 10, 0.0)
        return super().needed_m(speed, lead_mps, lead_mps2) * (1 - self.tuning.size * share)


class WideCorridor(Sound):
    """Its corridor grows with speed, until it takes in a car beside the path."""

    tuning = Flaw(0.072)

    def half_width(self, speed: float, ego_width: float) -> float:
        return ego_width / 2 + self.tuning.size * max(speed - 10, 0.0)


class ForgottenLag(Sound):
    """Allows too little time for the brakes to act."""

    tuning = Flaw(0.293)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        return self.stopping_m(speed, lead_mps, lead_mps2, 6.5, self.tuning.size) + 0.5


class ClippedClosingSpeed(Sound):
    """Its closing speed saturates, as a radar's does."""

    tuning = Flaw(17.67)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        return super().needed_m(min(speed, lead_mps + self.tuning.size), lead_mps, lead_mps2)


class UnderratedLeadBraking(Sound):
    """Takes only a share of the lead's deceleration for real."""

    tuning = Flaw(0.768)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        return super().needed_m(speed, lead_mps, self.tuning.size * lead_mps2)


class SlowLeadMisjudged(Sound):
    """Takes a lead that crawls at about 12 km/h for a faster one."""

    tuning = Flaw(1.297)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        error = self.tuning.size * math.exp(-(((lead_mps * 3.6 - 12) / 5) ** 2))
        return super().needed_m(speed, lead_mps + error, lead_mps2)


class BlindBand(Sound):
    """Never brakes in one narrow band of speed. No run outside it gives a hint, so no search can help."""

    tuning = Flaw(50 / 150)

    def needed_m(self, speed: float, lead_mps: float, lead_mps2: float) -> float:
        is_blind = abs(speed * 3.6 - 47) < self.tuning.size / 2
        return 0.0 if is_blind else super().needed_m(speed, lead_mps, lead_mps2)
