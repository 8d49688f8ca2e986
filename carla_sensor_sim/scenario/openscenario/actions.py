"""Private and global actions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.scenario.engine.actions.base import (
    Action,
    Add,
    Delete,
    ModifyVariable,
    Nothing,
    SetVariable,
    Warn,
)
from carla_sensor_sim.scenario.engine.actions.distances import KeepBeside, KeepGap
from carla_sensor_sim.scenario.engine.actions.routing import TakeRandomRoute, TakeRoute
from carla_sensor_sim.scenario.engine.actions.speed import ChangeSpeed, HoldSpeed, TargetSpeed
from carla_sensor_sim.scenario.engine.actions.speed_profile import FollowSpeedProfile
from carla_sensor_sim.scenario.engine.actions.steering import ChangeLane, OffsetInLane, Teleport
from carla_sensor_sim.scenario.engine.actions.synchronize import Synchronize
from carla_sensor_sim.scenario.engine.actions.trajectory import FollowTrajectory, Timing
from carla_sensor_sim.scenario.engine.entity import PerformanceLimits
from carla_sensor_sim.scenario.engine.positions import Route
from carla_sensor_sim.scenario.openscenario.conditions import read_measure
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.entities import read_controller, read_limits
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.positions import read_position, read_route, read_trajectory
from carla_sensor_sim.scenario.openscenario.world.drivers import read_hand_over
from carla_sensor_sim.scenario.openscenario.world.readers import GLOBAL_ACTIONS, PRIVATE_ACTIONS
from carla_sensor_sim.scenario.scene import KPH, MAX_SPEED_KPH
from carla_sensor_sim.traffic.transitions import SHAPES, STEP, Dynamics

_FASTEST = MAX_SPEED_KPH * KPH
_SIDES = {"any": "any", "trailingReferencedEntity": "trailing", "leadingReferencedEntity": "leading"}
_LATERAL_SIDES = {"any": "any", "leftToReferencedEntity": "left", "rightToReferencedEntity": "right"}
# With these, other players end a run and give its verdict.
_VERDICT_COMMANDS = ("exitSuccess", "exitFailure")
_GROUPS = {
    "LongitudinalAction": ("SpeedAction", "LongitudinalDistanceAction", "SpeedProfileAction"),
    "LateralAction": ("LaneChangeAction", "LaneOffsetAction", "LateralDistanceAction"),
    "RoutingAction": (
        "AssignRouteAction",
        "FollowTrajectoryAction",
        "AcquirePositionAction",
        "RandomRouteAction",
    ),
}
_CONTROLLERS = ("ControllerAction", "ActivateControllerAction")


def read_action(holder: Node, actors: Sequence[str], context: Context) -> Action:
    """Of a ``<PrivateAction>``, a ``<GlobalAction>`` or a ``<UserDefinedAction>``."""
    with holder.noting_lacks():
        if holder.tag == "UserDefinedAction":
            return _command(holder.one_of("CustomCommandAction"))
        return _global(holder, context) if holder.tag == "GlobalAction" else _private(holder, actors, context)
    return Nothing()


def _command(node: Node) -> Action:
    if (kind := node.text("type", "")) in _VERDICT_COMMANDS:
        raise node.unsupported(f"type: {quoted(kind)} is not supported")
    node.ignore("it is a command for another simulator")
    return Nothing()


def _private(holder: Node, actors: Sequence[str], context: Context) -> Action:
    node = holder.one_of("TeleportAction", "SynchronizeAction", *_GROUPS, *PRIVATE_ACTIONS, *_CONTROLLERS)
    if node.tag in PRIVATE_ACTIONS:
        return PRIVATE_ACTIONS[node.tag](node, actors, context)
    if node.tag in _CONTROLLERS:
        for override in node.children("OverrideControllerValueAction"):
            for part in override.any_of(*(element.tag for element in override.element.children)):
                if part.flag("active") and context.ego in actors:
                    raise part.unsupported("an active override of the ego's controls is not supported")
        action = read_hand_over(node, actors, context)
        for actor in actors:
            read_controller(node, actor, context)
        return action
    if node.tag in _GROUPS:
        node = node.one_of(*_GROUPS[node.tag])
    return _PRIVATE[node.tag](node, context)


def _global(holder: Node, context: Context) -> Action:
    node = holder.one_of(
        *GLOBAL_ACTIONS, "EntityAction", "VariableAction", "ParameterAction", "SetMonitorAction"
    )
    if node.tag == "SetMonitorAction":
        if (name := node.text("monitorRef")) not in context.monitors:
            raise node.error(f"no monitor {quoted(name)} is declared; {suggestion(name, context.monitors)}")
        cause = f"monitor {quoted(name)} says that the scenario does not play as it was meant to"
        return Nothing() if node.flag("value") else Warn(cause, node.place)
    if node.tag in GLOBAL_ACTIONS:
        return GLOBAL_ACTIONS[node.tag](node, context)
    if node.tag == "EntityAction":
        change = node.one_of("AddEntityAction", "DeleteEntityAction")
        entity = context.entity(node)
        if change.tag == "AddEntityAction":
            return Add(entity, read_position(change.one_of("Position"), context))
        if entity == context.ego:
            raise change.unsupported("the ego cannot be deleted")
        return Delete(entity)
    stored, change = context.stored(node), node.one_of("SetAction", "ModifyAction")
    if change.tag == "SetAction":
        return SetVariable(stored.key, change.typed("value", stored.kind))
    if isinstance(stored.initial, str | bool):
        raise change.error(f"needs a number, not a {stored.kind}")
    rule = change.one_of("Rule").one_of("AddValue", "MultiplyByValue")
    value = rule.number("value")
    return ModifyVariable(
        stored.key, stored.initial, *((1.0, value) if rule.tag == "AddValue" else (value, 0.0))
    )


def _dynamics(node: Node) -> Dynamics:
    shape = node.choice("dynamicsShape", (STEP, *SHAPES))
    if shape == STEP:
        node.skip("dynamicsDimension", "value")
        return Dynamics()
    dimension = node.choice("dynamicsDimension", ("time", "distance", "rate"))
    # A deceleration is often written as a negative rate.
    value = abs(node.number("value")) if dimension == "rate" else node.number("value", low=0)
    return Dynamics(shape, dimension, value)


def _relative_speed(node: Node, entity: str) -> TargetSpeed:
    if node.choice("speedTargetValueType", ("delta", "factor")) == "delta":
        return TargetSpeed(node.number("value", low=-_FASTEST, high=_FASTEST), entity)
    return TargetSpeed(0.0, entity, node.number("value", low=-100, high=100))


def _speed(node: Node, context: Context) -> Action:
    dynamics = node.one_of("SpeedActionDynamics")
    is_limited = dynamics.choice("followingMode", ("position", "follow"), "position") == "follow"
    target = node.one_of("SpeedActionTarget").one_of("AbsoluteTargetSpeed", "RelativeTargetSpeed")
    if target.tag == "AbsoluteTargetSpeed":
        speed = TargetSpeed(target.number("value", low=-_FASTEST, high=_FASTEST))
        is_continuous = False
    else:
        speed, is_continuous = _relative_speed(target, context.entity(target)), target.flag("continuous")
    change = _dynamics(dynamics)
    if context.has_carla_axes and change.shape == STEP and not is_continuous:
        by_distance = dynamics.text("dynamicsDimension", "") == "distance"
        return HoldSpeed(speed, change, False, is_limited, dynamics.number("value", 0.0), by_distance)
    return ChangeSpeed(speed, change, is_continuous, is_limited)


def _speed_profile(node: Node, context: Context) -> Action:
    entries = tuple(
        (
            entry.number("time", low=0) if entry.has("time") else None,
            entry.number("speed", low=-_FASTEST, high=_FASTEST),
        )
        for entry in node.children("SpeedProfileEntry")
    )
    if not entries:
        raise node.error("has no <SpeedProfileEntry>")
    reference = node if node.has("entityRef") else node.child("EntityRef")
    is_limited = node.choice("followingMode", ("position", "follow")) == "follow"
    return FollowSpeedProfile(
        entries, context.entity(reference) if reference else None, is_limited, _constraints(node)
    )


def _constraints(node: Node) -> PerformanceLimits | None:
    constraints = node.child("DynamicConstraints")
    limits = read_limits(constraints) if constraints else None
    return None if limits == PerformanceLimits() else limits


def _side_gap(node: Node, context: Context) -> Action:
    side = _LATERAL_SIDES[node.choice("displacement", _LATERAL_SIDES, "any")]
    distance = node.number("distance", 0.0, low=-1000 if context.has_carla_axes else 0, high=1000)
    if context.has_carla_axes and not node.has("displacement"):  # The scenario runner goes by the sign.
        side = "left" if distance < 0 else "right"
    return KeepBeside(
        context.entity(node),
        abs(distance),
        side,
        read_measure(node, "lateral"),
        node.flag("continuous"),
        _constraints(node),
    )


def _gap(node: Node, context: Context) -> Action:
    if node.has("distance") == node.has("timeGap"):
        raise node.error("takes one of 'distance' and 'timeGap'")
    return KeepGap(
        context.entity(node),
        node.number("distance", 0.0, low=0, high=10_000),
        node.number("timeGap", 0.0, low=0, high=100),
        _SIDES[node.choice("displacement", _SIDES, "trailingReferencedEntity")],
        read_measure(node, "longitudinal"),
        node.flag("continuous"),
        _constraints(node),
        node.place,
    )


def _lane_change(node: Node, context: Context) -> Action:
    dynamics = node.one_of("LaneChangeActionDynamics")
    dynamics.choice("followingMode", ("position", "follow"), "position")
    target = node.one_of("LaneChangeTarget").one_of("AbsoluteTargetLane", "RelativeTargetLane")
    entity = context.entity(target) if target.tag == "RelativeTargetLane" else None
    offset = node.number("targetLaneOffset", 0.0, low=-100, high=100)
    return ChangeLane(target.integer("value"), entity, offset, _dynamics(dynamics), node.place)


def _lane_offset(node: Node, context: Context) -> Action:
    dynamics = node.one_of("LaneOffsetActionDynamics")
    target = node.one_of("LaneOffsetTarget").one_of("AbsoluteTargetLaneOffset", "RelativeTargetLaneOffset")
    return OffsetInLane(
        context.left * target.number("value", low=-100, high=100),
        context.entity(target) if target.tag == "RelativeTargetLaneOffset" else None,
        dynamics.choice("dynamicsShape", (STEP, *SHAPES)),
        dynamics.number("maxLateralAcc", math.inf, low=0) or math.inf,
        node.flag("continuous"),
        node.place,
    )


def _synchronize(node: Node, context: Context) -> Action:
    master = context.entity(node, "masterEntityRef")
    final_speed, steady_m, steady_s = None, 0.0, 0.0
    if holder := node.child("FinalSpeed"):
        final = holder.one_of("AbsoluteSpeed", "RelativeSpeedToMaster")
        is_absolute = final.tag == "AbsoluteSpeed"
        final_speed = (
            TargetSpeed(final.number("value", low=0, high=_FASTEST))
            if is_absolute
            else _relative_speed(final, master)
        )
        if steady := final.child("TargetDistanceSteadyState"):
            steady_m = steady.number("distance", low=0)
        elif steady := final.child("TargetTimeSteadyState"):
            steady_s = steady.number("time", low=0)
    return Synchronize(
        master,
        read_position(node.one_of("TargetPositionMaster"), context),
        read_position(node.one_of("TargetPosition"), context),
        final_speed,
        steady_m,
        steady_s,
        node.number("targetToleranceMaster", 0.0, low=0),
        node.number("targetTolerance", 0.0, low=0),
        node.place,
    )


def _follow(node: Node, context: Context) -> Action:
    trajectory = read_trajectory(node.child("TrajectoryRef") or node, context)
    mode = node.one_of("TrajectoryFollowingMode").choice("followingMode", ("position", "follow"))
    timing = None
    for reference in node.one_of("TimeReference").any_of("None", "Timing"):
        if reference.tag == "Timing" and trajectory.times == ():
            reference.ignore("the trajectory has no times, so the entity keeps its speed")
        elif reference.tag == "Timing":
            if trajectory.times is None:
                raise reference.error("needs a time at every point of the trajectory, in order")
            is_absolute = reference.choice("domainAbsoluteRelative", ("absolute", "relative")) == "absolute"
            timing = Timing(
                is_absolute, reference.number("scale", low=1e-6), reference.number("offset"), reference.place
            )
            context.latest_time_s = max(
                context.latest_time_s, trajectory.times[-1] * timing.scale + timing.offset
            )
    return FollowTrajectory(
        trajectory, timing, node.number("initialDistanceOffset", 0.0, low=0), mode == "position", node.place
    )


_PRIVATE: dict[str, Callable[[Node, Context], Action]] = {
    "TeleportAction": lambda node, context: Teleport(read_position(node.one_of("Position"), context)),
    "SpeedAction": _speed,
    "LongitudinalDistanceAction": _gap,
    "SpeedProfileAction": _speed_profile,
    "LateralDistanceAction": _side_gap,
    "RandomRouteAction": lambda node, context: TakeRandomRoute(node.place),
    "LaneChangeAction": _lane_change,
    "LaneOffsetAction": _lane_offset,
    "SynchronizeAction": _synchronize,
    "AssignRouteAction": lambda node, context: TakeRoute(read_route(node, context)),
    "AcquirePositionAction": lambda node, context: TakeRoute(
        Route((read_position(node.one_of("Position"), context),), node.place)
    ),
    "FollowTrajectoryAction": _follow,
}
