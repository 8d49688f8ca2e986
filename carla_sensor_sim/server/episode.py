"""One world from its loading to the next, and the streams of its sensors."""

from __future__ import annotations

import collections
import dataclasses
import functools
import logging
from typing import Any, TypeVar

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.sensors.manager import SensorManager
from carla_sensor_sim.server import catalogue, release, stand_ins
from carla_sensor_sim.server.crowd.walkers import Crowd
from carla_sensor_sim.server.fleet.fittings import Fittings
from carla_sensor_sim.server.fleet.friction_triggers import TRIGGER, FrictionTriggers, trigger_figures
from carla_sensor_sim.server.fleet.signs import SignsPassed
from carla_sensor_sim.server.level.level import Level
from carla_sensor_sim.server.map_repair import text_for_client
from carla_sensor_sim.server.maps import SPAWN_POINTS
from carla_sensor_sim.server.shapes import box_fields
from carla_sensor_sim.server.state import StateRecords
from carla_sensor_sim.server.streams import Stream, Streams
from carla_sensor_sim.wire.encounters import ActorRecord
from carla_sensor_sim.wire.registry import CARLA_SENSORS
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint
from carla_sensor_sim.world.traffic_actors import TrafficSign
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.world import World

Kind = TypeVar("Kind", bound=Actor)

MAX_ANCESTORS = 16
_MADE_IN_THE_CLIENT = "sensor.other.lane_invasion"
_TRANSMITTERS = ("sensor.other.v2x", "sensor.other.v2x_custom")
_ORPHANS_KEPT = 4096

_log = logging.getLogger(__name__)


