"""The collision and obstacle sensors, whose events name the actor or the map surface that they meet."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from carla_sensor_sim.geometry.transform import BoundingBox
from carla_sensor_sim.inputs.settings import Settings, setting
from carla_sensor_sim.sensors.attributes import read_attributes
from carla_sensor_sim.sensors.sensor import SIDE_ROLES, Sensor, SensorTick
from carla_sensor_sim.wire.encounters import ActorRecord, CollisionEvent, ObstacleEvent
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.wire.packed import singles
from carla_sensor_sim.wire.registry import CARLA_SENSORS, is_sensor
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.assets.blueprint import ActorAttributeType, ActorBlueprint
from carla_sensor_sim.world.assets.models import LATE_PROPS, MODELS, blueprint_library
from carla_sensor_sim.world.world import World
from carla_sensor_sim.world.world_rays import WorldRays, carrier


class CollisionSensor(Sensor):
    """An event for each body or map surface that pushed the parent in a tick."""

    role_names = SIDE_ROLES
    has_sensor_tick = False

    def measure(self, tick: SensorTick, all_ticks: Sequence[SensorTick]) -> list[SensorMeasurement]:
        parent, world = carrier(tick.actor), tick.world
        events = [
            CollisionEvent(
                actor_record(parent), _met_record(world, contact.other_id, contact.tag), contact.impulse
            )
            for contact in world.contacts
            if contact.actor_id == parent.id
        ]
        return [tick.measurement(tick.actor.get_transform(), event.to_bytes()) for event in events]


@dataclass(frozen=True)
class ObstacleDescription(Settings):
    """The sphere that an obstacle sensor sweeps."""

    distance: float = setting(5.0, "How far the sphere's centre travels, in metres", low=0)
    hit_radius: float = setting(0.5, "The sphere's radius, in metres", low=0, high=1e6)
    only_dynamics: bool = setting(False, "Meet only vehicles, walkers and props")
    debug_linetrace: bool = setting(False, "Ignored")


class ObstacleSensor(Sensor):
    """The first thing that a sphere meets along the sensor's forward vector."""

    descriptions = (ObstacleDescription,)
    role_names = SIDE_ROLES

    def __init__(self, blueprint: ActorBlueprint) -> None:
        super().__init__(blueprint)
        description = read_attributes(ObstacleDescription, blueprint)
        self._distance, self._radius = singles((description.distance, description.hit_radius))
        self._only_dynamics = description.only_dynamics

    def measure(self, tick: SensorTick, all_ticks: Sequence[SensorTick]) -> list[SensorMeasurement]:
        pose = tick.actor.get_transform()
        hit = WorldRays(tick.world).first_touch(
            pose.location,
            pose.get_forward_vector(),
            self._radius,
            self._distance,
            {carrier(tick.actor).id},
            self._only_dynamics,
        )
        if hit is None:
            return []
        other = _met_record(tick.world, hit.actor_id, hit.tag)
        event = ObstacleEvent(actor_record(tick.actor), other, hit.distance)
        return [tick.measurement(pose, event.to_bytes())]


def actor_record(actor: Actor) -> ActorRecord:
    uid = _uids().get(actor.type_id, 0)
    attributes = tuple(
        (name, int(_attribute_types(actor.type_id).get(name, ActorAttributeType.String)), text)
        for name, text in actor.attributes.items()
    )
    parent_id = actor.parent.id if actor.parent else 0
    tags = tuple(map(int, actor.semantic_tags))
    return ActorRecord(actor.id, parent_id, uid, actor.type_id, attributes, actor.bounding_box, tags)


def surface_record(tag: int) -> ActorRecord:
    """CARLA names a surface by its tag less one final 's', even where that makes 'static.bu'."""
    label = CityObjectLabel(tag)
    unnamed = label in (CityObjectLabel.NONE, CityObjectLabel.Other)
    name = "unknown" if unnamed else label.name.lower().removesuffix("s")
    return ActorRecord(0, 0, 0, f"static.{name}", (), BoundingBox(), (int(tag),))


def _met_record(world: World, actor_id: int, tag: int) -> ActorRecord:
    actor = world.get_actor(actor_id)
    return actor_record(actor) if actor else surface_record(tag)


@functools.cache
def _uids() -> dict[str, int]:
    """Only CARLA's sensors count, so that installing another changes no event's bytes."""
    ids = sorted([*MODELS, *CARLA_SENSORS], key=lambda id: (id in LATE_PROPS, id))
    return {id: uid for uid, id in enumerate(ids, 1)}


@functools.cache
def _attribute_types(type_id: str) -> dict[str, ActorAttributeType]:
    """An actor keeps its attributes as text alone. Those that only the server offers stay text."""
    is_known = type_id in MODELS or is_sensor(type_id)
    return {each.id: each.type for each in blueprint_library().find(type_id)} if is_known else {}
