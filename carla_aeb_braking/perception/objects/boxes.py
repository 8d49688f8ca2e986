"""What a cluster says of its box: the heading, and each face that is in sight."""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.objects.visibility import OPEN, View, sight_of
from carla_aeb_braking.perception.plane import dot, local, norm, turn, unit
from carla_aeb_braking.perception.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

_FITTED_POINTS = 48
_ON_FACE_M, _UPPER_PART_M = 0.1, 0.3
_FIRST_PROBE_M, _PROBES = 0.15, 4


@kernel
def extents(points: np.ndarray, anchor: complex, heading: complex) -> tuple[complex, complex]:
    """The least and the greatest of the points' coordinates, along the heading and across it."""
    low_x = low_y = np.inf
    high_x = high_y = -np.inf
    for point in points:
        at = local(point.place - anchor, heading)
        low_x, high_x = min(low_x, at.real), max(high_x, at.real)
        low_y, high_y = min(low_y, at.imag), max(high_y, at.imag)
    return complex(low_x, low_y), complex(high_x, high_y)


@kernel
def fitted_heading(points: np.ndarray, origin: complex, guess: complex) -> complex:
    """Within 45 degrees of the guess: the one that puts most returns on the faces that face the lidar."""
    chosen = points[:: len(points) // _FITTED_POINTS + 1].copy()
    best, best_score = guess, 1.05 * _closeness(chosen, origin, guess)  # Noise alone must not turn a box.
    for step, count in ((math.radians(7.5), 6), (math.radians(1.5), 3)):
        middle = best
        for index in range(-count, count + 1):
            heading = middle * complex(math.cos(step * index), math.sin(step * index))
            score = _closeness(chosen, origin, heading)
            if score > best_score:
                best, best_score = heading, score
    return best


@kernel
def _closeness(points: np.ndarray, origin: complex, heading: complex) -> float:
    low, high = extents(points, origin, heading)
    score = 0.0
    for point in points:
        at = local(point.place - origin, heading)
        along = at.real - low.real if low.real + high.real > 0 else high.real - at.real
        across = at.imag - low.imag if low.imag + high.imag > 0 else high.imag - at.imag
        score += math.sqrt(point.returns) / (1 + (min(along, across) / _ON_FACE_M) ** 2)
    return score


@kernel
def measure_face(
    points: np.ndarray, anchor: complex, normal: complex, view: View, assumed: Assumptions
) -> tuple[int, float, float, float]:
    """The sight just beyond a face, its distance from the anchor, that one's variance, and its age.

    A face lies between the outermost return and the first place beyond it that the lidar saw through. Where
    there is no such place the object may go on, and only the outermost return's distance is given.
    """
    reach, low_z, returns = -np.inf, np.inf, 0
    for point in points:
        reach, low_z = max(reach, dot(point.place - anchor, normal)), min(low_z, point.low_z)
        returns += point.returns
    middle, high_z, age_s, count = 0j, -np.inf, 0.0, 0
    for point in points:
        if dot(point.place - anchor, normal) > reach - _ON_FACE_M:
            middle, high_z = middle + point.place - anchor, max(high_z, point.high_z)
            age_s, count = age_s + point.age_s, count + 1
    middle *= 1 / count
    middle += anchor + normal * (reach - dot(middle, normal))
    distance, facing = norm(middle - view.origin), local(normal, unit(middle - view.origin))
    # The rays' spacing blurs a face that is seen edge on, the more if few lasers meet it. From the front,
    # lasers that are far apart meet a bumper in one scan and a boot in the next.
    column_m = distance * view.resolution.column_rad * abs(facing.imag)
    row_m = distance * view.resolution.row_rad * abs(facing.real)
    variance = assumed.range_noise_m**2 + column_m**2 * (0.12 + 3 / returns) + (row_m / 5) ** 2
    probe = first = max(_FIRST_PROBE_M, 2.5 * column_m)
    for _ in range(_PROBES):
        sight = sight_of(view, middle + normal * probe, (low_z + high_z) / 2, high_z)
        if sight == OPEN:
            return sight, reach, variance + ((probe - first) / 3) ** 2, age_s / count
        probe *= 2
    return sight_of(view, middle + normal * first, (low_z + high_z) / 2, high_z), reach, variance, age_s / count


@kernel(inner=True)
def turned_towards(heading: complex, target: complex, share: float) -> complex:
    """A box looks the same after a quarter of a turn, so it takes the nearest of the four ways."""
    error = local(target, heading)
    error = error if abs(error.real) >= abs(error.imag) else error * 1j
    return unit(heading * turn(share * error.imag / error.real))


@kernel(inner=True)
def upper_reach(points: np.ndarray, anchor: complex, normal: complex, top_z: float) -> float:
    """How far the part that the bonnet never hides reaches from the anchor."""
    reach = -np.inf
    for index in range(len(points)):
        if points[index].high_z > top_z - _UPPER_PART_M:
            reach = max(reach, dot(points[index].place - anchor, normal))
    return reach
