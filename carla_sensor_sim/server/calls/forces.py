"""Calls that push an actor or set its motion, and that switch its gravity and its collisions."""

from __future__ import annotations

import math

from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.calls.table import Caller, Reply, actor_call, call
from carla_sensor_sim.server.shapes import LOCATION, VECTOR, flag, whole
from carla_sensor_sim.world import forces
from carla_sensor_sim.world.actors import Actor, BodyActor

# CARLA hands a moment to Unreal as it is, so it is in kg cm2 and degrees.
_MOMENT_UNIT = math.radians(1.0) / 1e4


def _moment(actor: BodyActor, vector: Vector3D, point: Location | None) -> Vector3D:
    return Vector3D() if point is None else forces.lever_to(actor, point).cross(vector)


def _step(actor: BodyActor) -> float:
    return float(actor.get_world().get_settings().fixed_delta_seconds)


def _require_turning(actor: BodyActor) -> None:
    if not (actor.turns_smoothly or forces.is_tumbling(actor)):
        raise InputError(f"{actor} has no wheels, so it cannot be set turning")


# Scripts set both velocities to zero for any actor that they move, and lose nothing if it cannot move.


@call(whole, VECTOR, reply=Reply.VOID, note="with physics off it changes nothing")
def set_actor_target_velocity(caller: Caller, actor_id: int, velocity: Vector3D) -> None:
    actor = caller.simulation.episode.actor(actor_id, Actor)
    actor.set_target_velocity(velocity)
    assert isinstance(actor, BodyActor)
    forces.rise(actor, velocity.z)
    if velocity.length() and not actor._body["simulated"]:
        caller.dropped(f"set_actor_target_velocity changes nothing: {actor} has its physics off")


@call(whole, VECTOR, reply=Reply.VOID, note="on the ground only a vehicle turns, and only about z")
def set_actor_target_angular_velocity(caller: Caller, actor_id: int, spin: Vector3D) -> None:
    actor = caller.simulation.episode.actor(actor_id, BodyActor)
    actor.set_target_angular_velocity(spin)
    body = actor._body
    if forces.is_tumbling(actor):
        actor._set_spin(spin)
    elif spin.length() and not (body["simulated"] and body["wheeled"]):
        cause = "no wheels" if body["simulated"] else "its physics off"
        caller.dropped(f"set_actor_target_angular_velocity changes nothing: {actor} has {cause}")


def _impulse(actor: BodyActor, impulse: Vector3D, point: Location | None = None) -> None:
    forces.strike(actor, impulse, _moment(actor, impulse, point))


def _force(actor: BodyActor, force: Vector3D, point: Location | None = None) -> None:
    forces.push(actor, force, _moment(actor, force, point), _step(actor))


def _angular_impulse(actor: BodyActor, impulse: Vector3D) -> None:
    _require_turning(actor)
    forces.strike(actor, Vector3D(), impulse * _MOMENT_UNIT)


def _torque(actor: BodyActor, torque: Vector3D) -> None:
    _require_turning(actor)
    forces.push(actor, Vector3D(), torque * _MOMENT_UNIT, _step(actor))


actor_call("add_actor_impulse", BodyActor, _impulse, VECTOR, note="in N s")
actor_call(
    "add_actor_impulse_at_location", BodyActor, _impulse, VECTOR, LOCATION, note="at a point of the world"
)
actor_call("add_actor_force", BodyActor, _force, VECTOR, note="in N, throughout the next tick")
actor_call("add_actor_force_at_location", BodyActor, _force, VECTOR, LOCATION, note="at a point of the world")
actor_call(
    "add_actor_angular_impulse",
    BodyActor,
    _angular_impulse,
    VECTOR,
    note="in kg cm² °/s, as in CARLA. The client sends `add_torque` as this call too",
)
actor_call("add_actor_torque", BodyActor, _torque, VECTOR, note="in kg cm² °/s², throughout the next tick")
actor_call(
    "set_actor_enable_gravity", BodyActor, forces.set_gravity, flag, note="a weightless vehicle has no grip"
)
actor_call(
    "set_actor_collisions",
    BodyActor,
    forces.set_collisions,
    flag,
    note="without them an actor passes through bodies and walls, but not through the ground",
)
