"""Which tracks are in the car's way, or will be."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from carla_aeb_braking.perception.object_tracks import TrackedObjects
from carla_aeb_braking.policies.contract import Conflict
from carla_aeb_braking.policies.predictive.kinematics import time_to_collision
from carla_aeb_braking.policies.predictive.path import Path
from carla_aeb_braking.policies.predictive.roadside import Bend, bend_ahead

HORIZON_S = 4.0
_STEP_S = 0.05
_TIMES = np.arange(0.0, HORIZON_S, _STEP_S)[:, None, None]
_MOVING_MPS, _RUNNING_MPS = 0.45, 3.5
_VELOCITY_AGE_S = 0.25
# Traffic within this angle of the path is following the road, and will go on bending with it.
_CROSSING_TANGENT = math.tan(math.radians(30.0))
# Unless the car itself turns, a vehicle that heads obliquely towards it is rounding a corner.
_ROUNDING_TANGENT, _TURNING_CURVATURE, _CAR_M = math.tan(math.radians(18.0)), 0.008, 1.5
# What enters the path this soon after the bumper has passed hits the wing.
_WING_S = 0.2
# A crossing target's box is longer than what is seen of it: feet, wheels.
_UNSEEN_ENDS_M, _UNSEEN_ENDS_S = 0.15, 0.06
_MOST_IN_PATH = 8
_FARTHEST_TURN_RAD = math.radians(100.0)


def find_conflicts(tracks: TrackedObjects, path: Path) -> list[Conflict]:
    """Nearest first."""
    gaps, offsets = path.locate(tracks.points)
    motion = tracks.velocities * path.directions(path.locate(tracks.outlines[-1])[0]).conjugate()
    crosses = np.abs(motion.imag) > np.maximum(_CROSSING_TANGENT * np.abs(motion.real), _MOVING_MPS)
    if abs(path.curvature) < _TURNING_CURVATURE:
        is_vehicle = (np.abs(motion) > _RUNNING_MPS) | (
            np.abs(tracks.outlines[0] - tracks.outlines[4]) > _CAR_M
        )
        crosses &= ~(is_vehicle & (motion.real < -_ROUNDING_TANGENT * np.abs(motion.imag)))

    def conflicts(bend: Bend | None) -> list[Conflict]:
        beside = offsets - bend.shift(gaps) if bend else offsets
        return [
            *_in_path(tracks, path, tracks.confirmed & ~crosses, motion, gaps, beside, bend),
            *_crossing(tracks, path, np.flatnonzero(tracks.confirmed & crosses), bend),
        ]

    found = conflicts(None)
    pressing = any(c.on_course and time_to_collision(c, path.speed) < HORIZON_S for c in found)
    if pressing and (bend := bend_ahead(gaps, offsets, path.speed)):
        on_the_road = {conflict.track_id: conflict for conflict in conflicts(bend)}
        found = [
            replace(both, on_course=both.on_course and conflict.on_course)
            for conflict in found
            if (both := on_the_road.get(conflict.track_id))
        ]
    return sorted(found, key=lambda conflict: conflict.gap_m)


def _in_path(
    tracks: TrackedObjects,
    path: Path,
    chosen: np.ndarray,
    motion: np.ndarray,
    gaps: np.ndarray,
    offsets: np.ndarray,
    bend: Bend | None,
) -> Iterator[Conflict]:
    right, left = path.edges(gaps)
    inside = (offsets > right) & (offsets < left) & (gaps > 0) & chosen.take(tracks.owners)
    inside = np.flatnonzero(inside & (gaps * abs(path.curvature) < _FARTHEST_TURN_RAD))
    inside = inside[gaps[inside].argsort(kind="stable")]
    owners = tracks.owners[inside]
    for first in np.sort(np.unique(owners, return_index=True)[1])[:_MOST_IN_PATH]:
        track, own = owners[first], inside[owners == owners[first]]
        speed, drift = motion[track].real, motion[track].imag
        kind = "standing" if abs(speed) < _MOVING_MPS else "ahead" if speed > 0 else "oncoming"
        conflict = Conflict(
            tracks.ids[track],
            kind,
            gaps[own[0]],
            0.0 if kind == "standing" else speed,
            max(-tracks.accelerations[track], 0.0) if kind == "ahead" else 0.0,
        )
        time = time_to_collision(conflict, path.speed)
        if kind == "standing" or math.isinf(time) or abs(drift) < _MOVING_MPS:
            yield replace(conflict, on_course=math.isfinite(time))
            continue
        then = offsets[tracks.owners == track] + drift * min(time, HORIZON_S)
        stays = then.max() > right[own[0]] and then.min() < left[own[0]]
        yield replace(conflict, on_course=bool(stays))


def _crossing(
    tracks: TrackedObjects, path: Path, chosen: np.ndarray, bend: Bend | None
) -> Iterator[Conflict]:
    """On course only if it is so both going straight on, and turning or slowing as it now does."""
    if len(chosen) == 0:
        return
    outlines, velocities = tracks.outlines[:-1, chosen], tracks.velocities[chosen]
    nearest, meets = _sweep(outlines + velocities * _TIMES, velocities, path, bend)
    if (meets & (tracks.swerves[chosen] != 0)).any():
        meets &= _sweep(_swerving(outlines, velocities, tracks.swerves[chosen]), velocities, path, bend)[1]
    for column in np.flatnonzero((nearest > 0) & np.isfinite(nearest)):
        yield Conflict(tracks.ids[chosen[column]], "crossing", nearest[column], on_course=bool(meets[column]))


def _swerving(outlines: np.ndarray, velocities: np.ndarray, swerves: np.ndarray) -> np.ndarray:
    """(times, corners, tracks): the outlines as they turn by up to a right angle, or slow to a stand."""
    rates, times = swerves / velocities, _TIMES + _VELOCITY_AGE_S
    turns = np.exp(1j * np.clip(rates.imag * times, -math.pi / 2, math.pi / 2))
    steps = velocities * turns * np.clip(1 + rates.real * times, 0.0, 1.0) * _STEP_S
    middles = outlines.mean(axis=0)
    return middles + steps.cumsum(axis=0) - steps[0] + (outlines - middles) * turns / turns[0]


def _sweep(
    outlines: np.ndarray, velocities: np.ndarray, path: Path, bend: Bend | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each track: the nearest gap at which it is ever in the path, and whether the car meets it there."""
    gaps, offsets = path.locate(outlines)
    if bend:
        offsets = offsets - bend.shift(gaps)
    near, far = gaps.min(axis=1), gaps.max(axis=1)
    right, left = path.edges(near)
    # A walker can stop within a step, so counts only if they would be well inside the path.
    is_fast, leftward = np.abs(velocities) > _RUNNING_MPS, offsets[1, 0] > offsets[0, 0]
    ends = _UNSEEN_ENDS_M + _UNSEEN_ENDS_S * np.abs(velocities.imag)
    inside = offsets.max(axis=1) + ends * (is_fast | ~leftward) > right
    inside &= offsets.min(axis=1) - ends * (is_fast | leftward) < left
    inside &= (far > 0) & (near > -path.nose_m) & (near * abs(path.curvature) < _FARTHEST_TURN_RAD)
    travel, wing = path.speed * _TIMES[:, 0], path.speed * np.where(is_fast, _WING_S, _STEP_S)
    meets = inside & (near <= travel) & (far >= travel - wing - np.abs(velocities) * _STEP_S)
    # The nose of a car that crosses at a slant is out of the path again before its tail is.
    within = inside[:, None] & (offsets > (right - ends)[:, None]) & (offsets < (left + ends)[:, None])
    return np.where(within, gaps, np.inf).min(axis=(0, 1)), meets.any(axis=0)
