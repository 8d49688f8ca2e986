"""The tracks at one moment, in the ego's frame."""

from __future__ import annotations

import math

import numpy as np

from carla_aeb_braking.perception.fusion.objects.track_table import (
    ACCELERATION,
    LOWEST_ROAD_USER_M,
    MOVING,
    VELOCITY,
    TrackTable,
    box_of,
    deviation_of,
    vector_of,
)
from carla_aeb_braking.perception.fusion.plane import dot, local, norm, unit
from carla_sensor_sim.rays.compiling import kernel

KINDS = ("unknown", "pedestrian", "cyclist", "vehicle")
UNKNOWN, PEDESTRIAN, CYCLIST, VEHICLE = range(4)
OBJECT = np.dtype(
    [
        ("id", "i8"),
        *((name, "c16") for name in ("centre", "heading", "velocity", "acceleration")),
        # Each of these has its value along the heading as its real part, and that across as the other.
        *((name, "c16") for name in ("half", "velocity_deviation", "acceleration_deviation")),
        ("existence", "f8"),
        ("motion", "i8"),
        ("kind", "i8"),
        ("is_remembered", "?"),  # It was too far to be hit, or the bonnet hid a part of it.
    ]
)
# Beyond this a whole car may fit between two lasers.
_MISSED_FROM_M = 60.0
_PERSON_M, _SHOULDERS_M, _BICYCLE_M, _RUNNING_MPS = 1.2, 0.5, 2.8, 4.0


def snapshot(table: TrackTable, seconds: float, place: complex, heading: complex) -> np.ndarray:
    """(N,) `OBJECT`, ``seconds`` after the table's time, of the tracks that more likely exist than not."""
    live = np.flatnonzero((table.rows["id"] > 0) & (table.rows["log_odds"] > 0))
    return _described(table, live, seconds, place, heading)


@kernel
def _described(
    table: TrackTable, live: np.ndarray, seconds: float, place: complex, heading: complex
) -> np.ndarray:
    objects = np.empty(len(live), OBJECT)
    for index in range(len(live)):
        track = live[index]
        row, found, (centre, half) = table.rows[track], objects[index], box_of(table, track)
        faces = table.faces[track]  # A face that flickers reaches beyond its mean.
        half += complex(
            math.sqrt(faces[0].scatter + faces[2].scatter), math.sqrt(faces[1].scatter + faces[3].scatter)
        )
        velocity, acceleration, axis = 0j, 0j, row.heading
        if row.motion == MOVING:
            velocity, acceleration = vector_of(table, track, VELOCITY), vector_of(table, track, ACCELERATION)
            # What is slowing stops, and does not turn back.
            moving_s = min(seconds, norm(velocity) / max(-dot(acceleration, unit(velocity)), 1e-9))
            centre += (velocity + acceleration * (moving_s / 2)) * moving_s
            velocity += acceleration * moving_s
        way = local(velocity, axis)
        if abs(way.imag) > abs(way.real) if row.motion == MOVING else half.imag > half.real:
            axis, half = axis * 1j, complex(half.imag, half.real)
        axis = -axis if dot(axis, velocity if row.motion == MOVING else heading) < 0 else axis
        is_far = norm(centre - place) > _MISSED_FROM_M
        found.id, found.motion, found.half = row.id, row.motion, half
        found.is_remembered = row.is_cut_below or (
            row.is_missed and is_far and row.height > LOWEST_ROAD_USER_M
        )
        found.centre, found.heading = local(centre - place, heading), local(axis, heading)
        found.velocity, found.acceleration = local(velocity, heading), local(acceleration, heading)
        found.velocity_deviation = _deviations(table, track, VELOCITY, axis)
        found.acceleration_deviation = _deviations(table, track, ACCELERATION, axis)
        found.existence = 1 / (1 + math.exp(-row.log_odds))
        found.kind = _kind(2 * half.real, 2 * half.imag, row.height, norm(velocity))
        if found.kind == PEDESTRIAN:  # Few rays meet an arm.
            found.half = complex(half.real, max(half.imag, _SHOULDERS_M / 2))
    return objects


@kernel(inner=True)
def _deviations(table: TrackTable, track: int, first: int, axis: complex) -> complex:
    return complex(deviation_of(table, track, first, axis), deviation_of(table, track, first, axis * 1j))


@kernel(inner=True)
def _kind(length: float, width: float, height: float, speed: float) -> int:
    if max(length, width) < _PERSON_M and speed < _RUNNING_MPS:
        return PEDESTRIAN if height > LOWEST_ROAD_USER_M else UNKNOWN
    if not speed:
        return VEHICLE if width > _PERSON_M and height > LOWEST_ROAD_USER_M else UNKNOWN
    return CYCLIST if width < _PERSON_M and length < _BICYCLE_M else VEHICLE
