"""Where the road goes, read from what lines it.

Before a bend the car still points at its outer rail, and at whatever is parked there. Rails, walls and rows
of cars show the bend before the steering does.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_LOOKAHEAD_S, _LEAST_LOOKAHEAD_M = 2.8, 18.0
_WIDEST_M, _BAND_M = 10.0, 0.25
_STEERING_MPS2, _STEEPEST_DRIFT = 4.0, 0.15
_BEND_STARTS = np.array([0.0, 0.12, 0.24, 0.36, 0.48, 0.6])
_SHIFTS_M = np.arange(-14.0, 14.1, 0.5)
_LEAST_LINE_M = 10
_LEAST_GAIN = 1.15
_BUS_M = 12.5


@dataclass(frozen=True)
class Bend:
    """How far the road lies to the left of the car's arc: ``size * (gap - start_m) ** power``."""

    start_m: float
    size: float
    power: int

    def shift(self, gaps: np.ndarray) -> np.ndarray:
        return self.size * np.maximum(gaps - self.start_m, 0.0) ** self.power


def bend_ahead(gaps: np.ndarray, offsets: np.ndarray, speed: float) -> Bend | None:
    """The easy turn that best lines up (N,) points, if it does so clearly better than the car's own arc."""
    reach = max(_LOOKAHEAD_S * speed, _LEAST_LOOKAHEAD_M)
    near = (gaps > -3.0) & (gaps < reach) & (np.abs(offsets) < _WIDEST_M + 4.0)
    gaps, offsets = gaps[near], offsets[near]
    # One vote for each metre of a line, however densely it is seen.
    _, voters = np.unique(np.floor(gaps) * 1024 + np.floor(offsets), return_index=True)
    if len(voters) < _LEAST_LINE_M:
        return None
    gaps, offsets = gaps[voters], offsets[voters]

    starts = np.repeat(np.append(_BEND_STARTS * reach, 0.0), len(_SHIFTS_M))
    powers = np.repeat(np.append(np.full(len(_BEND_STARTS), 2), 1), len(_SHIFTS_M))
    sizes = np.tile(_SHIFTS_M, len(_BEND_STARTS) + 1) / (reach - starts) ** powers
    easy = np.abs(sizes) <= np.where(
        powers == 2, _STEERING_MPS2 / (2 * max(speed, 1.0) ** 2), _STEEPEST_DRIFT
    )
    starts, powers, sizes = starts[easy], powers[easy], sizes[easy]

    run = np.maximum(gaps - starts[:, None], 0.0)
    beside = offsets - sizes[:, None] * run * np.where(powers[:, None] == 2, run, 1.0)
    width = round(2 * _WIDEST_M / _BAND_M) + 2
    bands = np.clip((beside + _WIDEST_M) / _BAND_M + 1, 0, width - 1).astype(np.intp)
    bands += width * np.arange(len(sizes))[:, None]
    votes = np.bincount(bands.ravel(), minlength=width * len(sizes)).reshape(-1, width)[:, 1:-1]
    lines = votes[:, 1:] + votes[:, :-1]
    scores = (lines * lines).sum(axis=1)
    best = int(scores.argmax())
    if lines[best].max() < _LEAST_LINE_M or scores[best] < _LEAST_GAIN * scores[sizes == 0].max():
        return None
    # A bus that stands aslant in the lane lines up too, and is no roadside.
    band = lines[best].argmax() + 1 + width * best
    if np.ptp(gaps[(bands[best] == band) | (bands[best] == band + 1)]) < _BUS_M:
        return None
    return Bend(float(starts[best]), float(sizes[best]), int(powers[best]))
