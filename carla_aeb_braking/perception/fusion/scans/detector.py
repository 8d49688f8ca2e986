"""The detector: from one scan's returns to clusters of what stands on the ground. It remembers nothing."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.fusion.scans.lidar_model import Resolution
from carla_aeb_braking.perception.fusion.scans.range_image import MAX_RANGE_M, WIDEST_RAD
from carla_aeb_braking.perception.fusion.scans.visibility import View
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

POINT = np.dtype(
    [
        ("place", "c16"),
        *((name, "f8") for name in ("low_z", "high_z", "height", "age_s", "range", "bearing")),
        ("returns", "i8"),
    ]
)
"""The returns of one small square seen from above, in the odometry's frame."""
_SQUARE_M = 0.06
_NEIGHBOUR_ROWS, _NEIGHBOUR_COLUMNS = 1, 2
_NEIGHBOURS = (2 * _NEIGHBOUR_ROWS + 1) * (2 * _NEIGHBOUR_COLUMNS + 1) - 1
# Neighbouring rays meet a slanting surface at ranges that differ by this much, and by this share.
_SAME_SURFACE_M, _SAME_SURFACE_SHARE = 0.15, 0.02
_FARTHEST_DROP_M = 55.0
_UPRIGHT_ROWS, _UPRIGHT_DEVIATIONS = 2, 3.0
_CELL_COLUMNS, _CELL_GROWTH = 4.4, 0.004
_CELL_ROWS, _FINE_ROW_RAD = 1.5, math.radians(0.4)
_WIDEST_CELL_RAD = math.radians(2.0)
_EMPTY, _UNLABELLED = -1, -2


class Detection(NamedTuple):
    """One scan's obstacles."""

    scan: View
    points: np.ndarray
    """(N,) `POINT`, cluster after cluster."""
    starts: np.ndarray
    """(C + 1,): where each cluster begins."""


@kernel
def sort_returns(
    returns: np.ndarray,
    image: np.ndarray,
    resolution: Resolution,
    roof_m: float,
    is_wet: bool,
    assumed: Assumptions,
) -> tuple[np.ndarray, int]:
    """(N,) bool: those of obstacles. Also the number of dim returns that hang alone in the air.

    A surface stops the neighbouring rays too. A drop does not, and spray stops few of them.
    """
    obstacles, specks = np.zeros(len(returns), np.bool_), 0
    solid = _NEIGHBOURS * resolution.echo_share * 0.55
    for index in range(len(returns)):
        found = returns[index]
        if (
            not assumed.lowest_obstacle_m + found.doubt
            < found.height
            < roof_m + assumed.headroom_m + found.doubt
        ):
            continue
        near, bright, same_m = -1, False, _SAME_SURFACE_M + _SAME_SURFACE_SHARE * found.range
        for row in range(found.row - _NEIGHBOUR_ROWS, found.row + _NEIGHBOUR_ROWS + 1):
            for column in range(found.column - _NEIGHBOUR_COLUMNS, found.column + _NEIGHBOUR_COLUMNS + 1):
                other = image[row, column]
                if other >= 0 and abs(returns[other].range - found.range) < same_m:
                    near, bright = near + 1, bright or returns[other].intensity > 2 * assumed.dim_intensity
        is_dim = found.intensity < assumed.dim_intensity and found.range < _FARTHEST_DROP_M
        obstacles[index] = near >= (solid if is_dim and not bright else 1.0)
        if is_wet and is_dim and obstacles[index]:
            obstacles[index] = _is_upright(returns, image, index, _UPRIGHT_DEVIATIONS * assumed.range_noise_m)
        specks += is_dim and near < 1
    return obstacles, specks


@kernel(inner=True)
def _is_upright(returns: np.ndarray, image: np.ndarray, index: int, same_m: float) -> bool:
    """Whether half of the lasers above and below give the same range, as they do on a face.

    Spray is densest against the vehicle that throws it, whose returns would pass for its neighbours.
    """
    found, others = returns[index], -1
    for row in range(found.row - _UPRIGHT_ROWS, found.row + _UPRIGHT_ROWS + 1):
        other = image[row, found.column]
        others += other >= 0 and abs(returns[other].range - found.range) < same_m
    return others >= _UPRIGHT_ROWS


