"""Writes a frame of CARLA's log format for each tick."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import time
from typing import BinaryIO

import numpy as np

from carla_sensor_sim.geometry.transform import BoundingBox
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import MEBIBYTE
from carla_sensor_sim.server.episode import ServerEpisode
from carla_sensor_sim.server.recording import packets
from carla_sensor_sim.server.recording.log_file import MAX_BYTES, MAX_FRAMES
from carla_sensor_sim.server.recording.packets import (
    CENTIMETRES,
    FRAME,
    NO_ACTOR,
    ActorClass,
    Creation,
    PacketKind,
    PhysicsRecord,
    packet,
    table_packet,
)
from carla_sensor_sim.server.state import STATE_RECORD
from carla_sensor_sim.world.actors import Actor, Walker
from carla_sensor_sim.world.traffic_actors import TrafficLight, TrafficSign
from carla_sensor_sim.world.vehicle import Vehicle

_CLASSES = (
    (Vehicle, ActorClass.VEHICLE),
    (Walker, ActorClass.WALKER),
    (TrafficLight, ActorClass.TRAFFIC_LIGHT),
    (TrafficSign, ActorClass.TRAFFIC_SIGN),
)


class LogWriter:
    """Each frame is flushed, so the file can be read at any time."""

    def __init__(self, episode: ServerEpisode, file: BinaryIO, additional_data: bool) -> None:
        self._episode, self._world, self._file = episode, episode.world, file
        self._has_additional_data = additional_data
        self._started = time.monotonic()
        self._frames = self._collisions = self._first_ns = self._last_offset = 0
        self._last_seconds = 0.0
        self._ids, self._classes = np.zeros(0, np.uint32), np.zeros(0, np.uint8)
        self._lamps: np.ndarray | None = None
        self._light_times: np.ndarray | None = None
        self._physics_controls: dict[Vehicle, object] = {}
        self._vehicles: list[Vehicle] = []
        file.write(packets.file_header(episode.map_name, int(time.time())))
        file.flush()

    def close(self) -> None:
        with contextlib.suppress(OSError):  # It has been reported, by the write that failed.
            self._file.close()

    def write_frame(self) -> None:
        file, records = self._file, np.frombuffer(self._episode.actor_records(), STATE_RECORD)
        if not self._frames:
            self._first_ns = self._world.elapsed_ns
        seconds = (self._world.elapsed_ns - self._first_ns) / 1e9
        created, events = self._events(records["id"])
        parts = [_frame_start(self._frames + 1, -1.0, seconds), *events, *self._states(records)]
        if self._has_additional_data:
            parts += self._additional_data(records, created)
        data, offset = b"".join([*parts, packet(PacketKind.FRAME_END)]), file.tell()
        if offset + len(data) > MAX_BYTES or self._frames == MAX_FRAMES:
            raise InputError(
                f"{file.name} is at the limit of {MAX_BYTES // MEBIBYTE} MiB or {MAX_FRAMES} frames"
            )
        if self._frames:  # Only now is it known how long the last frame lasted.
            file.seek(self._last_offset)
            file.write(_frame_start(self._frames, seconds - self._last_seconds, self._last_seconds))
            file.seek(0, os.SEEK_END)
        file.write(data)
        file.flush()
        self._frames, self._last_offset, self._last_seconds = self._frames + 1, offset, seconds

    def _events(self, ids: np.ndarray) -> tuple[list[Actor], list[bytes]]:
        """The new actors, and the packets of all that has happened."""
        created: list[Actor] = []
        gone = self._ids[:0]
        if not np.array_equal(ids, self._ids):
            actors, gone = self._world.get_actors(ids.tolist()), np.setdiff1d(self._ids, ids)
            created = self._world.get_actors(np.setdiff1d(ids, self._ids).tolist())
            self._ids, self._classes = ids.copy(), np.array([*map(_class_of, actors)], np.uint8)
            self._vehicles = [actor for actor in actors if isinstance(actor, Vehicle)]
        parents = {actor.id: actor.parent.id for actor in created if actor.parent}
        return created, [
            packets.creations_packet([_creation(actor, self._episode) for actor in created]),
            table_packet(PacketKind.DESTRUCTIONS, gone),
            table_packet(PacketKind.PARENTS, [*parents], [*parents.values()]),
            self._collisions_packet(),
        ]

    def _collisions_packet(self) -> bytes:
        """Each contact once. Parsers expect a hero to come first."""
        pairs = [
            sorted((contact.actor_id, contact.other_id or NO_ACTOR), key=lambda id: not self._is_hero(id))
            for contact in self._world.contacts
            if not contact.other_id or contact.actor_id < contact.other_id
        ]
        numbers = range(self._collisions, self._collisions + len(pairs))
        self._collisions += len(pairs)
        return table_packet(
            PacketKind.COLLISIONS, numbers, pairs, [[*map(self._is_hero, pair)] for pair in pairs]
        )

    def _is_hero(self, actor_id: int) -> bool:
        actor = self._world.get_actor(actor_id)
        return actor is not None and actor.attributes.get("role_name") == "hero"

    def _states(self, records: np.ndarray) -> list[bytes]:
        moving, lights = (
            records[self._classes <= ActorClass.WALKER],
            self._of(records, ActorClass.TRAFFIC_LIGHT),
        )
        cars, walkers = self._of(records, ActorClass.VEHICLE), self._of(records, ActorClass.WALKER)
        poses = moving["location"] * CENTIMETRES, np.roll(moving["rotation"], 1, axis=1)
        controls = (cars[name] for name in ("id", "steer", "throttle", "brake", "hand_brake", "gear"))
        return [
            table_packet(PacketKind.POSES, moving["id"], *poses),
            table_packet(
                PacketKind.TRAFFIC_LIGHTS, *(lights[name] for name in ("id", "frozen", "elapsed", "state"))
            ),
            table_packet(PacketKind.CONTROLS, *controls),
            table_packet(PacketKind.WALKERS, walkers["id"], walkers["walking_speed"]),
            table_packet(
                PacketKind.VEHICLE_LIGHTS, cars["id"], [*map(Vehicle.get_light_state, self._vehicles)]
            ),
            self._lamps_packet(),
        ]

    def _lamps_packet(self) -> bytes:
        lamps = self._episode.level.street_lights.lamps
        rows = np.arange(len(lamps)) if self._lamps is None else np.flatnonzero(lamps != self._lamps)
        if not len(rows):
            return b""
        self._lamps, lamps = lamps.copy(), lamps[rows]
        colors = np.column_stack([lamps["color"] / 255, np.ones(len(rows))])
        return table_packet(
            PacketKind.STREET_LAMPS, rows + 1, lamps["lumens"], colors, lamps["on"], lamps["group"]
        )

    def _additional_data(self, records: np.ndarray, created: list[Actor]) -> list[bytes]:
        dynamic = records[np.isin(self._classes, (ActorClass.VEHICLE, ActorClass.WALKER))]
        boxes = {each.id: each.bounding_box for each in created if not isinstance(each, TrafficSign)}
        volumes = {each.id: _trigger_volume(each) for each in created if isinstance(each, TrafficSign)}
        tuned = [
            car for car in self._vehicles if self._physics_controls.get(car, ()) is not car._physics_control
        ]
        self._physics_controls.update((car, car._physics_control) for car in tuned)
        lights, before = self._of(records, ActorClass.TRAFFIC_LIGHT), self._light_times
        self._light_times = lights["light_times"]
        retimed = lights if before is None else lights[(lights["light_times"] != before).any(axis=1)]
        return [
            table_packet(PacketKind.VELOCITIES, dynamic["id"], dynamic["velocity"], dynamic["spin"]),
            _boxes_packet(PacketKind.BOXES, boxes),
            _boxes_packet(PacketKind.TRIGGER_VOLUMES, volumes) if volumes else b"",
            packet(PacketKind.PLATFORM_TIME, np.array(time.monotonic() - self._started, "<f8").tobytes()),
            packets.physics_packet([*map(_physics, tuned)]) if tuned else b"",
            table_packet(PacketKind.LIGHT_TIMES, retimed["id"], retimed["light_times"])
            if len(retimed)
            else b"",
        ]

    def _of(self, records: np.ndarray, actor_class: ActorClass) -> np.ndarray:
        return records[self._classes == actor_class]


def _frame_start(number: int, lasts_s: float, seconds: float) -> bytes:
    return packet(PacketKind.FRAME_START, FRAME.pack(number, lasts_s, seconds))


def _class_of(actor: Actor) -> ActorClass:
    if actor.type_id.startswith("sensor."):
        return ActorClass.SENSOR
    return next((actor_class for kind, actor_class in _CLASSES if isinstance(actor, kind)), ActorClass.OTHER)


def _creation(actor: Actor, episode: ServerEpisode) -> Creation:
    uid, type_id, attributes = episode.fields(actor)[2]
    pose = actor._mount if actor.parent else actor.get_transform()
    pitch, yaw, roll = pose.rotation
    typed = [(kind, name, value) for name, kind, value in attributes]
    return Creation(
        actor.id, _class_of(actor), [*pose.location * CENTIMETRES, roll, pitch, yaw], uid, type_id, typed
    )


def _trigger_volume(sign: TrafficSign) -> BoundingBox:
    """As in CARLA, its middle is in the world's frame."""
    volume = sign.trigger_volume
    return BoundingBox(sign.get_transform().transform(volume.location), volume.extent)


def _boxes_packet(kind: PacketKind, boxes: dict[int, BoundingBox]) -> bytes:
    sizes = np.reshape([[*box.location, *box.extent] for box in boxes.values()], (-1, 6)) * CENTIMETRES
    return table_packet(kind, [*boxes], sizes[:, :3], sizes[:, 3:])


def _physics(vehicle: Vehicle) -> PhysicsRecord:
    it = vehicle.get_physics_control()
    engine = (
        *(it.max_rpm, it.moi, it.damping_rate_full_throttle, it.damping_rate_zero_throttle_clutch_engaged),
        *(it.damping_rate_zero_throttle_clutch_disengaged, it.use_gear_autobox, it.clutch_strength),
        *(it.final_ratio, it.mass, it.drag_coefficient, *it.center_of_mass),
    )
    wheels = [(*dataclasses.astuple(wheel)[:-1], *wheel.position) for wheel in it.wheels]
    return PhysicsRecord(vehicle.id, engine, (it.torque_curve, it.forward_gears, it.steering_curve, wheels))
