"""Calls that spawn, describe, move and drive actors, and that time the traffic lights."""

from __future__ import annotations

from typing import Any

from carla_sensor_sim.geometry.transform import BoundingBox, Rotation, Transform
from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.server import catalogue
from carla_sensor_sim.server.calls.table import Caller, Reply, actor_call, call
from carla_sensor_sim.server.shapes import (
    ACKERMANN,
    BLUEPRINT,
    CONTROL,
    LOCATION,
    TRANSFORM,
    VECTOR,
    WALKER_CONTROL,
    box_fields,
    flag,
    list_of,
    number,
    record,
    text,
    whole,
)
from carla_sensor_sim.world import forces
from carla_sensor_sim.world.actors import Actor, BodyActor, Walker
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint
from carla_sensor_sim.world.control import WalkerControl
from carla_sensor_sim.world.traffic_actors import TrafficLight
from carla_sensor_sim.world.vehicle import Vehicle

_SPRING_ARMS = (1, 2)
_JUMP_SPEED = 5.0  # m/s, as in CARLA.


@call()
def get_actor_definitions(caller: Caller) -> list[Any]:
    return catalogue.definitions()


@call()
def get_spectator(caller: Caller) -> list[Any]:
    return caller.simulation.episode.fields(caller.simulation.world.get_spectator())


@call(list_of(whole))
def get_actors_by_id(caller: Caller, ids: list[int]) -> list[Any]:
    episode = caller.simulation.episode
    return [episode.fields(actor) for actor in episode.world.get_actors(dict.fromkeys(ids))]


@call(BLUEPRINT, TRANSFORM)
def spawn_actor(caller: Caller, blueprint: ActorBlueprint, transform: Transform) -> list[Any]:
    episode = caller.simulation.episode
    return episode.fields(episode.spawn(blueprint, transform))


@call(BLUEPRINT, TRANSFORM, whole, whole, text)
def spawn_actor_with_parent(
    caller: Caller, blueprint: ActorBlueprint, mount: Transform, parent_id: int, attachment: int, socket: str
) -> list[Any]:
    if socket:
        raise InputError(f"no socket {quoted(socket)}: actors have none")
    episode = caller.simulation.episode
    mount = _facing_the_parent(mount) if attachment in _SPRING_ARMS else mount
    return episode.fields(episode.spawn(blueprint, mount, parent_id))


def _facing_the_parent(mount: Transform) -> Transform:
    """On a spring arm, a rotation counts from the way back to the parent. The arm itself is rigid here."""
    back = (mount.location * -1.0).make_unit_vector()
    right = Vector3D(z=1.0).cross(back).make_unit_vector()
    right = right if right.length() else Vector3D(y=1.0)
    arm = Transform(mount.location, Rotation.from_axes(back, right, back.cross(right)))
    return arm.compose(Transform(rotation=mount.rotation))


@call(
    whole,
    note="in asynchronous mode, the answer for a camera or lidar waits up to 0.75 s for its last callback",
)
def destroy_actor(caller: Caller, actor_id: int) -> bool:
    # A script that ends while a callback is still running is aborted by its own interpreter.
    if not caller.simulation.settings.synchronous_mode:
        caller.reply_after = max(caller.reply_after, caller.simulation.episode.callback_left(actor_id))
    caller.simulation.episode.destroy(actor_id)
    return True


@call()
def get_vehicle_light_states(caller: Caller) -> list[tuple[int, int]]:
    actors = caller.simulation.world.get_actors()
    return [(actor.id, actor.get_light_state()) for actor in actors if isinstance(actor, Vehicle)]


@call(whole, text, reply=Reply.VOID)
def send(caller: Caller, sensor_id: int, message: str) -> None:
    episode = caller.simulation.episode
    episode.manager.send(episode.actor(sensor_id, Actor), message)


# The Traffic Manager makes the next two calls on actors that have just gone, and aborts at an error.


@call(whole, note="a destroyed actor has an empty box")
def get_actor_bounding_box(caller: Caller, actor_id: int) -> list[Any]:
    actor = caller.simulation.world.get_actor(actor_id)
    return box_fields(actor.bounding_box, actor.id) if actor else box_fields(BoundingBox())


@call(whole, flag, reply=Reply.VOID, note="for a destroyed actor it is logged, and raises nothing")
def set_actor_simulate_physics(caller: Caller, actor_id: int, enabled: bool) -> None:
    if actor := caller.simulation.world.get_actor(actor_id):
        actor.set_simulate_physics(enabled)
    else:
        caller.notice(f"set_actor_simulate_physics: no actor {actor_id}")


def _walk(walker: Walker, command: tuple[WalkerControl, bool]) -> None:
    control, jump = command
    walker.apply_control(control)
    if jump and not walker._body["airborne"]:
        forces.rise(walker, _JUMP_SPEED)


actor_call("set_actor_transform", Actor, Actor.set_transform, TRANSFORM)
actor_call("set_actor_location", Actor, Actor.set_location, LOCATION)
actor_call(
    "enable_actor_constant_velocity",
    BodyActor,
    BodyActor.enable_constant_velocity,
    VECTOR,
    note="the ground or gravity decides the vertical part",
)
actor_call("disable_actor_constant_velocity", BodyActor, BodyActor.disable_constant_velocity)
actor_call("apply_control_to_walker", Walker, _walk, WALKER_CONTROL)
actor_call("apply_control_to_vehicle", Vehicle, Vehicle.apply_control, CONTROL)
actor_call("apply_ackermann_control_to_vehicle", Vehicle, Vehicle.apply_ackermann_control, ACKERMANN)
actor_call("get_vehicle_light_state", Vehicle, lambda car: [car.get_light_state()], reply=Reply.VALUE)
actor_call("set_vehicle_light_state", Vehicle, Vehicle.set_light_state, record(int, whole))


@call(flag, reply=Reply.VOID)
def freeze_all_traffic_lights(caller: Caller, frozen: bool) -> None:
    caller.simulation.world.freeze_all_traffic_lights(frozen)


@call(reply=Reply.VOID)
def reset_all_traffic_lights(caller: Caller) -> None:
    caller.simulation.world.reset_all_traffic_lights()


def _group(light: TrafficLight) -> list[int]:
    return [member.id for member in light.get_group_traffic_lights()]


def _boxes(light: TrafficLight) -> list[Any]:
    return [box_fields(box) for box in light.get_light_boxes()]


actor_call("set_traffic_light_state", TrafficLight, TrafficLight.set_state, whole)
actor_call("set_traffic_light_green_time", TrafficLight, TrafficLight.set_green_time, number)
actor_call("set_traffic_light_yellow_time", TrafficLight, TrafficLight.set_yellow_time, number)
actor_call("set_traffic_light_red_time", TrafficLight, TrafficLight.set_red_time, number)
actor_call("freeze_traffic_light", TrafficLight, TrafficLight.freeze, flag, note="it freezes every light")
actor_call("reset_traffic_light_group", TrafficLight, TrafficLight.reset_group)
actor_call("get_group_traffic_lights", TrafficLight, _group, reply=Reply.VALUE)
actor_call("get_light_boxes", TrafficLight, _boxes, reply=Reply.VALUE)
