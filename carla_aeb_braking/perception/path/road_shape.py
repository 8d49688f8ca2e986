"""The road's shape ahead, from the direction of its rails, kerbs, lines and parked cars.

The road is described by how it differs from the arc that the ego is on. Distances ahead are in seconds of
driving, and angles are sideways speeds, so that one grid serves every speed.
"""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.path.draws import EGO_ROAD, FUTURES, UNIFORM
from carla_aeb_braking.perception.plane import angle_of, norm
from carla_sensor_sim.rays.compiling import kernel

ROAD = np.dtype([(name, "f8") for name in ("heading", "curvature", "bend_m", "bend")])
"""Its heading and its curvature beside the ego, less the arc's. At ``bend_m`` the curvature grows by ``bend``."""
SLOWEST_MPS = 8.0
_TIGHTEST = 1 / 30
"""A driver who turns more tightly is at a junction, and the edges say nothing of the way."""
_STRETCH_S, _STRETCHES = 0.4, 8
_STEP_MPS, _STEPS = 0.1, 160
_WITHIN_M, _CELL_M = 14.0, 0.3
# Each grid's step and its number of steps to either side: of the sideways speed and of the two accelerations.
_DRIFTS, _TURNS, _BENDS = (0.3, 8), (0.3, 9), (0.3, 15)
# In log odds against the arc: the cost of any other shape, and that of each m/s or m/s2 by which it differs.
_OTHER_SHAPE, _PER_UNIT, _OF_BEND = 3.0, 1.2, 3.0
_NEGLIGIBLE = 6.0


@kernel
def likely_roads(marks: np.ndarray, speed: float, course: complex, curvature: float) -> np.ndarray:
    """(FUTURES + 1,) `ROAD`: draws by their probability, and last the likeliest. With no marks, all are the arc."""
    roads, speed = np.zeros(FUTURES + 1, ROAD), max(speed, SLOWEST_MPS)
    if abs(curvature) > _TIGHTEST:
        return roads
    evidence = _evidence(_along_arc(marks, speed, course, curvature), speed)
    shapes, scores = _shapes(evidence)
    weights = np.cumsum(np.exp(scores - scores.max()))
    for future in range(FUTURES + 1):
        index = scores.argmax()
        if future < FUTURES:
            index = np.searchsorted(weights, UNIFORM[future, EGO_ROAD] * weights[-1])
        road = roads[future]
        road.heading, road.curvature = shapes[index, 0] / speed, shapes[index, 1] / speed**2
        road.bend_m, road.bend = shapes[index, 2] * speed, shapes[index, 3] / speed**2
    return roads


@kernel
def _along_arc(marks: np.ndarray, speed: float, course: complex, curvature: float) -> np.ndarray:
    """Each mark as its distance along the arc and to the left of it, thinned, and sorted by the first."""
    stations, row_m = 10 * _STRETCHES, _STRETCH_S * speed / 10
    lanes = int(2 * _WITHIN_M / _CELL_M) + 1
    cells = np.full((stations // 2, lanes), -1 + 0j)
    for mark in marks:
        at = mark * course.conjugate()
        if abs(curvature) > 1e-5:
            centred = complex(1 - curvature * at.imag, curvature * at.real)
            at = complex(angle_of(centred.imag, centred.real), 1 - norm(centred)) * (1 / curvature)
        if 0 < at.real < stations * row_m and abs(at.imag) < _WITHIN_M:
            cells[int(at.real / row_m / 2), int((at.imag + _WITHIN_M) / _CELL_M)] = at
    flat = cells.ravel()
    return flat[flat.real > 0]


@kernel
def _evidence(marks: np.ndarray, speed: float) -> np.ndarray:
    """(stretch, sideways speed): the log likelihood of each direction. Pairs of marks vote for theirs."""
    votes = np.zeros((_STRETCHES, 2 * _STEPS + 1))
    shortest, longest = 0.15 * speed, 0.55 * speed
    for first in range(len(marks)):
        for second in range(first + 1, len(marks)):
            apart = marks[second] - marks[first]
            if apart.real > 1.2 * longest:
                break
            if shortest < apart.real < longest and abs(apart.imag) < apart.real:
                step = int(apart.imag / apart.real * speed / _STEP_MPS + _STEPS + 0.5)
                stretch = int((marks[first].real + apart.real / 2) / speed / _STRETCH_S)
                if 0 <= step <= 2 * _STEPS and stretch < _STRETCHES:
                    votes[stretch, step] += apart.real / longest
    evidence = np.zeros_like(votes)
    for stretch in range(_STRETCHES):
        background = 0.5 + votes[stretch].sum() / _STEPS
        for step in range(2 * _STEPS + 1):
            near = 0.0
            for other in range(max(step - 3, 0), min(step + 4, 2 * _STEPS + 1)):
                near += votes[stretch, other] * (1 - abs(other - step) / 4) / 4
            evidence[stretch, step] = 2 * math.log1p(near / background)
    return evidence


@kernel
def _shapes(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those that matter, as (N, 4) drift, turn, time of the bend and bend, and their (N,) log odds."""
    shapes, scores, count, best = np.empty((4096, 4)), np.empty(4096), 0, -np.inf
    peaks, before = np.zeros(_STRETCHES + 1), np.zeros(_STRETCHES + 1)
    for stretch in range(_STRETCHES - 1, -1, -1):
        peaks[stretch] = peaks[stretch + 1] + evidence[stretch].max()
    for drifts in range(2 * _DRIFTS[1] + 1):
        for turns in range(2 * _TURNS[1] + 1):
            drift, turn = _DRIFTS[0] * _outwards(drifts), _TURNS[0] * _outwards(turns)
            before[0] = -_PER_UNIT * (abs(drift) + abs(turn)) - _OTHER_SHAPE * (drifts + turns > 0)
            for stretch in range(_STRETCHES):
                sideways = drift + turn * (stretch + 0.5) * _STRETCH_S
                before[stretch + 1] = before[stretch] + _looked_up(evidence, stretch, sideways)
            for begins in range(_STRETCHES, 0, -1):
                if begins == _STRETCHES - 1 or before[begins] + peaks[begins] < best - _NEGLIGIBLE:
                    continue
                for bends in range(1, 2 * _BENDS[1] + 1 if begins < _STRETCHES else 2):
                    bend = _BENDS[0] * _outwards(bends) * (begins < _STRETCHES)
                    score = before[begins] - (_OF_BEND + _PER_UNIT * abs(bend) / 2) * (begins < _STRETCHES)
                    for stretch in range(begins, _STRETCHES):
                        sideways = drift + (turn * (stretch + 0.5) + bend * (stretch + 0.5 - begins)) * _STRETCH_S
                        score += _looked_up(evidence, stretch, sideways)
                    if score > best - _NEGLIGIBLE and (count < len(scores) or score > best):
                        index = min(count, len(scores) - 1)
                        shapes[index, 0], shapes[index, 1] = drift, turn
                        shapes[index, 2], shapes[index, 3] = begins * _STRETCH_S, bend
                        scores[index], count, best = score, index + 1, max(best, score)
    return shapes[:count], scores[:count]


@kernel(inner=True)
def _outwards(index: int) -> int:
    """0, 1, -1, 2, -2 and so on, so that likely shapes come first and rule out the others."""
    return (index + 1) // 2 if index % 2 else -(index // 2)


@kernel(inner=True)
def _looked_up(evidence: np.ndarray, stretch: int, sideways: float) -> float:
    step = int(sideways / _STEP_MPS + _STEPS + 0.5)
    return evidence[stretch, step] if 0 <= step <= 2 * _STEPS else 0.0
