"""What one scan could have seen. Space that it saw through bounds an object, or disproves it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.fusion.plane import angle_of, clip, local, norm
from carla_aeb_braking.perception.fusion.scans.lidar_model import Resolution
from carla_aeb_braking.perception.fusion.scans.range_image import BORDER, WIDEST_RAD, column_of, row_of
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

OPEN, HIDDEN, BELOW, OUTSIDE = range(4)
"""A place is in plain sight, behind something, under the lowest ray, or outside of the scan."""
_NONE = 10_000
_CLOSE_M = 3.0
# What is less high may fit between two lasers.
_LEAST_HEIGHT_M = 0.35
# The rays must pass a place by more than the odometry errs, and be too many to have all gone missing.
_BEYOND_M, _ASIDE_M, _ENOUGH_ROWS = 0.3, 0.08, 3


class View(NamedTuple):
    """A scan's pose in the odometry's frame, and its shadows."""

    origin: complex
    z: float
    heading: complex
    resolution: Resolution
    first_row: int
    reach_m: float
    """The lidar has given no return from farther."""
    ranges: np.ndarray
    """(rows, columns) float32: infinite with no return, or one that may be of a drop."""
    shadows: np.ndarray
    """(rows, columns) float32: the range of the nearest obstacle in that cell or above it."""
    lowest_rows: np.ndarray
    """(columns,) int: the lowest row that sees past the ego's own body."""


@kernel
def find_shadows(
    returns: np.ndarray, image: np.ndarray, obstacles: np.ndarray, assumed: Assumptions
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last three fields of a `View`. ``obstacles`` (N,) says which of the returns are of obstacles."""
    shadows, lowest = np.full(image.shape, np.inf, np.float32), np.full(image.shape[1], _NONE)
    ranges = np.full(image.shape, np.inf, np.float32)
    for index in range(len(returns)):
        found = returns[index]
        lowest[found.column] = min(lowest[found.column], found.row)
        if (
            obstacles[index]
            or found.height < assumed.lowest_obstacle_m
            or found.intensity > assumed.dim_intensity
        ):
            ranges[found.row, found.column] = min(ranges[found.row, found.column], found.range)
        if obstacles[index]:
            shadows[found.row, found.column] = min(shadows[found.row, found.column], found.range)
    for row in range(image.shape[0] - 2, -1, -1):
        for column in range(image.shape[1]):
            shadows[row, column] = min(shadows[row, column], shadows[row + 1, column])
    # Rays go missing at random, so a column has what its neighbours on both sides have.
    closed = np.full(len(lowest), _NONE)
    for column in range(BORDER, len(lowest) - BORDER):
        left = right = _NONE
        for step in range(BORDER):
            left, right = min(left, lowest[column + step]), min(right, lowest[column - step])
        closed[column] = max(left, right)
    return ranges, shadows, closed


@kernel(inner=True)
def sight_of(view: View, place: complex, low_z: float, high_z: float) -> int:
    """Of something at a place, between two heights."""
    seen = local(place - view.origin, view.heading)
    bearing, distance = angle_of(seen.imag, seen.real), norm(seen)
    if not (abs(bearing) < WIDEST_RAD and distance < view.reach_m):
        return OUTSIDE
    column = column_of(bearing, view.resolution)
    if view.lowest_rows[column] == _NONE or _row_at(view, low_z, distance) > len(view.ranges) - BORDER:
        return OUTSIDE
    if _row_at(view, high_z, distance) <= view.lowest_rows[column]:
        return BELOW
    low = int(clip(_row_at(view, low_z, distance) - 1, 0, len(view.shadows) - 1))
    high = int(clip(_row_at(view, high_z, distance), 0, len(view.shadows) - 1))
    above = min(high + 1, len(view.shadows) - 1)
    for other in range(column - 1, column + 2):
        if view.shadows[low, other] >= distance:
            continue
        # What is above the ego's roof is no obstacle and casts no shadow, but its returns count.
        if min(view.shadows[high, other], view.ranges[high, other], view.ranges[above, other]) < distance:
            return HIDDEN
        # The lidar sees over what is far before the place, and not what is close.
        for row in range(low, high):
            if distance - _CLOSE_M < view.ranges[row, other] < distance:
                return HIDDEN
    return OPEN


@kernel(inner=True)
def saw_through(view: View, place: complex, low_z: float, high_z: float, is_low: bool) -> int:
    """1 if all rays about a place, between two heights, went on beyond it. -1 if one ended there. Else 0.

    What ``is_low`` may be a rail, which the top and bottom rays pass, so those do not count.
    """
    seen = local(place - view.origin, view.heading)
    bearing, distance = angle_of(seen.imag, seen.real), norm(seen)
    if high_z - low_z < _LEAST_HEIGHT_M or not (abs(bearing) < WIDEST_RAD and distance < view.reach_m):
        return 0
    column = column_of(bearing, view.resolution)
    aside = int(_ASIDE_M / (distance * view.resolution.column_rad)) + 1
    if not aside <= column < len(view.lowest_rows) - aside:
        return 0
    low = max(
        _row_at(view, low_z, distance), view.lowest_rows[column - aside], view.lowest_rows[column + aside]
    )
    rows = min(_row_at(view, high_z, distance) + 1, len(view.ranges) - BORDER) - low
    beyond, is_blocked = 0, False
    for row in range(low, low + rows):
        if abs(view.ranges[row, column] - distance) < _ASIDE_M:
            return -1
        for other in range(column - aside, column + aside + 1):
            is_blocked |= view.ranges[row, other] < distance + _BEYOND_M
            beyond += view.ranges[row, other] < np.inf and not (is_low and row in (low, low + rows - 1))
    if is_low:
        return int(not is_blocked and rows > _ENOUGH_ROWS and beyond >= _ENOUGH_ROWS)
    return int(not is_blocked and (rows >= _ENOUGH_ROWS or (rows > 1 and beyond >= _ENOUGH_ROWS)))


@kernel(inner=True)
def _row_at(view: View, z: float, distance: float) -> int:
    return row_of(angle_of(z - view.z, distance), view.resolution) - view.first_row
