"""Setting the ROS parameters of a user's nodes, through their parameter services."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping
from typing import Any

from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParametersAtomically
from rclpy.node import Node
from rclpy.parameter import Parameter

from carla_sensor_sim.inputs.errors import InputError, suggestion
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.settings import read_settings
from carla_sensor_sim.inputs.yaml_file import Value, parse_yaml

_SERVICES = {
    ListParameters: "list_parameters",
    DescribeParameters: "describe_parameters",
    GetParameters: "get_parameters",
    SetParametersAtomically: "set_parameters_atomically",
}
_TYPE = Parameter.Type
_SCALARS = {_TYPE.BOOL: bool, _TYPE.INTEGER: int, _TYPE.DOUBLE: float, _TYPE.STRING: str}
_ARRAYS = {
    _TYPE.BOOL_ARRAY: bool,
    _TYPE.INTEGER_ARRAY: int,
    _TYPE.DOUBLE_ARRAY: float,
    _TYPE.STRING_ARRAY: str,
}
# DDS drops a reply to a client that the server has yet to discover.
_ASK_AGAIN_S = 0.5


def set_user_parameters(
    node: Node, names: Collection[str], values: Mapping[str, Any], timeout_s: float
) -> dict[str, Any]:
    """Sets each value on those of the nodes with these full ``names`` that declare it.

    A key ``node:name`` is for that node alone, and comes before a plain name.
    Returns the values in their declared types. One that is refused or unknown raises `InputError`.
    """
    served = dict(node.get_service_names_and_types())
    typed: dict[str, Any] = {}
    declared: set[str] = set()
    for name in sorted(names) if values else ():
        if f"{name}/{_SERVICES[ListParameters]}" in served:
            peer = _ParameterClient(node, name, timeout_s)
            own = peer.call(ListParameters).result.names
            keys = {prefix + each: each for prefix in ("", f"{name.rpartition('/')[2]}:") for each in own}
            declared.update(keys)
            chosen = {each: key for key, each in keys.items() if key in values}
            done = peer.set({each: values[key] for each, key in chosen.items()})
            typed |= {key: done[each] for each, key in chosen.items()}
    for key in sorted(values.keys() - declared):
        alike = (each for each in declared if (":" in each) == (":" in key))
        raise InputError(f"none of your nodes declares the parameter '{key}'; {suggestion(key, alike)}")
    return typed


class _ParameterClient:
    """The parameter services of one node."""

    def __init__(self, node: Node, name: str, timeout_s: float) -> None:
        self._node, self._name, self._timeout_s = node, name, timeout_s

    def set(self, values: Mapping[str, Scalar]) -> dict[str, Any]:
        if not (keys := list(values)):
            return {}
        descriptors = self.call(DescribeParameters, names=keys).descriptors
        wanted = [
            Parameter(key, value=self._converted(key, values[key], _TYPE(descriptor.type)))
            for key, descriptor in zip(keys, descriptors, strict=True)
        ]
        # A read-only parameter may have been given its value when the node started.
        present = self.call(GetParameters, names=keys).values or [None] * len(keys)
        changes = [
            each.to_parameter_msg()
            for each, value in zip(wanted, present, strict=True)
            if each.get_parameter_value() != value
        ]
        if (
            changes
            and not (result := self.call(SetParametersAtomically, parameters=changes).result).successful
        ):
            refused = ", ".join(f"{each.name}={values[each.name]}" for each in changes)
            raise InputError(f"{self._name} refused {refused}: {result.reason or 'it gave no reason'}")
        return {each.name: each.value for each in wanted}

    def call(self, service: Any, **request: Any) -> Any:
        assert self._node.executor
        client: Any = self._node.create_client(service, f"{self._name}/{_SERVICES[service]}")
        deadline = time.monotonic() + self._timeout_s
        replies, again = [], 0.0
        try:
            while (now := time.monotonic()) < deadline and client.wait_for_service(deadline - now):
                if now >= again:
                    replies.append(client.call_async(service.Request(**request)))
                    again = now + _ASK_AGAIN_S
                self._node.executor.spin_once(timeout_sec=again - now)
                for reply in (each for each in replies if each.done()):
                    return reply.result()
        finally:
            self._node.destroy_client(client)
        raise InputError(f"{self._name} did not answer {_SERVICES[service]} within {self._timeout_s:g} s")

    def _converted(self, key: str, value: Scalar, kind: Parameter.Type) -> Any:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if kind in _ARRAYS:
            items = parse_yaml(text, f"{self._name}: {key}").items()
            return [read_settings(_ARRAYS[kind], item) for item in items]
        return read_settings(_SCALARS[kind], Value(text, self._name, path=key)) if kind in _SCALARS else value
