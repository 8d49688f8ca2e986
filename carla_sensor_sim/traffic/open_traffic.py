"""Background traffic that starts empty, and whose vehicles come and go as a scenario says."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from carla_sensor_sim.traffic.background import population, tables
from carla_sensor_sim.traffic.background.forecast import pose_along
from carla_sensor_sim.traffic.background_traffic import Traffic
from carla_sensor_sim.traffic.settings import MAX_ROAD_USERS, TrafficSettings
from carla_sensor_sim.world.actors import BodyActor
from carla_sensor_sim.world.assets.models import MODELS
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.world import World

_LEAST_GAP_M, _LEAST_GAP_S = 2.0, 0.5
_SIDE_ROOM_M = 0.3
_SPREAD = 0.02
"""Metres to the side for each metre away, within which a body may be in the same lane of a bend."""
_ANY_LIMIT = 100.0
_LANE_CHANGE_M = 20.0


class OpenTraffic(Traffic):
    """It also drives vehicles that others own, and gives those back where it would remove one of its own."""

    def __init__(self, world: World, seed: int, taken_names: frozenset[str]) -> None:
        super().__init__(world, TrafficSettings(), seed, None, taken_names)
        self.points, self.random = self._network.roads.points, self._random
        links = self._network.roads.links[self.points["link"]]
        self._along = (np.arange(len(links)) - links["first_point"]) * links["spacing"]
        self._to_line = np.where(
            links["first_movement"] < links["end_movement"], links["length"] - self._along, np.inf
        )
        self.is_open = ~links["is_movement"] & (self._to_line > tables.LARGE[0] / 2 + 1.0)
        """(N,) bool: whether a vehicle may enter at each of `points`."""
        self._heeded: dict[int, bool] = {}

    def bodies(self) -> np.ndarray:
        """(N,) `BODY`: a copy of those of its own vehicles."""
        return self._find_bodies()[self._arrays.rows]

    def kind_of(self, actor_id: int) -> str:
        return self.names[actor_id].rpartition("_")[0]

    def remove(self, actor_id: int) -> None:
        self._actors[self.names[actor_id]].destroy()

    def heed(self, by_id: Mapping[int, bool]) -> None:
        """Whether drivers see these bodies, in place of the rule that they see what is solid."""
        if by_id != self._heeded:
            self._heeded, self._bodies = dict(by_id), None

    def admit(
        self,
        tried: np.ndarray,
        speed: float | None,
        kind: str,
        blueprint: str = "",
        size: tuple[float, float, float] | None = None,
    ) -> int:
        """Lets a vehicle in at the first of some points that has room. Returns its id, or else 0."""
        vehicle, drawn = population.draw_vehicle(kind, self._random)
        length, width = size[:2] if size else (MODELS[drawn].length, 2 * vehicle["half_width"][0])
        self._fit(vehicle[0], length, width, speed)
        for index in tried.tolist() if len(self.names) < MAX_ROAD_USERS else ():
            self._put(vehicle[0], index, math.inf if speed is None else speed)
            stopping = population.stopping_speed(self._to_line[index] - length / 2 - 1.0, self._grip)
            vehicle["speed"] = min(vehicle["speed"][0], stopping)
            if not self._has_room(self.points[index], vehicle[0]):
                continue
            roads = self._network.roads
            pose = np.array(pose_along(roads.points, roads.links, vehicle, 0, 0.0))
            sides = {"length": length, "width": width} | ({"height": size[2]} if size else {})
            if actor_id := self._spawn(kind, blueprint or drawn, pose, float(vehicle["speed"][0]), **sides):
                self._enrol(vehicle[0], actor_id)
                return actor_id
        return 0

    def take_over(
        self, actor: BodyActor, speed: float, wanted_speed: float | None, changes_lanes: bool
    ) -> bool:
        """Drives another's vehicle from where it is. False if it faces along no lane."""
        body = actor._body
        if not isinstance(actor, Vehicle) or (index := self._point_under(body)) is None:
            return False
        vehicles, point = population.draw_vehicle("car", self._random)[0], self.points[index]
        vehicle, x, y = vehicles[0], body["x"] - point["x"], body["y"] - point["y"]
        self._fit(vehicle, 2 * body["half_length"], 2 * body["half_width"], wanted_speed)
        self._put(vehicle, index, speed)
        vehicle["s"] += x * point["cos"] + y * point["sin"]
        vehicle["speed"], vehicle["shift"] = speed, y * point["cos"] - x * point["sin"]
        vehicle["shift_from"], vehicle["shift_length"] = vehicle["s"], _LANE_CHANGE_M + 2 * speed
        if not changes_lanes:
            vehicle["until_choice"] = math.inf
        self._enrol(vehicle, actor.id)
        return True

    def drives(self, actor_id: int) -> bool:
        return actor_id in self._vehicle_ids

    def release(self, actor_id: int) -> None:
        self._vehicle_ids[self._vehicle_ids == actor_id], self._bodies = 0, None

    def _fit(self, vehicle: tables.Record, length: float, width: float, speed: float | None) -> None:
        vehicle["half_length"], vehicle["half_width"] = length / 2, width / 2
        vehicle["is_large"] |= length > tables.SMALL[0] or width > tables.SMALL[1]
        if speed:
            vehicle["top_speed"], vehicle["speed_share"] = speed, _ANY_LIMIT

    def _put(self, vehicle: tables.Record, index: int, speed: float) -> None:
        roads, link = self._network.roads, self.points["link"][index]
        population.put_on(
            roads, vehicle, link, min(self._along[index], roads.links["length"][link] - 1e-6), speed
        )

    def _has_room(self, point: tables.Record, vehicle: tables.Record) -> bool:
        """Whether it could slow gently for all ahead in its lane, and all behind could for it."""
        bodies, speed = self._world._physics.bodies.rows, vehicle["speed"]
        x, y, cos, sin = bodies["x"] - point["x"], bodies["y"] - point["y"], point["cos"], point["sin"]
        ahead, aside, along = x * cos + y * sin, y * cos - x * sin, bodies["vx"] * cos + bodies["vy"] * sin
        reach = vehicle["half_width"] + bodies["half_width"] + _SIDE_ROOM_M
        is_in_line = abs(aside) < reach + _SPREAD * abs(ahead) * (along >= 0)
        follower, leader = (
            np.where(ahead > 0, speed, along).clip(0),
            np.where(ahead > 0, along, speed).clip(0),
        )
        braking = (follower**2 - leader**2).clip(0) / population.stopping_speed(1.0, self._grip) ** 2
        gap = abs(ahead) - vehicle["half_length"] - bodies["half_length"]
        is_near = gap < _LEAST_GAP_M + _LEAST_GAP_S * follower + braking
        return not (is_in_line & is_near & (abs(bodies["z"] - point["z"]) < 3.0 + 0.1 * abs(ahead))).any()

    def _enrol(self, vehicle: tables.Record, actor_id: int) -> None:
        self._find_bodies()
        users = self.users
        if users.vehicles["is_present"].all():
            count, more = len(users.vehicles), max(len(users.vehicles), 8)
            self._vehicle_ids = np.append(self._vehicle_ids, np.zeros(more, np.int64))
            self.users = users = users._replace(
                vehicles=_grown(users.vehicles, more),
                occupants=_grown(users.occupants, 2 * more),
                occupant_keys=_grown(users.occupant_keys, 2 * more),
                occupant_order=np.append(users.occupant_order, np.arange(2 * count, 2 * (count + more))),
                changed=_grown(users.changed, more),
            )
        slot = users.vehicles["is_present"].argmin()
        users.vehicles[slot], self._vehicle_ids[slot], self._bodies = vehicle, actor_id, None

    def _externals_among(self, rows: np.ndarray) -> np.ndarray:
        is_external = super()._externals_among(rows)
        for actor_id, is_heeded in self._heeded.items():
            is_external[rows["id"] == actor_id] = is_heeded
        return is_external & ~np.isin(rows["id"], self._vehicle_ids)

    def _remove_and_insert(self) -> None:
        while self._leaving:
            actor = self._leaving.pop()
            if actor.id in self.names:
                actor.destroy()
            else:
                self.release(actor.id)


def _grown(table: np.ndarray, more: int) -> np.ndarray:
    grown = np.zeros(len(table) + more, table.dtype)
    grown[: len(table)] = table
    return grown
