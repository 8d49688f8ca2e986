"""Least-squares lines and parabolas through many short series at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_TINY = 1e-9


@dataclass(frozen=True)
class Trend:
    """Each has the shape of one sample. An error is a standard deviation, and huge for too few samples."""

    latest: np.ndarray
    """The line's value at time 0."""
    slope: np.ndarray
    slope_error: np.ndarray
    scatter: np.ndarray
    """Of the samples about the line."""
    bend: np.ndarray
    """The parabola's second derivative."""
    bend_error: np.ndarray
    age: np.ndarray
    """How long ago the parabola had the line's slope."""


def fit_trend(times: np.ndarray, values: np.ndarray, seen: np.ndarray, noise: np.ndarray | float) -> Trend:
    """Fits along the first axis of finite ``values``. ``noise`` is the least scatter that is believed."""
    weights = seen.astype(float)
    count = np.maximum(weights.sum(axis=0), _TINY)
    mean_time = (weights * times).sum(axis=0) / count
    line = weights * (times - mean_time)
    square = line * line
    line_norm = square.sum(axis=0) + _TINY
    skew = (square * line).sum(axis=0) / line_norm
    curve = square - weights * (line_norm / count) - line * skew
    curve_norm = (curve * curve).sum(axis=0) + _TINY

    mean = (weights * values).sum(axis=0) / count
    centred = weights * (values - mean)
    slope, half_bend = (line * centred).sum(axis=0) / line_norm, (curve * centred).sum(axis=0) / curve_norm
    left = (centred * centred).sum(axis=0) - slope * slope * line_norm
    variance = np.maximum(left / np.maximum(count - 2, 1), noise * noise)
    bend_variance = np.maximum((left - half_bend**2 * curve_norm) / np.maximum(count - 3, 1), noise * noise)
    return Trend(
        mean - slope * mean_time,
        slope,
        np.sqrt(variance / line_norm),
        np.sqrt(variance),
        2 * half_bend,
        2 * np.sqrt(bend_variance / curve_norm),
        -mean_time - skew / 2,
    )
