"""What another road user may do next, and where the ego then meets them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.fusion.objects.snapshot import PEDESTRIAN
from carla_aeb_braking.perception.fusion.path import draws
from carla_aeb_braking.perception.fusion.path.draws import NORMAL, UNIFORM
from carla_aeb_braking.perception.fusion.path.driving import Driving
from carla_aeb_braking.perception.fusion.path.ego_paths import (
    LONGEST_SWERVE_S,
    SETTLING_S,
    correction,
    road_at,
    swerve_of,
)
from carla_aeb_braking.perception.fusion.plane import angle_of, clip, dot, local, norm, turn, unit
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

STEPS = 32
POSE = np.dtype([("place", "c16"), ("heading", "c16"), ("course", "c16"), ("travelled", "f8")])
# A driver whose course is within this angle of the road's is taken to be using it.
_ON_ROAD_RAD = math.radians(25.0)
_SPEEDING_UP_S, _TIGHTEST_ROAD = 1.0, 1 / 18
# The rest of a track's deviations is that of a new manoeuvre, which stops and swerves stand for.
_LASTING_SHARE = 0.6
_TURNING_FROM_MPS, _THROUGH_TRAFFIC_MPS, _ROAD_WEIGHT = 3.0, 7.0, 0.7
_RESUMING_MPS2, _CREEPING_MPS = 3.0, 3.0


@kernel
def ego_travel(driving: Driving, step_s: float) -> np.ndarray:
    """(2, FUTURES, STEPS + 1): how far the ego has gone as it is driven now, and if it regains its speed."""
    travel = np.full((2, len(UNIFORM), STEPS + 1), 0.0)
    for future in range(len(UNIFORM)):
        pedal, speed, resumed = UNIFORM[future, draws.EGO_PEDAL], driving.speed, driving.speed
        for step in range(STEPS):
            gain = driving.acceleration * (0.7 + 0.6 * pedal)
            gain = gain if gain < 0 or step * step_s < _SPEEDING_UP_S else 0.0
            speed, last = max(speed + gain * step_s, 0.0), speed
            travel[0, future, step + 1] = travel[0, future, step] + (speed + last) / 2 * step_s
            wanted = max(driving.recent_speed, _CREEPING_MPS)
            resumed, last = min(resumed + pedal * _RESUMING_MPS2 * step_s, wanted), resumed
            travel[1, future, step + 1] = travel[1, future, step] + (resumed + last) / 2 * step_s
    return travel


class _DrawnMotion(NamedTuple):
    """An object's, in one future."""

    speed: float
    course: complex
    acceleration: complex
    """Along its course, and to the left of it."""
    per_mps2: float
    """The curvature that 1 m/s2 to the side gives it."""


class _Steering(NamedTuple):
    """How an object steers in one future."""

    follows_road: bool
    way: float
    """1 if it travels the road as the ego does, and -1 if it comes against it."""
    wrong_rad: float
    """From the road's direction to its course."""
    held_s: float
    """How long it keeps its present steering."""
    swerve_mps2: float


@kernel(inner=True)
def other_future(
    found: np.void,
    future: int,
    road: np.void,
    at: complex,
    driving: Driving,
    step_s: float,
    assumed: Assumptions,
    poses: np.ndarray,
) -> None:
    """Fills the (STEPS + 1,) `POSE`s of a moving `OBJECT`. ``at`` is its place as `along_path` gives it.

    Its velocity and its acceleration are drawn from their covariance. It then goes on, stops or swerves.
    """
    motion = _drawn_motion(found, future)
    steering = _steering(found, future, motion, road, at, driving, assumed)
    stopping, stops_s = _stop(found, future, steering, at, driving, assumed)
    follows, way, wrong, held_s, swerve = steering
    speed, course, acceleration, per_mps2 = motion
    place, heading, travelled = found["centre"], found["heading"], 0.0
    reacts_s = UNIFORM[future, draws.OTHER_REACTION] * assumed.reaction_s
    if follows and way < 0 and speed > _THROUGH_TRAFFIC_MPS:  # From afar, the road gives its course better.
        course, heading = course * turn(-_ROAD_WEIGHT * wrong), heading * turn(-_ROAD_WEIGHT * wrong)
        wrong, held_s = (1 - _ROAD_WEIGHT) * wrong, held_s / 2
    for step in range(STEPS + 1):
        pose, time = poses[step], (step + 0.5) * step_s
        pose.place, pose.heading, pose.course, pose.travelled = place, heading, course, travelled
        gain = min(acceleration.real, _RESUMING_MPS2 if time < _SPEEDING_UP_S else 0.0)
        gain = min(gain, -stopping) if stopping and time > stops_s else gain
        speed, last = max(speed + gain * step_s, 0.0), speed
        moved, bend = (speed + last) / 2 * step_s, way * road_at(road, driving, at.real + way * travelled)[1]
        curvature = acceleration.imag * per_mps2 if time < held_s else 0.0
        if follows:  # The filter is slow to see a bend, so less turning than the road's is taken for that.
            curvature += bend - clip(curvature, min(bend, 0.0), max(bend, 0.0))
        if swerve and reacts_s < time < reacts_s + LONGEST_SWERVE_S:
            curvature += swerve * per_mps2
        elif follows and time >= held_s:
            curvature = bend + correction(-wrong, max(speed, _TURNING_FROM_MPS), per_mps2, assumed)
        half = turn(clip(curvature * moved, -0.5, 0.5) / 2)
        place, travelled = place + course * half * moved, travelled + moved
        course, heading = course * half * half, heading * half * half
        wrong += (curvature - bend) * moved


