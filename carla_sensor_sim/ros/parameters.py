"""A settings dataclass as a node's ROS parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import asdict, fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import Settings, read_settings
from carla_sensor_sim.inputs.yaml_file import Value

Declared = TypeVar("Declared", bound=Settings)


def declare_settings(
    node: Node,
    kind: type[Declared],
    tunable: Collection[str] = (),
    on_change: Callable[[Declared], None] | None = None,
) -> Declared:
    """Checks the values as a file's are checked. Those not named in ``tunable`` are read-only."""
    values: dict[str, Any] = {}
    for field in fields(kind):
        # Dynamic typing lets people write 18 for 18.0.
        descriptor = ParameterDescriptor(
            description=field.metadata["rule"].meaning,
            read_only=field.name not in tunable,
            dynamic_typing=True,
        )
        values[field.name] = node.declare_parameter(field.name, field.default, descriptor).value

    def checked(candidate: dict[str, Any]) -> Declared:
        return read_settings(kind, Value.of(candidate, f"{node.get_name()} parameters"))

    def on_set(changes: list[Parameter]) -> SetParametersResult:
        try:
            settings = checked(
                values | {change.name: change.value for change in changes if change.name in values}
            )
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        values.update(asdict(settings))
        if on_change:
            on_change(settings)
        return SetParametersResult(successful=True)

    initial = checked(values)
    node.add_on_set_parameters_callback(on_set)
    return initial
