"""Height, pitch and roll: the plane through the ground under the wheels, and a body on springs above it."""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.ground import ground_below
from carla_sensor_sim.rays.tree import MeshTree
from carla_sensor_sim.world.physics.bodies import Body
from carla_sensor_sim.world.physics.presets import GRAVITY
from carla_sensor_sim.world.physics.vehicle_dynamics import face, wrapped_deg

SPAWN_HEADROOM = 1.0  # Metres. A pose this far under the road still finds it.
_STEP_HEIGHT = 0.4  # Metres. What is higher above a wheel is a roof, not its ground.
_DEEPEST_DROP = 1.0  # Metres. What is lower is another level, such as the road under a bridge.
_STEEPEST = 0.5  # Rise over run. A tyre rolls up a kerb no more sharply.
_SPRING_RATE = 14.0  # rad/s, critically damped: nine tenths of the way in 0.28 s.
_SPRING_TRAVEL = 0.12  # Metres or radians, up to the bump stop.
LIFT_OFF = math.sqrt(2 * GRAVITY * _SPRING_TRAVEL)
"""m/s. A slower rise ends within the springs' travel, so the wheels stay on the ground."""
_PITCH_PER_ACCELERATION = math.radians(1.2) / (0.9 * GRAVITY)
_ROLL_PER_ACCELERATION = math.radians(4.0) / GRAVITY


@kernel(inner=True)
def _height(ground: MeshTree, x: float, y: float, ceiling: float, depth: float) -> float:
    """NaN where there is no ground."""
    height, _ = ground_below(ground, x, y, ceiling, depth)
    return height if math.isfinite(height) else math.nan


@kernel(inner=True)
def _wheel_offset(body: Body, wheel: int) -> tuple[float, float]:
    """Ahead of the middle, and to the right of it."""
    return (0.5 if wheel < 2 else -0.5) * body.wheelbase, (0.5 if wheel % 2 else -0.5) * body.track


@kernel(inner=True)
def _ground_under(body: Body, ground: MeshTree, wheel: int, near: float, within: float) -> float:
    ahead, right = _wheel_offset(body, wheel)
    x, y = (
        body.x + ahead * body.cos_yaw - right * body.sin_yaw,
        body.y + ahead * body.sin_yaw + right * body.cos_yaw,
    )
    return _height(ground, x, y, near + within, 2 * within + _DEEPEST_DROP)


@kernel(inner=True)
def _fit_plane(body: Body) -> None:
    front, rear = (body.wheel_z[0] + body.wheel_z[1]) / 2, (body.wheel_z[2] + body.wheel_z[3]) / 2
    left, right = (body.wheel_z[0] + body.wheel_z[2]) / 2, (body.wheel_z[1] + body.wheel_z[3]) / 2
    body.ground_z = (front + rear) / 2
    body.ground_pitch = math.atan((front - rear) / body.wheelbase) if body.wheelbase > 0.0 else 0.0
    body.ground_roll = math.atan((left - right) / body.track) if body.track > 0.0 else 0.0
    body.probed_x, body.probed_y, body.probed_yaw_deg = body.x, body.y, body.yaw_deg


@kernel(inner=True)
def _stand_wheels(body: Body, ground: MeshTree, floor: float, otherwise: float) -> None:
    """On the ground near the height ``floor``. If that is NaN, they stand level at ``otherwise``."""
    for wheel in range(4):
        if math.isnan(floor):
            body.wheel_z[wheel] = otherwise
        else:
            height = _ground_under(body, ground, wheel, floor, _STEP_HEIGHT + 0.15 * body.wheelbase)
            body.wheel_z[wheel] = floor if math.isnan(height) else height
    _fit_plane(body)


@kernel(inner=True)
def fly(body: Body, ground: MeshTree, step: float) -> None:
    """Height, pitch and roll in the air. It lands on its wheels, and does not bounce."""
    floor = _height(ground, body.x, body.y, body.z + _STEP_HEIGHT, math.inf)
    _stand_wheels(body, ground, floor, body.ground_z)
    gain = step * (body.push_z - (0.0 if body.weightless else GRAVITY))
    body.z += step * (body.vz + gain / 2)
    body.vz += gain
    body.pitch += step * body.pitch_rate
    body.roll += step * body.roll_rate
    if body.z < body.ground_z:
        body.z, body.vz, body.airborne = body.ground_z, max(body.vz, 0.0), body.weightless or body.vz > 0.0
        body.pitch_rate = body.roll_rate = 0.0


@kernel
def place(body: Body, ground: MeshTree, x: float, y: float, z: float, yaw_deg: float, set_down: bool) -> None:
    """Puts a body's origin at a point, level, or sets it down at rest on any ground under that point."""
    body.x, body.y, body.last_x, body.last_y = x, y, x, y
    face(body, yaw_deg)
    floor = _height(ground, x, y, z + SPAWN_HEADROOM, math.inf) if set_down else math.nan
    _stand_wheels(body, ground, floor, z - body.origin_height)
    body.airborne = False
    body.z, body.pitch, body.roll = body.ground_z, body.ground_pitch, body.ground_roll
    body.pitch_rate = body.roll_rate = body.ax = body.ay = body.az = 0.0


