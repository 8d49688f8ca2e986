"""The conditions that CARLA's scenario runner takes as criteria, by the prefix of their names."""

from __future__ import annotations

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.scenario.engine.world.criteria import CRITERIA, NEED_A_VALUE, Criterion
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.parameters import bare_name

_PREFIX = "criteria_"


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
