"""How a body moves itself over the ground: the single-track vehicle model, and walking.

A vehicle is two equal masses, one on each axle, on a rigid rod. In a substep each axle's tyres change its
velocity by no more than their grip allows, and the rod then makes the two agree along its length. Friction
and side slip are implicit, so the model is stable at any speed, and a held vehicle stands exactly still.
"""

from __future__ import annotations

import math

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.world.physics.bodies import Body
from carla_sensor_sim.world.physics.grip import Grip, friction_at
from carla_sensor_sim.world.physics.presets import (
    BRAKE_OVERRIDE,
    DRIVE_FORCES,
    DRIVE_SPEEDS,
    DRY_FRICTION,
    GRAVITY,
    ROLLING_RESISTANCE,
)

HAND_BRAKING = 4.4  # m/s2: one axle's grip.
_REVERSE_GEARING = 6.0
_REVERSE_SPEED, _LIMITER_BAND = 8.0, 0.1  # m/s. The pull fades out over that band above the top speed.
_CLUTCH_SPEED = 3.0  # m/s. Below it the engine's braking fades out.
# Side force per radian of slip, in m/s2. The front is softer and lets go first, so the vehicle understeers.
_FRONT_STIFFNESS, _REAR_STIFFNESS, _FRONT_SIDE_GRIP = 110.0, 150.0, 0.92
_WALKER_ACCELERATION = 20.0  # m/s2: at walking pace within two ticks.


@kernel
def engine_forces(body: Body, speed: float) -> tuple[float, float]:
    """In m/s2: the pull at full throttle, and the engine's braking with none."""
    speed = abs(speed)
    if body.recorded_pull > 0.0:
        pull = body.recorded_pull * _recorded_pull(speed * (1.0 if body.gear > 0.0 else _REVERSE_GEARING))
    else:
        top = body.top_speed if body.gear > 0.0 else min(body.top_speed, _REVERSE_SPEED)
        pull = min(body.most_pull + ROLLING_RESISTANCE, body.power / max(speed, 1e-9))
        pull *= max(0.0, min(1.0, 1.0 + (top - speed) / _LIMITER_BAND))
    return pull * body.pull_scale, body.engine_braking * min(1.0, speed / _CLUTCH_SPEED)


@kernel(inner=True)
def _recorded_pull(speed: float) -> float:
    for knot in range(1, len(DRIVE_SPEEDS)):
        if speed < DRIVE_SPEEDS[knot]:
            share = (speed - DRIVE_SPEEDS[knot - 1]) / (DRIVE_SPEEDS[knot] - DRIVE_SPEEDS[knot - 1])
            return DRIVE_FORCES[knot - 1] + share * (DRIVE_FORCES[knot] - DRIVE_FORCES[knot - 1])
    return 0.0


@kernel(inner=True)
def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


@kernel(inner=True)
def _lagged(value: float, target: float, share: float) -> float:
    return target if abs(target - value) < 1e-6 else value + share * (target - value)


@kernel(inner=True)
def _ramp(body: Body, target: float, span: float) -> float:
    """Moves the brakes toward ``target`` at their rate, and returns the speed that they take meanwhile."""
    start = body.brake_pressure
    moving = abs(target - start) / body.brake_rate
    if moving > span:
        moving, target = span, start + math.copysign(body.brake_rate * span, target - start)
    body.brake_pressure = target
    return target * span - (target - start) * moving / 2


@kernel(inner=True)
def _build_up(body: Body, step: float, brake_lag: float) -> None:
    if body.brake_rate > 0.0:
        first = max(0.0, min(step, body.wanted_for_s))
        body.wanted_for_s -= first
        taken = _ramp(body, body.wanted_braking, first)
        body.braking = (taken + _ramp(body, body.next_braking, step - first)) / step
    else:
        share = step / (step + brake_lag / 2)
        body.brake_pressure = _lagged(body.brake_pressure, body.wanted_braking, share)
        body.braking = _lagged(body.braking, body.brake_pressure, share)


@kernel(inner=True)
def _axle_friction(body: Body, grip: Grip, ahead: float) -> float:
    """The mean under the two wheels of the axle that lies so far ahead of the middle."""
    if len(grip.tiles) == 0:
        return grip.friction
    x, y = body.x + ahead * body.cos_yaw, body.y + ahead * body.sin_yaw
    left_x, left_y = body.track / 2 * body.sin_yaw, -body.track / 2 * body.cos_yaw
    left = friction_at(grip, x + left_x, y + left_y, body.z)
    return (left + friction_at(grip, x - left_x, y - left_y, body.z)) / 2


@kernel(inner=True)
def _counted_drag(body: Body, drag: float, friction: float, limit: float) -> float:
    """The part of the drag that an axle's braking, or its ``limit``, has in it already. All are in m/s2.

    A measured deceleration includes the air's help, so that must not count twice. The recorded car's does
    not: it gets all of that help on a dry road, and less as the friction falls.
    """
    share = 1.0 if body.brake_rate > 0.0 else max(0.0, 1.0 - (friction / DRY_FRICTION) ** 2)
    most = min(body.full_braking, limit)
    return share * _within(drag, most) * min(1.0, body.braking / most)


