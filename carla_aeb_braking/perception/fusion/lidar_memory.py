"""The last scans of one lidar, and what they have shown of the lidar itself."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from carla_aeb_braking.perception.fusion.path.gaps import FUSED_SCANS
from carla_aeb_braking.perception.fusion.scans.lidar_model import Resolution, resolution_of
from carla_aeb_braking.perception.fusion.scans.visibility import View
from carla_sensor_sim.wire.lidar import Scan

# Scans that come faster than 20 a second are parts of one.
_SAME_SCAN_S = 0.045
_LONGEST_SWEEP_S = 0.1
# How long ago the scans were that prove motion. Only the last shows what is slow.
_PROVING_AGES_S = (0.1, 0.2, 0.4)


class LidarMemory:
    """Points and marks are in the odometry's frame, newest first."""

    def __init__(self) -> None:
        self.resolution = Resolution(1.0, 1.0, 1.0)
        self.reach_m = 0.0
        self.stamp_s = -math.inf
        self.empty_scans = 0
        self.scans_behind = 0
        """Those of a lidar that faces backwards, with nothing ahead in them."""
        self.points: deque[np.ndarray] = deque(maxlen=FUSED_SCANS)
        self.marks: deque[np.ndarray] = deque(maxlen=FUSED_SCANS)
        self._views: deque[tuple[float, View]] = deque()
        self._intervals_s: deque[float] = deque([math.inf], maxlen=3)
        self._most_returns, self._begun_s = 0, -math.inf

    @property
    def sweep_s(self) -> float | None:
        """How long a scan takes. It shows at the second. A scan that was lost does not lengthen it."""
        shortest = min(self._intervals_s)
        return min(shortest, _LONGEST_SWEEP_S) if shortest < math.inf else None

    @property
    def looks_away(self) -> bool:
        return self.scans_behind >= FUSED_SCANS and not self.points

    def hear(self, scan: Scan, time_s: float) -> None:
        if time_s > self.stamp_s:
            self._intervals_s.append(time_s - self.stamp_s)
        self.stamp_s = time_s
        if len(scan) > 1.5 * self._most_returns:
            self.resolution, self._most_returns = resolution_of(scan.points), len(scan)

    def earlier_views(self) -> list[View]:
        """For each proving age that the memory reaches, the scan that is nearest to it."""
        ages = [(self.stamp_s - then, view) for then, view in self._views]
        oldest_s = ages[-1][0] + _SAME_SCAN_S if ages else 0.0
        return [
            min(ages, key=lambda each: abs(each[0] - age))[1] for age in _PROVING_AGES_S if age < oldest_s
        ]

    def keep(self, view: View, points: np.ndarray, marks: np.ndarray) -> None:
        self._views.appendleft((self.stamp_s, view))
        while self.stamp_s - self._views[-1][0] > _PROVING_AGES_S[-1]:
            self._views.pop()
        if 0 <= self.stamp_s - self._begun_s < _SAME_SCAN_S:
            points, marks = np.append(self.points.popleft(), points), np.append(self.marks.popleft(), marks)
        else:
            self._begun_s = self.stamp_s
        self.points.appendleft(points)
        self.marks.appendleft(marks)
