"""A replay from above, for the report's page."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from carla_aeb_braking.evaluation.replay.open_loop import ReplayStep
from carla_aeb_braking.evaluation.report.recording import (
    AebInput,
    DrawnShape,
    Outline,
    RecordedTick,
    Recording,
    reason_of,
)
from carla_aeb_braking.evaluation.report.sensing import ReplaySampler
from carla_sensor_sim.bags.reading.drive import Frame
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry

_KINDS = {b"vehicle": "vehicle", b"walker": "person"}
_SIGHT_M = 120.0
_OWN_BOX_WITHIN_M = 0.3
_BAR_M = 0.4
_MAX_LANE_PIECES = 5000
_PATH_STEP_M, _PATH_BREAK_M = 2.0, 20.0


class ReplayView:
    """Gathers the outlines of each frame, and the road or the path under them."""

    def __init__(self, lanes: np.ndarray, clear_gap_m: float) -> None:
        self._lanes = lanes
        self._clear_gap_m = clear_gap_m
        self._recording, self._sampler = Recording(), ReplaySampler({})
        self._path: list[tuple[int, Outline]] = []
        self._own_ids: dict[int, int] = {}
        """By episode, the ego's among the true boxes."""

    def add(self, step: ReplayStep) -> None:
        frame, status = step.frame, step.command.status
        ego = self._true_ego(frame, _ego_outline(frame.tick.ego, frame.odometry))
        last = self._path[-1][1] if self._path else None
        if frame.odometry and (not last or math.hypot(ego.x - last.x, ego.y - last.y) >= _PATH_STEP_M):
            self._path.append((frame.tick.episode, ego))
        is_clear = status.gap_m is None or status.gap_m >= self._clear_gap_m
        gap_m = None if is_clear else status.gap_m
        others = _believed(step, gap_m) if frame.boxes is None else _true_boxes(frame.boxes, ego)
        moment = RecordedTick(
            frame.time_s,
            ego,
            list(others),
            frame.odometry.speed if frame.odometry else math.nan,
            status.state,
            reason_of(step.command),
            demand=status.brake,
            measured_gap_m=gap_m,
            true_gap_m=frame.true_gap_m,
        )
        if frame.odometry:
            poses = _pose_at(ego, frame.tick.ego, frame.odometry), frame.odometry.carla_pose()
            tracks, target_id = step.situation.tracks, step.decision.target_id
            given = AebInput(frame.tick.frame, *poses, frame.measurements, tracks, target_id)
            moment = self._sampler.added_to(moment, given)
        self._recording.add(moment)

    def _true_ego(self, frame: Frame, believed: Outline) -> Outline:
        """Odometry drifts away from the true boxes, but it starts at the ego's."""
        boxes, episode = frame.boxes, frame.tick.episode
        if boxes is None:
            return believed
        is_near = np.hypot(boxes["x"] - believed.x, boxes["y"] - believed.y) <= _OWN_BOX_WITHIN_M
        if episode not in self._own_ids and is_near.any():
            self._own_ids[episode] = int(boxes["id"][is_near][0])
        own = boxes[boxes["id"] == self._own_ids.get(episode, -1)].tolist()
        return Outline("ego", "vehicle", *own[0][2:]) if own else believed

    def encoded(self) -> str:
        return self._recording.encoded(self._near_lanes() if len(self._lanes) else self._driven_path())

    def _near_lanes(self) -> Iterator[DrawnShape]:
        lanes = self._lanes[np.isfinite(self._lanes).all(axis=(1, 2, 3))]
        if self._path:
            distances, _ = cKDTree([(ego.x, ego.y) for _, ego in self._path]).query(lanes[:, 0, 0])
            nearest = np.argsort(distances, kind="stable")[:_MAX_LANE_PIECES]
            for left, right in lanes[np.sort(nearest[distances[nearest] < _SIGHT_M])]:
                yield DrawnShape("road", np.concatenate([left, right[::-1]]))
                yield from (DrawnShape("solid", left), DrawnShape("solid", right))

    def _driven_path(self) -> Iterator[DrawnShape]:
        """With no map, a band as wide as the car shows where it went."""
        episodes = np.array([episode for episode, _ in self._path])
        x, y, yaw, width = np.array([(e.x, e.y, e.yaw, e.width) for _, e in self._path]).reshape(-1, 4).T
        middles, half = np.column_stack([x, y]), (np.array([-np.sin(yaw), np.cos(yaw)]) * width / 2).T
        breaks = (np.diff(episodes) != 0) | (np.hypot(np.diff(x), np.diff(y)) > _PATH_BREAK_M)
        for rows in np.split(np.arange(len(x)), np.flatnonzero(breaks) + 1):
            if len(rows) > 1:
                yield DrawnShape(
                    "road", np.concatenate([(middles + half)[rows], (middles - half)[rows[::-1]]])
                )


def _placed(odometry: Odometry | None, ahead_m: float, left_m: float) -> tuple[float, float, float]:
    if odometry is None:
        return math.nan, math.nan, math.nan
    yaw = -math.radians(odometry.carla_pose().rotation.yaw)
    cos, sin, (x, y, _) = math.cos(yaw), math.sin(yaw), odometry.position
    return x + ahead_m * cos - left_m * sin, y + ahead_m * sin + left_m * cos, yaw


def _ego_outline(ego: EgoVehicle, odometry: Odometry | None) -> Outline:
    middle = _placed(odometry, (ego.front_m - ego.rear_m) / 2, 0.0)
    return Outline("ego", "vehicle", *middle, ego.front_m + ego.rear_m, ego.width_m)


def _pose_at(outline: Outline, ego: EgoVehicle, odometry: Odometry) -> Transform:
    """The odometry's pose, moved to the outline from which it has drifted."""
    pose, back_m = odometry.carla_pose(), (ego.front_m - ego.rear_m) / 2
    pose.location.x = outline.x - back_m * math.cos(outline.yaw)
    pose.location.y = back_m * math.sin(outline.yaw) - outline.y
    pose.rotation.yaw = -math.degrees(outline.yaw)
    return pose


def _believed(step: ReplayStep, gap_m: float | None) -> Iterator[Outline]:
    """For a policy that has a gap and no tracks, a bar across the way."""
    ego = step.frame.tick.ego
    if gap_m is not None and not step.situation.tracks:
        place = _placed(step.frame.odometry, ego.front_m + gap_m + _BAR_M / 2, 0.0)
        yield Outline("obstacle", "object", *place, _BAR_M, ego.width_m)


def _true_boxes(boxes: np.ndarray, ego: Outline) -> Iterator[Outline]:
    distances = np.hypot(boxes["x"] - ego.x, boxes["y"] - ego.y)
    for family, number, *outline in boxes[(distances > _OWN_BOX_WITHIN_M) & (distances < _SIGHT_M)].tolist():
        if family != b"traffic":
            yield Outline(
                f"{family.decode(errors='replace')} {number}", _KINDS.get(family, "object"), *outline
            )
