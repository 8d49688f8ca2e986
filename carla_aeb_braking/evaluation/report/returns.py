"""Thins a scan to a few returns, and finds the actor that each one fell on."""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.rays.compiling import kernel

BEARINGS = 32
"""Of the returns on no actor, the nearest in each of so many sectors is kept. They are narrowest ahead."""
CELLS = 3
"""An actor's box is cut into so many cells each way, and each keeps one return."""
_GROUND_M, _HIGHEST_M = 0.2, 4.0


@kernel
def thin(
    points: np.ndarray,
    to_ego: np.ndarray,
    up: np.ndarray,
    boxes: np.ndarray,
    reach_m: float,
    travelled_m: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(BEARINGS, 2) places around the ego, (B, CELLS², 2) within each box, and (B,) counts. NaN is empty.

    ``to_ego`` (3, 4) takes the ``points`` into the ego's frame, in which ``up`` is the vertical. The
    (B, 6) ``boxes`` are in it too: x, y, cosine, sine, half length and half width. A return within
    ``reach_m`` of a box is on it, allowing that the ego has ``travelled_m`` since the ray was fired.
    """
    around, nearest = np.full((BEARINGS, 2), np.nan), np.full(BEARINGS, np.inf)
    within, counts = np.full((len(boxes), CELLS * CELLS, 2), np.nan), np.zeros(len(boxes))
    for row in range(len(points)):
        a, b, c = points[row, 0], points[row, 1], points[row, 2]
        x = to_ego[0, 0] * a + to_ego[0, 1] * b + to_ego[0, 2] * c + to_ego[0, 3]
        y = to_ego[1, 0] * a + to_ego[1, 1] * b + to_ego[1, 2] * c + to_ego[1, 3]
        z = to_ego[2, 0] * a + to_ego[2, 1] * b + to_ego[2, 2] * c + to_ego[2, 3]
        # The road lies in the body's plane on a slope, and is level under a body that dips as it brakes.
        height = up[0] * x + up[1] * y + up[2] * z
        if not (abs(z) > _GROUND_M and abs(height) > _GROUND_M):
            continue
        owner, least, along, across = -1, reach_m, 0.0, 0.0
        for box in range(len(boxes)):
            east, north = x - boxes[box, 0], y - boxes[box, 1]
            cos, sin, half_length, half_width = boxes[box, 2], boxes[box, 3], boxes[box, 4], boxes[box, 5]
            if max(abs(east), abs(north)) > half_length + half_width + reach_m + abs(travelled_m):
                continue
            for share in range(3):
                back = east - travelled_m * share / 2
                u, v = back * cos + north * sin, north * cos - back * sin
                outside = max(abs(u) - half_length, abs(v) - half_width, 0.0)
                if outside < least:
                    owner, least, along, across = box, outside, u, v
        if owner >= 0:
            cell = _cell(along, boxes[owner, 4]) * CELLS + _cell(across, boxes[owner, 5])
            within[owner, cell, 0], within[owner, cell, 1] = along, across
            counts[owner] += 1
        elif min(z, height) > 0 and min(z, height) < _HIGHEST_M:
            bearing = math.atan2(y, x)
            spread = math.copysign(math.sqrt(abs(bearing) / math.pi), bearing)
            sector = min(int((spread + 1) * BEARINGS / 2), BEARINGS - 1)
            if x * x + y * y < nearest[sector]:
                nearest[sector], around[sector, 0], around[sector, 1] = x * x + y * y, x, y
    return around, within, counts


@kernel(inner=True)
def _cell(place: float, half_side: float) -> int:
    return int(min(max((place / (half_side + 0.3) + 1) * CELLS / 2, 0.0), CELLS - 1.0))
