"""How finely a lidar scans and in which order, read from its own scans."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.wire.lidar import Scan

# Finer rays than these share a cell, which bounds the work.
_FINEST_COLUMN_RAD, _FINEST_ROW_RAD = math.radians(0.15), math.radians(0.3)
_COARSEST_RAD = math.radians(5.0)
DEGREES = np.radians(np.arange(-179.5, 180))
"""The azimuths of the table that `firing_order` gives."""


class Resolution(NamedTuple):
    """The grid of a lidar's rays."""

    column_rad: float
    row_rad: float
    echo_share: float
    """The share of the rays at a solid surface that give a return."""


def resolution_of(scan: Scan) -> Resolution:
    """A cloud that names no channels gets a grid of its density, with rows twice as far apart as columns."""
    points = scan.points[:: len(scan) // 4096 + 1].astype(float)
    low, high = np.nanpercentile(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1])), [0.2, 99.8])
    lasers, azimuths = np.count_nonzero(scan.channel_counts > scan.channel_counts.max() / 50), _densest(scan)
    steps = np.diff(np.unique(azimuths))
    if not len(steps):
        return Resolution(_COARSEST_RAD, _COARSEST_RAD, 1.0)
    span = float(np.minimum(steps, _COARSEST_RAD).sum())
    if lasers > 1:
        # Lasers that meet nothing, between those that do, count too.
        filled = np.flatnonzero(scan.channel_counts > scan.channel_counts.max() / 50)
        column, row = float(np.quantile(steps, 0.25)), (high - low) / np.ptp(filled)
    else:
        column = max(math.sqrt(span * (high - low) / len(scan) / 2), span / len(steps))
        row = 2 * column
    column = min(max(_FINEST_COLUMN_RAD, column), _COARSEST_RAD)
    row = min(max(_FINEST_ROW_RAD, row), _COARSEST_RAD)
    return Resolution(column, float(row), min(len(steps) * column / span, 1.0))


def firing_order(scan: Scan) -> np.ndarray:
    """For each of `DEGREES`, to the right: the share of the scan's time that came after its rays."""
    azimuths = _densest(scan)
    order = azimuths.argsort()
    return np.interp(DEGREES, azimuths[order], 1 - (order + 0.5) / len(order))


def _densest(scan: Scan) -> np.ndarray:
    """The azimuths of the laser with the most returns, in the order of firing."""
    channel = int(scan.channel_counts.argmax())
    start = int(scan.channel_counts[:channel].sum())
    points = scan.points[start : start + int(scan.channel_counts[channel])]
    return np.nan_to_num(np.arctan2(points[:, 1], points[:, 0], dtype=float))
