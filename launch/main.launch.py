"""Starts the simulation, bridge and AEB nodes. ``--show-args`` lists the arguments."""

import posixpath
import shlex
import sys
from dataclasses import fields

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from carla_aeb_braking.ros.description import EXECUTABLES, REMAPPINGS, claim_namespace, describe_nodes
from carla_aeb_braking.run_options import LaunchOptions
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import read_settings
from carla_sensor_sim.inputs.yaml_file import Value


def _nodes(context: LaunchContext) -> list[Node]:
    given = {field.name: context.launch_configurations[field.name] for field in fields(LaunchOptions)}
    try:
        given["set"] = shlex.split(given["set"])
    except ValueError as error:
        raise InputError(f"launch argument: set: {str(error).lower()} in {given['set']}") from None
    options = read_settings(
        LaunchOptions, Value.of({name: text for name, text in given.items() if text}, "launch argument")
    )
    # A launch file that includes this one may have pushed a namespace.
    namespace = posixpath.join(context.launch_configurations.get("ros_namespace") or "/", options.namespace)
    claim_namespace(namespace).detach()  # Held until this process ends.
    return [
        Node(
            # As a module, since pip puts no executable where a package's are looked for.
            executable=sys.executable,
            arguments=["-m", EXECUTABLES, node.name],
            exec_name=node.name,
            namespace=options.namespace or None,
            # Untyped, a town named 01 would become a number.
            parameters=[
                {
                    name: ParameterValue(value, value_type=type(value))
                    for name, value in node.parameters.items()
                }
            ],
            remappings=REMAPPINGS,
            output="screen",
            respawn=options.respawn,
            on_exit=None if options.respawn else Shutdown(reason=f"{node.name} ended"),
        )
        for node in describe_nodes(options)
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(
            field.name,
            default_value="" if field.default in (None, ()) else str(field.default).lower(),
            description=field.metadata["rule"].meaning,
        )
        for field in fields(LaunchOptions)
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])
