"""The packet from which the client reads every actor's pose, motion and state, once a frame."""

from __future__ import annotations

import struct
from collections.abc import Callable

from carla_sensor_sim.server.fleet.signs import SignsPassed
from carla_sensor_sim.server.release import STATE_INDEX
from carla_sensor_sim.world.actors import Actor, Walker
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.traffic_actors import TrafficLight, TrafficSign
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.world import World

# Each layout fills its part of the 119 bytes: the client does not survive a record of another size.
_HEADER = struct.Struct("<QQd24xQdf12xI")
_MOTION = struct.Struct("<IB15f")
_VEHICLE = struct.Struct("<3f3?ifB?I25x")
_WALKER = struct.Struct("<4f38x")
_SIGNAL_ID = struct.Struct("<31sx")
_LIGHT = struct.Struct("<4fI?B")
_NOTHING = bytes(_VEHICLE.size)
_ACTIVE = 1
NEW_MAP, NEW_LIGHTS = 1, 2
"""Flags that make a client ask again."""

RecordWriter = Callable[[], bytes]


def state_header(world: World, episode_id: int, step: float, wall_time: float, flags: int) -> bytes:
    return _HEADER.pack(STATE_INDEX, world.frame, world.elapsed_seconds, episode_id, wall_time, step, flags)


def record_writer(actor: Actor, signs: SignsPassed) -> RecordWriter:
    """What never changes about an actor is packed here, once."""
    if isinstance(actor, Vehicle):
        return lambda: _vehicle(actor, signs)
    if isinstance(actor, Walker):
        return lambda: _walker(actor)
    if isinstance(actor, TrafficSign):
        signal_id = actor.get_opendrive_id().encode()[:31].decode(errors="ignore").encode()
        start = _motion(actor) + _SIGNAL_ID.pack(signal_id)
        if isinstance(actor, TrafficLight):
            pole = actor.get_pole_index()
            return lambda: start + _light(actor, pole)
        whole = start + bytes(_LIGHT.size)
        return lambda: whole
    return lambda: _motion(actor) + _NOTHING


def _motion(actor: Actor) -> bytes:
    pose = actor.get_transform()
    return _MOTION.pack(
        actor.id,
        _ACTIVE,
        *pose.location,
        *pose.rotation,
        *actor.get_velocity(),
        *actor.get_angular_velocity(),
        *actor.get_acceleration(),
    )


def _walker(walker: Walker) -> bytes:
    control = walker.get_control()
    return _motion(walker) + _WALKER.pack(*control.direction, control.speed)


def _light(light: TrafficLight, pole: int) -> bytes:
    times = light.get_green_time(), light.get_yellow_time(), light.get_red_time(), light.get_elapsed_time()
    return _LIGHT.pack(*times, pole, light.is_frozen(), light.state)


def _vehicle(vehicle: Vehicle, signs: SignsPassed) -> bytes:
    control, light = vehicle.get_control(), vehicle.get_traffic_light()
    unlit = TrafficLightState.Red if signs.must_stop(vehicle.id) else TrafficLightState.Green
    return _motion(vehicle) + _VEHICLE.pack(
        *(control.throttle, control.steer, control.brake, control.hand_brake, control.reverse),
        *(False, -1 if control.reverse else 1, signs.limit_kph(vehicle.id)),
        *((light.state, True, light.id) if light else (unlit, False, 0)),
    )
