"""Traffic signals: their controllers, actions and conditions."""

from __future__ import annotations

import math

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.inputs.expressions import literal
from carla_sensor_sim.scenario.engine.actions.base import Action
from carla_sensor_sim.scenario.engine.conditions import ValueTest
from carla_sensor_sim.scenario.engine.world.signals import (
    NAMED_STATES,
    InPhase,
    SetPhase,
    SetSignal,
    SignalName,
    SignalPhase,
    SignalPlan,
    SignalShows,
    StartSignalPlans,
)
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node


def read_signal_plans(network: Node, context: Context) -> None:
    nodes = network.below("TrafficSignals", "TrafficSignalController")
    for node in nodes:
        if (name := node.text("name")) in context.signal_plans:
            raise node.error(f"the name {quoted(name)} is taken by an earlier controller")
        phases, reference = tuple(map(_phase, node.children("Phase"))), node.text("reference", "") or None
        if phases:
            context.signal_plans[name] = SignalPlan(
                name, phases, node.number("delay", 0.0), reference, node.place
            )
        else:
            node.skip_all()
    plans = context.signal_plans
    for first in plans.values():
        plan, passed = first, {first.name}
        while name := plan.reference or "":
            if name not in plans:
                raise plan.place.error(f"no controller {quoted(name)} with phases; {suggestion(name, plans)}")
            if name in passed:
                raise first.place.error("the references of its delay lead round in a circle")
            plan, passed = plans[name], passed | {name}
    if plans:
        context.first_actions.append(StartSignalPlans(tuple(plans.values())))


def _phase(node: Node) -> SignalPhase:
    name, group = node.text("name"), node.child("TrafficSignalGroupState")
    states = tuple(
        (_signal(each, "trafficSignalId"), _state(each)) for each in node.children("TrafficSignalState")
    )
    is_endless = node.text("duration").strip().lower() in ("inf", "infinity")
    # With no states, a name such as "stop" says what the map's controller shows.
    named = name.lower() if not states and name.lower() in NAMED_STATES else None
    duration = math.inf if is_endless else node.number("duration", low=0, high=math.inf)
    return SignalPhase(name, duration, states, _state(group) if group else named)


def _state(node: Node) -> str:
    words = (word.strip() for word in node.text("state").lower().split(";"))
    return ";".join({"true": "on", "false": "off"}.get(word, word) for word in words)


def _signal(node: Node, attribute: str = "name") -> SignalName:
    """CARLA's scenario runner names a light ``pos=x,y``, or by the id of its actor."""
    text = node.text(attribute).strip()
    if text.startswith("id="):
        raise node.unsupported(
            "an actor's id changes from run to run; give the signal's id in the map, or 'pos=x,y'"
        )
    if not text.startswith("pos="):
        return SignalName(text, place=node.place)
    numbers = [literal(part.strip()) for part in text.removeprefix("pos=").split(",")][:2]
    if len(numbers) < 2 or any(isinstance(number, str) for number in numbers):
        raise node.error(f"{attribute}: expected 'pos=x,y' with two numbers, not {quoted(text)}")
    return SignalName(text, (float(numbers[0]), float(numbers[1])), node.place)


def _plan_and_phase(node: Node, context: Context) -> tuple[str, str, int]:
    if (name := node.text("trafficSignalControllerRef")) not in context.signal_plans:
        raise node.error(
            f"no controller {quoted(name)} with phases; {suggestion(name, context.signal_plans)}"
        )
    phases = [phase.name for phase in context.signal_plans[name].phases]
    if (phase := node.text("phase")) not in phases:
        raise node.error(
            f"controller {quoted(name)} has no phase {quoted(phase)}; {suggestion(phase, phases)}"
        )
    return name, phase, phases.index(phase)


def read_signal_action(holder: Node, context: Context) -> Action:
    node = holder.one_of("TrafficSignalAction").one_of(
        "TrafficSignalStateAction", "TrafficSignalControllerAction"
    )
    if node.tag == "TrafficSignalStateAction":
        return SetSignal(_signal(node), _state(node))
    name, _, index = _plan_and_phase(node, context)
    return SetPhase(name, index)


def read_signal_condition(node: Node, context: Context) -> ValueTest:
    if node.tag == "TrafficSignalCondition":
        return SignalShows(_signal(node), _state(node))
    return InPhase(*_plan_and_phase(node, context)[:2])
