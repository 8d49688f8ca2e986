"""The least-squares parabola through a short series."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_TINY = 1e-9


class Trend(NamedTuple):
    """A parabola's derivatives at time 0."""

    slope: float
    bend: float
    bend_error: float
    """A standard deviation."""


def fit_trend(times: np.ndarray, values: np.ndarray, noise: float) -> Trend:
    """``noise`` is the least scatter that is believed."""
    # A line and a curve that are orthogonal to each other and to a constant, so each is fitted alone.
    line, centred = times - times.mean(), values - values.mean()
    square = line * line
    line_norm = square.sum() + _TINY
    skew = (square * line).sum() / line_norm
    curve = square - line_norm / len(times) - line * skew
    curve_norm = (curve * curve).sum() + _TINY
    slope, half_bend = (line * centred).sum() / line_norm, (curve * centred).sum() / curve_norm
    left = (centred * centred).sum() - slope * slope * line_norm - half_bend**2 * curve_norm
    variance = max(left / max(len(times) - 3, 1), noise * noise)
    latest_slope = slope + 2 * half_bend * (-times.mean() - skew / 2)
    return Trend(float(latest_slope), float(2 * half_bend), float(2 * np.sqrt(variance / curve_norm)))
