"""Arithmetic for kernels, mostly on (x, y, z) tuples, which they keep in registers."""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.rays.compiling import kernel

Vector = tuple[float, float, float]
Frame = tuple[Vector, Vector, Vector, Vector]
"""Forward, right, up and origin."""


# The built-in min and max take several instructions, for the sake of NaN.
@kernel(inner=True)
def lesser(a: float, b: float) -> float:
    return a if a < b else b


@kernel(inner=True)
def greater(a: float, b: float) -> float:
    return a if a > b else b


@kernel(inner=True)
def extremes(a: float, b: float, c: float) -> tuple[float, float]:
    return lesser(lesser(a, b), c), greater(greater(a, b), c)


@kernel(inner=True)
def clamped(value: np.float32) -> np.float32:
    """To the range from 0 to 1."""
    return lesser(greater(value, np.float32(0)), np.float32(1))


@kernel(inner=True)
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel(inner=True)
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel(inner=True)
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel(inner=True)
def mixed(a: Vector, b: Vector, share: float) -> Vector:
    """``share`` is that of ``b``."""
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


@kernel(inner=True)
def unit(a: Vector) -> Vector:
    """Zeros stay zeros."""
    return scaled(a, np.float32(1) / np.sqrt(dot(a, a) + np.float32(1e-36)))


@kernel(inner=True)
def vector_of(values: np.ndarray) -> Vector:
    return values[0], values[1], values[2]


@kernel(inner=True)
def vector_at(rows: np.ndarray, row: int) -> Vector:
    return rows[row, 0], rows[row, 1], rows[row, 2]


@kernel(inner=True)
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel(inner=True)
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel(inner=True)
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel(inner=True)
def corners(triangles: np.ndarray, index: int) -> tuple[Vector, Vector, Vector]:
    return (
        (triangles[index, 0, 0], triangles[index, 0, 1], triangles[index, 0, 2]),
        (triangles[index, 1, 0], triangles[index, 1, 1], triangles[index, 1, 2]),
        (triangles[index, 2, 0], triangles[index, 2, 1], triangles[index, 2, 2]),
    )


@kernel(inner=True)
def frame_of(pose: np.ndarray) -> Frame:
    """The columns of a (3, 4) local-to-parent matrix."""
    return (
        (pose[0, 0], pose[1, 0], pose[2, 0]),
        (pose[0, 1], pose[1, 1], pose[2, 1]),
        (pose[0, 2], pose[1, 2], pose[2, 2]),
        (pose[0, 3], pose[1, 3], pose[2, 3]),
    )


@kernel(inner=True)
def direction_in(frame: Frame, direction: Vector) -> Vector:
    return dot(frame[0], direction), dot(frame[1], direction), dot(frame[2], direction)


@kernel(inner=True)
def point_in(frame: Frame, point: Vector) -> Vector:
    return direction_in(frame, minus(point, frame[3]))


@kernel(inner=True)
def frame_in(frame: Frame, other: Frame) -> Frame:
    axes = direction_in(frame, other[0]), direction_in(frame, other[1]), direction_in(frame, other[2])
    return axes[0], axes[1], axes[2], point_in(frame, other[3])


@kernel(inner=True)
def count_below(ascending: np.ndarray, value: int) -> int:
    """A binary search. numba's own ``np.searchsorted`` takes longer to compile."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low
