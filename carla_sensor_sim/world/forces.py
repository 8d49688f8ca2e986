"""Impulses, forces and switches that act on a body from outside. SI units, in world axes."""

from __future__ import annotations

import math

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.actors import MAX_SPEED, MAX_TURN_DEG, BodyActor
from carla_sensor_sim.world.physics.presets import GRAVITY
from carla_sensor_sim.world.physics.suspension import LIFT_OFF
from carla_sensor_sim.world.physics.walls import CLEARANCE


def lever_to(actor: BodyActor, point: Vector3D) -> Vector3D:
    """From the centre of mass, which is the middle of the box."""
    return Vector3D(*(point - actor.get_transform().transform(actor.bounding_box.location)))


def strike(actor: BodyActor, impulse: Vector3D, angular_impulse: Vector3D) -> None:
    """Changes the motion at once."""
    change, turn = impulse / actor.mass, _turn_from(actor, angular_impulse)
    _require_free(actor, change, turn)
    body = actor._body
    actor._set_velocity(body["vx"] + change.x, body["vy"] + change.y)
    rise(actor, body["vz"] + change.z)
    _spin(actor, turn)
    body["parked"] = False


def push(actor: BodyActor, force: Vector3D, torque: Vector3D, seconds: float) -> None:
    """Adds to what acts throughout the next tick, which lasts ``seconds``."""
    body = actor._body
    total = force / actor.mass + Vector3D(body["push_x"], body["push_y"], body["push_z"])
    turn = _turn_from(actor, torque)
    turn.z += body["push_yaw"]
    _require_free(actor, total * seconds, turn * seconds)
    body["push_x"], body["push_y"], body["push_z"] = total
    body["push_yaw"], body["pushed"], body["parked"] = turn.z, True, False
    body["airborne"] |= total.z > GRAVITY
    _spin(actor, Vector3D(turn.x, turn.y) * seconds)


def rise(actor: BodyActor, vz: float) -> None:
    """Sets the vertical speed. On the ground it acts only if it lifts the wheels off."""
    body = actor._body
    if body["simulated"] and (body["airborne"] or vz - body["vz"] > LIFT_OFF):
        body["vz"], body["airborne"] = vz, True


def is_tumbling(actor: BodyActor) -> bool:
    """Whether it is in the air and free to turn. A walker, who has no wheelbase, never is."""
    body = actor._body
    return bool(body["simulated"] and body["airborne"] and body["wheelbase"] > 0.0)


def set_gravity(actor: BodyActor, enabled: bool) -> None:
    """With no weight on them, its wheels have no grip."""
    body = actor._body
    body["weightless"] = not enabled
    body["airborne"] |= not enabled


def set_collisions(actor: BodyActor, enabled: bool) -> None:
    """Without them it passes through bodies and walls. Sensors still see it, and the ground bears it."""
    can_be_hit = actor.parent is None and 2 * actor.bounding_box.extent.z >= CLEARANCE
    actor._world._physics.set_solid(actor.id, enabled and can_be_hit)


def _turn_from(actor: BodyActor, moment: Vector3D) -> Vector3D:
    """The rates of roll, pitch and yaw that an angular impulse gives a box of even density."""
    body, (length, width, height) = actor._body, actor.bounding_box.extent * 2
    cos_yaw, sin_yaw = float(body["cos_yaw"]), float(body["sin_yaw"])
    return Vector3D(
        -12 * (moment.x * cos_yaw + moment.y * sin_yaw) / (actor.mass * (width**2 + height**2)),
        12 * (moment.x * sin_yaw - moment.y * cos_yaw) / (actor.mass * (length**2 + height**2)),
        moment.z / float(body["inertia"]),
    )


def _spin(actor: BodyActor, turn: Vector3D) -> None:
    for name, change in zip(("roll_rate", "pitch_rate", "yaw_rate"), turn, strict=True):
        actor._body[name] += change


def _require_free(actor: BodyActor, change: Vector3D, turn: Vector3D) -> None:
    if not actor._body["simulated"]:
        raise InputError(f"{actor} has its physics off, so nothing moves it")
    if not (actor.get_velocity() + change).length() <= MAX_SPEED:
        raise InputError(f"{actor} would move at over {MAX_SPEED:g} m/s")
    rates = Vector3D(*(float(actor._body[name]) for name in ("roll_rate", "pitch_rate", "yaw_rate")))
    if not math.degrees((rates + turn).length()) <= MAX_TURN_DEG:
        raise InputError(f"{actor} would turn at over {MAX_TURN_DEG:g} deg/s")
