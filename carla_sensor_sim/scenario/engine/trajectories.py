"""Lines that a scenario draws for itself, off the map's lanes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.road.opendrive.curves import Arc, Spiral
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import ResolvedPose
from carla_sensor_sim.scenario.engine.positions import Position
from carla_sensor_sim.traffic.paths import MAX_ROUTE_M, DrawnPath, LoopedPath, PlanePose

# A chord this long lies 2 mm inside a bend of 4 m.
_CHORD_M = 0.25
# The recorded position of one that stands wanders by less than this.
_JITTER_M = 0.2
_CLOSED_M = 0.01


class DrawnTrajectory(NamedTuple):
    """A trajectory, found on the map."""

    path: DrawnPath
    height: float
    """At its start."""
    times: Sequence[float] | None
    timed_distances: Sequence[float]
    """The distance at each of the times."""
    states_yaws: bool = False


@dataclass(frozen=True)
class Polyline:
    """A trajectory of straight pieces."""

    vertices: tuple[Position, ...]
    times: tuple[float, ...] | None

    def draw(self, context: ScenarioContext, start: ResolvedPose | None) -> DrawnTrajectory:
        vertices = [vertex.find(context) for vertex in self.vertices]
        first_yaw = start.pose.yaw if start and self.vertices[0].heading is None else vertices[0].pose.yaw
        points = _steadied([found.pose for found in vertices], first_yaw)
        pieces = list(itertools.pairwise(points))
        yaws = [math.atan2(b.y - a.y, b.x - a.x) if a.distance_to(b) > 1e-6 else None for a, b in pieces]
        # One that waits at a vertex faces as it came, or at the first as it will go.
        yaw, poses = next((yaw for yaw in yaws if yaw is not None), first_yaw), []
        for point, onward in zip(points, [*yaws, None], strict=True):
            yaw = yaw if onward is None else onward
            poses.append(PlanePose(point.x, point.y, yaw))
        distances = list(itertools.accumulate((a.distance_to(b) for a, b in pieces), initial=0.0))
        stated = tuple(
            math.nan if vertex.heading is None else found.pose.yaw
            for vertex, found in zip(self.vertices, vertices, strict=True)
        )
        path = DrawnPath(poses, distances, is_smooth=False, facings=stated)
        return DrawnTrajectory(
            path, vertices[0].height, self.times, distances, not all(map(math.isnan, stated))
        )


def _steadied(points: list[PlanePose], first_yaw: float) -> list[PlanePose]:
    """Steps that are too short to show a direction are put in line, and never lead back."""
    steadied, near = [points[0]], list[PlanePose]()
    yaw: float | None = None
    for point in points[1:]:
        anchor = steadied[-1]
        if anchor.distance_to(point) < _JITTER_M:
            near.append(point)
            continue
        onward = math.atan2(point.y - anchor.y, point.x - anchor.x)
        # Before a long step they are the end of the way so far, and otherwise the start of the way on.
        is_long = bool(near) and near[-1].distance_to(point) >= _JITTER_M
        steadied += [*_in_line(near, anchor, yaw if is_long and yaw is not None else onward), point]
        near, yaw = [], onward
    return steadied + _in_line(near, steadied[-1], first_yaw if yaw is None else yaw)


def _in_line(points: list[PlanePose], start: PlanePose, yaw: float) -> list[PlanePose]:
    line = PlanePose(start.x, start.y, yaw)
    reached = itertools.accumulate((max(line.offset_of(point.x, point.y)[0], 0.0) for point in points), max)
    return [line.moved(ahead, 0.0) for ahead in reached]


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
    """A trajectory of lines, arcs and spirals."""

    pieces: tuple[Clothoid, ...]
    times: tuple[float, ...] | None
    """At the start of each piece, and at the end of the last."""
    place: Value = origin()

    def draw(self, context: ScenarioContext, start: ResolvedPose | None) -> DrawnTrajectory:
        if first := self.pieces[0].start:
            start = first.find(context)
        if start is None:
            raise self.place.error("has no start position, and no entity to start from")
        poses, distances = [start.pose], [0.0]
        for piece in self.pieces:
            frame = (piece.start.find(context).pose if piece.start else poses[-1]).turned(-piece.turn)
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
        timed = list(itertools.accumulate((piece.length for piece in self.pieces), initial=0.0))
        return DrawnTrajectory(DrawnPath(poses, distances, is_smooth=True), start.height, self.times, timed)


@dataclass(frozen=True)
class Nurbs:
    """A trajectory that is a rational B-spline. Its times are blended as its control points are."""

    order: int
    points: tuple[Position, ...]
    weights: tuple[float, ...]
    knots: tuple[float, ...]
    times: tuple[float, ...] | None
    place: Value = origin()

    def draw(self, context: ScenarioContext, start: ResolvedPose | None) -> DrawnTrajectory:
        from scipy.interpolate import BSpline  # It is slow to import, and few files need it.

        found = [point.find(context) for point in self.points]
        times = self.times or (0.0,) * len(found)
        controls = np.array([(*each.pose[:2], time, 1.0) for each, time in zip(found, times, strict=True)])
        reach = float(np.hypot(*np.diff(controls[:, :2], axis=0).T).sum())
        if not 0 < reach <= MAX_ROUTE_M:
            raise self.place.error(f"must have a length, of at most {MAX_ROUTE_M:g} m")
        spline = BSpline(self.knots, controls * np.array(self.weights)[:, None], self.order - 1)
        # As many samples between any two knots, however close together they are.
        breaks = np.unique(self.knots[self.order - 1 : len(found) + 1])
        count = (len(breaks) - 1) * math.ceil(reach / _CHORD_M / (len(breaks) - 1) + 8) + 1
        along = np.interp(np.linspace(0, len(breaks) - 1, count), np.arange(len(breaks)), breaks)
        along[-1] = np.nextafter(along[-1], -np.inf)
        blended = spline(along)
        x, y, time = (blended[:, :3] / blended[:, 3:]).T
        distances = np.append(0.0, np.hypot(np.diff(x), np.diff(y)).cumsum())
        moves = np.append(True, np.diff(distances) > 1e-9)
        if moves.sum() < 2:
            raise self.place.error("has no length")
        x, y, sampled = x[moves], y[moves], distances[moves]
        yaws = np.arctan2(np.gradient(y, sampled), np.gradient(x, sampled))
        path = DrawnPath(np.column_stack([x, y, yaws]), sampled.tolist(), is_smooth=True)
        timed = np.maximum.accumulate(time).tolist() if self.times else None
        return DrawnTrajectory(path, found[0].height, timed, distances.tolist())


@dataclass(frozen=True)
class ClosedTrajectory:
    """A trajectory that goes straight from its end to its start, at its last speed, and round again."""

    shape: Polyline | Clothoids | Nurbs
    place: Value = origin()

    @property
    def times(self) -> tuple[float, ...] | None:
        return self.shape.times

    def draw(self, context: ScenarioContext, start: ResolvedPose | None) -> DrawnTrajectory:
        drawn = self.shape.draw(context, start)
        samples, times, timed = drawn.path.window(0.0, 0.0).samples.copy(), drawn.times, drawn.timed_distances
        if not drawn.path.length:
            raise self.place.error("is closed, and has no length")
        x, y = (samples[0, 1:3] - samples[-1, 1:3]).tolist()
        if (gap := math.hypot(x, y)) > _CLOSED_M:
            samples = np.vstack([samples, samples[-1], samples[0]])
            samples[-1, 0], samples[-2:, 3] = drawn.path.length + gap, math.atan2(y, x)
            if times:
                last = int(np.flatnonzero(np.diff(timed))[-1])
                pace = (times[last + 1] - times[last]) / (timed[last + 1] - timed[last])
                times, timed = [*times, times[-1] + gap * pace], [*timed, timed[-1] + gap]
        path = LoopedPath(
            samples[:, 1:4], samples[:, 0].tolist(), drawn.path.is_smooth, samples[:, 4].tolist()
        )
        return DrawnTrajectory(path, drawn.height, times, timed, drawn.states_yaws)


Trajectory = Polyline | Clothoids | Nurbs | ClosedTrajectory


@dataclass(frozen=True)
class TrajectoryPoint:
    """A distance along a trajectory, and an offset to its left."""

    trajectory: Trajectory
    s: float
    t: float

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        path, height, *_ = self.trajectory.draw(context, None)
        if not -1e-6 <= self.s <= path.length + 1e-6:
            raise place.error(f"the trajectory is {path.length:.1f} m long, so it has no s = {self.s:g} m")
        return ResolvedPose(path.pose_at(self.s).moved(0.0, -self.t), height)
