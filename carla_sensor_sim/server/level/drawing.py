"""A client's debug shapes, as the strokes that colour cameras paint."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from carla_sensor_sim.geometry.transform import Rotation, Transform, transform_points
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.actors import MAX_COORDINATE
from carla_sensor_sim.world.visuals import STROKE, Visuals

MAX_STROKES = 100_000
_ROUNDING = 1e-6  # A share. A life time comes as a float32, and must not gain a tick by that.
_CORNERS = np.array([*itertools.product((-1.0, 1.0), repeat=3)])
_EDGES = _CORNERS[[(one, one | bit) for one in range(8) for bit in (1, 2, 4) if not one & bit],]


def line_ends(begin: Location, end: Location) -> np.ndarray:
    """(N, 2, 3), like the others."""
    return np.array([[[*begin], [*end]]])


def arrow_ends(begin: Location, end: Location, size: float) -> np.ndarray:
    """The shaft, and four barbs that reach ``size`` metres back, aside and up or down."""
    x, y, z = end - begin
    heading = Rotation(math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x)))
    barbs = np.stack([_CORNERS[:4] * size, np.zeros((4, 3))], axis=1)
    return np.concatenate([line_ends(begin, end), transform_points(Transform(end, heading).matrix(), barbs)])


def box_ends(middle: Location, extent: Vector3D, rotation: Rotation) -> np.ndarray:
    return transform_points(Transform(middle, rotation).matrix(), _EDGES * tuple(extent))


class DebugDrawing:
    """A shape shows from the next tick, for its life time. With none it stays until it is cleared."""

    def __init__(self, visuals: Visuals) -> None:
        self._visuals = visuals
        self._new: list[np.ndarray] = []
        self._count = 0

    def add(self, ends: np.ndarray, width: float, color: Sequence[int], now_s: float, life_s: float) -> None:
        if max(np.abs(ends).max(), abs(width)) > MAX_COORDINATE:
            raise InputError(f"a shape must lie within {MAX_COORDINATE:g} m of the origin")
        if self._count + len(ends) > MAX_STROKES:
            raise InputError(
                f"the limit of {MAX_STROKES} lines and points is reached; give shapes a life_time"
            )
        strokes = np.empty(len(ends), STROKE)
        strokes["ends"], strokes["width"], strokes["color"] = ends, width, color
        strokes["until_s"] = now_s + life_s * (1 - _ROUNDING) if life_s > 0 else math.inf
        self._new.append(strokes)
        self._count += len(strokes)

    def clear(self) -> None:
        self._visuals.strokes, self._new, self._count = np.zeros(0, STROKE), [], 0

    def before_tick(self, now_s: float) -> None:
        if self._count:
            shown = self._visuals.strokes
            self._visuals.strokes = np.concatenate([shown[shown["until_s"] > now_s], *self._new])
            self._new, self._count = [], len(self._visuals.strokes)
