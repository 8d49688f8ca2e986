"""The packet from which the client reads every actor's pose, motion and state, once a frame."""

from __future__ import annotations

import operator
import struct
from typing import Any, NamedTuple

import numpy as np

from carla_sensor_sim.server.fleet.signs import SignsPassed
from carla_sensor_sim.server.release import STATE_INDEX
from carla_sensor_sim.world.actors import Actor, BodyActor, Walker
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.traffic_actors import TrafficLight, TrafficSign
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.world import World

_HEADER = struct.Struct("<QQd24xQdf12xI")
# Some fields span others, and the kinds of actor share the bytes from 65 on.
# The client does not survive a record of another size.
_FIELDS: Any = {
    "id": ("<u4", 0),
    "activity": ("u1", 4),
    "motion": ("(15,)<f4", 5),
    "location": ("(3,)<f4", 5),
    "rotation": ("(3,)<f4", 17),
    "velocity": ("(3,)<f4", 29),
    "spin": ("(3,)<f4", 41),
    "throttle": ("<f4", 65),
    "steer": ("<f4", 69),
    "brake": ("<f4", 73),
    "hand_brake": ("u1", 77),
    "reverse": ("u1", 78),
    "gear": ("<i4", 80),
    "speed_limit": ("<f4", 84),
    "light_ahead": ("u1", 88),
    "is_at_light": ("u1", 89),
    "light_id": ("<u4", 90),
    "walking": ("(4,)<f4", 65),
    "walking_speed": ("<f4", 77),
    "signal_id": ("S32", 65),
    "light_times": ("(3,)<f4", 97),
    "elapsed": ("<f4", 109),
    "pole": ("<u4", 113),
    "frozen": ("u1", 117),
    "state": ("u1", 118),
}
STATE_RECORD = np.dtype(_FIELDS)
_ACTIVE = 1
_PEDALS = ("throttle", "steer", "brake", "hand_brake", "reverse")
_pedals_of = operator.attrgetter(*_PEDALS)
_CONTROLLER = "controller.ai.walker"
NEW_MAP, NEW_LIGHTS = 1, 2
"""Flags that make a client ask again."""


def state_header(world: World, episode_id: int, step: float, wall_time: float, flags: int) -> bytes:
    return _HEADER.pack(STATE_INDEX, world.frame, world.elapsed_seconds, episode_id, wall_time, step, flags)


class _Group(NamedTuple):
    """Some actors, and the place of each among the records."""

    actors: list[Any]
    places: np.ndarray


