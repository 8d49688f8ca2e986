"""Whether the sensors can be believed."""

from __future__ import annotations

from dataclasses import dataclass

from carla_aeb_braking.policies.hysteresis import STALE_AFTER_S
from carla_sensor_sim.wire.measurement import SensorMeasurement

# A sensor with no noise repeats itself while the car stands.
_MOVING_MPS = 0.5


@dataclass
class SensorWatch:
    name: str
    good_at_s: float
    trouble: str = "silent"
    _timestamp: float | None = None
    _content: bytes = b""

    def is_new(self, measurement: SensorMeasurement, content: bytes, speed: float) -> bool:
        repeats = bool(content) and content == self._content and abs(speed) > _MOVING_MPS
        frozen = repeats or (self._timestamp is not None and measurement.timestamp <= self._timestamp)
        self._timestamp, self._content = measurement.timestamp, content
        if frozen:
            self.trouble = "frozen"
        return not frozen

    def approve(self, time_s: float) -> None:
        self.good_at_s, self.trouble = time_s, "silent"

    def faults(self, time_s: float) -> tuple[str, ...]:
        return (f"the {self.name} is {self.trouble}",) if time_s - self.good_at_s > STALE_AFTER_S else ()
