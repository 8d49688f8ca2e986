"""The numbers from which futures are drawn. They are fixed and evenly spread, so a few stand for many."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

FUTURES = 48
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53)
_RANKS = (np.outer(np.arange(1, FUTURES + 1), np.sqrt(_PRIMES)) % 1).argsort(axis=0).argsort(axis=0)
UNIFORM = (_RANKS + 0.5) / FUTURES
"""(FUTURES, 16), from 0 to 1. Each column has one value in each equal share of that range."""
NORMAL = np.array([[NormalDist().inv_cdf(value) for value in row] for row in UNIFORM.tolist()])
"""The same, as values of the standard normal distribution."""

(
    EGO_SWERVE,
    OTHER_CHOICE,
    EGO_ROAD,
    EGO_STEERING,
    EGO_HELD,
    EGO_REACTION,
    EGO_EFFORT,
    EGO_PEDAL,
    OTHER_ALONG,
    OTHER_ACROSS,
    OTHER_PEDAL,
    OTHER_STEERING,
    OTHER_REACTION,
    OTHER_EFFORT,
    OTHER_HELD,
    OTHER_ROAD,
) = range(16)
"""What each column decides."""
