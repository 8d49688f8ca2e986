"""The action that takes someone along a trajectory."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import SPEED, STEERING, PrivateAction, Rest
from carla_sensor_sim.scenario.engine.actions.speed import FASTEST_MPS
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, ResolvedPose
from carla_sensor_sim.scenario.engine.trajectories import DrawnTrajectory, Trajectory
from carla_sensor_sim.traffic.frenet_table import AS_STATED, TIME_SLACK_S
from carla_sensor_sim.traffic.paths import DrawnPath, LoopedPath, ReversedPath, nearest_distance, wrapped

# From farther off than these, the test driver would be too late for whatever the file has timed.
_DRIVABLE_M, _DRIVABLE_MPS, _DRIVABLE_TURN = 1.0, 1.0, math.radians(30.0)
_CATCH_UP_PER_S, _MOST_CATCH_UP_MPS = 0.5, 2.0
_LATE_M = 2.0
_SAME_M = 0.01


@dataclass(frozen=True)
class Timing:
    """How a trajectory's times become the scene's."""

    is_absolute: bool
    scale: float
    offset: float
    place: Value = origin()


@dataclass(frozen=True)
class _Timetable:
    """The distance along a path at each of the scene's times."""

    times: np.ndarray
    distances: np.ndarray
    loops: bool

    @property
    def end(self) -> float:
        return math.inf if self.loops else float(self.times[-1])

    def distance_at(self, time: float) -> float:
        period = self.times[-1] - self.times[0]
        laps = max((time - self.times[0]) // period, 0.0) if self.loops else 0.0
        return float(np.interp(time - laps * period, self.times, self.distances) + laps * self.distances[-1])

    def speed_before(self, time: float, step: float) -> float:
        return (self.distance_at(time) - self.distance_at(time - step)) / step


@dataclass(frozen=True)
class FollowTrajectory(PrivateAction):
    """Its entity starts on the trajectory, wherever it was."""

    trajectory: Trajectory
    timing: Timing | None
    """With none it goes at the speed that it has."""
    start_m: float
    is_exact: bool
    """Even the ego starts facing as the vertices say."""
    place: Value = origin()

    @property
    def controls(self) -> tuple[str, ...]:
        return (STEERING, SPEED) if self.timing else (STEERING,)

    @property
    def places(self) -> bool:
        return True

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        frenet, step = own.frenet, context.step_s
        here = ResolvedPose(own.pose(), own.height()) if own.is_placed else None
        drawn = self.trajectory.draw(context, here)
        path, height, timetable = drawn.path, drawn.height, self._timetable(drawn, context.time)
        start = timetable.distance_at(context.time) if timetable else min(self.start_m, path.length)
        speed = timetable.speed_before(context.time + step, step) if timetable else None
        jumps = own.is_exact or context.time == 0 or not _can_drive_on(own, path, start, speed, step)
        if jumps and not own.is_exact and context.time > 0:
            away = own.pose().distance_to(path.pose_at(start))
            context.warn(
                self.place, f"at {context.time:g} s the ego was put on its trajectory, {away:.1f} m away"
            )
        frenet.put(path, start if jumps else nearest_distance(path, own.pose(), start), 0.0)
        if drawn.states_yaws and (self.is_exact or own.is_exact):
            frenet.face(AS_STATED)
        if jumps:
            if speed is not None:
                frenet.set_speed(speed)
                own.launch(speed)
            own.jump(height)
        if timetable:
            return self._keep_time(own, context, timetable, own.distance_lost)
        return _go_along(own, path, start, height if jumps else None)

    def _timetable(self, drawn: DrawnTrajectory, now: float) -> _Timetable | None:
        if (timing := self.timing) is None:
            return None
        distances, times = (
            np.array(drawn.timed_distances),
            np.array(drawn.times) * timing.scale + timing.offset,
        )
        if (np.diff(distances) > FASTEST_MPS * np.diff(times) + _SAME_M).any():
            raise timing.place.error(f"its times ask for more than the limit of {FASTEST_MPS:g} m/s")
        if not timing.is_absolute:
            times += now - (np.interp(self.start_m, distances, times) - times[0] if self.start_m else 0)
        return _Timetable(times, distances, isinstance(drawn.path, LoopedPath))

    def _keep_time(
        self, own: Entity, context: ScenarioContext, timetable: _Timetable, lost_before: float
    ) -> Rest:
        frenet, step, now = own.frenet, context.step_s, context.time
        if now >= timetable.end - TIME_SLACK_S:
            return _leave(own)
        due = now + step
        speed = timetable.speed_before(min(due, timetable.end), step)
        # The driver makes up for the car's own lag, and never for the driving function's braking.
        if not own.is_exact and own.distance_lost == lost_before:
            lag = timetable.distance_at(now) - frenet.distance
            if abs(lag) > _LATE_M:
                context.warn(self.place, f"the ego's car cannot keep these times from {now:g} s on")
            if speed and due < timetable.end - TIME_SLACK_S:
                most = min(_MOST_CATCH_UP_MPS, speed)
                speed += max(-most, min(_CATCH_UP_PER_S * lag, most))
        beyond = speed * max(due - timetable.end, 0.0)
        frenet.stride(timetable.distance_at(due) + beyond - frenet.distance, speed)
        return partial(self._keep_time, own, context, timetable, lost_before)


def _go_along(own: Entity, path: DrawnPath, start: float, jump_height: float | None) -> Rest:
    frenet = own.frenet
    sign = 1 if frenet.path is path else -1
    is_back_out = sign * frenet.distance < 0 and sign * frenet.speed < 0
    if (sign * frenet.distance >= path.length or is_back_out) and not isinstance(path, LoopedPath):
        return _leave(own)
    # One that sets off in reverse backs along it.
    if frenet.path is path and frenet.distance == start and frenet.speed < 0:
        frenet.put(ReversedPath(path), -start, 0.0)
        if jump_height is not None:
            own.jump(jump_height)
    return partial(_go_along, own, path, start, jump_height)


def _leave(own: Entity) -> Rest:
    frenet = own.frenet
    pose = frenet.motion()[0] if own.is_exact else frenet.pose()
    if math.cos(pose.yaw - frenet.pose().yaw) < 0:  # It has been backing, and goes on doing so.
        frenet.set_speed(-frenet.speed)
    own.carry_on_from(ResolvedPose(pose, own.height()))
    return None


def _can_drive_on(ego: Entity, path: DrawnPath, start: float, speed: float | None, step: float) -> bool:
    """Whether it is already much as the trajectory starts, but for what braking has cost it."""
    pose, wanted = ego.pose(), path.pose_at(start)
    if ego.speed() < 0:
        pose = pose.turned(math.pi)
    return (
        pose.distance_to(wanted) <= _DRIVABLE_M + abs(ego.speed()) * step + ego.distance_lost
        and (bool(ego.distance_lost) or abs(wrapped(pose.yaw - wanted.yaw)) <= _DRIVABLE_TURN)
        and (speed is None or abs(ego.speed() + ego.speed_lost - speed) <= _DRIVABLE_MPS + ego.speed_lost)
    )
