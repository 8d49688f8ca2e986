"""The outlines that a navigation mesh is made from: footways, roads, crossings and posts."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.road.mesh.clipping import nearest
from carla_sensor_sim.road.mesh.overlaps import box_pairs, boxes, doubled_area, runs
from carla_sensor_sim.road.mesh.sampling import SampledSection
from carla_sensor_sim.road.mesh.surface import strip, unit_in_plan
from carla_sensor_sim.road.opendrive.lane_types import LaneType
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION
from carla_sensor_sim.server.crowd.triangulation import clusters
from carla_sensor_sim.world.infrastructure.walkways import Walkways
from carla_sensor_sim.world.physics.walls import Walls

WALKER_RADIUS = 0.3
"""The client keeps a walker's middle on the mesh, so the mesh keeps this far from kerbs and posts."""
LEVEL = 1.0
"""Metres. What is further above or below belongs to another road."""
_LONGEST_SIDE, _LONGEST_CROSSING_SIDE = 16.0, 4.0
_TOLERANCE = 0.1
_VERGE_FROM, _VERGE_TO = 1.0, 2.5  # Metres from the edge of a road with no sidewalk.
STOUTEST_POST = 0.5
_HEXAGON = np.array([(np.cos(turn), np.sin(turn), 0.0) for turn in np.arange(7) * np.pi / 3])


class Band(NamedTuple):
    """The ground between two lines, each (N, 3) in metres in CARLA's frame."""

    right: np.ndarray
    left: np.ndarray


class CrossSection(NamedTuple):
    """What a lane section gives the mesh."""

    extent: Band
    footways: list[Band]
    verges: list[Band]
    """Beside a road that has no sidewalk."""
    lines: list[np.ndarray]
    """Those that no polygon may straddle."""


