"""Paths that follow the lanes of a map, through its junctions."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.opendrive.network import Id, Lane
from carla_sensor_sim.road.waypoint import Waypoint
from carla_sensor_sim.traffic.centre_lines import centre_line
from carla_sensor_sim.traffic.paths import MAX_ROUTE_M, SAMPLE_SPACING_M, Path, PathWindow, PlanePose, wrapped

# Branches of a junction start out alike, so they are told apart this far in.
BRANCH_LOOKAHEAD_M = 12.0
_LONGEST_JUNCTION_M = 200.0
_STEPS_A_STRETCH = 256
_STRETCHES_KEPT = 8
_LEAST_TURN = math.radians(30.0)
_AIMS = {"left": -math.pi / 2, "straight": 0.0, "right": math.pi / 2}

LaneKey = tuple[Id, int, int]
"""A road, one of its sections, and a lane."""


class _Milestone(NamedTuple):
    """All that decides how a lane goes on from one of its samples."""

    waypoint: Waypoint
    distance: float
    turns: tuple[str, ...] = ()
    via: tuple[LaneKey, ...] = ()


class _Stretch(NamedTuple):
    """The lane from one milestone to the next. The last column of its samples is their s."""

    window: PathWindow
    lanes: list[Lane]
    """Of each sample."""
    end: _Milestone
    is_last: bool


class LanePath(Path):
    """A lane's centre, both ways from a waypoint, and straight on past a dead end.

    It takes the turns of ``route`` at the first junctions ahead, and the straightest way at any other.
    Or it keeps to the lanes of ``via`` for as long as they last, or with ``loops`` lap after lap.
    ``back_via`` is the same for the way against the lane's traffic.
    """

    follows_lane = is_smooth = True

    def __init__(
        self,
        start: Waypoint,
        route: Sequence[str] = (),
        via: Sequence[LaneKey] = (),
        back_via: Sequence[LaneKey] = (),
        loops: bool = False,
    ) -> None:
        self._map, self._loops = start._map, loops
        # Old stretches are dropped, and their milestones bring them back. Both are by direction.
        self._milestones = {
            1: [_Milestone(start, 0.0, tuple(route), tuple(via))],
            -1: [_Milestone(start, 0.0, via=tuple(back_via))],
        }
        self._stretches: dict[tuple[int, int], _Stretch] = {}
        reached = 0.0
        # A route that the map does not have is refused before the run.
        while route and (stretch := self._stretch_at(reached)).end.turns:
            reached = stretch.end.distance
            if stretch.is_last or reached > MAX_ROUTE_M:
                number = len(route) - len(stretch.end.turns) + 1
                raise InputError(f"the lane meets no junction for turn {number} in {reached:.0f} m")

    def window(self, low: float, high: float) -> PathWindow:
        parts = [self._stretch_at(low).window]
        while parts[-1].high < high:
            parts.append(self._stretch_at(math.nextafter(parts[-1].high, math.inf)).window)
        if len(parts) == 1:
            return parts[0]
        return PathWindow(np.concatenate([part.samples for part in parts]), parts[0].low, parts[-1].high)

    def waypoint_at(self, distance: float) -> Waypoint | None:
        (samples, _, _), lanes, end, _ = self._stretch_at(distance)
        if abs(distance) > end.distance + SAMPLE_SPACING_M:
            return None
        # The sample on the side of the path's start.
        index = samples[:, 0].searchsorted(distance, "right" if distance >= 0 else "left") - (distance >= 0)
        return Waypoint(self._map, lanes[index], samples.item(index, 4))

    def _stretch_at(self, distance: float) -> _Stretch:
        direction = 1 if distance >= 0 else -1
        milestones, stretches = self._milestones[direction], self._stretches
        while True:
            number = bisect.bisect_right(milestones, abs(distance), key=lambda stone: stone.distance) - 1
            if (stretch := stretches.get((direction, number))) is None:
                if len(stretches) >= _STRETCHES_KEPT:
                    del stretches[next(iter(stretches))]
                stretch = stretches[direction, number] = _sample(milestones[number], direction, self._loops)
            if stretch.is_last or abs(distance) < stretch.end.distance:
                return stretch
            milestones.append(stretch.end)


def _sample(start: _Milestone, direction: int, loops: bool) -> _Stretch:
    """Takes all the steps within a lane at once, and then the one into the next lane."""
    waypoint, _, turns, via = start
    runs, lanes, is_last = [], list[Lane](), False
    while not is_last:
        lane = waypoint._lane
        if (key := _lane_key(waypoint)) in via:
            passed = via.index(key)
            via = via[passed:] + (via[:passed] if loops else ())
        room = abs((lane.exit_s if direction > 0 else lane.entry_s) - waypoint.s)
        count = 1 + min(int(room / SAMPLE_SPACING_M + 1e-9), _STEPS_A_STRETCH - len(lanes))
        step = SAMPLE_SPACING_M if lane.forward == (direction > 0) else -SAMPLE_SPACING_M
        runs.append(centre_line(waypoint._map, lane, waypoint.s, step, count))
        lanes += [lane] * count
        yaw, s = runs[-1][-1, 3:].tolist()
        waypoint = Waypoint(waypoint._map, lane, s)
        if len(lanes) > _STEPS_A_STRETCH:
            break
        if not (branches := _steps(waypoint, direction, SAMPLE_SPACING_M)):
            is_last = True
        elif planned := [branch for branch in branches if via and _lane_key(branch) in via]:
            waypoint = min(planned, key=lambda branch: via.index(_lane_key(branch)))
        elif turns and not waypoint.is_junction and branches[0].is_junction:
            waypoint, turns = _branch_for(turns[0], branches, waypoint), turns[1:]
        else:
            waypoint = _straightest(branches, direction, yaw)
    samples = np.concatenate(runs)
    x, y = (samples[1:, 1:3] - samples[:-1, 1:3]).T
    # A lane at the very centre of a tight bend has no length, and must still advance.
    samples[0, 0], samples[1:, 0] = start.distance, np.maximum(np.sqrt(x * x + y * y), 0.01)
    samples[:, 0] = direction * samples[:, 0].cumsum()
    end = _Milestone(waypoint, abs(samples.item(-1, 0)), turns, via)
    low, high = sorted((direction * start.distance, direction * (math.inf if is_last else end.distance)))
    window = PathWindow(np.ascontiguousarray(samples[::direction]), low, high)
    return _Stretch(window, lanes[::direction], end, is_last)


def _lane_key(waypoint: Waypoint) -> LaneKey:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def _steps(waypoint: Waypoint, direction: int, distance: float) -> list[Waypoint]:
    return waypoint.next(distance) if direction > 0 else waypoint.previous(distance)


def _straightest(branches: list[Waypoint], direction: int, yaw: float) -> Waypoint:
    def turn(branch: Waypoint) -> float:
        ends = _steps(branch, direction, BRANCH_LOOKAHEAD_M) or [branch]
        return min(abs(wrapped(PlanePose.of(end).yaw - yaw)) for end in ends)

    return min(branches, key=turn) if len(branches) > 1 else branches[0]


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
