"""Seeded buildings, trees and street lamps on the verge, and a plain out to the horizon.

Roads with sidewalks are built up, and others are mostly wooded. Buildings stand 4 to 6 m from their road's
outermost edge, trees 3 to 9 m and lamps 0.7 m. The plain reaches 1 km beyond the map.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.rays.scene import RayScene
from carla_sensor_sim.road.mesh.overlaps import height_over
from carla_sensor_sim.road.mesh.sampling import SampledSection
from carla_sensor_sim.road.mesh.surface import unit_in_plan
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.assets.solids import fan
from carla_sensor_sim.world.infrastructure.scenery_shapes import BUILDINGS, LAMP, LANTERN_HEIGHT, TREES

MAX_PLOTS = 10_000
"""On a map with room for more, they lie further apart."""
_PLOT = 24.0  # Metres of roadside.
_KINDS = (*BUILDINGS, *TREES, LAMP)
_BUILT_UP, _RURAL = 0.7, 0.08  # The share of plots with a building, beside a sidewalk and elsewhere.
_WOODED = 0.6  # The share of places for a tree that have one.
_MARGIN = 0.85  # The share of its least setback that a thing keeps from every other road.
_LEVEL = 2.0  # Metres. Ground further above or below the road's edge belongs to another road.
_HORIZON = 1000.0
_SQUARE = np.array([[(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5)], [(-0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]])


class SceneryLayout(NamedTuple):
    """N things, in the order in which they end the scenery's mesh."""

    kinds: np.ndarray = np.zeros(0, np.int64)
    feet: np.ndarray = np.zeros((0, 3))
    outward: np.ndarray = np.zeros((0, 3))
    """(N, 3): level unit vectors away from the road."""
    sizes: np.ndarray = np.zeros((0, 3))

    @property
    def triangle_counts(self) -> np.ndarray:
        return np.array([len(kind.mesh) for kind in _KINDS])[self.kinds]

    @property
    def is_lamp(self) -> np.ndarray:
        return self.kinds == len(_KINDS) - 1

    @property
    def lanterns(self) -> np.ndarray:
        """(L, 3): the middle of each lamp's lantern."""
        return (self.feet + self.sizes * (0.0, 0.0, LANTERN_HEIGHT))[self.is_lamp]


def scenery_of(
    sections: list[SampledSection], ground: TriangleMesh, poles: TriangleMesh, seed: int
) -> tuple[TriangleMesh, SceneryLayout]:
    """Nothing but the plain, which is lower than all of ``ground``, overlaps a lane as seen from above."""
    roadside = _roadside(sections)
    if not len(roadside) or not len(ground):
        return TriangleMesh.joined([]), SceneryLayout()
    # RandomState, because its numbers are the same in every release of numpy.
    random = np.random.RandomState(seed)
    kinds, edges, outward = _sow(roadside, random)
    smallest, largest, setbacks = (
        np.array(column, float)[kinds] for column in list(zip(*_KINDS, strict=True))[1:]
    )
    sizes = smallest + (largest - smallest) * random.random_sample((len(kinds), 1))
    reaches = setbacks[:, 0] + (setbacks[:, 1] - setbacks[:, 0]) * random.random_sample(len(kinds))
    feet = edges + outward * (reaches + sizes[:, 1] / 2)[:, None]

    down = np.tile((0.0, 0.0, -1.0), (len(feet), 1))
    hits = RayScene(ground).cast(feet - _LEVEL * down, down, 2 * _LEVEL, static_only=True)
    rows = np.flatnonzero(hits.tag == Label.Terrain)
    feet[rows, 2] += _LEVEL - hits.distance[rows].astype(float)

    taken = np.concatenate([ground.triangles[ground.tags != Label.Terrain], poles.triangles]) * (
        1.0,
        1.0,
        0.0,
    )
    roomy = sizes + 2 * _MARGIN * setbacks[:, :1]
    rows = rows[~_overlap(_footprints(feet[rows], outward[rows], roomy[rows], 1.0), taken)]
    # Each lies higher than those before it, so of two that overlap the later one goes.
    stacked = _footprints(feet[rows], outward[rows], sizes[rows], np.arange(len(rows)))
    rows = rows[~_overlap(stacked, stacked)]

    meshes = [_plain(ground)]
    for number, (mesh, *_) in enumerate(_KINDS):
        own = rows[kinds[rows] == number]
        triangles = _placed(mesh.triangles, feet[own], outward[own], sizes[own])
        meshes.append(
            TriangleMesh(triangles, np.tile(mesh.tags, len(own)), np.tile(mesh.materials, len(own)))
        )
    rows = rows[np.argsort(kinds[rows], kind="stable")]
    return TriangleMesh.joined(meshes), SceneryLayout(kinds[rows], feet[rows], outward[rows], sizes[rows])


