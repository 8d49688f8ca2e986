"""Cross-sections of the roads, as few as keep the straight lines between them within tolerance."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from carla_sensor_sim.inputs.errors import located
from carla_sensor_sim.road.opendrive.cubics import SAME_S, ZERO, Cubic, Cubics, Records
from carla_sensor_sim.road.opendrive.curves import Arc
from carla_sensor_sim.road.opendrive.network import Network, Point, Section

LATERAL_TOLERANCE = 0.02
VERTICAL_TOLERANCE = 0.005
MAX_POINTS = 4_000_000
_LONGEST_STEP = 25.0
_SHORTEST_STEP = 0.1
_MOST_PARTS = 8
# Two probes, because the middle of an S-shaped cubic lies on its chord.
_PROBES = (0.3, 0.7)
_PEAK_OVER_PROBE = 0.25 / (0.3 * 0.7)

_LINE = Arc(0.0)

_Row = tuple[float, list[Point]]


@dataclass(frozen=True, eq=False)
class SampledSection:
    """A lane section as a row of cross-sections."""

    section: Section
    s: np.ndarray
    """(N,) float64, growing from the section's start to its end."""
    borders: np.ndarray
    """(N, lanes + 1, 3) float64: `Section.borders` as points, in metres in CARLA's frame."""
    creases: list[np.ndarray]
    """For each lane, (N, K, 3) float64: the lines between its borders that a crown or a shape needs."""


def sample_network(network: Network) -> list[SampledSection]:
    """Leaves out sections that have no lane or no length."""
    sampled, points_left = [], MAX_POINTS
    for section in network.sections():
        if section.end - section.start <= SAME_S or not section.lanes:
            continue
        creases = _creases(section)
        row_at = functools.partial(_row, section, creases)
        rows = [row_at(section.start)]
        pending = [row_at(s) for s in reversed(_breaks(section))]
        while pending:
            start, end = rows[-1][0], pending[-1][0]
            parts = _parts_needed(section, row_at, rows[-1], pending[-1])
            pending += [row_at(end - (end - start) * part / parts) for part in range(1, parts)]
            if parts == 1:
                rows.append(pending.pop())
                points_left -= len(rows[-1][1])
            if points_left < 0:
                cause = f"the map needs more mesh points than the limit of {MAX_POINTS}"
                raise located(network.source, section.road.line, "<road>", cause)
        s, points = map(np.array, zip(*rows, strict=True))
        columns = np.cumsum([0, *(len(own) + 1 for own in creases)])
        within = [points[:, right + 1 : left] for right, left in itertools.pairwise(columns.tolist())]
        sampled.append(SampledSection(section, s, points.take(columns, axis=1), within))
    return sampled


def _creases(section: Section) -> list[list[float]]:
    """For each lane, the values of t at which its surface bends."""
    if (relief := section.road.relief) is None:
        return [[] for _ in section.lanes]
    stations = [*np.arange(section.start, section.end, 5.0).tolist(), *_breaks(section)]
    borders = np.array([section.borders(min(s, section.end - 1e-9)) for s in stations])
    reaches = zip(borders[:, :-1].min(axis=0).tolist(), borders[:, 1:].max(axis=0).tolist(), strict=True)
    return [relief.creases(section.start, section.end, *reach, VERTICAL_TOLERANCE / 2) for reach in reaches]


def _row(section: Section, creases: list[list[float]], s: float) -> _Row:
    # Just inside the end, since the next section's records may begin with a step.
    inside = min(s, section.end - 1e-9)
    offsets = section.borders(inside)
    if section.road.relief:
        borders = offsets.copy()
        for column in reversed(range(len(creases))):
            right, left = borders[column : column + 2]
            offsets[column + 1 : column + 1] = [min(max(t, right), left) for t in creases[column]]
    return s, section.points(inside, offsets)


def _breaks(section: Section) -> list[float]:
    """Each s after the start at which a record begins, and the end. All is smooth between them."""
    road = section.road
    functions: list[Records] = [road.plan, road.elevation, road.superelevation, section.offset]
    functions += [records for lane in section.lanes for records in (lane.width, lane.border)]
    starts = {s for records in functions for s in records.starts_between(section.start, section.end)}
    stepping: list[Records] = [lane.heights for lane in section.lanes]
    if relief := road.relief:
        stepping += [relief.left_fall, relief.right_fall, relief.shapes]
    for records in stepping:  # A step needs a cross-section on each side.
        for s in records.starts_between(section.start, section.end):
            starts |= {s - 0.02, s}
    breaks = [section.start]
    for s in sorted(starts):
        if breaks[-1] + 1e-3 < s < section.end - 1e-3:
            breaks.append(s)
    return [*breaks[1:], section.end]


def _parts_needed(section: Section, row_at: Callable[[float], _Row], first: _Row, last: _Row) -> int:
    (start, before), (end, after) = first, last
    length = end - start
    if length > _LONGEST_STEP + SAME_S:
        return math.ceil(length / _LONGEST_STEP - SAME_S / _LONGEST_STEP)
    if length < 2 * _SHORTEST_STEP or _is_plane(section, start + length / 2):
        return 1
    lateral = vertical = 0.0
    for share in _PROBES:
        probes = row_at(start + share * length)[1]
        for (x0, y0, z0), (x1, y1, z1), (x, y, z) in zip(before, after, probes, strict=True):
            dx, dy = x0 + share * (x1 - x0) - x, y0 + share * (y1 - y0) - y
            lateral = max(lateral, dx * dx + dy * dy)
            vertical = max(vertical, abs(z0 + share * (z1 - z0) - z))
    # A chord's error falls with the square of its length, and a strip's twist in proportion.
    bend = _PEAK_OVER_PROBE * max(math.sqrt(lateral) / LATERAL_TOLERANCE, vertical / VERTICAL_TOLERANCE)
    parts = max(math.sqrt(bend), _twist(before, after) / VERTICAL_TOLERANCE, 1.0)
    return min(math.ceil(parts), _MOST_PARTS, int(length / _SHORTEST_STEP))


def _is_plane(section: Section, s: float) -> bool:
    """Whether the records that hold at s give straight borders on a plane, which need no probe."""
    road = section.road
    if (
        road.relief
        or road.plan.records[road.plan.index_at(s)].shape != _LINE
        or any(_cubic(road.superelevation, s))
    ):
        return False
    widths = (lane.width or lane.border for lane in section.lanes)
    is_even = not any(any(_cubic(width, s)[1:]) for width in widths)
    return is_even and not any(_cubic(road.elevation, s)[2:] + _cubic(section.offset, s)[2:])


def _cubic(function: Cubics, s: float) -> Cubic:
    return function.records[function.index_at(s)] if function else ZERO


def _twist(before: list[Point], after: list[Point]) -> float:
    """How far two triangles stray from a lane that is not plane: half the gap between its diagonals."""
    worst = 0.0
    for (a, d), (b, c) in itertools.pairwise(zip(before, after, strict=True)):
        if not a[2] == b[2] == c[2] == d[2]:
            ux, uy, uz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
            vx, vy, vz = d[0] - b[0], d[1] - b[1], d[2] - b[2]
            nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            if (size := math.sqrt(nx * nx + ny * ny + nz * nz)) > 1e-3:
                gap = (b[0] - a[0]) * nx + (b[1] - a[1]) * ny + (b[2] - a[2]) * nz
                worst = max(worst, 0.5 * abs(gap) / size)
    return worst