@kernel(inner=True)
def _drawn_motion(found: np.void, future: int) -> _DrawnMotion:
    normal = NORMAL[future]
    spread, unsure = found["velocity_deviation"], found["acceleration_deviation"]
    error = complex(spread.real * normal[draws.OTHER_ALONG], spread.imag * normal[draws.OTHER_ACROSS])
    velocity = found["velocity"] + found["heading"] * error * _LASTING_SHARE
    error = complex(unsure.real * normal[draws.OTHER_PEDAL], unsure.imag * normal[draws.OTHER_STEERING])
    speed, course = norm(velocity), unit(velocity)
    acceleration = local(found["acceleration"], course) + error * _LASTING_SHARE
    return _DrawnMotion(speed, course, acceleration, 1 / max(speed, _TURNING_FROM_MPS) ** 2)


@kernel(inner=True)
def _steering(
    found: np.void,
    future: int,
    motion: _DrawnMotion,
    road: np.void,
    at: complex,
    driving: Driving,
    assumed: Assumptions,
) -> _Steering:
    uniform, (speed, course, acceleration, per_mps2) = UNIFORM[future], motion
    road_angle, bend = road_at(road, driving, at.real)
    askew = local(course, complex(math.cos(road_angle), math.sin(road_angle)))
    way = 1.0 if askew.real > 0 else -1.0
    wrong = angle_of(askew.imag * way, askew.real * way)
    held_s = uniform[draws.OTHER_HELD] * assumed.steering_held_s
    if found["kind"] == PEDESTRIAN:
        return _Steering(False, way, wrong, 2 * held_s, 0.0)
    # A vehicle's body leads its tracked course through a turn. One that turns towards the road will join it.
    turning = local(found["heading"], course).imag + acceleration.imag * per_mps2 * speed * SETTLING_S
    is_joining = speed < _THROUGH_TRAFFIC_MPS and turning * wrong < 0 and abs(wrong) < 2 * _ON_ROAD_RAD
    follows = (is_joining or abs(wrong) < _ON_ROAD_RAD) and uniform[draws.OTHER_ROAD] < assumed.road_share
    # The ego's turn at a junction is a road only for those who are slow enough, and have a lane of their own.
    has_lane = abs(at.imag) > driving.half_width_m + found["half"].imag
    follows &= (has_lane or abs(bend) < _TIGHTEST_ROAD) and abs(bend) * speed**2 < assumed.driver_stop_mps2
    held_s = 2 * held_s if not follows else 0.0 if is_joining else held_s
    swerve = swerve_of(uniform[draws.OTHER_CHOICE], uniform[draws.OTHER_EFFORT], assumed)
    # Nobody swerves for what is behind them.
    return _Steering(follows, way, wrong, held_s, 0.0 if dot(course, found["centre"]) > 0 else swerve)


@kernel(inner=True)
def _stop(
    found: np.void, future: int, steering: _Steering, at: complex, driving: Driving, assumed: Assumptions
) -> tuple[float, float]:
    """How hard it brakes, and from when. Some who are bound for the path stop at once, and more in time."""
    uniform, walks = UNIFORM[future], found["kind"] == PEDESTRIAN
    if abs(at.imag) > driving.half_width_m:
        is_bound_for_path = steering.way * steering.wrong_rad * at.imag < 0 and not steering.follows_road
    else:
        is_bound_for_path = steering.way < 0 and not walks and abs(steering.wrong_rad) < 1
    choice, reacts_s = uniform[draws.OTHER_CHOICE], uniform[draws.OTHER_REACTION] * assumed.reaction_s
    is_prompt = choice > 1 - (assumed.walker_stop_share if walks else assumed.driver_stop_share)
    if not (is_bound_for_path and (is_prompt or choice > assumed.swerve_share)):
        return 0.0, 0.0
    hardest = norm(found["velocity"]) / assumed.walker_stop_s if walks else assumed.driver_stop_mps2
    stops_s = reacts_s if is_prompt else assumed.reaction_s + 2 * reacts_s
    return hardest * (1 + uniform[draws.OTHER_EFFORT]) / 2, stops_s


@kernel(inner=True)
def overlap(
    apart: complex, heading: complex, half: complex, other_heading: complex, other_half: complex
) -> bool:
    """Whether two boxes do, by the separating axes. ``apart`` is from the first's centre to the other's."""
    relative = local(other_heading, heading)
    cosine, sine = abs(relative.real), abs(relative.imag)
    return (
        abs(dot(apart, heading)) < half.real + other_half.real * cosine + other_half.imag * sine
        and abs(dot(apart, heading * 1j)) < half.imag + other_half.real * sine + other_half.imag * cosine
        and abs(dot(apart, other_heading)) < other_half.real + half.real * cosine + half.imag * sine
        and abs(dot(apart, other_heading * 1j)) < other_half.imag + half.real * sine + half.imag * cosine
    )
