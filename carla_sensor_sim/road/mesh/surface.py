"""The mesh of lanes, kerbs and sidewalks."""

from __future__ import annotations

import itertools

import numpy as np

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.road.mesh.overlap_removal import covered_lanes, covering_lanes, cut_back, let_down
from carla_sensor_sim.road.mesh.overlaps import doubled_area
from carla_sensor_sim.road.mesh.sampling import SampledSection
from carla_sensor_sim.road.opendrive.lane_types import DRIVEN, LaneType
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Lane
from carla_sensor_sim.wire.labels import CityObjectLabel

KERB_HEIGHT = 0.15
"""For a sidewalk or a kerb with no ``<height>``."""
_OVERLAP = 0.01
"""Sections reach this far past their ends, so that no ray slips between two through rounding."""
_WIDEST_SEAM = 1.0
_MARGIN = 0.05
"""By this much a neighbour may overlap a lane through rounding."""
_ROADS, _SIDEWALKS = int(CityObjectLabel.Roads), int(CityObjectLabel.Sidewalks)
_PAVED = LaneType.Any & ~(LaneType.Sidewalk | LaneType.Border | LaneType.Median)


def strip(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The (2N - 2, 3, K) triangles between two (N, K) lines, in order along them."""
    corners = np.concatenate([one[:-1], other[:-1], other[1:], one[:-1], other[1:], one[1:]], axis=1)
    return corners.reshape(-1, 3, one.shape[1])


def without_slivers(mesh: TriangleMesh) -> TriangleMesh:
    """Drops the triangles that have no area, such as those of a lane with no width."""
    corners = mesh.triangles
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    kept = np.abs(normals).max(axis=1, initial=0.0) > 1e-9
    return TriangleMesh(corners[kept], mesh.tags[kept])


def unit_in_plan(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) vectors, scaled to length 1 as seen from above."""
    lengths = np.sqrt(vectors[..., 0] * vectors[..., 0] + vectors[..., 1] * vectors[..., 1])
    return vectors / np.maximum(lengths, 1e-3)[..., None]


def lengthened(lines: np.ndarray, reach: float) -> np.ndarray:
    """(N, ..., 3) lines, carried on by ``reach`` metres at both ends."""
    longer, ends = lines.copy(), slice(None, None, len(lines) - 1)
    longer[ends] += reach * unit_in_plan(lines[ends] - lines.take((1, -2), axis=0))
    return longer


def surface_mesh(sections: list[SampledSection]) -> TriangleMesh:
    """Until the end a corner has a fourth number, its lift, as in `overlap_removal`."""
    nothing = np.empty((0, 3, 4))
    parts: dict[int, list[np.ndarray]] = {_ROADS: [nothing], _SIDEWALKS: [nothing]}
    edges: dict[Lane, tuple[np.ndarray, np.ndarray, int]] = {}
    driven: list[tuple[Lane, tuple[np.ndarray, np.ndarray]]] = []
    for sampled in sections:
        borders = np.zeros((*sampled.borders.shape[:2], 4))
        borders[..., :3] = lengthened(sampled.borders, _OVERLAP)
        beside = borders[:, 0]
        for column, lane in enumerate(sampled.section.lanes):
            right, left = borders[:, column], borders[:, column + 1]
            heights = _heights(lane, sampled.s)
            tag = _ROADS
            if heights is not None:
                if lane.is_kerbed or (heights.max() > 0.05 and not lane.type & _PAVED):
                    tag = _SIDEWALKS
                upward = (0, 0, 1, int(tag == _SIDEWALKS))
                right, left = right + heights[:, :1] * upward, left + heights[:, 1:] * upward
                parts[tag] += _end_faces(lane, right, left, borders[:, column : column + 2])
            if np.abs(left - right).max() < 1e-6:
                continue
            parts[_SIDEWALKS] += _kerb_face(beside, right)
            lines = [
                right,
                *_creases(sampled, column, right - borders[:, column], left - borders[:, column + 1]),
                left,
            ]
            for pair in itertools.pairwise(lines):
                parts[tag].append(strip(*pair))
                if lane.type & DRIVEN:
                    driven.append((lane, pair))
            edges[lane], beside = (right, left, tag), left
        parts[_SIDEWALKS] += _kerb_face(beside, borders[:, -1])
    for tag, seam in _seams(edges):
        parts[tag].append(seam)

    roads, sidewalks = np.concatenate(parts[_ROADS]), np.concatenate(parts[_SIDEWALKS])
    lanes, cores, owners = _lanes_and_cores([pair for _, pair in driven])
    covered = lanes[covered_lanes(roads, cores)]
    in_junctions = lanes[
        np.array([lane.section.road.junction_id != NO_JUNCTION for lane, _ in driven], bool)[owners]
    ]
    covering = in_junctions[covering_lanes(in_junctions, covered)]
    meshes = [
        TriangleMesh.tagged(let_down(triangles, covered, covering)[..., :3], tag)
        for triangles, tag in ((roads, _ROADS), (cut_back(sidewalks, lanes, cores), _SIDEWALKS))
    ]
    return without_slivers(TriangleMesh.joined(meshes))


def _creases(
    sampled: SampledSection, column: int, right_lift: np.ndarray, left_lift: np.ndarray
) -> np.ndarray:
    """(K, N, 4) lines within a lane, raised as its borders are by their (N, 4) lifts."""
    creases = sampled.creases[column]
    lines = np.zeros((creases.shape[1], len(creases), 4))
    if len(lines):
        right, left = sampled.borders[:, column, :2], sampled.borders[:, column + 1, :2]
        shares = np.linalg.norm(creases.swapaxes(0, 1)[..., :2] - right, axis=2)
        shares /= np.maximum(np.linalg.norm(left - right, axis=1), 1e-9)
        lines[..., :3] = lengthened(creases, _OVERLAP).swapaxes(0, 1)
        lines += right_lift + shares[..., None] * (left_lift - right_lift)
    return lines


def _lanes_and_cores(borders: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, ...]:
    """The triangles between right and left borders, the same less a margin, and the lane of each."""
    lines = np.concatenate([np.empty((2, 0, 4)), *map(np.array, borders)], axis=1)
    counts = np.array([len(right) for right, _ in borders], np.int64)
    lasts = np.cumsum(counts) - 1
    firsts, inner = lasts - counts + 1, lines.copy()
    inner[:, firsts] += _shortened(lines[:, firsts + 1] - lines[:, firsts])
    inner[:, lasts] += _shortened(lines[:, lasts - 1] - lines[:, lasts])
    inward = _shortened(inner[1] - inner[0])
    lanes, cores = strip(lines[0], lines[1]), strip(inner[0] + inward, inner[1] - inward)
    kept = np.minimum(np.abs(doubled_area(lanes)), np.abs(doubled_area(cores))) > 1e-6
    kept &= ~np.isin(np.arange(len(kept)) // 2, lasts)  # These would join one lane to the next.
    return lanes[kept], cores[kept], np.searchsorted(lasts, np.flatnonzero(kept) // 2)


def _shortened(vectors: np.ndarray) -> np.ndarray:
    """To the length of the margin, or to just under a half."""
    lengths = np.sqrt(vectors[..., :1] ** 2 + vectors[..., 1:2] ** 2)
    return vectors * np.minimum(_MARGIN / np.maximum(lengths, 1e-9), 0.45)


def _heights(lane: Lane, stations: np.ndarray) -> np.ndarray | None:
    """(N, 2) metres above the road at the lane's right and left border, or None if it is not raised."""
    if not lane.heights:
        return np.full((len(stations), 2), KERB_HEIGHT) if lane.is_kerbed else None
    inside = np.minimum(stations + 2e-3, stations[-1] - 1e-4)
    heights = np.array([lane.heights.records[lane.heights.index_at(s)] for s in inside.tolist()])
    return heights if lane.id > 0 else heights[:, ::-1]


def _kerb_face(one: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
    return [] if one[:, 2].tolist() == other[:, 2].tolist() else [strip(one, other)]


def _end_faces(lane: Lane, right: np.ndarray, left: np.ndarray, base: np.ndarray) -> list[np.ndarray]:
    """Closes a raised lane where nothing carries it on."""
    before, after = (
        (lane.predecessors, lane.successors) if lane.forward else (lane.successors, lane.predecessors)
    )
    return [
        strip(np.array([right[end], left[end]]), base[end])
        for end, joined in ((0, before), (-1, after))
        if not any(other.is_kerbed or other.heights for other in joined)
    ]


def _seams(edges: dict[Lane, tuple[np.ndarray, np.ndarray, int]]) -> list[tuple[int, np.ndarray]]:
    """A tag and triangles to pave each gap where a lane and its successor do not quite meet."""
    seams = []
    for lane, (right, left, tag) in edges.items():
        leaving = np.array([right[-1], left[-1]] if lane.forward else [left[0], right[0]])
        for onward in lane.successors:
            if onward in edges:
                next_right, next_left, _ = edges[onward]
                corners = [next_right[0], next_left[0]] if onward.forward else [next_left[-1], next_right[-1]]
                gaps = np.array(corners) - leaving
                across = unit_in_plan(leaving[1] - leaving[0])
                ahead = gaps[:, 1] * across[0] - gaps[:, 0] * across[1]
                if ahead.max() > -_OVERLAP and np.abs(gaps).max() < _WIDEST_SEAM:
                    seams.append((tag, strip(leaving, leaving + gaps)))
    return seams
