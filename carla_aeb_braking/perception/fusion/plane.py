"""Geometry seen from above, for kernels. A place is a complex number, x + iy with y to the left.

A direction is a complex number of length 1, and multiplying by it turns anticlockwise.
"""

from __future__ import annotations

import math

from carla_sensor_sim.rays.compiling import kernel


@kernel(inner=True)
def norm(vector: complex) -> float:
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@kernel(inner=True)
def unit(vector: complex) -> complex:
    length = norm(vector)
    return vector * (1 / length) if length > 0 else 1 + 0j


@kernel(inner=True)
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@kernel(inner=True)
def local(vector: complex, direction: complex) -> complex:
    """Its parts along the direction, and to the left of it."""
    return vector * direction.conjugate()


@kernel(inner=True)
def turn(angle: float) -> complex:
    """The direction at a small angle, to a thousandth up to 0.25 rad."""
    half = angle / 2
    return complex(1 - half * half, angle) * (1 / (1 + half * half))


@kernel(inner=True)
def angle_of(y: float, x: float) -> float:
    """atan2 to 0.00001 rad, several times as fast (Abramowitz and Stegun, 4.4.47)."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    square = ratio * ratio
    angle = ratio * (
        0.999866 + square * (-0.3302995 + square * (0.180141 + square * (-0.085133 + square * 0.0208351)))
    )
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0 else angle
    return -angle if y < 0 else angle


@kernel(inner=True)
def clip(value: float, low: float, high: float) -> float:
    """What is not a number gives ``low``, so the result is safe as an index."""
    return min(high, max(low, value))


@kernel(inner=True)
def outwards(index: int) -> int:
    """0, 1, -1, 2, -2 and so on, for a search that tries the likely values first."""
    return (index + 1) // 2 if index % 2 else -(index // 2)
