"""Moves the world as a recording says, one tick at a time."""

from __future__ import annotations

import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.server.episode import ServerEpisode
from carla_sensor_sim.server.level.street_lights import LampSetting
from carla_sensor_sim.server.recording.cast import ReplayCast, pose_from
from carla_sensor_sim.server.recording.log_file import LogFile, LogFrame
from carla_sensor_sim.server.recording.packets import CENTIMETRES, ActorClass, Creation, PacketKind
from carla_sensor_sim.world.actors import MAX_SPEED, BodyActor, Walker
from carla_sensor_sim.world.control import VehicleControl, WalkerControl
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.traffic_actors import TrafficLight
from carla_sensor_sim.world.vehicle import Vehicle

_ROUNDING = 1e-6  # Seconds.
_TELEPORT_SPEED = 120.0  # m/s. Whatever was recorded moving faster was put there.
_STANCE = {"z": "vz", "roll": "roll_rate", "pitch": "pitch_rate"}  # Fields of a body, and their rates.
_STATES = (PacketKind.CONTROLS, PacketKind.WALKERS, PacketKind.VEHICLE_LIGHTS, PacketKind.TRAFFIC_LIGHTS)


@dataclass
class ReplaySettings:
    """The time factor acts at once, and the others from the next replay."""

    time_factor: float = 1.0
    ignores_hero: bool = False
    ignores_spectator: bool = True


class ReplayRequest(NamedTuple):
    """A negative start counts from the end, and a duration of 0 runs to the end."""

    start_s: float
    duration_s: float
    follow_id: int
    offset: Transform
    """Of the spectator from the actor that it follows."""
    with_sensors: bool


