"""What a stage's sensors cover and return, and what the policy tracks, a few times a second."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from carla_aeb_braking.aeb_core import CRUISE
from carla_aeb_braking.evaluation.observed_row import ObservedRow
from carla_aeb_braking.evaluation.report.recording import FieldOfView, Returns, Sensed
from carla_aeb_braking.evaluation.report.returns import thin
from carla_aeb_braking.policies.contract import Track
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.scenario.ground_truth.sight import half_horizontal_fov
from carla_sensor_sim.wire.lidar import LidarScan, Scan
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.wire.radar import RadarScan

if TYPE_CHECKING:
    from carla_sensor_sim.scenario.stage import Stage

CALM_PERIOD_S, URGENT_PERIOD_S, URGENT_TTC_S = 0.25, 0.1, 3.0
MAX_TRACKS = 10
"""Besides those on an actor, and the policy's target."""
_TURN_S = 0.1  # A lidar that turns at 10 Hz needs this long to look everywhere.
_LONGEST_DELAY_S = 2.0
_SLACK_S = 1e-6
_REACH_M = {"lidar": 0.25, "radar": 0.6}
_TRACK_REACH_M = 1.0
_SENSORS = {"sensor.lidar.": "lidar", "sensor.other.radar": "radar", "sensor.camera.": "camera"}
_MIRROR = np.diag([1.0, -1.0, 1.0, 1.0])


class _Past(NamedTuple):
    """The truth of a tick in which a measurement may have been taken."""

    frame: int
    ego: Transform
    speed_mps: float
    others: np.ndarray


class Sensing:
    """Watches a stage's rig. `after` takes each row at its tick."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._past: deque[_Past] = deque(maxlen=math.ceil(_LONGEST_DELAY_S / stage.scene.step_s))
        self._arrived: dict[str, deque[tuple[float, SensorMeasurement]]] = {}
        """By role, the newest scans and when they came."""
        self._latest: Sensed | None = None
        self._phase: object = None
        self._mounts: dict[str, tuple[str, bool, np.ndarray]] = {}
        """By role: the kind, whether it is fixed, and its true pose on the ego or in the map."""
        self.fields_of_view: list[FieldOfView] = []
        actors = {actor.attributes.get("role_name"): actor for actor in stage.world.get_actors()}
        to_ego = np.array(stage.ego.get_transform().get_inverse_matrix())
        for mount in stage.sensors.rig.sensors:
            kind = next((kind for start, kind in _SENSORS.items() if mount.blueprint.startswith(start)), None)
            if kind is None:
                continue
            sensor = actors[mount.role]
            pose = np.array(sensor.get_transform().get_matrix())
            pose = pose if mount.fixed else to_ego @ pose
            self._mounts[mount.role] = kind, mount.fixed, pose
            reach = float(sensor.attributes["range"]) if "range" in sensor.attributes else None
            self.fields_of_view.append(
                FieldOfView(
                    mount.role, kind, mount.fixed, *_from_above(pose), half_horizontal_fov(sensor), reach
                )
            )
        kinds = [view.kind for view in self.fields_of_view]
        self._only_ranges = 0 < len(kinds) == len(stage.sensors.rig.sensors) and "camera" not in kinds
        self._struck: set[str | None] = set()

    def after(self, row: ObservedRow, others: np.ndarray) -> Sensed:
        """The newest sample. ``others`` are the tick's outlines, an array of `OUTLINE`."""
        truth, state = row.truth, row.command.status.state
        self._past.append(now := _Past(truth.frame, self._stage.ego.get_transform(), truth.speed_mps, others))
        for role, measurement in row.measurements:
            if role in self._mounts and isinstance(measurement.record, Scan | RadarScan):
                arrived = self._arrived.setdefault(role, deque())
                arrived.append((truth.time_s, measurement))
                while arrived[0][0] < truth.time_s - _TURN_S + _SLACK_S:
                    arrived.popleft()
        is_urgent = truth.ttc_s is not None and truth.ttc_s < URGENT_TTC_S
        period_s = (
            URGENT_PERIOD_S if is_urgent or (state != CRUISE and truth.speed_mps > 1) else CALM_PERIOD_S
        )
        phase = state, row.target_id, truth.contact_with
        if self._latest and phase == self._phase and truth.time_s < self._latest.time_s + period_s - _SLACK_S:
            return self._latest
        returns = list(self._returns(now, truth.time_s))
        self._struck.update(group.on for group in returns)
        if self._only_ranges:  # A stray track beside an actor that is still hidden is no track of that actor.
            others = others[np.fromiter(map(self._struck.__contains__, others["name"]), bool)]
        tracks = _worth_keeping(row.tracks, row.target_id, others, _boxes_seen_from(now.ego, others))
        self._latest = Sensed(truth.time_s, _from_above(now.ego.matrix()), returns, tracks, row.target_id)
        self._phase = phase
        return self._latest

    def _returns(self, now: _Past, time_s: float) -> Iterator[Returns]:
        """Placed by the truth of the tick that measured them, so that a late one still lies on its actor."""
        for role, arrived in self._arrived.items():
            kind, is_fixed, mount = self._mounts[role]
            if arrived[-1][0] < time_s - CALM_PERIOD_S:
                continue
            found: dict[str | None, tuple[np.ndarray, int]] = {}
            for _, measurement in arrived:
                then = next((past for past in reversed(self._past) if past.frame <= measurement.frame), now)
                to_ego = np.array(then.ego.get_inverse_matrix()) @ mount if is_fixed else mount
                travelled_m = then.speed_mps * self._stage.scene.step_s if kind == "lidar" else 0.0
                around, within, counts = thin(
                    _points_of(measurement),
                    (_MIRROR @ to_ego)[:3],
                    then.ego.matrix()[2, :3] * (1.0, -1.0, 1.0),
                    _boxes_seen_from(then.ego, then.others),
                    _REACH_M[kind],
                    0.0 if is_fixed else travelled_m,
                )
                groups = [(None, _moved(around, then.ego, now.ego), 0)]
                groups += [
                    (then.others["name"][on], within[on], int(counts[on])) for on in counts.nonzero()[0]
                ]
                for name, places, count in groups:
                    earlier, before = found.get(name, (places, 0))
                    found[name] = np.where(np.isnan(places), earlier, places), before + count
            for name, (places, count) in found.items():
                if len(kept := places[np.isfinite(places[:, 0])]):
                    yield Returns(kind, name, count, kept)