class StateRecords:
    """For as long as no actor comes or goes. What never changes is written once, and the rest by column."""

    def __init__(self, world: World, signs: SignsPassed) -> None:
        self._world, self._signs, self._actors = world, signs, world.get_actors()
        self._records = records = np.zeros(len(self._actors), STATE_RECORD)
        records["id"], records["activity"] = [actor.id for actor in self._actors], _ACTIVE
        free = [actor for actor in self._of_kind(BodyActor).actors if not actor.parent]
        signals = self._of_kind(TrafficSign)
        self._vehicles, self._walkers, self._lights = map(self._of_kind, (Vehicle, Walker, TrafficLight))
        self._body_places = records["id"].searchsorted(world._physics.bodies.rows["id"])
        self._controllers = self._group(
            [each for each in self._actors if each.type_id == _CONTROLLER and isinstance(each.parent, Walker)]
        )
        self._controlled = self._group([each.parent for each in self._controllers.actors])
        apart = {*free, *signals.actors, *self._controllers.actors}
        self._others = self._group([actor for actor in self._actors if actor not in apart])
        self._write("motion", signals, list(map(_motion, signals.actors)))
        ids = [
            each.get_opendrive_id().encode()[:31].decode(errors="ignore").encode() for each in signals.actors
        ]
        self._write("signal_id", signals, ids)
        self._write("pole", self._lights, [light.get_pole_index() for light in self._lights.actors])

    def packed(self) -> bytes:
        motion, bodies = self._records["motion"], self._world._physics.bodies.rows
        self._write_lights()
        if len(bodies):
            motion[self._body_places] = _motions(bodies)
            controls = (walker._control for walker in self._walkers.actors)
            self._write("walking", self._walkers, [(*each.direction, each.speed) for each in controls])
        if self._vehicles.actors:
            self._write_vehicles(bodies[bodies["wheeled"]])
        self._write("motion", self._others, list(map(_motion, self._others.actors)))
        motion[self._controllers.places] = motion[self._controlled.places]
        return self._records.tobytes()

    def _write_lights(self) -> None:
        lights = self._lights.actors
        times = [(each.get_green_time(), each.get_yellow_time(), each.get_red_time()) for each in lights]
        self._write("light_times", self._lights, times)
        self._write("elapsed", self._lights, [light.get_elapsed_time() for light in lights])
        self._write("frozen", self._lights, [light.is_frozen() for light in lights])
        self._write("state", self._lights, [int(light.state) for light in lights])

    def _write_vehicles(self, bodies: np.ndarray) -> None:
        records, (vehicles, places), signs = self._records, self._vehicles, self._signs
        table = np.array(
            [
                (*_pedals_of(car._control), signs.limit_kph(car.id), signs.must_stop(car.id))
                for car in vehicles
            ]
        )
        for field, column in zip((*_PEDALS, "speed_limit"), table.T, strict=False):
            records[field][places] = column
        reverse, must_stop = records["reverse"][places].astype(int), table[:, -1]
        records["gear"][places] = 1 - 2 * reverse
        states = np.where(must_stop, TrafficLightState.Red, TrafficLightState.Green)
        ids = np.zeros(len(places))
        at_lights, lights = self._world._static.zones.lights_at(bodies)
        lights = self._lights.places[lights]
        states[at_lights], ids[at_lights] = records["state"][lights], records["id"][lights]
        records["light_ahead"][places], records["light_id"][places] = states, ids
        records["is_at_light"][places] = ids > 0

    def _of_kind(self, kind: type[Actor]) -> _Group:
        return self._group([actor for actor in self._actors if isinstance(actor, kind)])

    def _group(self, actors: list[Any]) -> _Group:
        return _Group(actors, self._records["id"].searchsorted([actor.id for actor in actors]))

    def _write(self, field: str, group: _Group, values: list[Any]) -> None:
        if values:
            self._records[field][group.places] = values


def _motion(actor: Actor) -> tuple[float, ...]:
    pose, spin = actor.get_transform(), actor.get_angular_velocity()
    return (*pose.location, *pose.rotation, *actor.get_velocity(), *spin, *actor.get_acceleration())


def _motions(bodies: np.ndarray) -> np.ndarray:
    """(N, 15): `_motion` of each of (N,) `BODY`."""
    pitch, pitching, rolling = bodies["pitch"], bodies["pitch_rate"], bodies["roll_rate"]
    cos_yaw, sin_yaw, level_rolling = bodies["cos_yaw"], bodies["sin_yaw"], rolling * np.cos(pitch)
    spin = (
        pitching * sin_yaw - level_rolling * cos_yaw,
        -pitching * cos_yaw - level_rolling * sin_yaw,
        bodies["yaw_rate"] - rolling * np.sin(pitch),
    )
    columns = [
        *(bodies["x"], bodies["y"], bodies["z"] + bodies["origin_height"]),
        *(np.degrees(pitch), bodies["yaw_deg"], np.degrees(bodies["roll"])),
        *(
            bodies["vx"],
            bodies["vy"],
            bodies["vz"],
            *np.degrees(spin),
            bodies["ax"],
            bodies["ay"],
            bodies["az"],
        ),
    ]
    return np.array(columns).T + 0.0  # Adding zero turns -0.0 into 0.0.
