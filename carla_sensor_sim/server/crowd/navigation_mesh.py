"""Where the client's crowd may walk: convex polygons over a map's sidewalks, crossings and roads."""

from __future__ import annotations

import enum
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rays.scene import RayScene
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.mesh.overlaps import doubled_area
from carla_sensor_sim.server.crowd import triangulation
from carla_sensor_sim.server.crowd.footways import (
    LEVEL,
    STOUTEST_POST,
    Band,
    Region,
    bands_along,
    cross_section,
    levels_of,
    posts_on,
)
from carla_sensor_sim.server.crowd.triangulation import MOST_CORNERS, SAME_POINT
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.infrastructure.walkways import walkways_of
from carla_sensor_sim.world.physics.walls import Walls
from carla_sensor_sim.world.static_world import static_world_of

MAX_POINTS = 200_000
_SERVED_SCENERY = 0
_KNEE = 0.5
_LEAST_ISLAND = 10.0  # Square metres. On less, a walker would have nowhere to go.
_PAVED = (Label.Roads, Label.Sidewalks)
_UP = np.array([0.0, 0.0, 1.0])
# The middle of a triangle, and a point towards each corner.
_PROBES = np.concatenate([np.full((1, 3), 1 / 3), 0.2 + 0.4 * np.eye(3)])


class WalkingArea(enum.IntEnum):
    """CARLA's numbers. Only those of its walkers that the cross factor picks set foot on a road."""

    BLOCKED = 0
    SIDEWALK = 1
    CROSSWALK = 2
    ROAD = 3
    GRASS = 4


class NavigationMesh(NamedTuple):
    """Polygons as in `triangulation`."""

    points: np.ndarray
    """(N, 3) float64, on the ground in CARLA's frame."""
    polygons: np.ndarray
    neighbours: np.ndarray
    """As `polygons`: the polygon that a walker enters across each side, or -1."""
    areas: np.ndarray
    """(P,) `WalkingArea`."""


def navigation_mesh(road_map: Map) -> NavigationMesh:
    """Raises `InputError` for a map that is too large, or has nowhere to walk."""
    survey = _SiteSurvey(road_map)
    triangles, areas = map(np.concatenate, zip(*map(survey.triangles, survey.levels), strict=True))
    if not (areas == WalkingArea.SIDEWALK).any():
        raise InputError("it has no sidewalk or verge to walk on")
    points, places = triangulation.welded(triangles.reshape(-1, 3))
    corners = places.reshape(-1, 3)
    has_area = doubled_area(points[corners]) > 1e-6
    polygons = np.pad(corners[has_area], ((0, 0), (0, MOST_CORNERS - 3)), constant_values=-1)
    points = survey.grounded(points)[0]
    barred = survey.barred_sides(points, polygons)
    polygons, areas = triangulation.merged(points, polygons, areas[has_area], barred)
    neighbours = triangulation.opposite_sides(polygons, barred) // MOST_CORNERS
    mesh = _without_islands(NavigationMesh(points, polygons, neighbours, areas))
    if not (mesh.areas == WalkingArea.SIDEWALK).any():
        raise InputError("its sidewalks are too small to walk on")
    return mesh


