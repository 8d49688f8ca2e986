"""Samples what the sensors return and what the policy tracks, a few times a second."""

from __future__ import annotations

import cmath
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from carla_aeb_braking.aeb_core import CRUISE
from carla_aeb_braking.evaluation.report.recording import (
    OUTLINE,
    AebInput,
    FieldOfView,
    Outline,
    RecordedTick,
    Returns,
    Sensed,
)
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
MAX_TRACKS = 6
"""Besides the policy's target, and the largest on each actor."""
_NEAR_M, _FAR_POINTS = 30.0, 2
_TURN_S = 0.1  # A lidar that turns at 10 Hz needs this long to look everywhere.
_LATEST_TICKS = 200
_SLACK_S = 1e-6
_REACH_M = {"lidar": 0.25, "radar": 0.6}
_TRACK_REACH_M = 1.0
_SENSORS = {"sensor.lidar.": "lidar", "sensor.other.radar": "radar", "sensor.camera.": "camera"}
_MIRROR = np.array([[1.0], [-1.0], [1.0]])


@dataclass
class _Past:
    """A tick in which a measurement may have been taken."""

    frame: int
    ego: Transform
    believed: Transform
    travelled_m: float
    moment: RecordedTick

    @cached_property
    def names(self) -> np.ndarray:
        return np.asarray(self.moment.others, OUTLINE)["name"]

    @cached_property
    def boxes(self) -> np.ndarray:
        """(B + 1, 6), as `thin` takes them. The last is the ego's, for what falls on its own body."""
        others, own = np.asarray(self.moment.others, OUTLINE), self.moment.ego
        x, y, yaw, length, width = (
            np.concatenate((others[name], (getattr(own, name),))) for name in Outline._fields[2:]
        )
        origin, heading = self.ego.location, -math.radians(self.ego.rotation.yaw)
        places, turns = (x - origin.x + 1j * (y + origin.y)) * cmath.exp(-1j * heading), yaw - heading
        return np.array(
            [places.real, places.imag, np.cos(turns), np.sin(turns), length / 2, width / 2]
        ).T.copy()

    @cached_property
    def up(self) -> np.ndarray:
        return self.ego.rotation.matrix()[2] * _MIRROR[:, 0]