def _roadside(sections: list[SampledSection]) -> np.ndarray:
    """(N, 8): the start and the run of each piece of outer edge, its side, and 1 if it has a sidewalk."""
    pieces = [np.empty((0, 8))]
    for sampled in sections:
        if sampled.section.road.junction_id == NO_JUNCTION:
            for column, side, lanes in ((0, 1, sampled.section.right), (-1, -1, sampled.section.left)):
                edge, count = sampled.borders[:, column], len(sampled.s) - 1
                facts = np.tile((side, any(lane.is_kerbed for lane in lanes)), (count, 1))
                pieces.append(np.column_stack([edge[:-1], np.diff(edge, axis=0), facts]))
    return np.concatenate(pieces)


def _sow(roadside: np.ndarray, random: np.random.RandomState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each thing, buildings first: its place in `_KINDS`, a point of the edge, and the way out there."""
    runs = roadside[:, 3:6]
    lengths = np.sqrt(runs[:, 0] * runs[:, 0] + runs[:, 1] * runs[:, 1])
    ends = np.cumsum(lengths)
    plots = min(MAX_PLOTS, int(ends[-1] / _PLOT))
    # A plot has a place for a building, two for trees, and in every second plot one for a lamp.
    role, plot = np.repeat(np.arange(4), plots), np.tile(np.arange(plots), 4)
    shift, luck, choice = random.random_sample((3, len(plot)))
    within = np.array([0.45, 0.05, 0.55, 0.02])[role] + shift * np.array([0.1, 0.4, 0.4, 0.0])[role]
    along = (plot + within) * ends[-1] / max(plots, 1)
    piece = np.searchsorted(ends, along)
    is_urban = roadside[piece, 7] > 0
    odds = np.choose(role, [np.where(is_urban, _BUILT_UP, _RURAL), _WOODED, _WOODED, is_urban * (plot % 2)])
    first, count = np.array([(0, len(BUILDINGS)), *[(len(BUILDINGS), len(TREES))] * 2, (len(_KINDS) - 1, 1)])[
        role
    ].T
    kinds = first + (choice * count).astype(np.int64)
    edges = roadside[piece, :3] + runs[piece] * (1 - (ends[piece] - along) / lengths[piece])[:, None]
    rightward = unit_in_plan(np.column_stack([-runs[piece, 1], runs[piece, 0], np.zeros(len(piece))]))
    kept = (luck < odds) & (lengths[piece] > 0.01)
    return kinds[kept], edges[kept], (rightward * roadside[piece, 6:7])[kept]


def _placed(triangles: np.ndarray, feet: np.ndarray, outward: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(N * T, 3, 3): (T, 3, 3) ``triangles``, stretched, turned and moved once for each of N rows."""
    x, y, z = (triangles[None, :, :, axis] * sizes[:, axis, None, None] for axis in range(3))
    east, south = outward[:, 0, None, None], outward[:, 1, None, None]
    turned = np.stack([x * south + y * east, y * south - x * east, z], axis=-1)
    return (turned + feet[:, None, None]).reshape(-1, 3, 3)


def _footprints(
    feet: np.ndarray, outward: np.ndarray, sizes: np.ndarray, z: float | np.ndarray
) -> np.ndarray:
    """(2N, 3, 3): a level rectangle for each row, at the height ``z``."""
    middles = feet.copy()
    middles[:, 2] = z
    return _placed(np.pad(_SQUARE, ((0, 0), (0, 0), (0, 1))), middles, outward, sizes)


def _overlap(footprints: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """(N,) bool: whether each rectangle lies over any of the triangles in ``lower``."""
    return height_over(footprints, lower, 0.0).reshape(-1, 2).max(axis=1) > 0


def _plain(ground: TriangleMesh) -> TriangleMesh:
    corners = ground.triangles.reshape(-1, 3)
    (west, north, _), (east, south, _) = corners.min(axis=0) - _HORIZON, corners.max(axis=0) + _HORIZON
    z = corners[:, 2].min() - 0.05
    return TriangleMesh.tagged(
        fan([(west, north, z), (east, north, z), (east, south, z), (west, south, z)]), Label.Terrain
    )
