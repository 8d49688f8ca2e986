"""The ego's plausible paths, and how far along each a place is touched."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.fusion.path import draws
from carla_aeb_braking.perception.fusion.path.draws import FUTURES, NORMAL, UNIFORM
from carla_aeb_braking.perception.fusion.path.driving import Driving
from carla_aeb_braking.perception.fusion.path.road_shape import CORNER, SLOWEST_MPS
from carla_aeb_braking.perception.fusion.plane import clip, local, turn, unit
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

STATIONS = 128
"""A path has a pose at each metre."""
LIKELIEST = FUTURES
"""The index of the path with no noise and no swerve."""
SETTLING_S = 0.7
"""The time in which a driver takes out a wrong heading."""
LONGEST_SWERVE_S = 1.5
_MOST_TURN_RAD = math.radians(100.0)
# A corner is a right angle, to within this deviation.
_CORNER_SPREAD_RAD, _STRAIGHTENING_M = math.radians(12.0), 3.0
_TIGHTEST, _UNWINDING_S, _TURN_NOISE = 0.25, 1.5, 0.1


class Paths(NamedTuple):
    """(FUTURES + 1, STATIONS) complex each, in the ego's frame."""

    places: np.ndarray
    """Of the ego's origin."""
    headings: np.ndarray
    offsets: np.ndarray
    """Real, and by station first: how far the leading bumper is to the left of the likeliest path's."""


@kernel(inner=True)
def road_at(road: np.void, driving: Driving, distance: float) -> tuple[float, float]:
    """The angle and the curvature of a `ROAD`, so far ahead."""
    beyond, curvature = max(distance - road["bend_m"], 0.0), driving.curvature + road["curvature"]
    angle = driving.slip + road["heading"] + curvature * distance + road["bend"] * beyond
    return angle, curvature + road["bend"] * (beyond > 0)


@kernel(inner=True)
def swerve_of(choice: float, effort: float, assumed: Assumptions) -> float:
    """The sideways acceleration of a future that draws these two numbers. It is 0 in most."""
    side = 1.0 if choice < assumed.swerve_share / 2 else -1.0 if choice < assumed.swerve_share else 0.0
    return side * assumed.swerve_mps2 * (1 + effort) / 2


@kernel(inner=True)
def correction(angle: float, speed: float, per_mps2: float, assumed: Assumptions) -> float:
    """The curvature with which a driver comfortably turns by an angle."""
    most = 1.5 * assumed.swerve_mps2 * per_mps2
    return clip(angle / (SETTLING_S * speed), -most, most)


@kernel
def ego_paths(driving: Driving, roads: np.ndarray, assumed: Assumptions) -> Paths:
    """The driver keeps the steering for a while, and then mostly follows the road. Some swerve."""
    places = np.empty((FUTURES + 1, STATIONS), np.complex128)
    headings, offsets = np.empty(places.shape, np.complex128), np.empty((STATIONS, FUTURES + 1))
    speed = max(driving.speed, 1.0)
    per_mps2 = 1 / max(speed, SLOWEST_MPS) ** 2
    for future in range(FUTURES + 1):
        road, noise, held, swerve, swerve_m, follows = roads[future], 0.0, 0.5, 0.0, 0.0, True
        if future < FUTURES:
            uniform = UNIFORM[future]
            noise, held = NORMAL[future, draws.EGO_STEERING], uniform[draws.EGO_HELD]
            swerve = swerve_of(uniform[draws.EGO_SWERVE], uniform[draws.EGO_EFFORT], assumed) * per_mps2
            swerve_m = uniform[draws.EGO_REACTION] * assumed.reaction_s * speed
            follows = held < assumed.road_share
        # A turn at a junction ends, and nothing says when.
        unwinds = road.is_junction > 0 and noise * driving.curvature < 0
        left_rad = math.pi / 2 + _CORNER_SPREAD_RAD * noise * np.sign(driving.curvature) - driving.turned
        rounds_corner = follows and abs(driving.curvature) > CORNER and driving.turned < _MOST_TURN_RAD
        held_m = held * assumed.steering_held_s * speed
        # Steering that is changing goes on changing for a part of that time, and longer at a junction.
        changing_m, change = held_m * (1.0 if speed < SLOWEST_MPS else 0.5), driving.curvature_rate / speed
        wander = noise * assumed.steering_noise_mps2 * per_mps2
        wander += noise * _TURN_NOISE * abs(driving.curvature) * road.is_junction
        place, heading, angle, curvature = 0j, 1 + 0j, 0.0, driving.curvature
        for station in range(STATIONS):
            places[future, station], headings[future, station] = place, heading
            distance = station + 0.5
            road_angle, road_curvature = road_at(road, driving, distance)
            curvature = driving.curvature + change * min(distance, changing_m)
            is_swerving = swerve != 0 and swerve_m < distance < swerve_m + LONGEST_SWERVE_S * speed
            if follows and is_swerving:
                curvature = road_curvature - road.curvature
            elif follows and distance < held_m:
                curvature += road_curvature - road.curvature - driving.curvature
            elif follows and unwinds:
                curvature *= max(1 - (distance - held_m) / (_UNWINDING_S * speed), 0.0)
            elif follows:
                wrong = road_angle - driving.slip - angle - road_curvature / 2
                curvature = road_curvature + correction(wrong, max(speed, SLOWEST_MPS), per_mps2, assumed)
            curvature = clip(curvature + swerve * is_swerving + wander, -_TIGHTEST, _TIGHTEST)
            if rounds_corner:
                most = max(left_rad - abs(angle), 0.0) / _STRAIGHTENING_M
                curvature = clip(curvature, -most, most)
            curvature *= abs(angle) < _MOST_TURN_RAD
            slip = driving.slip + driving.axle_m * (curvature - driving.curvature)
            half = turn(curvature / 2)
            place += heading * half * turn(slip)
            heading, angle = heading * half * half, angle + curvature
    for future in range(FUTURES + 1):
        for station in range(STATIONS):
            apart = places[future, station] - places[LIKELIEST, station]
            apart += (headings[future, station] - headings[LIKELIEST, station]) * driving.front_m
            offsets[station, future] = local(apart, headings[LIKELIEST, station]).imag
    return Paths(places, headings, offsets)


@kernel(inner=True)
def pose_at(paths: Paths, future: int, distance: float) -> tuple[complex, complex]:
    station = int(clip(distance, 0.0, STATIONS - 2))
    share, place, heading = distance - station, paths.places[future, station], paths.headings[future, station]
    heading += (paths.headings[future, station + 1] - heading) * min(share, 1.0)
    return place + (paths.places[future, station + 1] - place) * share, unit(heading)


@kernel(inner=True)
def along_path(paths: Paths, front_m: float, place: complex) -> complex:
    """How far the ego drives until its bumper is level with a place, and how far to the left that then is.

    This is on the likeliest path. The distance is negative for a place that the bumper has passed.
    """
    distance, at = clip(place.real - front_m, 0.0, STATIONS - 1), 0j
    for _ in range(6):
        origin, heading = pose_at(paths, LIKELIEST, distance)
        at = local(place - origin, heading) - front_m
        following = clip(distance + at.real, 0.0, STATIONS - 1)
        if abs(following - distance) < 0.1:
            return at + distance
        distance = following
    return complex(distance, at.imag if abs(at.real) < 2 else 1e3)