class Replayer:
    """Replayed bodies glide, so they have the velocity of their motion and push aside what is in the way."""

    def __init__(
        self,
        episode: ServerEpisode,
        log: LogFile,
        request: ReplayRequest,
        settings: ReplaySettings,
        cast: ReplayCast,
    ) -> None:
        self._episode, self._world, self._log, self._cast = episode, episode.world, log, cast
        self._request, self._settings = request, settings
        self._ignores_hero, self._ignores_spectator = settings.ignores_hero, settings.ignores_spectator
        start, duration = request.start_s, request.duration_s
        self.now_s = min(max(start + log.duration if start < 0 else start, 0.0), log.duration)
        self.end_s = min(self.now_s + duration, log.duration) if duration > 0 else log.duration
        self._next_frame = 0
        self._applied: dict[PacketKind, np.ndarray] = {}
        self._rows = np.zeros(0, np.int64)
        self._starts = self._goals = np.zeros((0, len(_STANCE)))
        self._recorded_ids = self._body_ids = np.zeros(0, np.int64)
        self._spectator_ids: list[int] = []
        self._were_lights_frozen = self._world._light_clock.is_frozen
        self._has_lights = False
        self._move(0.0)
        self._world._after_step = self._arrive

    @property
    def is_over(self) -> bool:
        return self.now_s >= self.end_s - _ROUNDING

    def advance(self, step_s: float) -> None:
        """Sets up the next tick."""
        self.now_s = min(self.now_s + step_s * self._settings.time_factor, self.end_s)
        self._move(step_s)

    def finish(self) -> None:
        """As in CARLA, the actors stand where they are, with physics on and no pedal pressed."""
        self._world._after_step = None
        for actor in self._cast.actors.values():
            if isinstance(actor, BodyActor) and actor.is_alive and not actor.parent:
                actor.set_simulate_physics(False)  # It takes the velocity away.
                actor.set_simulate_physics(actor not in self._cast.fixed)
                if isinstance(actor, Vehicle):
                    actor.apply_control(VehicleControl())
                elif isinstance(actor, Walker):
                    actor.apply_control(WalkerControl())
        if self._has_lights:
            self._world.freeze_all_traffic_lights(self._were_lights_frozen)
            self._world.reset_all_traffic_lights()

    def _move(self, step_s: float) -> None:
        """With no step, everything is put in its place at once."""
        index = max(bisect.bisect_right(self._log.times, self.now_s + _ROUNDING) - 1, 0)
        self._play_events(index)
        frame = self._log[index]
        ids, poses = _poses_at(frame, self._log[min(index + 1, len(self._log) - 1)], self.now_s)
        self._glide(ids, poses, step_s)
        spectator = self._world.get_spectator()
        for row in np.flatnonzero(np.isin(ids, self._spectator_ids)):
            spectator.set_transform(pose_from(poses[row].tolist()))
        if not step_s:
            self._follow()
        for kind in _STATES:
            self._apply_states(kind, frame.table(kind))

    def _play_events(self, index: int) -> None:
        """Up to that frame. An actor that has come and gone meanwhile is never spawned."""
        created: dict[int, Creation] = {}
        parents: dict[int, int] = {}
        has_changed = not self._next_frame
        for frame in map(self._log.__getitem__, range(self._next_frame, index + 1)):
            created.update((each.id, each) for each in frame.creations())
            parents.update(frame.table(PacketKind.PARENTS).tolist())
            for id in frame.table(PacketKind.DESTRUCTIONS)["id"].tolist():
                created.pop(id, None)
                self._cast.remove(id)
                has_changed = True
            self._episode.level.street_lights.apply(_lamp_settings(frame))
        self._next_frame = index + 1
        for id in sorted(created):  # A parent is older than its child.
            if id not in self._cast.actors and self._is_wanted(created[id]):
                self._cast.add(created[id], parents.get(id))
        if has_changed or created:
            self._index_cast()

    def _is_wanted(self, creation: Creation) -> bool:
        if creation.type_id == "spectator":
            return not self._ignores_spectator
        if creation.type_id.startswith("sensor."):
            return self._request.with_sensors
        is_hero = creation.actor_class != ActorClass.SENSOR and creation.values.get("role_name") == "hero"
        return not (is_hero and self._ignores_hero)

    def _index_cast(self) -> None:
        actors = self._cast.actors
        pairs = [
            (id, each.id) for id, each in actors.items() if isinstance(each, BodyActor) and not each.parent
        ]
        self._recorded_ids, self._body_ids = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
        self._spectator_ids = [id for id, each in actors.items() if each is self._world.get_spectator()]
        self._applied.clear()
        if any(isinstance(each, TrafficLight) for each in actors.values()):
            self._has_lights = True
            self._world.freeze_all_traffic_lights(True)

    def _glide(self, ids: np.ndarray, poses: np.ndarray, step_s: float) -> None:
        table = self._world._physics.bodies
        _, chosen, places = np.intersect1d(ids, self._recorded_ids, return_indices=True)
        rows = table.rows_of(self._body_ids[places]) if len(table.rows) else np.full(len(places), -1)
        rows, poses = rows[rows >= 0], poses[chosen[rows >= 0]]  # A client may have destroyed some.
        bodies, goals = table.rows, poses / (*[CENTIMETRES] * 3, 1, 1, 1)
        goals[:, 2] -= bodies["origin_height"][rows]
        ways = goals[:, :3] - np.column_stack([bodies[axis][rows] for axis in "xyz"])
        reach = step_s * min(_TELEPORT_SPEED * max(self._settings.time_factor, 1.0), MAX_SPEED)
        is_jump = np.linalg.norm(ways, axis=1) >= reach
        for id, pose in zip(bodies["id"][rows[is_jump]].tolist(), poses[is_jump].tolist(), strict=True):
            self._episode.actor(id, BodyActor).set_transform(pose_from(pose))
        rows, goals, ways = rows[~is_jump], goals[~is_jump], ways[~is_jump]
        self._rows, self._goals = rows, np.column_stack([goals[:, 2], np.radians(goals[:, 3:5])])
        self._starts = np.column_stack([bodies[name][rows] for name in _STANCE])
        if len(rows):
            bodies["goal_x"][rows], bodies["goal_y"][rows], bodies["goal_yaw_deg"][rows] = goals[
                :, (0, 1, 5)
            ].T
            bodies["goal_vx"][rows], bodies["goal_vy"][rows] = ways[:, :2].T / step_s
            bodies["gliding"][rows] = True

    def _arrive(self) -> None:
        """A glide follows the ground, and the recording knows better how each body stood on it."""
        bodies, rows = self._world._physics.bodies.rows, self._rows
        step_s = self._world.delta_seconds
        for (name, rate), start, goal in zip(_STANCE.items(), self._starts.T, self._goals.T, strict=True):
            bodies[name][rows], bodies[rate][rows] = goal, (goal - start) / step_s
        bodies["az"][rows] = (bodies["vz"][rows] - bodies["tick_vz"][rows]) / step_s
        self._follow()

    def _follow(self) -> None:
        followed = self._cast.actors.get(self._request.follow_id)
        if followed and followed.is_alive:
            self._world.get_spectator()._mount = followed.get_transform().compose(self._request.offset)

    def _apply_states(self, kind: PacketKind, rows: np.ndarray) -> None:
        """Only those that differ from the last frame's."""
        before, self._applied[kind] = self._applied.get(kind), rows
        if before is not None and len(before) == len(rows):
            names = ["id", "state"] if kind is PacketKind.TRAFFIC_LIGHTS else [*(rows.dtype.names or ())]
            rows = rows[rows[names] != before[names]]
        for id, *values in rows.tolist():
            actor = self._cast.actors.get(id)
            if not (actor and actor.is_alive):
                continue
            if kind is PacketKind.CONTROLS and isinstance(actor, Vehicle):
                steer, throttle, brake, hand_brake, gear = values
                actor.apply_control(VehicleControl(throttle, steer, brake, bool(hand_brake), gear < 0))
            elif kind is PacketKind.VEHICLE_LIGHTS and isinstance(actor, Vehicle):
                actor.set_light_state(values[0])
            elif kind is PacketKind.WALKERS and isinstance(actor, Walker):
                heading = actor.get_transform().get_forward_vector()
                actor.apply_control(WalkerControl(heading, min(abs(values[0]), MAX_SPEED)))
            elif kind is PacketKind.TRAFFIC_LIGHTS and isinstance(actor, TrafficLight):
                actor.set_state(TrafficLightState(min(values[2], TrafficLightState.Unknown)))


