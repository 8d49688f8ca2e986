"""CARLA's physics control, and what the vehicle model takes from it."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError

_TORQUE, _BRAKE_TORQUE, _DRAG, _FRICTION = 500.0, 1500.0, 0.3, 3.5
LEAST_SCALE, _MOST_SCALE = 1e-6, 100.0
_STIFFNESS, _SLIP = 1000.0, 0.1  # A tyre this stiff slips by that share under full throttle. Estimated.
_MAX_MASS, _MAX_STEER_DEG = 1e6, 89.0


@dataclass(slots=True)
class WheelPhysicsControl:
    """One wheel, with CARLA's fields. Angles are in degrees and torques in N m."""

    tire_friction: float = _FRICTION
    damping_rate: float = 0.25
    max_steer_angle: float = 0.0
    radius: float = 35.0
    """Centimetres, as in CARLA."""
    max_brake_torque: float = _BRAKE_TORQUE
    max_handbrake_torque: float = 3000.0
    lat_stiff_max_load: float = 2.0
    lat_stiff_value: float = 17.0
    long_stiff_value: float = _STIFFNESS
    position: Vector3D = field(default_factory=Vector3D)
    """Centimetres in the world's frame, as in CARLA. It is only reported."""


@dataclass(slots=True)
class VehiclePhysicsControl:
    """CARLA's physics control. The model has no engine or gearbox, so seven fields act. The rest are kept.

    ``mass`` counts in contacts, and its change divides the pull, the brakes and the drag. The pull scales
    with the peak of ``torque_curve``, and the drag with ``drag_coefficient``. The grip scales with the
    wheels' mean ``tire_friction``, and the brakes with their mean ``max_brake_torque``. The larger
    ``max_steer_angle`` of the front wheels is the angle at a ``steer`` of 1. Tyres with a lower mean
    ``long_stiff_value`` lose more of the pull in slip.
    """

    torque_curve: list[tuple[float, float]] = field(default_factory=lambda: [(0.0, _TORQUE), (5e3, _TORQUE)])
    max_rpm: float = 5000.0
    moi: float = 1.0
    damping_rate_full_throttle: float = 0.15
    damping_rate_zero_throttle_clutch_engaged: float = 2.0
    damping_rate_zero_throttle_clutch_disengaged: float = 0.35
    use_gear_autobox: bool = True
    gear_switch_time: float = 0.5
    clutch_strength: float = 10.0
    final_ratio: float = 4.0
    forward_gears: list[tuple[float, float, float]] = field(default_factory=lambda: [(1.0, 0.5, 0.65)])
    mass: float = 1000.0
    drag_coefficient: float = _DRAG
    center_of_mass: Location = field(default_factory=Location)
    steering_curve: list[tuple[float, float]] = field(default_factory=lambda: [(0.0, 1.0), (120.0, 1.0)])
    wheels: list[WheelPhysicsControl] = field(default_factory=list)
    """Front left, front right, rear left, rear right. As in CARLA, a two-wheeler has four too."""
    use_sweep_wheel_collision: bool = False


class Scales(NamedTuple):
    """Each multiplies one of the vehicle model's forces per unit of mass."""

    pull: float
    brakes: float
    drag: float
    grip: float


def scales_of(control: VehiclePhysicsControl, own_mass: float) -> Scales:
    """All 1 for a vehicle as it was spawned. Raises an `InputError` for values that cannot be used."""
    if len(control.wheels) != 4 or not control.torque_curve:
        raise InputError("a physics control needs 4 wheels and a torque_curve with at least one point")
    _check("mass", control.mass, 1.0, _MAX_MASS)
    _check("drag_coefficient", control.drag_coefficient)
    for _, torque in control.torque_curve:
        _check("a torque of torque_curve", torque)
    for wheel in control.wheels:
        _check("tire_friction", wheel.tire_friction)
        _check("long_stiff_value", wheel.long_stiff_value)
        _check("max_brake_torque", wheel.max_brake_torque)
        _check("max_steer_angle", wheel.max_steer_angle, high=_MAX_STEER_DEG)
    lightness = own_mass / control.mass
    stiffness = statistics.fmean(wheel.long_stiff_value for wheel in control.wheels) / _STIFFNESS
    traction = stiffness * (1.0 + _SLIP) / (stiffness + _SLIP)
    scales = (
        lightness * traction * max(torque for _, torque in control.torque_curve) / _TORQUE,
        lightness * statistics.fmean(wheel.max_brake_torque for wheel in control.wheels) / _BRAKE_TORQUE,
        lightness * control.drag_coefficient / _DRAG,
        statistics.fmean(wheel.tire_friction for wheel in control.wheels) / _FRICTION,
    )
    # Rounded, so that a control that has been through float32 and back changes nothing.
    return Scales(*(min(_MOST_SCALE, max(LEAST_SCALE, round(scale, 6))) for scale in scales))


def _check(name: str, value: float, low: float = 0.0, high: float = 1e9) -> None:
    if math.isnan(value) or not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")
