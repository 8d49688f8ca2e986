"""The road's shape ahead, from the direction of its rails, kerbs, lines and parked cars.

The road is described by how it differs from the arc that the ego is on. Distances ahead are in seconds of
driving, and angles are sideways speeds, so that one grid serves every speed.
"""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.fusion.path.draws import EGO_ROAD, FUTURES, UNIFORM
from carla_aeb_braking.perception.fusion.plane import angle_of, norm, outwards
from carla_sensor_sim.rays.compiling import kernel

ROAD = np.dtype([(name, "f8") for name in ("heading", "curvature", "bend_m", "bend", "is_junction")])
"""Its heading and its curvature less the arc's. At ``bend_m`` the curvature grows by ``bend``."""
SLOWEST_MPS = 8.0
CORNER = 1 / 14
"""A driver who turns more tightly is at a junction, and the edges say nothing of the way."""
# So is one who turns more tightly than this, unless edges run along the arc in so many stretches.
_TIGHT_BEND, _EDGED_STRETCHES, _EDGE_EVIDENCE = 1 / 30, 4, 3.0
_STRETCH_S, _STRETCHES = 0.4, 8
_STEP_MPS, _STEPS = 0.1, 160
_WITHIN_M, _CELL_M = 14.0, 0.3
# Each grid's step and its number of steps to either side: of the sideways speed and of the two accelerations.
_DRIFTS, _TURNS, _BENDS = (0.3, 8), (0.3, 9), (0.3, 15)
# In log odds against the arc: the cost of any other shape, and that of each m/s or m/s2 by which it differs.
_OTHER_SHAPE, _PER_UNIT, _OF_BEND = 3.0, 1.2, 3.0
_NEGLIGIBLE, _VOTERS = 5.0, 250


def likely_roads(marks: np.ndarray, speed: float, course: complex, curvature: float) -> np.ndarray:
    """(FUTURES + 1,) `ROAD`: draws by their probability, and then the likeliest. No marks give the arc."""
    speed = max(speed, SLOWEST_MPS)
    cells, roads = _along_arc(marks, speed, course, curvature).ravel(), np.zeros((FUTURES + 1, 5))
    evidence = _evidence(cells[cells.real > 0], speed)
    is_edged = (evidence[:, _STEPS - 3 : _STEPS + 4].max(axis=1) > _EDGE_EVIDENCE).sum() >= _EDGED_STRETCHES
    if abs(curvature) > (CORNER if is_edged else _TIGHT_BEND):
        roads[:, -1] = True
        return roads.view(ROAD).ravel()
    shapes, scores = _shapes(evidence)
    weights = np.exp(scores - scores.max()).cumsum()
    chosen = np.append(weights.searchsorted(UNIFORM[:, EGO_ROAD] * weights[-1]), scores.argmax())
    roads[:, :-1] = shapes[chosen] * [1 / speed, 1 / speed**2, speed, 1 / speed**2]
    return roads.view(ROAD).ravel()


@kernel
def _along_arc(marks: np.ndarray, speed: float, course: complex, curvature: float) -> np.ndarray:
    """A grid along the arc, with a mark of each cell as its distance along and to the left, or with -1."""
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
    return cells


@kernel
def _evidence(marks: np.ndarray, speed: float) -> np.ndarray:
    """(stretch, sideways speed): the log likelihood of each direction. Pairs of marks vote for theirs."""
    votes, evidence = np.full((_STRETCHES, 2 * _STEPS + 1), 0.0), np.empty((_STRETCHES, 2 * _STEPS + 1))
    shortest, longest, stride = 0.15 * speed, 0.55 * speed, len(marks) // _VOTERS + 1
    for first in range(0, len(marks), stride):
        for second in range(first + 1, len(marks)):
            apart = marks[second] - marks[first]
            if apart.real > 1.2 * longest:
                break
            if shortest < apart.real < longest and abs(apart.imag) < apart.real:
                step = int(angle_of(apart.imag, apart.real) * speed / _STEP_MPS + _STEPS + 0.5)
                stretch = int((marks[first].real + apart.real / 2) / speed / _STRETCH_S)
                if 0 <= step <= 2 * _STEPS and stretch < _STRETCHES:
                    votes[stretch, step] += stride * apart.real / longest
    for stretch in range(_STRETCHES):
        background = 0.5
        for step in range(2 * _STEPS + 1):
            background += votes[stretch, step] / _STEPS
        for step in range(2 * _STEPS + 1):
            near = 0.0
            for other in range(max(step - 3, 0), min(step + 4, 2 * _STEPS + 1)):
                near += votes[stretch, other] * (1 - abs(other - step) / 4) / 4
            evidence[stretch, step] = 2 * math.log1p(near / background) if near else 0.0
    return evidence


@kernel
def _shapes(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those that matter, as (N, 4) drift, turn, time of the bend and bend, and their (N,) log odds."""
    shapes, scores, count, best = np.empty((4096, 4)), np.empty(4096), 0, -np.inf
    peaks, before = np.full(_STRETCHES + 1, 0.0), np.empty(_STRETCHES + 1)
    for stretch in range(_STRETCHES - 1, -1, -1):
        for step in range(2 * _STEPS + 1):
            peaks[stretch] = max(peaks[stretch], peaks[stretch + 1] + evidence[stretch, step])
    for drifts in range(2 * _DRIFTS[1] + 1):
        for turns in range(2 * _TURNS[1] + 1):
            drift, turn = _DRIFTS[0] * outwards(drifts), _TURNS[0] * outwards(turns)
            before[0] = -_PER_UNIT * (abs(drift) + abs(turn)) - _OTHER_SHAPE * (drifts + turns > 0)
            for stretch in range(_STRETCHES):
                sideways = drift + turn * (stretch + 0.5) * _STRETCH_S
                before[stretch + 1] = before[stretch] + _looked_up(evidence, stretch, sideways)
            for begins in range(_STRETCHES, 0, -1):
                if begins == _STRETCHES - 1 or before[begins] + peaks[begins] < best - _NEGLIGIBLE:
                    continue
                for bends in range(1, 2 * _BENDS[1] + 1 if begins < _STRETCHES else 2):
                    bend = _BENDS[0] * outwards(bends) * (begins < _STRETCHES)
                    score = before[begins] - (_OF_BEND + _PER_UNIT * abs(bend) / 2) * (begins < _STRETCHES)
                    for stretch in range(begins, _STRETCHES):
                        sideways = (
                            drift + (turn * (stretch + 0.5) + bend * (stretch + 0.5 - begins)) * _STRETCH_S
                        )
                        score += _looked_up(evidence, stretch, sideways)
                    if score > best - _NEGLIGIBLE and (count < len(scores) or score > best):
                        index = min(count, len(scores) - 1)
                        shapes[index, 0], shapes[index, 1] = drift, turn
                        shapes[index, 2], shapes[index, 3] = begins * _STRETCH_S, bend
                        scores[index], count, best = score, index + 1, max(best, score)
    return shapes[:count], scores[:count]


@kernel(inner=True)
def _looked_up(evidence: np.ndarray, stretch: int, sideways: float) -> float:
    step = int(sideways / _STEP_MPS + _STEPS + 0.5)
    return evidence[stretch, step] if 0 <= step <= 2 * _STEPS else 0.0
