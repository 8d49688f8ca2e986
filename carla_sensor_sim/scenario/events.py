"""A YAML scene's events as a storyboard."""

from __future__ import annotations

import math
from collections.abc import Iterator

from carla_sensor_sim.scenario.arrival import ArriveWithEgo
from carla_sensor_sim.scenario.engine.actions.base import Action, End, HoldLights
from carla_sensor_sim.scenario.engine.actions.speed import Brake, ChangeSpeed, TargetSpeed
from carla_sensor_sim.scenario.engine.actions.steering import ShiftBy
from carla_sensor_sim.scenario.engine.actions.trajectory import FollowTrajectory
from carla_sensor_sim.scenario.engine.conditions import (
    Comparison,
    EgoApproach,
    Time,
    Travelled,
    Waited,
)
from carla_sensor_sim.scenario.engine.storyboard import StoryboardElement
from carla_sensor_sim.scenario.engine.trajectories import Clothoid, Clothoids
from carla_sensor_sim.scenario.engine.triggers import Condition, OfEntities
from carla_sensor_sim.scenario.scene import KPH, Event, PathPiece, Scene, Trigger
from carla_sensor_sim.traffic.transitions import Dynamics


def events_of(scene: Scene, ego_name: str) -> tuple[StoryboardElement, ...]:
    """Each owner's events are one maneuver, in which each waits until the one before it has fired."""
    lists = [
        (ego_name, scene.ego.events),
        *((ego_name, (Event(trigger, end=True),)) for trigger in scene.end_when),
        *((actor.name, actor.events) for actor in scene.actors),
    ]
    return tuple(
        StoryboardElement(
            "maneuver", "", tuple(_event(event, owner) for event in events), in_turn=True, actors=(owner,)
        )
        for owner, events in lists
        if events
    )


def _event(event: Event, owner: str) -> StoryboardElement:
    actions = tuple(StoryboardElement("action", action=action) for action in _actions(event))
    conditions = tuple(_conditions(event.when, owner)) if event.when else ()
    return StoryboardElement("event", children=actions, start=(conditions,))


def _actions(event: Event) -> Iterator[Action]:
    if speed := event.speed:
        yield ChangeSpeed(
            TargetSpeed(speed.to_kph * KPH), Dynamics("linear", "rate", speed.rate_mps2 or math.inf)
        )
    if event.brake_mps2 is not None:
        yield Brake(event.brake_mps2)
    if event.lights:
        yield HoldLights(event.lights)
    if event.path:
        yield FollowTrajectory(Clothoids(tuple(map(_clothoid, event.path)), None), None, 0.0, is_exact=False)
    if shift := event.shift:
        yield ShiftBy(shift.lanes_right, shift.right_m, shift.duration_s, shift.place)
    if event.arrive_with_ego:
        yield ArriveWithEgo(event.arrive_with_ego)
    if event.end:
        yield End()


def _clothoid(piece: PathPiece) -> Clothoid:
    start, end = piece.curvature_per_m, piece.end_curvature_per_m
    return Clothoid(None, piece.length_m, -start, -(start if end is None else end))


def _conditions(when: Trigger, owner: str) -> Iterator[Condition]:
    if when.time_s is not None:
        yield Condition(Time(Comparison("greaterOrEqual", when.time_s)))
    if when.after_s is not None:
        yield Condition(Time(Comparison("greaterOrEqual", 0.0)), delay_s=when.after_s)
    if when.ego_stopped_s is not None:
        yield Condition(Waited("ego_stopped_since", when.ego_stopped_s))
    if when.warned_s is not None:
        yield Condition(Waited("warned_since", when.warned_s))
    if when.travelled_m is not None:
        yield Condition(OfEntities(Travelled(when.travelled_m), (owner,)))
    first, second = when.between or (None, when.actor)
    for quantity, rule, limit in (
        ("gap", "lessThan", when.gap_below_m),
        ("gap", "greaterThan", when.gap_above_m),
        ("ttc", "lessThan", when.ttc_below_s),
        ("passed", "greaterOrEqual", when.passed_m),
        ("closing", "lessOrEqual", 0.0 if when.ego_no_faster else None),
    ):
        if limit is not None:
            yield Condition(OfEntities(EgoApproach(quantity, rule, limit, second, first), (owner,)))
