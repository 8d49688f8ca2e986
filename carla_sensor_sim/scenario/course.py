"""Where a script wants someone to be: a distance along a path, an offset from it, and a speed."""

from __future__ import annotations

import math

from carla_sensor_sim.scenario.paths import Path, PlanePose, wrapped


class Course:
    def __init__(self, path: Path, distance: float, right: float, speed: float) -> None:
        self.path = path
        self.distance = distance
        self.speed = speed
        self.acceleration = 0.0
        self.travelled = 0.0
        self.braking: float | None = None
        """A deceleration that the test driver holds with the pedal, in place of the speed. 0 coasts."""
        self._time = 0.0
        self._target_speed = speed
        self._rate = math.inf
        self._shift_from = self._shift_to = right
        self._shift_start, self._shift_duration = 0.0, 1.0

    def change_speed(self, target: float, rate: float | None) -> None:
        self._target_speed, self._rate = target, rate or math.inf
        self.braking = None

    def shift_by(self, right: float, duration: float) -> None:
        """Moves the offset on half a cosine, from where any earlier shift would have ended."""
        self._shift_from, self._shift_to = self.right(), self._shift_to + right
        self._shift_start, self._shift_duration = self._time, duration

    @property
    def final_right(self) -> float:
        return self._shift_to

    def right(self, seconds_ahead: float = 0.0) -> float:
        blend = (1 - math.cos(math.pi * self._shift_progress(seconds_ahead))) / 2
        return self._shift_from + blend * (self._shift_to - self._shift_from)

    def sideways_speed(self) -> float:
        progress = self._shift_progress(0.0)
        peak = (self._shift_to - self._shift_from) * math.pi / (2 * self._shift_duration)
        return peak * math.sin(math.pi * progress) if progress < 1 else 0.0

    def pose(self) -> PlanePose:
        """The place, facing along the path."""
        return self.path.pose_at(self.distance).moved(0.0, self.right())

    def pass_time(self, seconds: float) -> float:
        """Advances the speed and the shift. Returns the exact distance that the speed profile covers."""
        self._time += seconds
        change = self._target_speed - self.speed
        ramp_time = min(abs(change) / self._rate, seconds)
        start = self.speed
        if ramp_time < seconds:
            self.speed, self.acceleration = self._target_speed, 0.0
        else:
            self.acceleration = math.copysign(self._rate, change)
            self.speed += self.acceleration * seconds
        return (start + self.speed) / 2 * ramp_time + self.speed * (seconds - ramp_time)

    def travel(self, distance: float) -> None:
        """Covers ``distance`` at the present offset, which in a bend is not the path's own distance."""
        self.travelled += abs(distance)
        if distance and (right := self.right()):
            turn = wrapped(
                self.path.pose_at(self.distance + distance).yaw - self.path.pose_at(self.distance).yaw
            )
            distance /= max(1 - right * turn / distance, 0.1)
        self.distance += distance

    def _shift_progress(self, seconds_ahead: float) -> float:
        return min((self._time + seconds_ahead - self._shift_start) / self._shift_duration, 1.0)