def _points_of(measurement: SensorMeasurement) -> np.ndarray:
    """Float32 rows that start with x, y and z. A copy of one layout, so `thin` is compiled once."""
    record = measurement.record
    if isinstance(record, RadarScan):
        return np.array(record.points(), np.float32, order="C")
    points = measurement.lidar.points if isinstance(record, LidarScan) else measurement.semantic_lidar.points
    return points.view("<f4").reshape(-1, 4 if isinstance(record, LidarScan) else 6).copy()


def _from_above(pose: np.ndarray) -> tuple[float, float, float]:
    """x, y and yaw in ROS's axes, of a matrix in CARLA's."""
    return pose.item(0, 3), -pose.item(1, 3), -math.atan2(pose[1, 0], pose[0, 0])


def _boxes_seen_from(ego: Transform, others: np.ndarray) -> np.ndarray:
    """(B, 6), as `thin` takes them."""
    x, y, yaw = ego.location.x, -ego.location.y, -math.radians(ego.rotation.yaw)
    places, turns = (others["x"] - x + 1j * (others["y"] - y)) * np.exp(-1j * yaw), others["yaw"] - yaw
    halves = others["length"] / 2, others["width"] / 2
    return np.column_stack([places.real, places.imag, np.cos(turns), np.sin(turns), *halves])


def _moved(places: np.ndarray, then: Transform, now: Transform) -> np.ndarray:
    """(N, 2) places, from the frame that the ego had into the one that it has."""
    before, after = (np.exp(-1j * math.radians(pose.rotation.yaw)) for pose in (then, now))
    shift = complex(then.location.x - now.location.x, now.location.y - then.location.y)
    return ((places.view(complex) * before + shift) / after).view(float)


def _worth_keeping(
    tracks: Sequence[Track], target_id: int | None, others: np.ndarray, boxes: np.ndarray
) -> list[tuple[Track, str | None]]:
    """Each with the name of the actor that it lies on. Of the rest, those nearest to the ego's line."""
    if not tracks:
        return []
    x, y, ids = np.array([(track.x_m, track.y_m, track.id) for track in tracks], float).T
    east, north = x[:, None] - boxes[:, 0], y[:, None] - boxes[:, 1]
    along, across = east * boxes[:, 2] + north * boxes[:, 3], north * boxes[:, 2] - east * boxes[:, 3]
    outside = np.maximum(np.abs(along) - boxes[:, 4], np.abs(across) - boxes[:, 5])
    owners = np.column_stack([outside, np.full(len(x), _TRACK_REACH_M)]).argmin(axis=1)
    is_needed = (owners < len(boxes)) | (ids == target_id)
    order = np.where(is_needed, -1.0, np.hypot(x, 4 * y)).argsort(kind="stable")
    names = [*others["name"], None]
    return [(tracks[row], names[owners[row]]) for row in np.sort(order[: is_needed.sum() + MAX_TRACKS])]