class ReplaySampler:
    """Watches one run. A sensor with no entry in ``mounts`` is where its measurement's header says.

    With ``only_ranges`` there is no sensor but lidars and radars.
    """

    def __init__(self, mounts: Mapping[str, np.ndarray], only_ranges: bool = False) -> None:
        self._mounts, self._only_ranges = mounts, only_ranges
        self._past: deque[_Past] = deque(maxlen=_LATEST_TICKS)
        self._arrived: dict[str, deque[tuple[float, SensorMeasurement]]] = {}
        """By role, the newest scans and when they came."""
        self._struck: set[str | None] = set()
        self._latest: Sensed | None = None
        self._phase: object = None

    @classmethod
    def of(cls, stage: Stage) -> tuple[ReplaySampler, list[FieldOfView]]:
        """With the true mounts of a stage's rig, and its fields of view."""
        sensors = (actor for actor in stage.world.get_actors() if actor.type_id.startswith("sensor."))
        actors = {sensor.attributes.get("role_name"): sensor for sensor in sensors}
        to_ego, rig = np.array(stage.ego.get_transform().get_inverse_matrix()), stage.sensors.rig
        mounts, views = {}, []
        for mount in rig.sensors:
            kind = next((kind for start, kind in _SENSORS.items() if mount.blueprint.startswith(start)), None)
            if kind is None:
                continue
            sensor = actors[mount.role]
            pose = np.array(sensor.get_transform().get_matrix())
            if not mount.fixed:
                pose = mounts[mount.role] = to_ego @ pose
            reach = float(sensor.attributes["range"]) if "range" in sensor.attributes else None
            half_angle = half_horizontal_fov(sensor)
            views.append(FieldOfView(mount.role, kind, mount.fixed, *_from_above(pose), half_angle, reach))
        return cls(mounts, 0 < sum(view.kind in _REACH_M for view in views) == len(rig.sensors)), views

    def added_to(self, moment: RecordedTick, given: AebInput) -> RecordedTick:
        """The moment with the newest sample. Moments come in order of time."""
        time_s, step_s = moment.time_s, moment.time_s - self._past[-1].moment.time_s if self._past else 0.0
        now = _Past(given.frame, given.ego, given.believed, moment.speed_mps * min(step_s, _TURN_S), moment)
        self._past.append(now)
        for role, measurement in given.measurements:
            if isinstance(measurement.record, Scan | RadarScan):
                arrived = self._arrived.setdefault(role, deque())
                while arrived and (
                    arrived[0][0] < time_s - _TURN_S + _SLACK_S or _look_alike(arrived[0][1], measurement)
                ):
                    arrived.popleft()
                arrived.append((time_s, measurement))
        is_near = moment.ttc_s is not None and moment.ttc_s < URGENT_TTC_S
        is_urgent = is_near or (moment.state != CRUISE and abs(moment.speed_mps) > 1)
        due_s = self._latest.time_s + (URGENT_PERIOD_S if is_urgent else CALM_PERIOD_S) if self._latest else 0
        phase = moment.state, given.target_id, moment.contact_with
        if phase != self._phase or time_s >= due_s - _SLACK_S:
            self._latest, self._phase = self._sample(now, given), phase
        return moment._replace(sensed=self._latest)

    def _sample(self, now: _Past, given: AebInput) -> Sensed:
        returns, names, boxes = list(self._returns(now)), now.names, now.boxes[:-1]
        self._struck.update(group.on for group in returns)
        if self._only_ranges:  # A stray track beside an actor that is still hidden is no track of that actor.
            is_struck = np.fromiter(map(self._struck.__contains__, names), bool)
            names, boxes = names[is_struck], boxes[is_struck]
        tracks = _worth_keeping(given.tracks, given.target_id, names, boxes)
        return Sensed(now.moment.time_s, _from_above(now.ego.matrix()), returns, tracks, given.target_id)

    def _returns(self, now: _Past) -> Iterator[Returns]:
        """Few are kept on an actor that is far off or behind, since the view has no room for more."""
        ahead = now.boxes[:-1, 0]
        near = {None, *now.names[(ahead > 0) & (ahead < _NEAR_M)]}
        for role, arrived in self._arrived.items():
            if arrived[-1][0] < now.moment.time_s - CALM_PERIOD_S:
                continue
            kind = "radar" if isinstance(arrived[-1][1].record, RadarScan) else "lidar"
            found: dict[str | None, tuple[np.ndarray, int]] = {}
            for _, measurement in arrived:
                for name, places, count in self._thinned(role, kind, measurement, now):
                    if name in found:
                        earlier, before = found[name]
                        places, count = np.where(np.isnan(places), earlier, places), before + count
                    found[name] = places, count
            for name, (places, count) in found.items():
                if len(kept := places[np.isfinite(places[:, 0])]):
                    yield Returns(kind, name, count, kept if name in near else kept[:_FAR_POINTS])

    def _thinned(
        self, role: str, kind: str, measurement: SensorMeasurement, now: _Past
    ) -> Iterator[tuple[str | None, np.ndarray, int]]:
        """Placed by the tick that measured them, so that a late return still lies on its actor."""
        then = next((past for past in reversed(self._past) if past.frame <= measurement.frame), now)
        if (mount := self._mounts.get(role)) is None:
            mount = np.array(then.believed.get_inverse_matrix()) @ measurement.transform.get_matrix()
        around, within, counts = thin(
            _points_of(measurement),
            mount[:3] * _MIRROR,
            then.up,
            then.boxes,
            _REACH_M[kind],
            then.travelled_m if kind == "lidar" else 0.0,
        )
        yield None, _moved(around, then.ego, now.ego), 0
        for on in counts[:-1].nonzero()[0]:
            yield then.names[on], within[on], int(counts[on])


def _look_alike(earlier: SensorMeasurement, later: SensorMeasurement) -> bool:
    """Both cover the same directions, as a radar's always do, so that the later is enough."""
    one, other = (getattr(each.record, "horizontal_angle", 0.0) for each in (earlier, later))
    return abs(one - other) < 0.01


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


def _moved(places: np.ndarray, then: Transform, now: Transform) -> np.ndarray:
    """(N, 2) places, from the frame that the ego had into the one that it has."""
    before, after = (cmath.exp(-1j * math.radians(pose.rotation.yaw)) for pose in (then, now))
    shift = complex(then.location.x - now.location.x, now.location.y - then.location.y)
    return (places.view(complex) * (before / after) + shift / after).view(float)


def _worth_keeping(
    tracks: Sequence[Track], target_id: int | None, names: np.ndarray, boxes: np.ndarray
) -> list[tuple[Track, str | None]]:
    """Each with the name of the actor that it lies on. Of the rest, those nearest to the ego's line."""
    if not tracks:
        return []
    x, y, ids, sizes = np.array([(t.x_m, t.y_m, t.id, t.length_m + t.width_m) for t in tracks], float).T
    east, north = x[:, None] - boxes[:, 0], y[:, None] - boxes[:, 1]
    along, across = east * boxes[:, 2] + north * boxes[:, 3], north * boxes[:, 2] - east * boxes[:, 3]
    outside = np.maximum(np.abs(along) - boxes[:, 4], np.abs(across) - boxes[:, 5])
    owners = np.column_stack([outside, np.full(len(x), _TRACK_REACH_M)]).argmin(axis=1)
    is_needed, largest_first = ids == target_id, (-sizes).argsort(kind="stable")
    owned, firsts = np.unique(owners[largest_first], return_index=True)
    is_needed[largest_first[firsts[owned < len(boxes)]]] = True
    order = np.where(is_needed, -1.0, np.hypot(x, 4 * y)).argsort(kind="stable")
    on = [*names, None]
    return [(tracks[row], on[owners[row]]) for row in np.sort(order[: is_needed.sum() + MAX_TRACKS])]
