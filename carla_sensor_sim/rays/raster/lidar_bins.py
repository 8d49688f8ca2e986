"""Where a triangle lies among a lidar's rays, as bins of the elevation's sine and of the bearing.

The bins need only be wide enough, so they take no trigonometry. Those of a batch of triangles are found in
float32 and with no branch, so that each instruction takes eight triangles.
"""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.vectors import Frame, Vector, dot, extremes, greater, lesser

BINS = 4096
BATCH = 64
"""The most triangles of a batch. A box costs as much to test as a dozen triangles."""
_LANES = 8
_ZERO, _HALF, _ONE, _TWO, _THREE, _TINY = np.array([0, 0.5, 1, 2, 3, 1e-30], np.float32)
_PER_UNIT, _LAST_BIN = np.float32(BINS / 2), np.float32(BINS - 1)
# On each bound, for float32's rounding. It does not cover the bearing of a corner that is steeper than this.
_MARGIN, _STEEP = np.float32(2e-5), np.float32(0.99)


@kernel(inner=True)
def find_bins(
    triangles: np.ndarray, start: int, stop: int, sensor: Frame, offsets: np.ndarray, bins: np.ndarray
) -> None:
    """Fills the (4 * BATCH,) int32 ``bins``: the triangles' first and end bins of sine, then of bearing.

    One that is wide, steep or straight behind gets all bearings. ``offsets`` is room for 9 * BATCH float32.
    """
    for index in range(np.uint64(stop - start)):
        for corner in range(3):
            for axis in range(3):
                offset = triangles[np.uint64(start) + index, corner, axis] - sensor[3][axis]
                offsets[_place(3 * corner + axis, index)] = offset
    axes = _single(sensor[0]), _single(sensor[1]), _single(sensor[2])
    for index in range(np.uint64((stop - start + _LANES - 1) // _LANES * _LANES)):
        a, b, c = (
            _unit(offsets, 0, index, axes),
            _unit(offsets, 3, index, axes),
            _unit(offsets, 6, index, axes),
        )
        least, most = extremes(a[2], b[2], c[2])
        # Each direction into a triangle is a weighted mean of the corners' unit vectors, stretched back to
        # length 1. So its sine is a mean of theirs, times a stretch that the widest angle between two limits.
        cosine, _ = extremes(dot(a, b), dot(b, c), dot(c, a))
        stretch = np.sqrt(_THREE / greater(_ONE + _TWO * cosine - _MARGIN, _TINY))
        low, high = least - _MARGIN, most + _MARGIN
        bins[_place(0, index)] = _bin(lesser(low, low * stretch))
        bins[_place(1, index)] = _bin(greater(high, high * stretch)) + np.int32(1)
        left, right = extremes(_bearing(a), _bearing(b), _bearing(c))
        left, right = left - _MARGIN, right + _MARGIN
        is_narrow = (right - left < _HALF) & (greater(-left, right) < _ONE) & (greater(-least, most) < _STEEP)
        bins[_place(2, index)] = _bin(left if is_narrow else -_ONE)
        bins[_place(3, index)] = _bin(right if is_narrow else _ONE) + np.int32(1)


@kernel(inner=True)
def spans_of(
    bins: np.ndarray, index: int, row_starts: np.ndarray, column_starts: np.ndarray
) -> tuple[int, int, int, int]:
    """The first and end row, then the first and end column, of a triangle of the batch."""
    return (
        row_starts[np.uint32(bins[_place(0, index)])],
        row_starts[np.uint32(bins[_place(1, index)])],
        column_starts[np.uint32(bins[_place(2, index)])],
        column_starts[np.uint32(bins[_place(3, index)])],
    )


@kernel(inner=True)
def _place(row: int, index: int) -> np.uint64:
    """In one flat array, LLVM can tell that the rows do not overlap."""
    return np.uint64(row * BATCH) + np.uint64(index)


@kernel(inner=True)
def _single(vector: Vector) -> tuple[np.float32, np.float32, np.float32]:
    return np.float32(vector[0]), np.float32(vector[1]), np.float32(vector[2])


@kernel(inner=True)
def _unit(offsets: np.ndarray, row: int, index: int, axes: tuple[Vector, Vector, Vector]) -> Vector:
    """The direction of a corner, in the sensor's frame."""
    offset = offsets[_place(row, index)], offsets[_place(row + 1, index)], offsets[_place(row + 2, index)]
    per_length = _ONE / np.sqrt(dot(offset, offset))
    return (
        dot(axes[0], offset) * per_length,
        dot(axes[1], offset) * per_length,
        dot(axes[2], offset) * per_length,
    )


@kernel(inner=True)
def _bearing(direction: Vector) -> float:
    """As that of `lidar`."""
    x, y, _ = direction
    return np.copysign(_HALF - _HALF * x / (abs(x) + abs(y) + _TINY), y)


@kernel(inner=True)
def _bin(value: float) -> np.int32:
    return np.int32(lesser(greater((value + _ONE) * _PER_UNIT, _ZERO), _LAST_BIN))
