"""Triggers and their conditions."""

from __future__ import annotations

import math
from collections.abc import Iterator

from carla_sensor_sim.scenario.engine.clearance import LanesAreClear
from carla_sensor_sim.scenario.engine.conditions import (
    Acceleration,
    Apart,
    AtEndOfRoad,
    Changed,
    Comparison,
    EntityTest,
    Heading,
    InState,
    OffRoad,
    Reaches,
    Speed,
    Standing,
    Time,
    Touches,
    Travelled,
    ValueTest,
    Variable,
)
from carla_sensor_sim.scenario.engine.context import ElementReference
from carla_sensor_sim.scenario.engine.positions import Position
from carla_sensor_sim.scenario.engine.separation import Measure
from carla_sensor_sim.scenario.engine.triggers import Condition, ConditionGroups, OfEntities
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.entities import entities_of_type
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.positions import read_position
from carla_sensor_sim.scenario.openscenario.world.criteria import note_criterion
from carla_sensor_sim.scenario.openscenario.world.readers import VALUE_CONDITIONS
from carla_sensor_sim.scenario.scene import MAX_DURATION_S, Scene

_EXACT_RULES = ("equalTo", "notEqualTo")
_USE_A_RANGE = "use 'greaterOrEqual' or 'lessOrEqual'"
_EDGES = ("none", "rising", "falling", "risingOrFalling")
_KINDS = ("story", "act", "maneuverGroup", "maneuver", "event", "action")
_STORY_TAGS = ("Story", "Act", "ManeuverGroup", "Maneuver", "Event")
_STATES = (
    *("standbyState", "runningState", "completeState"),
    *("startTransition", "endTransition", "stopTransition", "skipTransition"),
)
_DIRECTIONS = {
    "longitudinal": "longitudinal",
    "lateral": "lateral",
    "euclidianDistance": "straight",
    "cartesianDistance": "straight",
}
_AXES = {"entity": "entity", "world": "world", "road": "road", "lane": "lane", "trajectory": "path"}
_HELD: dict[str, EntityTest] = {
    "StandStillCondition": Standing(),
    "OffroadCondition": OffRoad(),
    "EndOfRoadCondition": AtEndOfRoad(),
}
_APART = {
    "DistanceCondition": "distance",
    "RelativeDistanceCondition": "distance",
    "TimeHeadwayCondition": "headway",
    "TimeToCollisionCondition": "ttc",
}
_OTHERS = (
    *("SpeedCondition", "RelativeSpeedCondition", "AccelerationCondition", "TraveledDistanceCondition"),
    *("CollisionCondition", "ReachPositionCondition", "AngleCondition", "RelativeAngleCondition"),
    "RelativeClearanceCondition",
)


def read_trigger(node: Node | None, context: Context) -> ConditionGroups | None:
    """None starts an element with its parent, and never stops it."""
    if node is None:
        return None
    groups = [
        tuple(_condition(condition, context) for condition in _playable(group, context))
        for group in node.children("ConditionGroup")
    ]
    # Version 1.0 demands a start trigger, so tools write an empty one where they mean none.
    if node.tag == "StartTrigger" and not any(groups):
        node.warn_of_each("has no condition, so its element starts at once, with its parent")
    return tuple(group for group in groups if group) or None


def _playable(group: Node, context: Context) -> Iterator[Node]:
    if not group.element.children:
        raise group.error("has no <Condition>; give it one, or remove the group")
    for condition in group.children("Condition"):
        if not note_criterion(condition, context):
            yield condition


def read_measure(node: Node, direction: str | None = None) -> Measure:
    along_route = direction is None and node.flag("alongRoute", False)
    if direction is None:
        usual = "longitudinal" if along_route else "euclidianDistance"
        direction = _DIRECTIONS[node.choice("relativeDistanceType", _DIRECTIONS, usual)]
        if node.text("routingAlgorithm", "undefined") not in ("assignedRoute", "undefined"):
            node.warn("routingAlgorithm is taken as 'assignedRoute'")
    axes = _AXES[node.choice("coordinateSystem", _AXES, "road" if along_route else "entity")]
    return Measure(direction, axes, node.flag("freespace"))


def _condition(node: Node, context: Context) -> Condition:
    with node.noting_lacks():
        return _supported_condition(node, context)
    return Condition(Time(Comparison("lessThan", 0.0)))


def _supported_condition(node: Node, context: Context) -> Condition:
    delay, edge = node.number("delay", 0.0, low=0), node.choice("conditionEdge", _EDGES, "none")
    by = node.one_of("ByValueCondition", "ByEntityCondition")
    test = _by_value(by, context) if by.tag == "ByValueCondition" else _by_entity(by, context)
    waits = delay + (float(test.comparison.limit) if isinstance(test, Time) else 0.0)
    if waits <= MAX_DURATION_S:  # Files write a time that never comes to keep an event waiting.
        context.latest_time_s = max(context.latest_time_s, waits)
    # The scenario runner knows no edges, and waits for each condition of a group by itself.
    return Condition(test, delay, "latched" if context.has_carla_axes else edge)


