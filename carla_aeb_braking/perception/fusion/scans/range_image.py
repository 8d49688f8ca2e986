"""A scan as a grid of bearings and elevations, in a level frame at the lidar that faces the way of travel."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.fusion.plane import angle_of
from carla_aeb_braking.perception.fusion.scans.lidar_model import Resolution
from carla_sensor_sim.rays.compiling import kernel

WIDEST_RAD = math.radians(100.0)
_LOWEST_RAD, _HIGHEST_RAD = math.radians(-45.0), math.radians(20.0)
MAX_RANGE_M = 150.0
BORDER = 4
"""Empty cells round the image, so that a neighbour needs no check."""
RETURN = np.dtype(
    [
        *((name, "f4") for name in ("x", "y", "z", "range", "bearing", "intensity", "age_s")),
        ("height", "f4"),  # Above the ground.
        ("doubt", "f4"),  # How far the ground may be from where it is taken to be.
        ("row", "i2"),
        ("column", "i2"),
    ]
)


class Body(NamedTuple):
    """The ego's outline in that frame, with a margin for range noise."""

    front: float
    rear: float
    left: float
    right: float


@kernel(inner=True)
def column_of(bearing: float, resolution: Resolution) -> int:
    return int((bearing + WIDEST_RAD) / resolution.column_rad) + BORDER


@kernel(inner=True)
def row_of(elevation: float, resolution: Resolution) -> int:
    return int((elevation - _LOWEST_RAD) / resolution.row_rad)


@kernel
def range_image(
    points: np.ndarray,
    axes: np.ndarray,
    ages_s: np.ndarray,
    velocity: complex,
    yaw_rate: float,
    body: Body,
    resolution: Resolution,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The (N,) `RETURN`s outside the ego, the index of each cell's nearest or -1, and the first row's number.

    ``axes`` (3, 3) turns the lidar's ``points`` into the frame. Each is moved for what the ego has done in
    its age, which ``ages_s`` gives by the degree of its azimuth.
    """
    returns, count, lowest, highest = np.empty(len(points), RETURN), 0, row_of(_HIGHEST_RAD, resolution), 0
    for index in range(len(points)):
        a, b, c = float(points[index, 0]), float(points[index, 1]), float(points[index, 2])
        x = axes[0, 0] * a + axes[0, 1] * b + axes[0, 2] * c
        y = axes[1, 0] * a + axes[1, 1] * b + axes[1, 2] * c
        z = axes[2, 0] * a + axes[2, 1] * b + axes[2, 2] * c
        is_own = body.rear < x < body.front and body.right < y < body.left
        if is_own or not x * x + y * y + z * z < MAX_RANGE_M**2:
            continue
        age = ages_s[min(max(int(math.degrees(angle_of(b, a)) + 180), 0), len(ages_s) - 1)]
        x, y = x + (yaw_rate * y - velocity.real) * age, y - (yaw_rate * x + velocity.imag) * age
        distance = math.sqrt(x * x + y * y)
        bearing, elevation = angle_of(y, x), angle_of(z, distance)
        if not (
            abs(bearing) < WIDEST_RAD and _LOWEST_RAD < elevation < _HIGHEST_RAD and distance < MAX_RANGE_M
        ):
            continue
        row, column, found = row_of(elevation, resolution), column_of(bearing, resolution), returns[count]
        found.x, found.y, found.z, found.range, found.bearing = x, y, z, distance, bearing
        found.intensity, found.age_s, found.row, found.column = points[index, 3], age, row, column
        count, lowest, highest = count + 1, min(lowest, row), max(highest, row)
    shape = max(highest - lowest, 0) + 2 * BORDER + 1, column_of(WIDEST_RAD, resolution) + BORDER + 1
    image = np.full(shape, -1, np.int32)
    for index in range(count):
        found = returns[index]
        found.row -= lowest - BORDER
        if image[found.row, found.column] < 0 or found.range < returns[image[found.row, found.column]].range:
            image[found.row, found.column] = index
    return returns[:count], image, lowest - BORDER