class Region:
    """Some bands, to tell which of them a point lies on."""

    def __init__(self, bands: list[Band]) -> None:
        strips = [strip(*band) for band in bands]
        triangles = np.concatenate([np.empty((0, 3, 3)), *strips])
        owners, _ = runs(np.array([len(each) for each in strips], np.int64))
        has_area = np.abs(doubled_area(triangles)) > 1e-6
        self._triangles, self._owners = triangles[has_area], owners[has_area]

    def under(self, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point and band that are within ``reach`` in plan, and how far the point lies above it."""
        found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        around = np.array([reach, reach, np.inf])
        for rows, others in box_pairs((points - around, points + around), boxes(self._triangles), 0.0):
            distances, heights = nearest(points[rows], self._triangles[others])
            near = distances <= reach
            found.append((rows[near], self._owners[others[near]], (points[rows, 2] - heights)[near]))
        rows, bands, rises = map(np.concatenate, zip(*found, strict=True))
        return rows, bands, rises

    def band_at(self, points: np.ndarray, reach: float) -> np.ndarray:
        """(N,): the last band that each point lies on, or -1."""
        rows, bands, rises = self.under(points, reach)
        found = np.full(len(points), -1)
        np.maximum.at(found, rows, np.where(np.abs(rises) < LEVEL, bands, -1))
        return found


def cross_section(sampled: SampledSection) -> CrossSection:
    borders, lanes = _divided(_thinned(sampled.borders), _LONGEST_SIDE), sampled.section.lanes
    is_road = sampled.section.road.junction_id == NO_JUNCTION
    outer, footways, verges = [borders[:, 0], borders[:, -1]], [], []
    for is_sidewalk, run in itertools.groupby(
        range(len(lanes)), lambda n: lanes[n].type is LaneType.Sidewalk
    ):
        columns = list(run)
        right, left = borders[:, columns[0]], borders[:, columns[-1] + 1]
        widths = np.linalg.norm(left - right, axis=1, keepdims=True)
        if is_sidewalk and widths.max() > 2 * WALKER_RADIUS:
            inward = unit_in_plan(left - right) * np.minimum(WALKER_RADIUS, widths / 4)
            footways.append(Band(right + inward, left - inward))
            outer[0] = footways[-1].right if columns[0] == 0 else outer[0]
            outer[1] = footways[-1].left if columns[-1] == len(lanes) - 1 else outer[1]
    if is_road and not footways:
        leftward = unit_in_plan((outer[1] - outer[0]) * (1.0, 1.0, 0.0))
        verges = [
            Band(outer[0] - _VERGE_TO * leftward, outer[0] - _VERGE_FROM * leftward),
            Band(outer[1] + _VERGE_FROM * leftward, outer[1] + _VERGE_TO * leftward),
        ]
        outer = [verges[0].right, verges[1].left]
    # The roads of a junction lie over one another, and their edges bound nothing.
    lines = [*itertools.chain(*footways, *verges), *(outer if is_road else ())]
    return CrossSection(Band(*outer), footways, verges, list({id(line): line for line in lines}.values()))


def _thinned(borders: np.ndarray) -> np.ndarray:
    """(N, K, 3) lines, without every second row that lies near the chord between its neighbours."""
    before, rows, after = borders[:-2:2], borders[1:-1:2], borders[2::2]
    chords = after - before
    asides = np.linalg.norm(np.cross(rows - before, chords), axis=2)
    is_near = (asides <= _TOLERANCE * np.linalg.norm(chords, axis=2)).all(axis=1)
    return np.delete(borders, 1 + 2 * np.flatnonzero(is_near), axis=0)


def _divided(borders: np.ndarray, longest: float) -> np.ndarray:
    steps = np.diff(borders, axis=0)
    parts = np.ceil(np.linalg.norm(steps, axis=2).max(axis=1) / longest).astype(np.int64).clip(1)
    rows, places = runs(parts)
    return np.concatenate([borders[rows] + steps[rows] * (places / parts[rows])[:, None, None], borders[-1:]])


def levels_of(extents: list[Band]) -> np.ndarray:
    """(N,): a number from 0 for each band, which differs where one passes over another."""
    middles = [(band.right + band.left) / 2 for band in extents]
    owners, _ = runs(np.array([3 * len(line) for line in middles], np.int64))
    probes = np.concatenate(
        [line for lines in zip(middles, *zip(*extents, strict=True), strict=True) for line in lines]
    )
    rows, bands, rises = Region(extents).under(probes, LEVEL)
    is_apart = (np.abs(rises) > 2 * LEVEL) & (owners[rows] != bands)
    pairs = np.sort(np.column_stack([owners[rows], bands])[is_apart], axis=1)
    levels = np.zeros(len(extents), np.int64)
    for band in np.unique(pairs[:, 1]):
        taken = levels[pairs[pairs[:, 1] == band, 0]]
        levels[band] = np.setdiff1d(np.arange(taken.max() + 2), taken)[0]
    return levels


def bands_along(walkways: Walkways, edges: np.ndarray) -> list[Band]:
    """For the (M,) bool ``edges``. Each reaches a little past its ends, so as to overlap what it joins."""
    ends = walkways.points[walkways.edges[edges]]
    ahead = unit_in_plan((ends[:, 1:] - ends[:, :1]) * (1.0, 1.0, 0.0))
    ends = ends + ahead * np.array([[-WALKER_RADIUS], [WALKER_RADIUS]])
    halves = np.maximum(walkways.widths[edges] / 2 - WALKER_RADIUS, WALKER_RADIUS)
    aside = np.cross(ahead, (0.0, 0.0, 1.0)) * halves[:, None, None]
    corners = np.stack([ends - aside, ends + aside], axis=2)
    return [Band(*_divided(own, _LONGEST_CROSSING_SIDE).swapaxes(0, 1)) for own in corners]


def posts_on(region: Region, walls: Walls) -> list[Band]:
    """A hexagon, as a band from its middle to its rim, around each pole or trunk that is in the way."""
    short = walls.segments[walls.segments["half_length"] < STOUTEST_POST / 2]
    feet = np.column_stack([short["x"], short["y"], short["bottom"]])
    feet = feet[region.band_at(feet, WALKER_RADIUS) >= 0]
    if not len(feet):
        return []
    posts = clusters(feet, STOUTEST_POST)
    middles = np.column_stack([np.bincount(posts, axis) for axis in feet.T]) / np.bincount(posts)[:, None]
    radii = np.zeros(len(middles))
    np.maximum.at(radii, posts, np.linalg.norm((feet - middles[posts])[:, :2], axis=1))
    rims = middles[:, None] + _HEXAGON * (radii + WALKER_RADIUS)[:, None, None]
    return [
        Band(np.broadcast_to(middle, rim.shape), rim)
        for middle, rim, radius in zip(middles, rims, radii, strict=True)
        if radius < STOUTEST_POST  # Or else it is a rail, in short pieces round a bend.
    ]
