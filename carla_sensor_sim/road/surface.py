"""The mesh of lanes, kerbs and sidewalks."""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.road.lane_types import LaneType
from carla_sensor_sim.road.network import Lane
from carla_sensor_sim.road.sampling import SampledSection
from carla_sensor_sim.wire.labels import CityObjectLabel

KERB_HEIGHT = 0.15
"""For a sidewalk or a kerb with no ``<height>``."""
_OVERLAP = 0.01
"""Sections reach this far past their ends, so that no ray slips between two through rounding."""
_WIDEST_SEAM = 1.0
_PAVED = LaneType.Any & ~(LaneType.Sidewalk | LaneType.Border | LaneType.Median)


def strip(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The (2N - 2, 3, 3) triangles between two (N, 3) lines, in order along them."""
    corners = np.concatenate([one[:-1], other[:-1], other[1:], one[:-1], other[1:], one[1:]], axis=1)
    return corners.reshape(-1, 3, 3)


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


def surface_mesh(sections: list[SampledSection]) -> TriangleMesh:
    parts = []
    edges: dict[Lane, tuple[np.ndarray, np.ndarray, int]] = {}
    for sampled in sections:
        borders = _lengthened(sampled.borders)
        beside = borders[:, 0]
        for column, lane in enumerate(sampled.section.lanes):
            right, left = borders[:, column], borders[:, column + 1]
            heights = _heights(lane, sampled.s)
            tag = CityObjectLabel.Roads
            if heights is not None:
                right, left = right.copy(), left.copy()
                right[:, 2] += heights[:, 0]
                left[:, 2] += heights[:, 1]
                if lane.is_kerbed or (heights.max() > 0.05 and not lane.type & _PAVED):
                    tag = CityObjectLabel.Sidewalks
                parts += _end_faces(lane, right, left, borders[:, column : column + 2], tag)
            if np.abs(left - right).max() < 1e-6:
                continue
            parts += _kerb_face(beside, right)
            parts.append(TriangleMesh.tagged(strip(right, left), tag))
            edges[lane], beside = (right, left, tag), left
        parts += _kerb_face(beside, borders[:, -1])
    return without_slivers(TriangleMesh.joined(parts + _seams(edges)))


def _lengthened(borders: np.ndarray) -> np.ndarray:
    longer = borders.copy()
    for end, inside in ((0, 1), (-1, -2)):
        longer[end] += _OVERLAP * unit_in_plan(borders[end] - borders[inside])
    return longer


def _heights(lane: Lane, stations: np.ndarray) -> np.ndarray | None:
    """(N, 2) metres above the road at the lane's right and left border, or None if it is not raised."""
    if not lane.heights:
        return np.full((len(stations), 2), KERB_HEIGHT) if lane.is_kerbed else None
    inside = np.minimum(stations + 2e-3, stations[-1] - 1e-4)
    heights = np.array([lane.heights.records[lane.heights.index_at(s)] for s in inside.tolist()])
    return heights if lane.id > 0 else heights[:, ::-1]


def _kerb_face(one: np.ndarray, other: np.ndarray) -> list[TriangleMesh]:
    if np.array_equal(one[:, 2], other[:, 2]):
        return []
    return [TriangleMesh.tagged(strip(one, other), CityObjectLabel.Sidewalks)]


def _end_faces(
    lane: Lane, right: np.ndarray, left: np.ndarray, base: np.ndarray, tag: int
) -> list[TriangleMesh]:
    """Closes a raised lane where nothing carries it on."""
    before, after = (
        (lane.predecessors, lane.successors) if lane.forward else (lane.successors, lane.predecessors)
    )
    return [
        TriangleMesh.tagged(strip(np.array([right[end], left[end]]), base[end]), tag)
        for end, joined in ((0, before), (-1, after))
        if not any(other.is_kerbed or other.heights for other in joined)
    ]


def _seams(edges: dict[Lane, tuple[np.ndarray, np.ndarray, int]]) -> list[TriangleMesh]:
    """Paves the gap where a lane and its successor do not quite meet."""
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
                    seams.append(TriangleMesh.tagged(strip(leaving, leaving + gaps), tag))
    return seams
