"""Firing a scene's events."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from carla_sensor_sim.scenario.approach import Approach
from carla_sensor_sim.scenario.course import Course
from carla_sensor_sim.scenario.paths import PlanePose
from carla_sensor_sim.scenario.placement import lane_beside
from carla_sensor_sim.scenario.scene import KPH, Event, Shift, Trigger
from carla_sensor_sim.world.actors import Actor, Vehicle
from carla_sensor_sim.world.light_cycle import TrafficLightState
from carla_sensor_sim.world.outlines import distance_between
from carla_sensor_sim.world.traffic_actors import TrafficLight
from carla_sensor_sim.world.world import World

# Sums of steps fall a rounding error short of the round times that people write.
_TIME_SLACK_S = 1e-9


@dataclass(frozen=True)
class Moment:
    """All that a trigger can ask about."""

    time: float
    ego: Vehicle
    ego_stopped_since: float | None
    actors: Mapping[str, Actor]
    warned_since: float | None = None
    target: Actor | None = None
    _approaches: dict[Actor, Approach] = field(default_factory=dict)

    def approach_to(self, other: Actor) -> Approach:
        if other not in self._approaches:
            self._approaches[other] = Approach.of(self.ego, other)
        return self._approaches[other]


def _hold_lights(world: World, state: TrafficLightState) -> None:
    world.freeze_all_traffic_lights(True)
    for actor in world.get_actors():
        if isinstance(actor, TrafficLight):
            actor.set_state(state)


class Script:
    """One owner's events. Each waits until the one before it has fired."""

    def __init__(self, owner: Actor, course: Course, events: tuple[Event, ...]) -> None:
        self.owner = owner
        self.course = course
        self.ends_scene = False
        self._waiting = deque(events)
        self._last_fired = 0.0

    def fire_due(self, moment: Moment) -> None:
        while self._waiting and self._holds(self._waiting[0].when, moment):
            event = self._waiting.popleft()
            self._last_fired = moment.time
            self.ends_scene |= event.end
            if event.speed:
                self.course.change_speed(event.speed.to_kph * KPH, event.speed.rate_mps2)
            if event.brake_mps2 is not None:
                self.course.braking = event.brake_mps2
            if event.lights:
                _hold_lights(self.owner.get_world(), TrafficLightState[event.lights.title()])
            if event.shift:
                self.course.shift_by(
                    self._lane_offset(event.shift) + event.shift.right_m, event.shift.duration_s
                )

    def _holds(self, trigger: Trigger, moment: Moment) -> bool:
        def waited(since: float | None, seconds: float | None) -> bool:
            return seconds is None or (since is not None and moment.time - since >= seconds - _TIME_SLACK_S)

        if not (
            waited(0.0, trigger.time_s)
            and waited(self._last_fired, trigger.after_s)
            and waited(moment.ego_stopped_since, trigger.ego_stopped_s)
            and waited(moment.warned_since, trigger.warned_s)
            and self.course.travelled >= (trigger.travelled_m or 0.0)
        ):
            return False
        if not trigger.needs_actor:
            return True
        other = moment.actors[trigger.actor] if trigger.actor is not None else self.owner
        if other is moment.ego and moment.target is not None:
            other = moment.target
        approach = moment.approach_to(other)
        return (
            (trigger.gap_below_m is None or distance_between(moment.ego, other) < trigger.gap_below_m)
            and (trigger.gap_above_m is None or distance_between(moment.ego, other) > trigger.gap_above_m)
            and (trigger.ttc_below_s is None or approach.time_at_present_speeds() < trigger.ttc_below_s)
            and (trigger.passed_m is None or approach.passed_by >= trigger.passed_m)
            and (not trigger.ego_no_faster or approach.ego_speed <= approach.other_speed)
        )

    def _lane_offset(self, shift: Shift) -> float:
        """From the centre of the lane that the course is bound for to the centre of the one asked for."""
        if not shift.lanes_right:
            return 0.0
        base = self.course.path.waypoint_at(self.course.distance)
        if base is None:
            raise shift.place.error("'lanes_right' needs an actor that is following a lane; use 'right_m'")
        frame = PlanePose.of(base)

        def offset(lanes_right: int) -> float:
            centre = lane_beside(base, lanes_right, shift.place).transform.location
            return frame.offset_of(centre.x, centre.y)[1]

        present, goal = 0, self.course.final_right
        while abs(goal - offset(present)) > lane_beside(base, present, shift.place).lane_width / 2 and (
            abs(offset(present)) < abs(goal)
        ):
            present += 1 if goal > 0 else -1
        return offset(present + shift.lanes_right) - offset(present)
