"""Whether the sensors can be believed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from carla_aeb_braking.policies.hysteresis import STALE_AFTER_S

# A sensor with no noise repeats itself while the car stands.
_MOVING_MPS = 0.5
_SAMPLED_ROWS = 64


@dataclass
class SensorWatch:
    name: str
    good_at_s: float
    trouble: str = "silent"
    _timestamp: float | None = None
    _content: bytes = b""

    def is_new(self, timestamp: float, rows: np.ndarray, speed: float) -> bool:
        content = rows[:: len(rows) // _SAMPLED_ROWS + 1].tobytes()
        repeats = bool(content) and content == self._content and abs(speed) > _MOVING_MPS
        frozen = repeats or (self._timestamp is not None and timestamp <= self._timestamp)
        self._timestamp, self._content = timestamp, content
        if frozen:
            self.trouble = "frozen"
        return not frozen

    def approve(self, time_s: float) -> None:
        self.good_at_s, self.trouble = time_s, "silent"

    def faults(self, time_s: float) -> tuple[str, ...]:
        return (f"the {self.name} is {self.trouble}",) if time_s - self.good_at_s > STALE_AFTER_S else ()
