"""Setting the ROS parameters of a user's nodes, through their parameter services."""

from __future__ import annotations

import itertools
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
    typed: dict[str, Any] = {}
    declared: set[str] = set()
    for peer in _peers(node, names, timeout_s) if values else ():
        declared.update(peer.names)
        typed |= peer.set(values)
    for key in sorted(values.keys() - declared):
        alike = (each for each in declared if (":" in each) == (":" in key))
        raise InputError(f"none of your nodes declares the parameter '{key}'; {suggestion(key, alike)}")
    return typed


def differing_parameters(
    node: Node, names: Collection[str], values: Mapping[str, Any], timeout_s: float
) -> list[tuple[str, str]]:
    """Each node and parameter that `set_user_parameters` would change."""
    peers = _peers(node, names, timeout_s) if values else ()
    return [(peer.name, each.name) for peer in peers for each in peer.changes(peer.wanted(values).values())]


def _peers(node: Node, names: Collection[str], timeout_s: float) -> list[_ParameterClient]:
    served = dict(node.get_service_names_and_types())
    listed = (name for name in sorted(names) if f"{name}/{_SERVICES[ListParameters]}" in served)
    return [_ParameterClient(node, name, timeout_s) for name in listed]


class _ParameterClient:
    """The parameter services of one node."""

    def __init__(self, node: Node, name: str, timeout_s: float) -> None:
        self._node, self.name, self._timeout_s = node, name, timeout_s
        own = self.call(ListParameters).result.names
        self.names = {prefix + each: each for prefix in ("", f"{name.rpartition('/')[2]}:") for each in own}
        """The parameter that each key stands for."""

    def wanted(self, values: Mapping[str, Scalar]) -> dict[str, Parameter]:
        """By their keys, those of the values that are for this node, in its types."""
        keys = {name: key for key, name in self.names.items() if key in values}
        descriptors = self.call(DescribeParameters, names=list(keys)).descriptors if keys else ()
        return {
            key: Parameter(name, value=self._converted(name, values[key], _TYPE(descriptor.type)))
            for (name, key), descriptor in zip(keys.items(), descriptors, strict=True)
        }

    def changes(self, wanted: Collection[Parameter]) -> list[Parameter]:
        present = self.call(GetParameters, names=[each.name for each in wanted]).values if wanted else ()
        pairs = itertools.zip_longest(wanted, present)
        return [each for each, value in pairs if each.get_parameter_value() != value]

    def set(self, values: Mapping[str, Scalar]) -> dict[str, Any]:
        wanted = self.wanted(values)
        # A read-only parameter may have been given its value when the node started.
        if changes := self.changes(wanted.values()):
            messages = [each.to_parameter_msg() for each in changes]
            if not (result := self.call(SetParametersAtomically, parameters=messages).result).successful:
                refused = ", ".join(
                    f"{each.name}={values[key]}" for key, each in wanted.items() if each in changes
                )
                raise InputError(f"{self.name} refused {refused}: {result.reason or 'it gave no reason'}")
        return {key: each.value for key, each in wanted.items()}

    def call(self, service: Any, **request: Any) -> Any:
        assert self._node.executor
        client: Any = self._node.create_client(service, f"{self.name}/{_SERVICES[service]}")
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
        raise InputError(f"{self.name} did not answer {_SERVICES[service]} within {self._timeout_s:g} s")

    def _converted(self, key: str, value: Scalar, kind: Parameter.Type) -> Any:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if kind in _ARRAYS:
            items = parse_yaml(text, f"{self.name}: {key}").items()
            return [read_settings(_ARRAYS[kind], item) for item in items]
        return read_settings(_SCALARS[kind], Value(text, self.name, path=key)) if kind in _SCALARS else value
