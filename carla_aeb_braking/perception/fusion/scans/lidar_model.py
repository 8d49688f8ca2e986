"""How finely a lidar scans and in which order, read from its own scans."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

# Finer rays than these share a cell, which bounds the work.
_FINEST_COLUMN_RAD, _FINEST_ROW_RAD = math.radians(0.15), math.radians(0.3)
_COARSEST_RAD, _LAST_FIRED_RAD, _NEW_LASER_RAD = math.radians(5.0), math.radians(8.0), math.radians(30.0)
_MOST_COLUMNS = 2400
DEGREES = np.radians(np.arange(-179.5, 180))
"""The azimuths of the table that `firing_order` gives."""


class Resolution(NamedTuple):
    """The grid of a lidar's rays."""

    column_rad: float
    row_rad: float
    echo_share: float
    """The share of the rays at a solid surface that give a return."""


def resolution_of(points: np.ndarray) -> Resolution:
    """From (N, 3) or more columns alone, since a recorded cloud names no lasers."""
    x, y, z = points[np.isfinite(points[:, :3]).all(axis=1), :3].astype(float).T
    azimuths, elevations = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    # Motion has not distorted the rays that were fired last. Their elevations come in groups, one a laser.
    last = np.sort(elevations[np.abs(azimuths - azimuths[-1:].sum()) < _LAST_FIRED_RAD])
    groups = np.split(last, np.flatnonzero(np.diff(last) > _FINEST_ROW_RAD / 2) + 1)
    lasers = np.array([group.mean() for group in groups if len(group) > 1])
    row = float(np.median(np.diff(lasers))) if len(lasers) > 2 else _FINEST_ROW_RAD
    row = min(max(row, _FINEST_ROW_RAD), _COARSEST_RAD)
    rows = np.round((elevations - lasers[:1].sum()) / row)
    order = np.lexsort((azimuths, rows))
    steps = np.diff(azimuths[order])[np.diff(rows[order]) == 0]
    steps = steps[(steps > 0) & (steps < 2 * _COARSEST_RAD)]
    if not len(steps):
        return Resolution(_COARSEST_RAD, row, 1.0)
    column = min(max(float(np.quantile(steps, 0.3)), _FINEST_COLUMN_RAD), _COARSEST_RAD)
    return Resolution(column, row, min(column / float(np.minimum(steps, 8 * column).mean()), 1.0))


def firing_order(points: np.ndarray) -> np.ndarray:
    """For each of `DEGREES`, to the right: the share of the scan's time that came after its rays.

    The points come laser after laser, so the last ones, read backwards, run through the sweep once.
    """
    for count in (_MOST_COLUMNS // 4, _MOST_COLUMNS):  # The first is enough for most lidars.
        tail = points[: -count - 1 : -1]
        azimuths = np.arctan2(tail[:, 1], tail[:, 0], dtype=float)
        azimuths[np.isnan(azimuths)] = 0.0
        steps = (_NEW_LASER_RAD - (azimuths[1:] - azimuths[:-1])) % math.tau - _NEW_LASER_RAD
        is_over = (steps > _NEW_LASER_RAD) | (steps.cumsum() > math.tau)
        if is_over.any():
            break
    azimuths = azimuths[: is_over.argmax() + 1 if is_over.any() else len(azimuths)]
    order = azimuths.argsort()
    return np.interp(DEGREES, azimuths[order], (order + 0.5) / len(order))
