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
_CELL = np.dtype([("range", "f8"), ("z", "f8"), ("number", "i8"), ("is_face", "?")])


@kernel
def find_heights(returns: np.ndarray, ground_z: float, gradient: complex, assumed: Assumptions) -> None:
    """Fills in ``height`` and ``doubt``. The ground under the lidar is at ``ground_z``, with that gradient.

    Each sector is walked outwards, over the lowest return of each ring.
    """
    # The filled cells are numbered. Ranges are noisy, so any branch on a return would be mispredicted.
    numbers, own = np.full(_SECTORS * _RINGS, -1, np.int32), np.empty(len(returns), np.int32)
    ends, ends_z = np.empty((len(returns), 2), np.int32), np.empty((len(returns) + 1, 2), np.float32)
    farthest, filled = np.full(_SECTORS, 0), 0
    for index in range(len(returns)):
        found = returns[index]
        sector = int((found.bearing + WIDEST_RAD) * (1 / _SECTOR_RAD))
        ring = int(found.range * (1 / _RING_M))
        place = np.uint64(sector * _RINGS + ring)
        ends_z[filled, 0], ends_z[filled, 1] = np.inf, -np.inf
        number = np.uint64(filled if numbers[place] < 0 else numbers[place])
        filled += numbers[place] < 0
        numbers[place], own[index], farthest[sector] = number, number, max(farthest[sector], ring)
        ends[number, 0] += (index - ends[number, 0]) * (found.z < ends_z[number, 0])
        ends[number, 1] += (index - ends[number, 1]) * (found.z > ends_z[number, 1])
        ends_z[number, 0], ends_z[number, 1] = (
            min(ends_z[number, 0], found.z),
            max(ends_z[number, 1], found.z),
        )
    cells, lines = np.empty(_RINGS + 1, _CELL), np.empty((filled, 3))
    for sector in range(_SECTORS):
        count = 0
        for ring in range(farthest[sector] + 1):
            cells[np.uint64(count)].number = numbers[np.uint64(sector * _RINGS + ring)]
            count += numbers[np.uint64(sector * _RINGS + ring)] >= 0
        for index in range(count):
            cell = cells[index]
            low, high = returns[ends[cell.number, 0]], returns[ends[cell.number, 1]]
            cell.range, cell.z, run = low.range, low.z, abs(high.range - low.range)
            cell.is_face = high.z - low.z > _ROUGHNESS_M + assumed.steepest_ramp * run
        bearing = (sector + 0.5) * _SECTOR_RAD - WIDEST_RAD
        slope = dot(gradient, complex(math.cos(bearing), math.sin(bearing)))
        _walk(cells[:count], ground_z, slope, assumed, lines)
    for index in range(len(returns)):
        found, line = returns[index], lines[np.uint64(own[index])]
        found.height, found.doubt = found.z - line[0] - line[1] * found.range, line[2]


@kernel(inner=True)
def _walk(cells: np.ndarray, z: float, slope: float, assumed: Assumptions, lines: np.ndarray) -> None:
    """Gives each cell the ground there: its z at range 0, its slope, and the doubt."""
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
            _note(lines, cells[between].number, at, z, chord, assumed.ground_drift * distance)
        slope += (chord - slope) * run / (run + _SLOPE_OVER_M)
        at, z, first, is_behind_something = cell.range, cell.z, index + 1, False
        _note(lines, cell.number, at, z, slope, 0.0)
    for beyond in range(first, len(cells)):
        _note(lines, cells[beyond].number, at, z, slope, assumed.ground_drift * (cells[beyond].range - at))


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
