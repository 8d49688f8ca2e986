"""Lines to move along, measured by their true length."""

from __future__ import annotations

import bisect
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.waypoint import Waypoint

SAMPLE_SPACING_M = 1.0
# Branches of a junction start out alike, so they are told apart this far in.
BRANCH_LOOKAHEAD_M = 12.0
MAX_ROUTE_M = 20_000.0
_LONGEST_JUNCTION_M = 200.0
_LEAST_TURN = math.radians(30.0)
_AIMS = {"left": -math.pi / 2, "straight": 0.0, "right": math.pi / 2}


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


@dataclass(frozen=True, slots=True)
class PlanePose:
    """Metres and radians in CARLA's frame."""

    x: float
    y: float
    yaw: float

    @classmethod
    def of(cls, waypoint: Waypoint) -> PlanePose:
        pose = waypoint.transform
        return cls(pose.location.x, pose.location.y, math.radians(pose.rotation.yaw))

    def moved(self, ahead: float, right: float) -> PlanePose:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return PlanePose(self.x + ahead * cos - right * sin, self.y + ahead * sin + right * cos, self.yaw)

    def offset_of(self, x: float, y: float) -> tuple[float, float]:
        """How far a point lies ahead and to the right."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin


class Path(Protocol):
    def pose_at(self, distance: float) -> PlanePose: ...

    def waypoint_at(self, distance: float) -> Waypoint | None:
        """The nearest point of the lane, or None where there is no lane."""


@dataclass(frozen=True)
class StraightPath:
    start: PlanePose

    def pose_at(self, distance: float) -> PlanePose:
        return self.start.moved(distance, 0.0)

    def waypoint_at(self, distance: float) -> Waypoint | None:
        return None


class LanePath:
    """A lane's centre, both ways from a waypoint, and straight on past a dead end.

    It takes the turns of ``route`` at the first junctions ahead, and the straightest way at any other.
    """

    def __init__(self, start: Waypoint, route: Sequence[str] = ()) -> None:
        self._ahead = _LaneSamples(start, direction=1, route=route)
        self._behind = _LaneSamples(start, direction=-1)

    def pose_at(self, distance: float) -> PlanePose:
        return (self._ahead if distance >= 0 else self._behind).pose_at(abs(distance))

    def waypoint_at(self, distance: float) -> Waypoint | None:
        return (self._ahead if distance >= 0 else self._behind).waypoint_at(abs(distance))


class _LaneSamples:
    """One direction of a lane, sampled as far as anyone has asked."""

    def __init__(self, start: Waypoint, direction: int, route: Sequence[str] = ()) -> None:
        self._direction = direction
        self._waypoints = [start]
        self._poses = [PlanePose.of(start)]
        self._distances = [0.0]
        self._ended = False
        self._turns = deque(route)
        while self._turns:  # A route that the map does not have is refused before the run.
            if self._ended or self._distances[-1] > MAX_ROUTE_M:
                number = len(route) - len(self._turns) + 1
                raise InputError(
                    f"the lane meets no junction for turn {number} in {self._distances[-1]:.0f} m"
                )
            self._extend()

    def pose_at(self, distance: float) -> PlanePose:
        index = self._index_before(distance)
        near, beyond = self._poses[index], distance - self._distances[index]
        if index + 1 == len(self._poses):
            return near.moved(self._direction * beyond, 0.0)
        far = self._poses[index + 1]
        part = beyond / (self._distances[index + 1] - self._distances[index])
        return PlanePose(
            near.x + part * (far.x - near.x),
            near.y + part * (far.y - near.y),
            near.yaw + part * wrapped(far.yaw - near.yaw),
        )

    def waypoint_at(self, distance: float) -> Waypoint | None:
        index = self._index_before(distance)
        return self._waypoints[index] if distance <= self._distances[-1] + SAMPLE_SPACING_M else None

    def _index_before(self, distance: float) -> int:
        while not self._ended and self._distances[-1] <= distance:
            self._extend()
        return bisect.bisect_right(self._distances, distance) - 1

    def _steps(self, waypoint: Waypoint, distance: float) -> list[Waypoint]:
        return waypoint.next(distance) if self._direction > 0 else waypoint.previous(distance)

    def _extend(self) -> None:
        last = self._poses[-1]

        def turn(branch: Waypoint) -> float:
            ends = self._steps(branch, BRANCH_LOOKAHEAD_M) or [branch]
            return min(abs(wrapped(PlanePose.of(end).yaw - last.yaw)) for end in ends)

        branches = self._steps(self._waypoints[-1], SAMPLE_SPACING_M)
        if not branches:
            self._ended = True
            return
        if self._turns and not self._waypoints[-1].is_junction and branches[0].is_junction:
            waypoint = _branch_for(self._turns.popleft(), branches, self._waypoints[-1])
        else:
            waypoint = min(branches, key=turn) if len(branches) > 1 else branches[0]
        pose = PlanePose.of(waypoint)
        self._waypoints.append(waypoint)
        self._poses.append(pose)
        # A lane at the very centre of a tight bend has no length, and must still advance.
        self._distances.append(self._distances[-1] + max(math.hypot(pose.x - last.x, pose.y - last.y), 0.01))


def _branch_for(turn: str, branches: list[Waypoint], entry: Waypoint) -> Waypoint:
    angles = [_angle_through_junction(entry, branch) for branch in branches]
    kinds = [
        "left" if angle < -_LEAST_TURN else "right" if angle > _LEAST_TURN else "straight" for angle in angles
    ]
    fitting = [index for index, kind in enumerate(kinds) if kind == turn]
    if not fitting:
        raise InputError(
            f"lane {entry.lane_id} of road {entry.road_id} does not go {turn} at its junction, "
            f"only {' or '.join(sorted(set(kinds)))}"
        )
    return branches[min(fitting, key=lambda index: abs(angles[index] - _AIMS[turn]))]


def _angle_through_junction(entry: Waypoint, branch: Waypoint) -> float:
    angle = 0.0
    for _ in range(round(_LONGEST_JUNCTION_M / SAMPLE_SPACING_M)):
        angle += wrapped(PlanePose.of(branch).yaw - PlanePose.of(entry).yaw)
        onward = branch.next(SAMPLE_SPACING_M)
        if not (branch.is_junction and onward):
            break
        entry, branch = branch, onward[0]
    return angle
