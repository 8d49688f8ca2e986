"""The policy and its parameters, as the ROS parameters of the bridge and the AEB node."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, ParameterEvent, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_parameter_events

from carla_aeb_braking.policies.catalog import DEFAULT_POLICY, load_policy
from carla_aeb_braking.policies.configuration import PolicyParameters, configure, not_read_by
from carla_aeb_braking.policies.contract import Policy
from carla_aeb_braking.policies.parameters import ALL_PARAMETERS, CONTROLLER_NODE, AebParameters
from carla_aeb_braking.policies.tuning import own_parameters
from carla_aeb_braking.ros.node_settings import TUNABLE_AEB_PARAMETERS
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.ros.parameters import given_parameters

_MEANINGS = {each.name: each.metadata["rule"].meaning for each in fields(AebParameters) if each.metadata}


def declare_policy(
    node: Node, on_change: Callable[[AebParameters], None]
) -> tuple[type[Policy], AebParameters]:
    """A parameter that the policy does not read is refused, at the start and later."""
    named = given_parameters(node, ["policy"]).entries().get("policy")
    names = PolicyParameters.of(named.text() if named else DEFAULT_POLICY).names
    configuration = configure(given_parameters(node, ["policy", *sorted(ALL_PARAMETERS | names)]))
    (setup,) = configuration.setups
    for note in configuration.notes:
        node.get_logger().warning(note)
    descriptor = ParameterDescriptor(
        description="A built-in policy, or package.module:Class.", read_only=True
    )
    node.declare_parameter("policy", setup.policy, descriptor, ignore_override=True)
    _OfferedParameters(node, PolicyParameters.of(setup.policy), setup.values, on_change)
    return load_policy(setup.policy), setup.parameters


class _OfferedParameters:
    """The AEB node takes changes. The bridge copies those of the tuning, which both stages may read."""

    def __init__(
        self,
        node: Node,
        reader: PolicyParameters,
        values: dict[str, Any],
        on_change: Callable[[AebParameters], None],
    ) -> None:
        self._node, self._reader, self._values, self._on_change = node, reader, values, on_change
        self._own = own_parameters(reader.tuning)
        self._is_leading, self._is_copying = node.get_name() == CONTROLLER_NODE, False
        self._declare({*self._own, *(TUNABLE_AEB_PARAMETERS if self._is_leading else ())})
        node.add_on_set_parameters_callback(self._on_set)
        if self._own and not self._is_leading:
            node.create_subscription(
                ParameterEvent, "/parameter_events", self._copy, qos_profile_parameter_events
            )

    def _declare(self, tunable: Collection[str]) -> None:
        for name, meaning in (_MEANINGS | {name: own.meaning for name, own in self._own.items()}).items():
            # Dynamic typing lets people write 18 for 18.0.
            descriptor = ParameterDescriptor(
                description=meaning,
                read_only=name in self._values and name not in tunable,
                dynamic_typing=True,
            )
            self._node.declare_parameter(name, self._values.get(name), descriptor, ignore_override=True)

    def _on_set(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            self._apply({change.name: change.value for change in changes})
        except InputError as error:
            self._node.get_logger().warning(f"parameter refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, changes: dict[str, Any]) -> None:
        for name in changes.keys() & ALL_PARAMETERS - self._values.keys():
            raise InputError(f"{name}: {not_read_by(self._reader.policy)}")
        if not (changes := {name: value for name, value in changes.items() if name in self._values}):
            return
        if not (self._is_leading or self._is_copying):
            raise InputError(f"{min(changes)}: set it on {CONTROLLER_NODE}, and this node follows")
        stated = {
            name: value for name, value in (self._values | changes).items() if value not in (None, "null")
        }
        setup = self._reader.setup(Value.of(stated, f"{self._node.get_name()} parameters").entries())
        for name in changes:
            self._node.get_logger().info(
                f"parameter {name} changed from {self._values[name]} to {setup.values[name]}"
            )
        self._values = setup.values
        self._on_change(setup.parameters)

    def _copy(self, event: ParameterEvent) -> None:
        if event.node != posixpath.join(self._node.get_namespace(), CONTROLLER_NODE):
            return
        announced = map(Parameter.from_parameter_msg, event.changed_parameters)
        changes = [
            each for each in announced if each.name in self._own and each.value != self._values[each.name]
        ]
        if changes:
            self._is_copying = True
            self._node.set_parameters_atomically(changes)
            self._is_copying = False
