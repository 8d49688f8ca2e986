"""A scan as a grid of bearings and elevations, in a level frame at the lidar that faces the way of travel."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.fusion.plane import angle_of, clip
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
_X, _Y, _Z, _AGE, _RANGE, _BEARING, _UP, _COLUMNS = range(8)


class Body(NamedTuple):
    """The ego's outline in that frame, with a margin for range noise."""

    front: float
    rear: float
    left: float
    right: float


@kernel(inner=True)
def column_of(bearing: float, resolution: Resolution) -> int:
    return int((bearing + WIDEST_RAD) * (1 / resolution.column_rad)) + BORDER


@kernel(inner=True)
def row_of(elevation: float, resolution: Resolution) -> int:
    return int((elevation - _LOWEST_RAD) * (1 / resolution.row_rad))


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
    columns = np.empty((_COLUMNS, len(points)), np.float32)
    _level(points.reshape(-1), axes, ages_s, body, columns)
    _to_polar(columns, velocity, yaw_rate)
    returns, count, lowest, highest = np.empty(len(points), RETURN), 0, row_of(_HIGHEST_RAD, resolution), 0
    for index in range(len(points)):
        distance, bearing, elevation = columns[_RANGE, index], columns[_BEARING, index], columns[_UP, index]
        if not (
            abs(bearing) < WIDEST_RAD and _LOWEST_RAD < elevation < _HIGHEST_RAD and distance < MAX_RANGE_M
        ):
            continue
        row, column, found = row_of(elevation, resolution), column_of(bearing, resolution), returns[count]
        found.x, found.y, found.z = columns[_X, index], columns[_Y, index], columns[_Z, index]
        found.range, found.bearing, found.intensity = distance, bearing, points[index, 3]
        found.age_s, found.row, found.column = columns[_AGE, index], row, column
        count, lowest, highest = count + 1, min(lowest, row), max(highest, row)
    shape = max(highest - lowest, 0) + 2 * BORDER + 1, column_of(WIDEST_RAD, resolution) + BORDER + 1
    image = np.full(shape, -1, np.int32)
    for index in range(count):
        found = returns[index]
        found.row -= lowest - BORDER
        if image[found.row, found.column] < 0 or found.range < returns[image[found.row, found.column]].range:
            image[found.row, found.column] = index
    return returns[:count], image, lowest - BORDER


# These two are loops with no branch, over separate rows, so that each step takes several points at once.
@kernel(inner=True)
def _level(values: np.ndarray, axes: np.ndarray, ages_s: np.ndarray, body: Body, columns: np.ndarray) -> None:
    """Fills x, y, z and the age, from four ``values`` a point. One on the ego is put out of range."""
    xs, ys, zs, ages = columns[_X], columns[_Y], columns[_Z], columns[_AGE]
    xa, xb, xc, ya, yb, yc = axes[0, 0], axes[0, 1], axes[0, 2], axes[1, 0], axes[1, 1], axes[1, 2]
    za, zb, zc = axes[2, 0], axes[2, 1], axes[2, 2]
    for index in range(len(xs)):
        a, b, c = values[4 * index], values[4 * index + 1], values[4 * index + 2]
        x, y = xa * a + xb * b + xc * c, ya * a + yb * b + yc * c
        is_own = (body.rear < x) & (x < body.front) & (body.right < y) & (y < body.left)
        xs[index], ys[index], zs[index] = 2 * MAX_RANGE_M if is_own else x, y, za * a + zb * b + zc * c
        ages[index] = math.degrees(angle_of(b, a)) + 180
    for index in range(len(xs)):
        ages[index] = ages_s[int(clip(ages[index], 0.0, len(ages_s) - 1.0))]


@kernel(inner=True)
def _to_polar(columns: np.ndarray, velocity: complex, yaw_rate: float) -> None:
    """Moves each point for its age, and fills the other rows."""
    xs, ys, zs, ages = columns[_X], columns[_Y], columns[_Z], columns[_AGE]
    ranges, bearings, elevations = columns[_RANGE], columns[_BEARING], columns[_UP]
    for index in range(len(xs)):
        x, y, age = xs[index], ys[index], ages[index]
        xs[index] = x + (yaw_rate * y - velocity.real) * age
        ys[index] = y - (yaw_rate * x + velocity.imag) * age
    for index in range(len(xs)):
        x, y = xs[index], ys[index]
        ranges[index], bearings[index] = math.sqrt(x * x + y * y), angle_of(y, x)
    for index in range(len(xs)):
        elevations[index] = angle_of(zs[index], ranges[index])
