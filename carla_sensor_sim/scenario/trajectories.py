"""Lines that a scenario draws for itself, off the map's lanes."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.road.curves import Arc, Spiral
from carla_sensor_sim.scenario.paths import DrawnPath, PlanePose
from carla_sensor_sim.scenario.performer import Spot
from carla_sensor_sim.scenario.positions import Position
from carla_sensor_sim.scenario.show import Show

# A chord this long lies 2 mm inside a bend of 4 m.
_CHORD_M = 0.25


class Drawing(NamedTuple):
    path: DrawnPath
    height: float
    """At its start."""
    facing: list[float] | None = None
    """The yaw at each of the path's poses, if every one of them states it."""


@dataclass(frozen=True)
class Polyline:
    vertices: tuple[Position, ...]
    times: tuple[float, ...] | None

    def draw(self, show: Show, start: Spot | None) -> Drawing:
        spots = [vertex.find(show) for vertex in self.vertices]
        points = [spot.pose for spot in spots]
        pieces = list(itertools.pairwise(points))
        yaws = [math.atan2(b.y - a.y, b.x - a.x) if a.distance_to(b) > 1e-9 else None for a, b in pieces]
        # One that waits at a vertex faces as it came, or at the first as it will go.
        yaw, poses = next((yaw for yaw in yaws if yaw is not None), points[0].yaw), []
        for point, onward in zip(points, [*yaws, None], strict=True):
            yaw = yaw if onward is None else onward
            poses.append(PlanePose(point.x, point.y, yaw))
        distances = list(itertools.accumulate((a.distance_to(b) for a, b in pieces), initial=0.0))
        is_faced = all(vertex.heading is not None for vertex in self.vertices)
        facing = [point.yaw for point in points] if is_faced else None
        return Drawing(DrawnPath(poses, distances, is_smooth=False), spots[0].height, facing)


@dataclass(frozen=True)
class Clothoid:
    """Curvatures and the turn are positive to the left."""

    start: Position | None
    """Default: the end of the one before, or where the mover is."""
    length: float
    start_curvature: float
    end_curvature: float
    turn: float = 0.0


@dataclass(frozen=True)
class Clothoids:
    pieces: tuple[Clothoid, ...]
    times: tuple[float, ...] | None
    """At the start of each piece, and at the end of the last."""
    place: Value = origin()

    def draw(self, show: Show, start: Spot | None) -> Drawing:
        if first := self.pieces[0].start:
            start = first.find(show)
        if start is None:
            raise self.place.error("has no start position, and no entity to start from")
        poses, distances = [start.pose], [0.0]
        for piece in self.pieces:
            frame = (piece.start.find(show).pose if piece.start else poses[-1]).turned(-piece.turn)
            poses[-1], begun = frame, distances[-1]
            is_arc = piece.start_curvature == piece.end_curvature
            curve = (
                Arc(piece.start_curvature)
                if is_arc
                else Spiral(piece.start_curvature, piece.end_curvature, piece.length)
            )
            count = 1 if is_arc and not piece.start_curvature else math.ceil(piece.length / _CHORD_M)
            for index in range(1, count + 1):
                ahead, left, turn, _ = curve.at(piece.length * index / count)
                poses.append(frame.moved(ahead, -left).turned(-turn))
                distances.append(begun + piece.length * index / count)
        return Drawing(DrawnPath(poses, distances, is_smooth=True), start.height)


Trajectory = Polyline | Clothoids


def timed_distances(trajectory: Trajectory, path: DrawnPath) -> list[float]:
    """The distance at each of the trajectory's times."""
    if isinstance(trajectory, Polyline):
        return list(path.distances)
    return list(itertools.accumulate((piece.length for piece in trajectory.pieces), initial=0.0))


@dataclass(frozen=True)
class TrajectoryPoint:
    trajectory: Trajectory
    s: float
    t: float

    def find(self, show: Show, place: Value) -> Spot:
        path, height, _ = self.trajectory.draw(show, None)
        if not -1e-6 <= self.s <= path.length + 1e-6:
            raise place.error(f"the trajectory is {path.length:.1f} m long, so it has no s = {self.s:g} m")
        return Spot(path.pose_at(self.s).moved(0.0, -self.t), height)
