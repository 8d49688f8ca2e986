"""Lines to move along, measured by their true length."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.road.waypoint import Waypoint

SAMPLE_SPACING_M = 1.0
MAX_ROUTE_M = 20_000.0
_DETOUR_M = 50.0
_SAME_PLACE_M = 0.01


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


@kernel(inner=True)
def turn_between(start: float, end: float) -> float:
    """`wrapped` of their difference, for kernels."""
    return end - start - math.tau * np.rint((end - start) / math.tau)


class PlanePose(NamedTuple):
    """Metres and radians in CARLA's frame."""

    x: float
    y: float
    yaw: float

    @classmethod
    def of(cls, waypoint: Waypoint) -> PlanePose:
        pose = waypoint.transform
        return cls(pose.location.x, pose.location.y, math.radians(pose.rotation.yaw))

    def moved(self, ahead: float, right: float) -> PlanePose:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return PlanePose(self.x + ahead * cos - right * sin, self.y + ahead * sin + right * cos, self.yaw)

    def turned(self, angle: float) -> PlanePose:
        return PlanePose(self.x, self.y, self.yaw + angle)

    def distance_to(self, other: PlanePose) -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def offset_of(self, x: float, y: float) -> tuple[float, float]:
        """How far a point lies ahead and to the right."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin


class PathWindow(NamedTuple):
    """The samples that give a path from one distance along it to another."""

    samples: np.ndarray
    """(N, 5) float64, in order of distance: that, x, y, yaw, and the yaw that a mover is to have there."""
    low: float = -math.inf
    high: float = math.inf


@kernel
def pose_among(samples: np.ndarray, distance: float, is_smooth: bool) -> tuple[float, float, float, float]:
    """The last four columns of a window's samples at a distance. Past either end it goes straight on."""
    near, far = 0, len(samples)
    share = (distance - samples[0, 0]) / (samples[far - 1, 0] - samples[0, 0] + 1e-9)
    if 0.0 <= share < 1.0:  # Most paths are evenly sampled, which spares the search.
        guess = int(share * (far - 1))
        if guess + 1 < far and samples[guess, 0] <= distance < samples[guess + 1, 0]:
            near, far = guess, guess + 1
    while far - near > 1:
        middle = (near + far) // 2
        near, far = (middle, far) if samples[middle, 0] <= distance else (near, middle)
    beyond, x, y, yaw = distance - samples[near, 0], samples[near, 1], samples[near, 2], samples[near, 3]
    facing = samples[near, 4]
    if beyond > 0 and far < len(samples):
        part = beyond / (samples[far, 0] - samples[near, 0])
        facing += part * turn_between(facing, samples[far, 4])
        if is_smooth:
            x, y = x + part * (samples[far, 1] - x), y + part * (samples[far, 2] - y)
            return x, y, yaw + part * turn_between(yaw, samples[far, 3]), facing
    return x + beyond * math.cos(yaw), y + beyond * math.sin(yaw), yaw, facing


class Path(ABC):
    """Straight pieces through sampled poses. Distances along it are in metres, and may be negative."""

    is_smooth = False
    """It turns evenly from pose to pose. Otherwise it keeps a pose's yaw up to the next."""
    follows_lane = is_drawn = False
    sign = 1.0
    """-1 if its distances count against those of its samples."""

    @abstractmethod
    def window(self, low: float, high: float) -> PathWindow:
        """One that reaches at least from the one distance of its samples to the other."""

    def pose_at(self, distance: float) -> PlanePose:
        samples = self.window(distance, distance).samples
        return PlanePose(*pose_among(samples, float(distance), self.is_smooth)[:3])

    def waypoint_at(self, distance: float) -> Waypoint | None:
        """The nearest point of the lane, or None where there is no lane."""
        return None


class StraightPath(Path):
    """The line through a pose."""

    def __init__(self, start: PlanePose) -> None:
        self._window = PathWindow(np.array([(0.0, *start, math.nan)]))

    def window(self, low: float, high: float) -> PathWindow:
        return self._window


class DrawnPath(Path):
    """A scenario's own line through poses. ``facings`` are the mover's yaws at them, NaN where not stated."""

    is_drawn = True

    def __init__(
        self,
        poses: Sequence[PlanePose] | np.ndarray,
        distances: list[float],
        is_smooth: bool,
        facings: Sequence[float] = (),
    ) -> None:
        self.distances, self.length, self.is_smooth = distances, distances[-1], is_smooth
        self._window = PathWindow(np.column_stack([distances, poses, facings or [math.nan] * len(poses)]))

    def window(self, low: float, high: float) -> PathWindow:
        return self._window


class LoopedPath(DrawnPath):
    """A drawn line that ends where it starts, and goes round without end."""

    def window(self, low: float, high: float) -> PathWindow:
        first, last = math.floor(low / self.length), math.floor(high / self.length)
        starts = self.length * np.arange(first, last + 1)
        samples = np.tile(self._window.samples, (len(starts), 1))
        samples[:, 0] += np.repeat(starts, len(self.distances))
        return PathWindow(samples, first * self.length, (last + 1) * self.length)

    def pose_at(self, distance: float) -> PlanePose:
        return PlanePose(*pose_among(self._window.samples, distance % self.length, self.is_smooth)[:3])


class ReversedPath(Path):
    """For one that faces against a path."""

    sign = -1.0

    def __init__(self, path: Path) -> None:
        self._path = path
        self.is_smooth, self.follows_lane, self.is_drawn = path.is_smooth, path.follows_lane, path.is_drawn

    def window(self, low: float, high: float) -> PathWindow:
        return self._path.window(low, high)

    def pose_at(self, distance: float) -> PlanePose:
        return self._path.pose_at(-distance).turned(math.pi)

    def waypoint_at(self, distance: float) -> Waypoint | None:
        return self._path.waypoint_at(-distance)


def nearest_distance(path: Path, point: PlanePose, start: float) -> float:
    """Where a path first passes a point most closely, going either way from ``start``."""
    best, least = start, path.pose_at(start).distance_to(point)
    reach = min(4 * least + _DETOUR_M, MAX_ROUTE_M)
    for direction in (1, -1):
        gone, gap = 0.0, least
        while least > SAMPLE_SPACING_M and gone < reach and gap < 2 * least + _DETOUR_M:
            gone += max(gap / 4, SAMPLE_SPACING_M)
            gap = path.pose_at(start + direction * gone).distance_to(point)
            if gap < least - _SAME_PLACE_M:
                best, least = start + direction * gone, gap
    for _ in range(3):
        best += path.pose_at(best).offset_of(point.x, point.y)[0]
    return best