def detect(
    returns: np.ndarray, image: np.ndarray, obstacles: np.ndarray, view: View, assumed: Assumptions
) -> Detection:
    """Points are of one cluster if their cells touch. The cells grow with the range, as the rays part."""
    points = _thinned(returns, image, obstacles, view)
    # Lasers that are far apart meet a car's bumper, boot and roof at very different ranges.
    growth = max(_CELL_GROWTH, _CELL_ROWS * (view.resolution.row_rad - _FINE_ROW_RAD))
    rings = np.log1p(points["range"] * (growth / assumed["object_gap_m"])) / growth
    column_rad = view.resolution.column_rad
    cell_rad = max(min(_CELL_COLUMNS * column_rad, _WIDEST_CELL_RAD), 1.1 * column_rad)
    sectors = np.floor(points["bearing"] / cell_rad) + math.ceil(WIDEST_RAD / cell_rad)
    labels = _touching(rings.astype(np.intp) + 1, sectors.astype(np.intp) + 1)
    order = labels.argsort(kind="stable")
    return Detection(view, points.take(order), np.append(0, np.bincount(labels).cumsum()))


@kernel
def _touching(rings: np.ndarray, sectors: np.ndarray) -> np.ndarray:
    """(N,) int16: a number for each group of cells that touch, nearest first. The cells count from 1.

    Few cells are filled, so this takes a fraction of the time that labelling the whole grid would.
    """
    height = width = 0
    for index in range(len(rings)):
        height, width = max(height, rings[index] + 2), max(width, sectors[index] + 2)
    grid, pending, count = np.full(height * width, _EMPTY, np.int16), np.empty(len(rings), np.intp), 0
    for index in range(len(rings)):
        grid[rings[index] * width + sectors[index]] = _UNLABELLED
    for first in range(len(grid)):
        if grid[first] != _UNLABELLED:
            continue
        grid[first], pending[0], waiting = count, first, 1
        while waiting:
            waiting, cell = waiting - 1, pending[waiting - 1]
            for above in (cell - width, cell, cell + width):
                for other in range(above - 1, above + 2):
                    if grid[other] == _UNLABELLED:
                        grid[other], pending[waiting], waiting = count, other, waiting + 1
        count += 1
    labels = np.empty(len(rings), np.int16)
    for index in range(len(rings)):
        labels[index] = grid[rings[index] * width + sectors[index]]
    return labels


@kernel
def _thinned(returns: np.ndarray, image: np.ndarray, obstacles: np.ndarray, view: View) -> np.ndarray:
    points, count = np.empty(len(returns), POINT), 0
    latest, filled = np.full(int(MAX_RANGE_M / _SQUARE_M / 2) + 2, -1), np.full(image.shape[1], 0)
    for index in range(len(returns)):
        filled[returns[index].column] |= obstacles[index]
    for column in range(image.shape[1]):
        for row in range(image.shape[0] * filled[column]):
            if image[row, column] < 0 or not obstacles[image[row, column]]:
                continue
            found = returns[image[row, column]]
            ring, z = int(found.range / _SQUARE_M / 2), view.z + found.z
            if latest[ring] < 0 or (found.bearing - points[latest[ring]].bearing) * found.range > _SQUARE_M:
                latest[ring], point = count, points[count]
                point.place, point.age_s = view.origin + view.heading * complex(found.x, found.y), found.age_s
                point.range, point.bearing = found.range, found.bearing
                point.low_z, point.high_z, point.height, point.returns = z, z, found.height, 1
                count += 1
            else:
                point = points[latest[ring]]
                point.low_z, point.high_z = min(point.low_z, z), max(point.high_z, z)
                point.height, point.returns = max(point.height, found.height), point.returns + 1
    return points[:count]
