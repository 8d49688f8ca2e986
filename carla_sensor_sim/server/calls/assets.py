"""Calls about parts of CARLA's engine and assets that this simulator does not have."""

from __future__ import annotations

from typing import Any

from carla_sensor_sim.server.calls.table import Caller, Reply, actor_call, call, idle_calls, refused_calls
from carla_sensor_sim.server.shapes import whole
from carla_sensor_sim.world.actors import Actor

_ONE_MESH = "an actor is one rigid mesh"


def _none(actor: Actor) -> list[Any]:
    return []


for _name in (
    *("get_actor_component_names", "get_actor_socket_names"),
    *("get_actor_socket_world_transforms", "get_actor_socket_relative_transforms"),
    "get_vehicle_bone_world_transforms",
):
    actor_call(_name, Actor, _none, reply=Reply.VALUE, note=f"the list is empty, since {_ONE_MESH}")
refused_calls(
    "get_actor_component_world_transform", "get_actor_component_relative_transform", cause=_ONE_MESH
)


@call(whole, note="always false")
def are_gbuffers_enabled(caller: Caller, sensor_id: int) -> bool:
    return False


refused_calls("enable_gbuffers", cause="cameras cast rays, and have no G-buffers", reply=Reply.VOID)
refused_calls("get_gbuffer_token", cause="cameras cast rays, and have no G-buffers")
refused_calls("set_ignored_vehicles", cause="a sensor sees every vehicle", reply=Reply.VOID)


@call(whole, note="always false")
def is_sensor_enabled_for_ros(caller: Caller, stream_id: int) -> bool:
    return False


idle_calls("enable_sensor_for_ros", "disable_sensor_for_ros", cause="the server publishes nothing on ROS")
refused_calls(
    "apply_color_texture_to_objects",
    "apply_float_color_texture_to_objects",
    cause="the simulator draws its own textures",
    reply=Reply.VOID,
)
idle_calls("set_annotations_traverse_translucency", cause="no surface is translucent")
