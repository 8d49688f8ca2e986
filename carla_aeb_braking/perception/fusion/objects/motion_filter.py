"""The filter: two interacting Kalman models for each track, one of steady motion and one of a manoeuvre."""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.fusion.objects.track_table import (
    ACCELERATION,
    FACES,
    NORMALS,
    SIZE,
    VELOCITY,
    TrackTable,
)
from carla_aeb_braking.perception.fusion.plane import clip
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

UNKNOWN_M2 = 25.0
"""The variance of a face that is not in sight."""
GATE = 3.5
"""A measurement that is more deviations than this from its prediction is of something else."""
_SHAPE_NOISE_M2PS = 0.001
_STEERING_SHARE, _WALKING_MPS, _BENDING_M2PS3 = 0.15, 2.0, 0.4


@kernel(inner=True)
def start(table: TrackTable, track: int, assumed: Assumptions) -> None:
    for model in range(3):
        for row in range(SIZE):
            table.means[track, model, row] = 0.0
            for column in range(SIZE):
                table.covariances[track, model, row, column] = UNKNOWN_M2 if row == column < FACES else 0.0
        for axis in range(2):
            table.covariances[track, model, VELOCITY + axis, VELOCITY + axis] = (assumed.fastest_mps / 3) ** 2
    for axis in range(ACCELERATION, SIZE):
        table.covariances[track, 1, axis, axis] = assumed.manoeuvre_mps2**2
    table.rows[track].manoeuvre = (
        assumed.manoeuvre_lasts_s / (assumed.manoeuvre_lasts_s + assumed.manoeuvre_every_s) / 2
    )


@kernel
def predict(table: TrackTable, seconds: float, assumed: Assumptions) -> None:
    for track in range(len(table.rows) if seconds > 0 else 0):
        if table.rows[track].id:
            _interact(table, track, seconds, assumed)
            _move_on(table, track, seconds, assumed)
            combine(table, track)


@kernel(inner=True)
def _interact(table: TrackTable, track: int, seconds: float, assumed: Assumptions) -> None:
    """Each model takes from the other as much as a manoeuvre may have begun or ended."""
    row, means, covariances = table.rows[track], table.means[track], table.covariances[track]
    begins = (1 - row.manoeuvre) * min(seconds / assumed.manoeuvre_every_s, 0.5)
    ends = row.manoeuvre * min(seconds / assumed.manoeuvre_lasts_s, 0.5)
    row.manoeuvre += begins - ends
    _mix(means, covariances, ends / (1 - row.manoeuvre), 2)
    _mix(means, covariances, 1 - begins / row.manoeuvre, 1)
    for first in range(SIZE):
        means[0, first] = means[2, first] if first < ACCELERATION else 0.0
        for second in range(SIZE):
            is_kept = first < ACCELERATION and second < ACCELERATION
            covariances[0, first, second] = covariances[2, first, second] if is_kept else 0.0
    if covariances[1, -1, -1] + covariances[1, -2, -2] < 2 * assumed.manoeuvre_mps2**2:
        added = (begins / row.manoeuvre + seconds / assumed.manoeuvre_lasts_s) * assumed.manoeuvre_mps2**2
        # What is fast brakes harder than it steers.
        velocity = complex(means[0, VELOCITY], means[0, VELOCITY + 1])
        along = (1 - _STEERING_SHARE) * added / (velocity.real**2 + velocity.imag**2 + _WALKING_MPS**2)
        even = added - along * (velocity.real**2 + velocity.imag**2)
        _add_along(covariances[1], ACCELERATION, velocity, along)
        covariances[1, -2, -2] += even
        covariances[1, -1, -1] += even


@kernel(inner=True)
def _move_on(table: TrackTable, track: int, seconds: float, assumed: Assumptions) -> None:
    row, means = table.rows[track], table.means[track]
    for model in range(2):
        covariance = table.covariances[track, model]
        _advance(means[model], row.heading, seconds)
        for index in range(SIZE):
            _advance(covariance[index], row.heading, seconds)
        for first in range(SIZE):
            for second in range(first):
                swapped = covariance[first, second]
                covariance[first, second], covariance[second, first] = covariance[second, first], swapped
        for index in range(SIZE):
            _advance(covariance[index], row.heading, seconds)
        # Following a bend is no manoeuvre.
        across = complex(-means[model, VELOCITY + 1], means[model, VELOCITY])
        added = seconds * _BENDING_M2PS3 / (across.real**2 + across.imag**2 + (4 * _WALKING_MPS) ** 2)
        _add_along(covariance, VELOCITY, across, added)
        for index in range(ACCELERATION):
            noise = _SHAPE_NOISE_M2PS if index < FACES else assumed.steady_noise_m2ps3
            covariance[index, index] += seconds * noise