@kernel(inner=True)
def _side_grab(slip: float, rolling: float, stiffness: float, step: float) -> float:
    """The change of an axle's sideways speed under a side force of stiffness times slip angle."""
    return -slip / (1.0 + abs(rolling) / (stiffness * step))


@kernel(inner=True)
def drive(body: Body, step: float, grip: Grip, brake_lag: float) -> None:
    """Gives a vehicle the velocity and yaw rate that it has ``step`` seconds later."""
    _build_up(body, step, brake_lag)
    if body.throttle == body.vx == body.vy == body.yaw_rate == body.ground_pitch == body.ground_roll == 0.0:
        return

    # Speeds are along the road's surface from here on.
    cos_slope, cos_bank = math.cos(body.ground_pitch), math.cos(body.ground_roll)
    old_ahead = (body.vx * body.cos_yaw + body.vy * body.sin_yaw) / cos_slope
    old_aside = body.vy * body.cos_yaw - body.vx * body.sin_yaw
    drag = body.air_drag * body.drag_scale * old_ahead * abs(old_ahead)
    ahead = old_ahead - step * (GRAVITY * math.sin(body.ground_pitch) + drag)
    aside = old_aside + step * GRAVITY * math.sin(body.ground_roll)
    swing = body.yaw_rate * body.wheelbase / 2

    # The push, the retard and each limit are changes of speed in this substep.
    pull, engine_braking = engine_forces(body, old_ahead)
    braking = max(body.braking, GRAVITY if body.parked else body.hand_braking)
    engaged = max(0.0, 1.0 - max(braking, body.pedal_braking) / BRAKE_OVERRIDE)
    push = step * engaged * body.gear * body.throttle * pull
    retard = step * (ROLLING_RESISTANCE + braking + engaged * (1.0 - body.throttle) * engine_braking)

    # The front tyres share their grip between the two directions. They never lock or spin.
    friction = _axle_friction(body, grip, body.wheelbase / 2)
    limit = step * friction * body.grip_scale * GRAVITY * cos_slope * cos_bank
    counted = _counted_drag(body, drag, friction, limit / step)
    cos_steer, sin_steer = math.cos(body.steer), math.sin(body.steer)
    rolling = ahead * cos_steer + (aside + swing) * sin_steer
    slip = (aside + swing) * cos_steer - ahead * sin_steer
    along = _within(max(push - retard, min(push + retard, -rolling)), limit)
    across = _within(_side_grab(slip, rolling + along, _FRONT_STIFFNESS, step), _FRONT_SIDE_GRIP * limit)
    scale = limit / max(limit, math.sqrt(along * along + (across / _FRONT_SIDE_GRIP) ** 2))
    rolling, slip = rolling + scale * along, slip + scale * across
    front_ahead, front_aside = rolling * cos_steer - slip * sin_steer, rolling * sin_steer + slip * cos_steer

    # The rear tyres hold the line first, as with brake force distribution. Else braking in a bend spins.
    friction = _axle_friction(body, grip, -body.wheelbase / 2)
    limit = step * friction * body.grip_scale * GRAVITY * cos_slope * cos_bank
    counted += _counted_drag(body, drag, friction, limit / step)
    along = _within(max(push - retard, min(push + retard, -ahead)), limit)
    across = _within(_side_grab(aside - swing, ahead + along, _REAR_STIFFNESS, step), limit)
    used = abs(across)
    along = _within(along, math.sqrt(limit * limit - used * used))
    rear_ahead, rear_aside = ahead + along, aside - swing + across

    ahead, aside = (front_ahead + rear_ahead + step * counted) / 2, (front_aside + rear_aside) / 2
    body.yaw_rate = (front_aside - rear_aside) / body.wheelbase
    body.vx = ahead * cos_slope * body.cos_yaw - aside * body.sin_yaw
    body.vy = ahead * cos_slope * body.sin_yaw + aside * body.cos_yaw
    body.rolled += step * ahead
    body.surge += ahead - old_ahead
    body.sway += aside - old_aside


@kernel(inner=True)
def walk(body: Body, step: float) -> None:
    """Brings a walker's velocity toward the commanded one, and turns the walker to face it."""
    lacks_x, lacks_y = body.walk_vx - body.vx, body.walk_vy - body.vy
    lacks, limit = math.sqrt(lacks_x * lacks_x + lacks_y * lacks_y), _WALKER_ACCELERATION * step
    kept = 1.0 - limit / max(limit, lacks)
    body.vx, body.vy, body.yaw_rate = body.walk_vx - kept * lacks_x, body.walk_vy - kept * lacks_y, 0.0
    if body.walk_vx != 0.0 or body.walk_vy != 0.0:
        face(body, math.degrees(math.atan2(body.walk_vy, body.walk_vx)))


@kernel(inner=True)
def wrapped_deg(angle_deg: float) -> float:
    return angle_deg if abs(angle_deg) <= 180.0 else (angle_deg + 180.0) % 360.0 - 180.0


@kernel(inner=True)
def face(body: Body, yaw_deg: float) -> None:
    body.yaw_deg = wrapped_deg(yaw_deg)
    yaw = math.radians(body.yaw_deg)
    body.cos_yaw, body.sin_yaw = math.cos(yaw), math.sin(yaw)
