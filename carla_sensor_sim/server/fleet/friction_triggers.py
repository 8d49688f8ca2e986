"""Boxes in which vehicles' tyres have another friction."""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.world import World

TRIGGER = "static.trigger.friction"
EXTENTS = ("extent_x", "extent_y", "extent_z")
_CENTIMETRE = 0.01


def trigger_figures(blueprint: ActorBlueprint) -> tuple[float, Vector3D]:
    """The friction, and the half-extent in metres."""
    figures = {name: blueprint.get_attribute(name).as_float() for name in ("friction", *EXTENTS)}
    for name, figure in figures.items():
        if not 0 <= figure < math.inf:
            raise InputError(f"cannot spawn {TRIGGER}: attribute '{name}' must be 0 or more, not {figure:g}")
    return figures["friction"], Vector3D(*(figures[name] for name in EXTENTS)) * _CENTIMETRE


class FrictionTriggers:
    """A vehicle is in one while their boxes overlap. Of several, the newest counts."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._frictions: dict[Actor, float] = {}
        self._inside: set[tuple[int, float]] = set()

    def add(self, trigger: Actor, friction: float, extent: Vector3D) -> None:
        trigger.bounding_box.extent = extent
        self._frictions[trigger] = friction

    def before_tick(self) -> None:
        if not (self._frictions or self._inside):
            return
        self._frictions = {
            trigger: friction for trigger, friction in self._frictions.items() if trigger.is_alive
        }
        rows = self._world._physics.bodies.rows
        vehicles = rows[rows["wheeled"]]
        frictions = np.full(len(vehicles), math.nan)
        for trigger, friction in self._frictions.items():
            frictions[_overlap(trigger, vehicles)] = friction
        is_in = ~np.isnan(frictions)
        inside = set(zip(vehicles["id"][is_in].tolist(), frictions[is_in].tolist(), strict=True))
        changes = {id: None for id, _ in self._inside - inside} | dict(inside - self._inside)
        self._inside = inside
        for vehicle in self._world.get_actors(changes):
            assert isinstance(vehicle, Vehicle)
            vehicle._enter_trigger(changes[vehicle.id])


def _overlap(trigger: Actor, vehicles: np.ndarray) -> np.ndarray:
    """(N,) bool, for (N,) `BODY`. Only the trigger's axes are tried, so its corners reach a little far."""
    pose = trigger.get_transform()
    axes = np.array([[*pose.get_forward_vector()], [*pose.get_right_vector()], [*pose.get_up_vector()]]).T
    cos, sin, half_height = (vehicles[name][:, None] for name in ("cos_yaw", "sin_yaw", "height"))
    half_height = half_height / 2
    middles = np.column_stack([vehicles["x"], vehicles["y"], vehicles["z"] + half_height[:, 0]])
    reach = vehicles["half_length"][:, None] * np.abs(cos * axes[0] + sin * axes[1])
    reach += vehicles["half_width"][:, None] * np.abs(cos * axes[1] - sin * axes[0]) + half_height * np.abs(
        axes[2]
    )
    apart = np.abs((middles - [*pose.location]) @ axes)
    return np.asarray((apart <= reach + np.array([*trigger.bounding_box.extent])).all(axis=1))
