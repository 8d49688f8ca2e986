"""Paves what a junction's lanes leave bare.

OpenDRIVE describes only the ways through a junction. The paving spans the mouths of the roads that meet
there, and lies just under those ways, so it shows only between them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.road.mesh.overlaps import distinct, sunk_under
from carla_sensor_sim.road.mesh.sampling import SampledSection
from carla_sensor_sim.road.mesh.surface import strip, without_slivers
from carla_sensor_sim.road.opendrive.lane_types import DRIVEN
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Id, Road
from carla_sensor_sim.wire.labels import CityObjectLabel

DEPTH = 0.008
_SAME_CORNER = 0.6
_LARGEST_RADIUS = 60.0
"""Metres. A larger junction is an interchange, with land between its roads."""
_LEAST_ISLAND = 6.0
"""Metres. If the middle is further than this from every lane, it is a roundabout's island."""
_STEP = 4.0
"""Metres between the corners of paving that is not level."""
_MOST_KNOWN = 400


def paving_mesh(sections: list[SampledSection], surface: TriangleMesh) -> TriangleMesh:
    by_road: dict[Road, list[SampledSection]] = defaultdict(list)
    mouths: dict[Id, list[np.ndarray]] = defaultdict(list)
    for sampled in sections:
        if sampled.section.road.junction_id != NO_JUNCTION:
            by_road[sampled.section.road].append(sampled)
        else:
            for row in (0, -1):
                if (junction_id := junction_at(sampled, row)) != NO_JUNCTION:
                    mouths[junction_id].append(_mouth(sampled, row))
    ways: dict[Id, list[list[SampledSection]]] = defaultdict(list)
    for road, parts in by_road.items():
        ways[road.junction_id].append(parts)
    paved = surface.triangles[surface.tags == CityObjectLabel.Roads].mean(axis=1)
    by_x = paved[:, 0].argsort()
    xs = paved[by_x, 0]

    def paved_within(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        near = paved[np.sort(by_x[xs.searchsorted(low[0]) : xs.searchsorted(high[0])])]
        return near[((near > low) & (near < high)).all(axis=1)]

    mesh = TriangleMesh.joined(
        part
        for key, own in mouths.items()
        if len(own) > 1 and ways[key]
        for part in _paving(own, ways[key], paved_within)
    )
    if not len(mesh):
        return mesh
    points, corners = distinct(mesh.triangles.reshape(-1, 3))
    triangles, kept = sunk_under(points - (0, 0, DEPTH), corners.reshape(-1, 3), surface.triangles, DEPTH / 2)
    return without_slivers(TriangleMesh(triangles, mesh.tags[kept]))


def junction_at(sampled: SampledSection, row: int) -> Id:
    """The junction that the driven lanes meet at the section's first (0) or last (-1) row, if any."""
    if sampled.section is not sampled.section.road.sections[row]:  # A virtual junction leaves its road whole.
        return NO_JUNCTION
    lanes = (lane for lane in sampled.section.lanes if lane.type & DRIVEN)
    beyond = (lane.successors if lane.forward == bool(row) else lane.predecessors for lane in lanes)
    ids = (other.section.road.junction_id for others in beyond for other in others)
    return next((each for each in ids if each != NO_JUNCTION), NO_JUNCTION)


def _mouth(sampled: SampledSection, row: int) -> np.ndarray:
    """(4, 3): across a road's end, its outer edge, its two kerbs and its other outer edge."""
    lanes = sampled.section.lanes
    driven = [column for column, lane in enumerate(lanes) if lane.type & DRIVEN]
    kerbed = [column for column, lane in enumerate(lanes) if lane.is_kerbed]
    right = max((column + 1 for column in kerbed if column < driven[0]), default=0)
    left = min((column for column in kerbed if column > driven[-1]), default=len(lanes))
    return sampled.borders[row, [0, right, left, -1]]


def _paving(
    mouths: list[np.ndarray], ways: list[list[SampledSection]], paved_within: Callable[..., np.ndarray]
) -> list[TriangleMesh]:
    """``paved_within`` gives the (N, 3) points of the map's roads, as built, between two corners."""
    middle = np.mean([mouth[1:3] for mouth in mouths], axis=(0, 1))
    known = np.concatenate([part.borders.reshape(-1, 3) for way in ways for part in way] + mouths)
    if np.linalg.norm(known - middle, axis=1).max() > _LARGEST_RADIUS or _is_island(middle, ways):
        return []

    def bearing(point: np.ndarray) -> float:
        return math.atan2(point[1] - middle[1], point[0] - middle[0])

    mouths = [
        mouth if math.remainder(bearing(mouth[2]) - bearing(mouth[1]), math.tau) > 0 else mouth[::-1]
        for mouth in sorted(mouths, key=lambda mouth: bearing(mouth[1:3].mean(axis=0)))
    ]
    borders = [line for way in ways for line in _borders(way)]
    ends = np.array([(line[0], line[-1]) for line in borders])
    outline, parts = [], []
    for mouth, following in zip(mouths, mouths[1:] + mouths[:1], strict=True):
        kerb = np.array([mouth[2], following[1]])
        misses = np.linalg.norm(ends - kerb, axis=2).max(axis=1)
        outline.append(mouth[1:3])
        if misses.min() < _SAME_CORNER:
            outline.append(borders[int(misses.argmin())][1:-1])
        else:  # The map carries no kerb round this corner, so it has no sidewalk there either.
            sidewalk = strip(kerb, np.array([mouth[3], following[0]]))
            parts.append(TriangleMesh.tagged(sidewalk, CityObjectLabel.Sidewalks))
    rim = np.concatenate([*outline, outline[0][:1]])
    if np.ptp(known[:, 2]) < DEPTH:
        triangles = strip(np.tile(middle, (len(rim), 1)), rim)
    else:
        paved = paved_within(known.min(axis=0) - DEPTH, known.max(axis=0) + DEPTH)
        triangles = _draped(middle, rim, np.concatenate([paved, *mouths]))
    return [TriangleMesh.tagged(triangles, CityObjectLabel.Roads), *parts]


def _is_island(middle: np.ndarray, ways: list[list[SampledSection]]) -> bool:
    chords = np.concatenate(
        [np.stack([part.borders[:-1], part.borders[1:]]).reshape(2, -1, 3) for way in ways for part in way],
        axis=1,
    )
    offsets, runs = middle - chords[0], chords[1] - chords[0]
    shares = ((offsets * runs).sum(axis=1) / np.maximum((runs * runs).sum(axis=1), 1e-12)).clip(0, 1)
    return bool(np.linalg.norm(offsets - shares[:, None] * runs, axis=1).min() > _LEAST_ISLAND)


def _borders(way: list[SampledSection]) -> list[np.ndarray]:
    """The (N, 3) borders of a road's lanes from end to end, each in both directions."""
    count = min(part.borders.shape[1] for part in way)
    is_even = all(part.borders.shape[1] == count for part in way)
    lines = [
        np.concatenate([part.borders[:, column] for part in way])
        for column in (range(count) if is_even else (0, -1))
    ]
    return lines + [line[::-1] for line in lines]


def _draped(middle: np.ndarray, rim: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Rings of triangles out to the closed line ``rim``, at the height of the nearest ``known`` points."""
    counts = np.ceil(np.linalg.norm(np.diff(rim, axis=0), axis=1) / _STEP).astype(np.int64)
    sides = [np.linspace(rim[row], rim[row + 1], count, endpoint=False) for row, count in enumerate(counts)]
    rim = np.concatenate([*sides, rim[-1:]])
    shares = np.linspace(0, 1, math.ceil(np.linalg.norm(rim - middle, axis=1).max() / _STEP) + 1)
    rings = middle + (rim - middle) * shares[:, None, None]
    x, y, z = known[:: len(known) // _MOST_KNOWN + 1].T
    weights = 1 / ((rings[:-1, :, :1] - x) ** 2 + (rings[:-1, :, 1:2] - y) ** 2 + 0.1) ** 2
    rings[:-1, :, 2] = (weights * z).sum(axis=2) / weights.sum(axis=2)
    return np.concatenate([strip(*rings[row : row + 2]) for row in range(len(rings) - 1)])