def _poses_at(frame: LogFrame, following: LogFrame, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """(N,) ids and (N, 6) poses as in a log, between two frames. What jumps waits for the second."""
    first, second = frame.table(PacketKind.POSES), following.table(PacketKind.POSES)
    poses, later = (np.hstack([each["location"], each["rotation"]]).astype(float) for each in (first, second))
    span = following.seconds - frame.seconds
    if span > 0 and seconds - frame.seconds > _ROUNDING:
        _, rows, later_rows = np.intersect1d(first["id"], second["id"], return_indices=True)
        change = later[later_rows] - poses[rows]
        change[:, 3:] = (change[:, 3:] + 180) % 360 - 180
        change[np.linalg.norm(change[:, :3], axis=1) > _TELEPORT_SPEED * CENTIMETRES * span] = 0
        poses[rows] += change * (seconds - frame.seconds) / span
        poses[:, 3:] = (poses[:, 3:] + 180) % 360 - 180
    return first["id"], poses


def _lamp_settings(frame: LogFrame) -> list[LampSetting]:
    return [
        LampSetting(id, lumens, group, np.rint(np.clip(color[:3], 0, 1) * 255).tolist(), bool(on))
        for id, lumens, color, on, group in frame.table(PacketKind.STREET_LAMPS).tolist()
    ]
