"""The conditions that CARLA's scenario runner takes as criteria, by the prefix of their names."""

from __future__ import annotations

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.scenario.engine.actions.routing import TakeRoute
from carla_sensor_sim.scenario.engine.conditions import InState
from carla_sensor_sim.scenario.engine.context import ElementReference
from carla_sensor_sim.scenario.engine.storyboard import StoryboardElement
from carla_sensor_sim.scenario.engine.triggers import Condition, ConditionGroups
from carla_sensor_sim.scenario.engine.world.criteria import CRITERIA, NEED_A_VALUE, Criterion
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.parameters import bare_name

_PREFIX = "criteria_"


def runners_ending(stories: tuple[StoryboardElement, ...]) -> ConditionGroups | None:
    """The scenario runner ends a run with its stories."""
    acts = [act for story in stories for act in story.children]
    if any(isinstance(part.action, TakeRoute) for act in acts for _, part in act.walk()):
        # There a route keeps its act going. Here it takes no time, so only the act's own trigger can tell.
        return acts[0].stop if len(acts) == 1 else None
    if not stories or len({story.name for story in stories}) < len(stories):
        return None
    return (
        tuple(Condition(InState(ElementReference("story", story.name), "complete")) for story in stories),
    )


def note_criterion(condition: Node, context: Context) -> bool:
    """Whether the condition is one. It is then judged from the start, and triggers nothing."""
    name = condition.element.string("name", "")
    tests = condition.below("ByValueCondition", "ParameterCondition") if name.startswith(_PREFIX) else []
    if not tests:
        return False
    kind, parameter = name.removeprefix(_PREFIX), tests[0].element.string("parameterRef", "")
    if kind not in CRITERIA and condition.scope.declares(bare_name(parameter)):
        return False
    condition.skip_all()
    with condition.noting_lacks():
        if kind not in CRITERIA:
            raise condition.unsupported(
                f"criterion {quoted(kind)} is not supported; {suggestion(kind, CRITERIA)}"
            )
        has_value = kind in NEED_A_VALUE or (parameter and tests[0].text("value", "").strip())
        criterion = Criterion(kind, tests[0].number("value", low=0) if has_value else 0.0)
        context.first_actions.append(criterion)
    return True