def _by_value(holder: Node, context: Context) -> ValueTest:
    node = holder.one_of(
        "SimulationTimeCondition",
        "StoryboardElementStateCondition",
        "ParameterCondition",
        "VariableCondition",
        *VALUE_CONDITIONS,
    )
    if node.tag in VALUE_CONDITIONS:
        return VALUE_CONDITIONS[node.tag](node, context)
    if node.tag == "SimulationTimeCondition":
        return Time(_time_comparison(node))
    if node.tag == "StoryboardElementStateCondition":
        kind, name = node.choice("storyboardElementType", _KINDS), node.name("storyboardElementRef")
        element = ElementReference(kind, name, node.names_around(_STORY_TAGS))
        context.references.append((node, element))
        if (state := node.choice("state", _STATES)).endswith("State"):
            return InState(element, state.removesuffix("State"))
        return Changed(element, state.removesuffix("Transition"))
    stored = context.stored(node)
    kind = stored.kind if isinstance(stored.initial, str | bool) else "double"
    return Variable(stored.key, stored.initial, node.comparison(kind))


def _by_entity(holder: Node, context: Context) -> OfEntities:
    triggering = holder.one_of("TriggeringEntities")
    subjects = context.entities(*triggering.children("EntityRef"))
    if not triggering.children("EntityRef"):
        raise triggering.error("has no <EntityRef>")
    needs_all = triggering.choice("triggeringEntitiesRule", ("any", "all")) == "all" and bool(subjects)
    node = holder.one_of("EntityCondition").one_of(*_HELD, *_APART, *_OTHERS)
    if node.tag in _HELD:
        return OfEntities(_HELD[node.tag], subjects, needs_all, node.number("duration", low=0))
    return OfEntities(_entity_test(node, context), subjects, needs_all)


def _entity_test(node: Node, context: Context) -> EntityTest:
    if node.tag in _APART:
        return Apart(_APART[node.tag], _other(node, context), read_measure(node), _sampled_comparison(node))
    if node.tag == "TraveledDistanceCondition":
        return Travelled(node.number("value"))
    if node.tag == "ReachPositionCondition":
        return Reaches(read_position(node.one_of("Position"), context), node.number("tolerance", low=0))
    if node.tag == "CollisionCondition":
        other = node.one_of("EntityRef", "ByType")
        return Touches(
            context.entities(other) if other.tag == "EntityRef" else entities_of_type(other, context)
        )
    if node.tag == "RelativeClearanceCondition":
        return _clearance(node, context)
    relative_to = context.entity(node) if node.tag.startswith("Relative") else None
    if node.tag.endswith("AngleCondition"):
        node.choice("angleType", ("heading",))
        axes = node.choice(
            "coordinateSystem",
            ("entity", "world") if relative_to else ("world", "road", "lane", "trajectory"),
            "world",
        )
        return Heading(node.number("angle"), node.number("angleTolerance", low=0), axes, relative_to)
    direction = node.choice("direction", ("longitudinal", "lateral", "vertical"), "")
    if node.tag == "AccelerationCondition":
        return Acceleration(_sampled_comparison(node, can_be_steady=True), direction or None)
    return Speed(_sampled_comparison(node, can_be_steady=True), direction or None, relative_to)


def _clearance(node: Node, context: Context) -> LanesAreClear:
    ranges = []
    for lanes in node.children("RelativeLaneRange"):
        low, high = lanes.number("from", -math.inf), lanes.number("to", math.inf)
        if low > high:
            raise lanes.error(f"from: must be at most 'to', which is {high:g}, not {low:g}")
        ranges.append((low, high))
    return LanesAreClear(
        tuple(ranges) or ((-math.inf, math.inf),),
        node.number("distanceBackward", 0.0, low=0),
        node.number("distanceForward", 0.0, low=0),
        node.flag("oppositeLanes"),
        node.flag("freeSpace"),
        frozenset(context.entities(*named)) if (named := node.children("EntityRef")) else None,
    )


def _time_comparison(node: Node) -> Comparison:
    comparison, step = node.comparison(), Scene.step_s
    time = float(comparison.limit)
    nearest_step = max(time - math.remainder(time, step), 0.0)
    if comparison.rule in _EXACT_RULES and not Comparison("equalTo", time).holds_for(nearest_step):
        outcome = "never" if comparison.rule == "equalTo" else "always"
        node.warn_of_each(
            f"{outcome} holds, since {time:g} s is no multiple of the step of {step:g} s; {_USE_A_RANGE}"
        )
    return comparison


def _sampled_comparison(node: Node, can_be_steady: bool = False) -> Comparison:
    """With ``can_be_steady``, the quantity comes to rest at exactly 0."""
    comparison = node.comparison()
    if comparison.rule in _EXACT_RULES and not (can_be_steady and comparison.limit == 0):
        node.warn_of_each(
            f"'{comparison.rule}' misses a value that is passed between two steps; {_USE_A_RANGE}"
        )
    return comparison


def _other(node: Node, context: Context) -> str | Position:
    if node.tag == "TimeToCollisionCondition":
        node = node.one_of("TimeToCollisionConditionTarget").one_of("EntityRef", "Position")
    elif node.tag == "DistanceCondition":
        node = node.one_of("Position")
    return read_position(node, context) if node.tag == "Position" else context.entity(node)
