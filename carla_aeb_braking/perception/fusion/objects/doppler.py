"""A radar's speeds correct the tracks that the lidar has made. Its clutter and its ghosts make none."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.fusion.objects import motion_filter
from carla_aeb_braking.perception.fusion.objects.associator import SETTLED_SCANS
from carla_aeb_braking.perception.fusion.objects.motion_filter import GATE, UNKNOWN_M2
from carla_aeb_braking.perception.fusion.objects.motion_proof import MOST_PROOF
from carla_aeb_braking.perception.fusion.objects.track_table import (
    SIZE,
    VELOCITY,
    TrackTable,
    box_of,
    distance_to_box,
    vector_of,
)
from carla_aeb_braking.perception.fusion.plane import dot, local, norm, unit
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

# How far a detection may be from its object: so much, and so much more for each metre of range.
_MARGIN_M, _BEARING_RAD = 0.5, 0.015
# A radar's cell blends the bearings of an object's parts, and with them some of its speed across the ray.
_CELL_RAD = 0.05
_PROVING_MPS = 3.0


@kernel
def add_doppler(
    table: TrackTable,
    origin: complex,
    places: np.ndarray,
    speeds: np.ndarray,
    age_s: float,
    assumed: Assumptions,
) -> None:
    """Each track takes the one detection near its box that best fits what the lidar has found."""
    weights = np.empty(SIZE)
    for track in range(len(table.rows)):
        row = table.rows[track]
        if not row.id or row.scans < SETTLED_SCANS:
            continue
        (centre, half), velocity = box_of(table, track), vector_of(table, track, VELOCITY)
        centre -= velocity * age_s
        margin, best, least = _MARGIN_M + _BEARING_RAD * norm(centre - origin), -1, np.inf
        variance = (
            assumed.doppler_noise_mps**2 + (_CELL_RAD * local(velocity, unit(centre - origin)).imag) ** 2
        )
        reach_m2 = (norm(half) + margin) ** 2
        for index in range(len(places)):
            is_near = dot(places[index] - centre, places[index] - centre) < reach_m2
            if is_near and distance_to_box(places[index], centre, row.heading, half) < margin:
                ray = unit(places[index] - origin)
                motion_filter.weigh(weights, -1, ray, ray * -age_s)
                error, unsure = motion_filter.surprise(table, track, weights, speeds[index])
                if error * error < min(least, GATE**2 * (unsure + variance)) and unsure < UNKNOWN_M2:
                    best, least = index, error * error
        if best >= 0:
            ray = unit(places[best] - origin)
            motion_filter.weigh(weights, -1, ray, ray * -age_s)
            motion_filter.correct(table, track, weights, speeds[best], variance)
            motion_filter.combine(table, track)
            if abs(speeds[best]) > _PROVING_MPS:
                row.proof, row.dopplers = min(row.proof + 1, MOST_PROOF), row.dopplers + 1