@kernel(inner=True)
def _roll_wheels(body: Body, ground: MeshTree, travel: float) -> None:
    """Moves each wheel to its ground. One with none moves as the rest do; if all have none, they level."""
    headroom, limit = _STEP_HEIGHT + min(0.3 * travel, 2.0), _STEEPEST * travel
    total, count = 0.0, 0
    for wheel in range(4):
        rise = _ground_under(body, ground, wheel, body.wheel_z[wheel], headroom) - body.wheel_z[wheel]
        if not math.isnan(rise):
            rise = max(-limit, min(limit, rise))
            total, count = total + rise, count + 1
        body.wheel_rise[wheel] = rise
    for wheel in range(4):
        if count == 0:
            body.wheel_z[wheel] += min(1.0, limit) * (body.ground_z - body.wheel_z[wheel])
        else:
            body.wheel_z[wheel] += (
                total / count if math.isnan(body.wheel_rise[wheel]) else body.wheel_rise[wheel]
            )


@kernel(inner=True)
def _sprung(
    value: float, rate: float, old: float, new: float, span: float, decay: float
) -> tuple[float, float]:
    """The exact motion on a critically damped spring whose foot goes evenly from ``old`` to ``new``.

    The damper acts on the speed relative to the foot, so a steady slope is followed with no lag.
    """
    foot_rate = (new - old) / span
    offset, offset_rate = value - old, rate - foot_rate
    growth = offset_rate + _SPRING_RATE * offset
    offset, offset_rate = (
        (offset + growth * span) * decay,
        (offset_rate - _SPRING_RATE * growth * span) * decay,
    )
    if abs(offset) < 1e-7 and abs(offset_rate) < 1e-6:
        return new, foot_rate
    if abs(offset) > _SPRING_TRAVEL:
        return new + math.copysign(_SPRING_TRAVEL, offset), foot_rate
    return new + offset, foot_rate + offset_rate


@kernel(inner=True)
def follow_ground(body: Body, ground: MeshTree, span: float) -> None:
    """Brings height, pitch and roll up to date with the ``span`` seconds that the body has just driven."""
    old_z, old_pitch, old_roll = body.ground_z, body.ground_pitch, body.ground_roll
    turn = math.radians(abs(wrapped_deg(body.yaw_deg - body.probed_yaw_deg)))
    travel = math.sqrt((body.x - body.probed_x) ** 2 + (body.y - body.probed_y) ** 2) + turn * body.wheelbase
    if travel > 0.0:
        if not body.remote:
            _roll_wheels(body, ground, travel)
        _fit_plane(body)
    if body.ground_pitch != old_pitch and not body.gliding:
        # A change of slope turns the velocity and keeps the speed.
        gain = (body.vx * body.cos_yaw + body.vy * body.sin_yaw) * (
            math.cos(body.ground_pitch) / math.cos(old_pitch) - 1.0
        )
        body.vx, body.vy = body.vx + gain * body.cos_yaw, body.vy + gain * body.sin_yaw

    # A car rolls out of a bend, and a two-wheeler leans into it.
    dive, sway = _PITCH_PER_ACCELERATION * body.surge / span, body.sway / span
    lean = -_ROLL_PER_ACCELERATION * sway if body.track > 0.0 else math.atan(sway / GRAVITY)
    body.surge = body.sway = 0.0
    decay = math.exp(-_SPRING_RATE * span)
    body.z, body.vz = _sprung(body.z, body.vz, old_z, body.ground_z, span, decay)
    body.pitch, body.pitch_rate = _sprung(
        body.pitch, body.pitch_rate, old_pitch + dive, body.ground_pitch + dive, span, decay
    )
    if body.track == 0.0:
        lean = max(body.roll - _SPRING_TRAVEL, min(body.roll + _SPRING_TRAVEL, lean))
    body.roll, body.roll_rate = _sprung(
        body.roll, body.roll_rate, old_roll + lean, body.ground_roll + lean, span, decay
    )


@kernel
def height_reached(ground: MeshTree, x: float, y: float, z: float, to_x: float, to_y: float) -> float:
    """The height at which one arrives, who follows the ground in a straight line from a point on it."""
    distance = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
    strides, within = min(1000, 1 + int(distance / 2.0)), _STEP_HEIGHT
    for stride in range(1, strides + 1):
        # Across a gap, as inside a bend, the road may have gone on rising or falling.
        within += 0.15 * distance / strides
        share = stride / strides
        height = _height(ground, x + share * (to_x - x), y + share * (to_y - y), z + within, 2 * within)
        if not math.isnan(height):
            z, within = height, _STEP_HEIGHT
    return z


@kernel
def write_poses(bodies: np.ndarray, poses: np.ndarray) -> None:
    """Fills ``poses``, (N, 3, 4) float64, with each actor's pose, local to world."""
    for row in range(len(bodies)):
        body = bodies[row]
        cp, sp, cr, sr = math.cos(body.pitch), math.sin(body.pitch), math.cos(body.roll), math.sin(body.roll)
        cy, sy = body.cos_yaw, body.sin_yaw
        for axis, entries in enumerate(
            (
                (cp * cy, cy * sp * sr - sy * cr, -cy * sp * cr - sy * sr, body.x),
                (cp * sy, sy * sp * sr + cy * cr, -sy * sp * cr + cy * sr, body.y),
                (sp, -cp * sr, cp * cr, body.z + body.origin_height),
            )
        ):
            for column in range(4):
                poses[row, axis, column] = entries[column]