@kernel(inner=True)
def combine(table: TrackTable, track: int) -> None:
    _mix(table.means[track], table.covariances[track], table.rows[track].manoeuvre, 2)


@kernel(inner=True)
def surprise(table: TrackTable, track: int, weights: np.ndarray, value: float) -> tuple[float, float]:
    """For the model of a manoeuvre: how far a measurement is from its prediction, and that one's variance.

    The measurement is the sum of the state times the (SIZE,) ``weights``.
    """
    variance = 0.0
    for first in range(SIZE):
        value -= weights[first] * table.means[track, 1, first]
        for second in range(SIZE):
            variance += weights[first] * table.covariances[track, 1, first, second] * weights[second]
    return value, variance


@kernel
def correct(table: TrackTable, track: int, weights: np.ndarray, value: float, variance: float) -> None:
    """Both models take a measurement, and the one that foresaw it better gains in probability."""
    row, gains, log_ratio = table.rows[track], np.empty(SIZE), 0.0
    for model in range(2):
        mean, covariance = table.means[track, model], table.covariances[track, model]
        error, total = value, variance
        for first in range(SIZE):
            gains[first] = 0.0
            for second in range(SIZE):
                gains[first] += covariance[first, second] * weights[second]
            error -= weights[first] * mean[first]
            total += weights[first] * gains[first]
        for first in range(SIZE):
            mean[first] += gains[first] * error / total
            for second in range(SIZE):
                covariance[first, second] -= gains[first] * gains[second] / total
        log_ratio += (0.5 - model) * (error * error / total + math.log(total))
    odds = row.manoeuvre / (1 - row.manoeuvre) * math.exp(clip(log_ratio, -5.0, 5.0))
    row.manoeuvre = clip(odds / (1 + odds), 1e-3, 1 - 1e-3)


@kernel(inner=True)
def forget(table: TrackTable, track: int, index: int, variance: float) -> None:
    """A part of the state becomes this unsure, and says nothing of the others."""
    for model in range(2):
        covariance = table.covariances[track, model]
        for other in range(SIZE):
            covariance[index, other] = covariance[other, index] = 0.0
        covariance[index, index] = variance


@kernel(inner=True)
def weigh(weights: np.ndarray, face: int, of_velocity: complex, of_acceleration: complex) -> None:
    """Fills the weights of a measurement of one face, or of none."""
    for index in range(FACES):
        weights[index] = 1.0 if index == face else 0.0
    weights[VELOCITY], weights[VELOCITY + 1] = of_velocity.real, of_velocity.imag
    weights[ACCELERATION], weights[ACCELERATION + 1] = of_acceleration.real, of_acceleration.imag


@kernel(inner=True)
def _mix(means: np.ndarray, covariances: np.ndarray, share: float, into: int) -> None:
    """``share`` is the second model's."""
    for first in range(SIZE):
        apart = (means[1, first] - means[0, first]) * share * (1 - share)
        for second in range(SIZE):
            mean = (1 - share) * covariances[0, first, second] + share * covariances[1, first, second]
            covariances[into, first, second] = mean + apart * (means[1, second] - means[0, second])
    for first in range(SIZE):
        means[into, first] = (1 - share) * means[0, first] + share * means[1, first]


@kernel(inner=True)
def _advance(state: np.ndarray, heading: complex, seconds: float) -> None:
    gain = complex(state[ACCELERATION], state[ACCELERATION + 1]) * seconds
    moved = (complex(state[VELOCITY], state[VELOCITY + 1]) + gain * 0.5) * seconds
    for face in range(FACES):
        state[face] += (moved * (heading * NORMALS[face]).conjugate()).real
    state[VELOCITY] += gain.real
    state[VELOCITY + 1] += gain.imag


@kernel(inner=True)
def _add_along(covariance: np.ndarray, first: int, vector: complex, factor: float) -> None:
    """Makes the velocity or the acceleration less sure, in one direction."""
    covariance[first, first] += factor * vector.real * vector.real
    covariance[first + 1, first + 1] += factor * vector.imag * vector.imag
    covariance[first, first + 1] += factor * vector.real * vector.imag
    covariance[first + 1, first] += factor * vector.real * vector.imag


@kernel(inner=True)
def doubt_velocity(table: TrackTable, track: int, direction: complex, assumed: Assumptions) -> None:
    for model in range(2):
        _add_along(table.covariances[track, model], VELOCITY, direction, (assumed.fastest_mps / 6) ** 2)
