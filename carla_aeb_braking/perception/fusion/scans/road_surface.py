"""What a lidar shows of the road itself: its kerbs and lines, and whether it is wet."""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

GRAVITY = 9.81
_FLAT_M = 0.06
_KERB_SLOPE, _KERB_NOISE_M, _PAINT_RATIO, _NEXT_COLUMNS = 0.12, 0.01, 2.5, 3
_MARKS_WITHIN_M = 25.0
# The slopes at which two bands of rays meet the road, and how far to each side they are read.
_STEEP, _SHALLOW, _LANE_M = (0.21, 0.32), (0.10, 0.15), 1.5
_LEAST_RETURNS = 12
# The shallow band of dry asphalt is 0.7 as bright as the steep one. Water mirrors it away, and leaves 0.3.
_WET_RATIO = 0.38
# Of all returns. Heavy rain gives 0.3%, and fog that thick leaves no shallow band.
_SNOW_SHARE = 0.008
_SMOOTHING_S, _DRYING_S = 0.5, 15.0


@kernel
def road_marks(returns: np.ndarray, image: np.ndarray, reads_paint: bool, assumed: Assumptions) -> np.ndarray:
    """(N,) complex, in the scan's frame: where the ground steps, or turns bright, along a laser's arc."""
    marks, count = np.empty(len(returns), np.complex128), 0
    for found in returns:
        if abs(found.height) > assumed.lowest_obstacle_m or found.x < 0 or abs(found.y) > _MARKS_WITHIN_M:
            continue
        for column in range(found.column + 1, found.column + _NEXT_COLUMNS + 1):
            if image[found.row, column] < 0:
                continue
            other = returns[image[found.row, column]]
            across, step = (other.bearing - found.bearing) * found.range, abs(other.z - found.z)
            # A steep ray turns its range's noise into noise in height.
            noise_m = max(_KERB_NOISE_M, 5 * assumed.range_noise_m * abs(found.z) / found.range)
            is_kerb = noise_m + _KERB_SLOPE * across < step < assumed.lowest_obstacle_m
            brighter = found if found.intensity > other.intensity else other
            is_paint = brighter.intensity > _PAINT_RATIO * min(found.intensity, other.intensity) > 0
            if abs(other.height) < assumed.lowest_obstacle_m and (is_kerb or (reads_paint and is_paint)):
                chosen = brighter if is_paint else found if found.z > other.z else other
                marks[count], count = complex(chosen.x, chosen.y), count + 1
            break
    return marks[:count]


class GripEstimator:
    """Tells a dry road from a wet one by how its echo fades at a shallow angle, and snow by its flakes."""

    def __init__(self, assumed: Assumptions) -> None:
        self._assumed = assumed
        self._ratio: float | None = None
        self._speck_share = 0.0

    @property
    def is_wet(self) -> bool:
        return self._ratio is not None and self._ratio < _WET_RATIO

    @property
    def friction(self) -> float:
        if self._speck_share > _SNOW_SHARE and self._ratio is not None and self._ratio > 1.4 * _WET_RATIO:
            return float(self._assumed["snow_friction"])
        return float(self._assumed["wet_friction" if self.is_wet else "dry_friction"])

    def update(self, returns: np.ndarray, specks: int, height_m: float, seconds: float) -> None:
        """``height_m`` is the lidar's. With the road ahead out of sight, the estimate stays."""
        gain = 1.0 if self._ratio is None else 1 - math.exp(-seconds / _SMOOTHING_S)
        self._speck_share += gain * (specks / max(len(returns), 1) - self._speck_share)
        steep, shallow = _brightness(returns, height_m, _STEEP), _brightness(returns, height_m, _SHALLOW)
        if steep > 0 and shallow > 0:
            change = min(shallow / steep, 1.0) - (self._ratio or 0.0)
            # A road dries slowly, and in a turn the rays ahead meet the sidewalk.
            gain = seconds / _DRYING_S if self.is_wet and change > 0 else gain
            self._ratio = (self._ratio or 0.0) + gain * change


def _brightness(returns: np.ndarray, height_m: float, slopes: tuple[float, float]) -> float:
    """The lowest quartile of a band of the road ahead, which paint and dry patches do not reach. Else 0."""
    values = np.sort(_intensities(returns, height_m / slopes[1], height_m / slopes[0]))
    return float(values[len(values) // 4]) if len(values) >= _LEAST_RETURNS else 0.0


@kernel
def _intensities(returns: np.ndarray, near_m: float, far_m: float) -> np.ndarray:
    values, count = np.empty(len(returns)), 0
    for found in returns:
        if near_m < found.x < far_m and abs(found.y) < _LANE_M and abs(found.height) < _FLAT_M:
            values[count], count = found.intensity, count + 1
    return values[:count]
