"""A settings dataclass as a node's ROS parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import Settings, read_settings
from carla_sensor_sim.inputs.yaml_file import Value

Declared = TypeVar("Declared", bound=Settings)
# `ros2 param dump` writes an unset parameter as null, which ROS reads back as text.
_UNSET = (None, "null")


def given_parameters(node: Node, names: Iterable[str]) -> Value:
    """Those of the names that the node was started with. It leaves them undeclared."""
    given = {}
    for name in names:
        value = node.declare_parameter(name, None, ParameterDescriptor(dynamic_typing=True)).value
        node.undeclare_parameter(name)
        if value not in _UNSET:
            given[name] = value
    return _placed(node, given)


def declare_settings(
    node: Node,
    kind: type[Declared],
    tunable: Collection[str] = (),
    on_change: Callable[[Declared], None] | None = None,
) -> Declared:
    """Checks the values that the node was started with as a file's are checked, and offers them.

    Those not named in ``tunable`` are read-only.
    """
    settings = read_settings(kind, given_parameters(node, (field.name for field in fields(kind))))
    defaults = {field.name: field.default for field in fields(kind)}
    values = {name: getattr(settings, name) for name in defaults}
    for field in fields(kind):
        name, meaning = field.name, field.metadata["rule"].meaning
        # Dynamic typing lets people write 18 for 18.0.
        descriptor = ParameterDescriptor(
            description=meaning, read_only=name not in tunable, dynamic_typing=True
        )
        node.declare_parameter(name, values[name], descriptor, ignore_override=True)

    def apply(changes: dict[str, Any]) -> None:
        if not (own := {name: value for name, value in changes.items() if name in values}):
            return
        stated = {name: value for name, value in values.items() if value != defaults[name]}
        changed = read_settings(kind, _placed(node, stated | own))
        for name in own:
            before, values[name] = values[name], getattr(changed, name)
            node.get_logger().info(f"parameter {name} changed from {before} to {values[name]}")
        if on_change:
            on_change(changed)

    def on_set(changes: list[Parameter]) -> SetParametersResult:
        try:
            apply({change.name: change.value for change in changes})
        except InputError as error:
            node.get_logger().warning(f"parameter refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    return settings


def _placed(node: Node, values: dict[str, Any]) -> Value:
    return Value.of(values, f"{node.get_name()} parameters")
