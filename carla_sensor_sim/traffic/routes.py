"""The shortest way through a list of places, lane by lane."""

from __future__ import annotations

import heapq
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.road.opendrive.lane_types import LaneType
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Lane
from carla_sensor_sim.traffic.paths import MAX_ROUTE_M

# A lane change counts as this much way, and as more where there is less room than a calm one takes.
_CHANGE_COST_M, _CALM_CHANGE_M = 100.0, 100.0
DRIVEN_LANES = LaneType.Driving | LaneType.Entry | LaneType.Exit | LaneType.OnRamp | LaneType.OffRamp


@dataclass(frozen=True)
class Leg:
    """The part of a route that lies in one lane."""

    lane: Lane
    start_s: float
    end_s: float

    @property
    def length(self) -> float:
        return abs(self.end_s - self.start_s)

    def passes(self, lane: Lane, s: float) -> bool:
        """Whether that place lies on it or beside it, with traffic going the same way."""
        low, high = sorted((self.start_s, self.end_s))
        beside = lane.section is self.lane.section and lane.forward == self.lane.forward
        return beside and low - 1e-6 <= s <= high + 1e-6


def plan_route(stops: Sequence[tuple[Lane, float]], place: Value) -> list[Leg]:
    """It starts in the first stop's lane, and passes the others in any lane of their direction.

    It changes lanes only if it has to. A leg that it leaves sideways has no length.
    """
    if legs := _through(stops, may_change=False)[0]:
        return legs
    legs, reached = _through(stops, may_change=True)
    if not legs:
        (start, _), (goal, s) = stops[reached - 1 : reached + 1]
        raise place.error(
            f"lane {start.id} of road {start.section.road.id} does not lead to lane {goal.id} "
            f"of road {goal.section.road.id} at s = {s:.1f} m"
        )
    return legs


def leads_to(start: tuple[Lane, float], goal: tuple[Lane, float]) -> bool:
    return _shortest(*start, *goal, may_change=True) is not None


def in_driving_order(stops: list[tuple[Lane, float]]) -> list[tuple[Lane, float]]:
    """A stop that only the other side of its road leads to, or away from, is taken on that side."""

    def sides(lane: Lane, s: float) -> list[tuple[Lane, float]]:
        oncoming = [other for other in lane.section.lanes if other.forward != lane.forward]
        driven = sorted(
            (other for other in oncoming if other.type & DRIVEN_LANES), key=lambda other: abs(other.id)
        )
        return [(each, s) for each in (lane, *driven[:1])]

    for first in sides(*stops[0]):
        taken = [first]
        for stop in stops[1:]:
            taken += itertools.islice((side for side in sides(*stop) if leads_to(taken[-1], side)), 1)
        if len(taken) == len(stops):
            return taken
    return stops


def is_beside(one: Lane, other: Lane) -> bool:
    """Whether a route gets from the one to the other by a lane change."""
    return one.section is other.section and one.forward == other.forward and one is not other


def lanes_beside(route: Sequence[Lane], is_along: bool) -> Iterator[Lane]:
    """The lanes in which one keeps to a route's roads after a lane change, with the traffic or against it."""
    sections = {step.section for step in route}
    for step in route:
        yield from (step, *step.section.lanes)
        for lane in () if is_along else step.section.lanes:
            # Oncoming traffic crosses a junction on a road of its own.
            yield from (
                way for way in lane.predecessors if sections & {each.section for each in way.predecessors}
            )


def random_route(start: Lane, choices: random.Random) -> list[Lane]:
    lanes, length = [start], 0.0
    while lanes[-1].successors and length < MAX_ROUTE_M:
        lanes.append(choices.choice(lanes[-1].successors))
        length += max(lanes[-1].length, 1.0)
    return lanes


def _through(stops: Sequence[tuple[Lane, float]], may_change: bool) -> tuple[list[Leg], int]:
    """The legs, or none and the index of the stop that cannot be reached."""
    legs = [Leg(stops[0][0], stops[0][1], stops[0][1])]
    for index, (lane, s) in enumerate(stops[1:], 1):
        last = legs.pop()
        if (way := _shortest(last.lane, last.end_s, lane, s, may_change)) is None:
            return [], index
        ends = [
            leg.start_s if is_beside(leg.lane, onward.lane) else leg.end_s
            for leg, onward in itertools.pairwise(way)
        ]
        starts = [last.start_s, *(leg.start_s for leg in way[1:])]
        legs += map(Leg, (leg.lane for leg in way), starts, [*ends, s])
    return legs, 0


def _shortest(start: Lane, start_s: float, goal: Lane, goal_s: float, may_change: bool) -> list[Leg] | None:
    order = itertools.count(1)
    queue: list[tuple[float, int, Leg, Leg | None]] = [(0.0, 0, Leg(start, start_s, start.exit_s), None)]
    came_from: dict[Leg, Leg | None] = {}
    while queue:
        cost, _, leg, before = heapq.heappop(queue)
        if leg in came_from:
            continue
        came_from[leg] = before
        if leg.passes(goal, goal_s):
            way = [leg]
            while earlier := came_from[way[-1]]:
                way.append(earlier)
            return way[::-1]
        for lane in leg.lane.successors:
            heapq.heappush(queue, (cost + leg.length, next(order), Leg(lane, lane.entry_s, lane.exit_s), leg))
        for lane in _neighbours(leg.lane) if may_change else ():
            change = _CHANGE_COST_M + max(_CALM_CHANGE_M - leg.length, 0.0)
            heapq.heappush(queue, (cost + change, next(order), Leg(lane, leg.start_s, leg.end_s), leg))
    return None


def _neighbours(lane: Lane) -> Iterator[Lane]:
    if lane.section.road.junction_id == NO_JUNCTION:
        for other in filter(None, map(lane.section.lane, (lane.id - 1, lane.id + 1))):
            if other.type & DRIVEN_LANES and is_beside(lane, other):
                yield other
