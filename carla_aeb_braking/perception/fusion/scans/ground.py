"""Each return's height above the ground, on slopes, crests and a pitching car."""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.fusion.plane import dot
from carla_aeb_braking.perception.fusion.scans.range_image import MAX_RANGE_M, WIDEST_RAD
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

_SECTOR_RAD, _RING_M = math.radians(1.0), 0.5
_SECTORS, _RINGS = int(2 * WIDEST_RAD / _SECTOR_RAD) + 2, int(MAX_RANGE_M / _RING_M) + 2
_ROUGHNESS_M = 0.06
_SLOPE_OVER_M = 8.0
# A rise that lasts this far is a ramp. The longest bonnet is shorter.
_RAMP_M = 3.0
_CELL = np.dtype([("range", "f8"), ("z", "f8"), ("low", "i8"), ("is_face", "?")])


@kernel
def find_heights(returns: np.ndarray, ground_z: float, gradient: complex, assumed: Assumptions) -> None:
    """Fills in ``height`` and ``doubt``. The ground under the lidar is at ``ground_z``, with that gradient.

    Each sector is walked outwards, over the lowest return of each ring.
    """
    lowest, highest = np.full((_SECTORS, _RINGS), -1, np.int32), np.empty((_SECTORS, _RINGS), np.int32)
    farthest = np.zeros(_SECTORS, np.int64)
    for index in range(len(returns)):
        found = returns[index]
        sector, ring = _cell_of(found.bearing, found.range)
        if lowest[sector, ring] < 0:
            lowest[sector, ring] = highest[sector, ring] = index
            farthest[sector] = max(farthest[sector], ring)
        elif found.z < returns[lowest[sector, ring]].z:
            lowest[sector, ring] = index
        elif found.z > returns[highest[sector, ring]].z:
            highest[sector, ring] = index
    cells, lines = np.empty(_RINGS, _CELL), np.empty((len(returns), 3))
    for sector in range(_SECTORS):
        count = 0
        for ring in range(farthest[sector] + 1):
            if lowest[sector, ring] >= 0:
                low, high, cell = returns[lowest[sector, ring]], returns[highest[sector, ring]], cells[count]
                cell.range, cell.z, cell.low = low.range, low.z, lowest[sector, ring]
                cell.is_face = high.z - low.z > _ROUGHNESS_M + assumed.steepest_ramp * abs(
                    high.range - low.range
                )
                count += 1
        bearing = (sector + 0.5) * _SECTOR_RAD - WIDEST_RAD
        slope = dot(gradient, complex(math.cos(bearing), math.sin(bearing)))
        _walk(cells[:count], ground_z, slope, assumed, lines)
    for found in returns:
        low = lowest[_cell_of(found.bearing, found.range)]
        found.height, found.doubt = found.z - lines[low, 0] - lines[low, 1] * found.range, lines[low, 2]


@kernel(inner=True)
def _cell_of(bearing: float, distance: float) -> tuple[int, int]:
    return int((bearing + WIDEST_RAD) * (1 / _SECTOR_RAD)), int(distance * (1 / _RING_M))


@kernel(inner=True)
def _walk(cells: np.ndarray, z: float, slope: float, assumed: Assumptions, lines: np.ndarray) -> None:
    """Gives each cell's lowest return the ground there: its z at range 0, its slope, and the doubt."""
    at, first, is_behind_something = 0.0, 0, False
    for index in range(len(cells)):
        cell = cells[index]
        run = max(cell.range - at, 1e-3)
        rise = cell.z - z - slope * run
        # A wet road or a car's paint mirrors the beam, and the return then seems to come from under the road.
        after = cells[min(index + 1, len(cells) - 1)]
        is_pit = rise < -assumed.lowest_obstacle_m and after.z - z - slope * (after.range - at) > rise / 2
        if is_pit or rise < -assumed.lowest_obstacle_m - assumed.steepest_ramp * run:
            continue
        is_level = rise <= (_ROUGHNESS_M / 2 if cell.is_face else _ROUGHNESS_M + assumed.ground_drift * run)
        if not (is_level or (not is_behind_something and _is_ramp(cells, index, rise, run, slope, assumed))):
            is_behind_something |= cell.is_face and rise < 2 * assumed.lowest_obstacle_m + _RAMP_M * slope
            continue
        chord = (cell.z - z) / run
        for between in range(first, index):
            distance = min(cells[between].range - at, cell.range - cells[between].range)
            _note(lines, cells[between].low, at, z, chord, assumed.ground_drift * distance)
        slope += (chord - slope) * run / (run + _SLOPE_OVER_M)
        at, z, first, is_behind_something = cell.range, cell.z, index + 1, False
        _note(lines, cell.low, at, z, slope, 0.0)
    for beyond in range(first, len(cells)):
        _note(lines, cells[beyond].low, at, z, slope, assumed.ground_drift * (cells[beyond].range - at))


@kernel(inner=True)
def _is_ramp(
    cells: np.ndarray, index: int, rise: float, run: float, slope: float, assumed: Assumptions
) -> bool:
    """Whether a cell that is above the ground's line is reached by a slope, and the rise lasts beyond it."""
    cell = cells[index]
    if cell.is_face or rise > _ROUGHNESS_M + assumed.steepest_ramp * run:
        return False
    for later in range(index + 1, len(cells)):
        farther = cells[later].range - cell.range
        more = cells[later].z - cell.z - slope * farther
        if more < -rise / 2 or more > _ROUGHNESS_M + assumed.steepest_ramp * farther:
            return False
        if farther > _RAMP_M:
            return not cells[later].is_face
    return False


@kernel(inner=True)
def _note(lines: np.ndarray, index: int, at: float, z: float, slope: float, doubt: float) -> None:
    lines[index, 0], lines[index, 1], lines[index, 2] = z - slope * at, slope, doubt