class _SiteSurvey:
    """Tells what lies where on a map. Roads that pass over one another are triangulated level by level."""

    def __init__(self, road_map: Map) -> None:
        sections = list(map(cross_section, road_map.sampled_sections))
        footways = [band for section in sections for band in section.footways]
        verges = [band for section in sections for band in section.verges]
        if not footways:  # Walkers start only on what counts as sidewalk.
            footways, verges = verges, []
        if not footways:
            raise InputError("it has no sidewalk or verge to walk on")
        if sum(len(line) for section in sections for line in section.lines) > MAX_POINTS:
            raise InputError(f"the edges of its roads pass the limit of {MAX_POINTS:,} points")
        scene, walkways = static_world_of(road_map).static_scene(_SERVED_SCENERY), walkways_of(road_map)
        self._solids, self._footways, self._verges = RayScene(scene.mesh), Region(footways), Region(verges)

        # Many maps leave gaps between the sidewalks of a corner.
        is_gap = self._footways.band_at(walkways.points[walkways.edges].mean(axis=1), SAME_POINT) < 0
        links = bands_along(walkways, is_gap & ~walkways.is_crossing)
        crossings = bands_along(walkways, walkways.is_crossing)
        posts = posts_on(Region(footways + verges + links + crossings), scene.walls)
        self._links, self._crossings, self._posts = Region(links), Region(crossings), Region(posts)

        levels = levels_of([section.extent for section in sections])
        order = np.argsort(levels, kind="stable")
        self._roads = Region([sections[row].extent for row in order])
        self._level_of_road = np.append(levels[order], 0)  # The last is for what is on no road.
        self._lines = [
            (line, level) for each, level in zip(sections, levels, strict=True) for line in each.lines
        ]
        self._add_lines([line for band in links + crossings for line in _outline(band)])
        self._add_lines([post.left for post in posts] + self._rails(scene.walls))
        self.levels = sorted({level for _, level in self._lines})

    def _add_lines(self, lines: list[np.ndarray]) -> None:
        middles = np.reshape([line.mean(axis=0) for line in lines], (-1, 3))
        self._lines += zip(lines, self._level_of_road[self._roads.band_at(middles, LEVEL)], strict=True)

    def triangles(self, level: int) -> tuple[np.ndarray, np.ndarray]:
        """The (T, 3, 3) triangles that can be walked on, and their areas."""
        segments = [np.stack([line[:-1], line[1:]], axis=1) for line, own in self._lines if own == level]
        triangles = triangulation.triangulated(np.concatenate(segments))
        middles = triangles.mean(axis=1)
        tags = self.grounded((_PROBES @ triangles).reshape(-1, 3))[1].reshape(-1, len(_PROBES))
        is_paved = np.isin(tags, _PAVED).all(axis=1)
        is_ground = np.isin(tags, (*_PAVED, Label.Terrain)).all(axis=1)
        road = self._roads.band_at(middles, SAME_POINT)
        # In a junction, a sidewalk may be cut back for a lane that lies over it.
        is_footway = (self._footways.band_at(middles, SAME_POINT) >= 0) & (tags != Label.Roads).all(axis=1)
        is_verge = (self._verges.band_at(middles, SAME_POINT) >= 0) & (tags == Label.Terrain).all(axis=1)
        areas = np.select(
            [
                ~is_ground | (self._level_of_road[road] != level) | (self._posts.band_at(middles, 1e-6) >= 0),
                is_footway | (self._links.band_at(middles, 1e-6) >= 0),
                self._crossings.band_at(middles, 1e-6) >= 0,
                (is_paved | (road >= 0)) & ~is_verge,
                is_verge,
            ],
            list(WalkingArea),
        )
        return triangles[areas > 0], areas[areas > 0]

    def grounded(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points moved onto any surface near them, and its tag."""
        hits = self._solids.cast(
            points + LEVEL * _UP, np.tile(-_UP, (len(points), 1)), 2 * LEVEL, static_only=True
        )
        return points + _UP * np.where(np.isfinite(hits.distance), LEVEL - hits.distance, 0.0)[
            :, None
        ], hits.tag

    def barred_sides(self, points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
        """(B, 2): the ends of each side whose two triangles have a rail or a wall between their middles."""
        opposite = triangulation.opposite_sides(triangles, np.empty((0, 2), np.int64)).ravel()
        sides = np.flatnonzero(opposite > np.arange(len(opposite)))
        pairs = np.column_stack([sides, opposite[sides]])
        starts, ends = points[triangles[:, :3]].mean(axis=1)[pairs.T // MOST_CORNERS] + _KNEE * _UP
        lengths = np.maximum(np.linalg.norm(ends - starts, axis=1), 1e-9)
        hits = self._solids.cast(starts, (ends - starts) / lengths[:, None], lengths, static_only=True)
        barred = triangles.ravel()[pairs[np.isfinite(hits.distance)]]
        return np.concatenate([barred, barred[:, ::-1]])

    def _rails(self, walls: Walls) -> list[np.ndarray]:
        """The ends of the walls that have paving on both sides. Any other runs along an edge of the mesh."""
        rows = walls.segments
        middles = np.column_stack([rows["x"], rows["y"], rows["bottom"]])
        ahead = np.column_stack([rows["cos_yaw"], rows["sin_yaw"], np.zeros(len(rows))])
        is_rail = rows["half_length"] >= STOUTEST_POST / 2
        for side in (-1, 1):
            is_rail &= np.isin(
                self.grounded(middles + side * STOUTEST_POST * np.cross(ahead, _UP))[1], _PAVED
            )
        halves = ahead * rows["half_length"][:, None]
        return list(np.stack([middles - halves, middles + halves], axis=1)[is_rail])


def _outline(band: Band) -> list[np.ndarray]:
    return [np.concatenate([band.right, band.left[::-1], band.right[:1]])]


def _without_islands(mesh: NavigationMesh) -> NavigationMesh:
    """A scrap of sidewalk that leads nowhere counts as road, so that no walker starts there."""
    rows, sides = np.nonzero(mesh.neighbours >= 0)
    pairs = np.column_stack([rows, mesh.neighbours[rows, sides]])
    networks = triangulation.components(
        pairs[(mesh.areas[pairs] != WalkingArea.ROAD).all(axis=1)], len(mesh.areas)
    )
    sizes = np.bincount(networks, triangulation.normals_of(mesh.points, mesh.polygons)[:, 2])
    return mesh._replace(areas=np.where(sizes[networks] < _LEAST_ISLAND, WalkingArea.ROAD, mesh.areas))