class ServerEpisode:
    """A sensor measures only while a client listens. A radio always does, since others may hear it."""

    def __init__(self, id: int, map_name: str, world: World, streams: Streams) -> None:
        self.id, self.map_name, self.world = id, map_name, world
        self.manager, self.level = SensorManager(), Level(world)
        self.manager._measures_at_once = world._physics.lets_fall = True  # As in CARLA.
        self._signs, self._triggers = SignsPassed(world), FrictionTriggers(world)
        self._fittings: dict[int, Fittings] = {}
        self._stood_in_for: dict[int, str] = {}
        self._is_rendering = True
        self._streams = streams
        self._sensors: dict[int, Stream] = {}
        self._records: StateRecords | None = None
        self.crowd = Crowd(world)
        self._orphans: collections.deque[int] = collections.deque(maxlen=_ORPHANS_KEPT)

    @functools.cached_property
    def opendrive(self) -> str:
        return text_for_client(self.world.get_map())

    @functools.cached_property
    def spawn_points(self) -> list[Any]:
        return [[[*point.location], [*point.rotation]] for point in SPAWN_POINTS[self.world.get_map()]]

    def actor(self, actor_id: int, kind: type[Kind]) -> Kind:
        actor = self.world.get_actor(actor_id)
        if actor is None:
            raise InputError(f"no actor {actor_id}: it was destroyed, or belongs to an earlier world")
        if not isinstance(actor, kind):
            raise InputError(f"{actor} is not a {kind.__name__}")
        return actor

    def spawn(
        self,
        blueprint: ActorBlueprint,
        transform: Transform,
        parent_id: int | None = None,
        may_overlap: bool = False,
    ) -> Actor:
        parent = None if parent_id is None else self.actor(parent_id, Actor)
        if _generations(parent) > MAX_ANCESTORS:
            raise InputError(f"cannot spawn {blueprint.id}: attachments nest {MAX_ANCESTORS} deep at most")
        sensor = stand_ins.sensor_for(blueprint)
        if sensor.id in CARLA_SENSORS and sensor.id != _MADE_IN_THE_CLIENT:
            actor = self.manager.spawn_sensor(self.world, sensor, transform, parent)
            self._stood_in_for[actor.id] = blueprint.id
            self._sensors[actor.id] = self._streams.open(str(actor), functools.partial(self._listen, actor))
            self._listen(actor, False)
        else:
            figures = trigger_figures(blueprint) if blueprint.id == TRIGGER else None
            may_overlap |= blueprint.id.startswith("static.")  # CARLA refuses no prop.
            actor = self.world._spawn(blueprint, transform, parent, stand_ins.body_of(blueprint), may_overlap)
            if figures:
                self._triggers.add(actor, *figures)
            if stand_ins.is_fixed(blueprint):
                actor.set_simulate_physics(False)
                actor.set_transform(transform)
        self._records = None
        return actor

    def fittings(self, vehicle_id: int) -> Fittings:
        vehicle = self.actor(vehicle_id, Vehicle)
        return self._fittings.setdefault(vehicle_id, Fittings(vehicle))

    def destroy(self, actor_id: int) -> None:
        # In CARLA it would have outlived its parent, so scripts destroy it too.
        if actor_id in self._orphans:
            self._orphans.remove(actor_id)
            return
        actor, before = self.actor(actor_id, Actor), self.world.get_actors()
        if not actor.destroy():
            raise InputError(f"{actor} is part of the world, so it cannot be destroyed")
        self._records = None
        for gone in [each for each in before if not each.is_alive]:
            self._signs.forget(gone.id)
            self._fittings.pop(gone.id, None)
            self._stood_in_for.pop(gone.id, None)
            if gone.id in self._sensors:
                self._streams.close(self._sensors.pop(gone.id))
            if gone is not actor:
                self._orphans.append(gone.id)

    def callback_left(self, actor_id: int) -> float:
        """Seconds for which a client may still be saving this actor's last picture or scan."""
        stream = self._sensors.get(actor_id)
        is_bulky = stream and not self.actor(actor_id, Actor).type_id.startswith("sensor.other.")
        return stream.callback_left if stream and is_bulky else 0.0

    def set_step(self, seconds: float) -> None:
        """Refuses a step that would make some sensor's measurement too large."""
        before = self.world.get_settings()
        if seconds == before.fixed_delta_seconds:
            return
        self.world.apply_settings(dataclasses.replace(before, fixed_delta_seconds=seconds))
        try:
            for sensor in self.world.get_actors(self._sensors):
                SensorManager().listen(self.world, sensor)
        except InputError:
            self.world.apply_settings(before)
            raise

    def set_rendering(self, is_rendering: bool) -> None:
        if is_rendering != self._is_rendering:
            self._is_rendering = is_rendering
            for sensor in self.world.get_actors(self._sensors):
                self._listen(sensor, self._sensors[sensor.id].is_wanted)

    def remove_departed(self) -> None:
        for walker in self.crowd.take_departed():
            self.destroy(walker.id)
            self._orphans.append(walker.id)

    def tick(self, backlog: int) -> None:
        frame = self.world.frame
        self.level.before_tick()
        self._triggers.before_tick()
        try:
            measurements = self.manager.tick(self.world)
        except InputError:
            if self.world.frame != frame:
                raise
            # Time counted at an earlier step has made a measurement too long. `set_step` tried fresh timers.
            for sensor in filter(self.manager.is_listening, self.world.get_actors(self._sensors)):
                self.manager.stop(sensor)
                self.manager.listen(self.world, sensor)
            measurements = self.manager.tick(self.world)
        self._signs.after_tick()
        for measurement in measurements:
            if (stream := self._sensors[measurement.sensor_id]).is_wanted:
                stream.publish(release.message_parts(measurement, self._event_fields), backlog)

    def actor_records(self) -> bytes:
        self._records = self._records or StateRecords(self.world, self._signs)
        return self._records.packed()

    def fields(self, actor: Actor) -> list[Any]:
        """The protocol's description of an actor. The client takes a sign's box for its trigger volume."""
        stream = self._sensors.get(actor.id)
        return [
            actor.id,
            actor.parent.id if actor.parent else 0,
            catalogue.description(self._stood_in_for.get(actor.id, actor.type_id), actor.attributes),
            box_fields(
                actor.trigger_volume if isinstance(actor, TrafficSign) else actor.bounding_box, actor.id
            ),
            bytes(map(int, actor.semantic_tags)),
            self._streams.token(stream) if stream else b"",
        ]

    def close(self) -> None:
        for stream in self._sensors.values():
            self._streams.close(stream)

    def _event_fields(self, record: ActorRecord) -> list[Any]:
        if actor := self.world.get_actor(record.id):
            return self.fields(actor)
        description = catalogue.description(record.type_id, {})
        return [0, 0, description, box_fields(record.bounding_box), bytes(record.semantic_tags), b""]

    def _listen(self, sensor: Actor, is_wanted: bool) -> None:
        if is_wanted and not self._is_rendering and sensor.type_id.startswith("sensor.camera."):
            _log.warning("%s sends no pictures while no_rendering_mode is on", sensor)
            is_wanted = False
        if is_wanted:
            self.manager.listen(self.world, sensor)
        elif sensor.type_id not in _TRANSMITTERS:
            self.manager.stop(sensor)


def _generations(actor: Actor | None) -> int:
    return 1 + _generations(actor.parent) if actor else 0
