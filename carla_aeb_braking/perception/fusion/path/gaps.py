"""The gap to each object along each of the ego's paths, from the fused scans."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.fusion.objects.snapshot import VEHICLE
from carla_aeb_braking.perception.fusion.objects.track_table import MOVING, STANDING, UNSURE, distance_to_box
from carla_aeb_braking.perception.fusion.objects.tracker import NO_ID, STRUCTURE_ID
from carla_aeb_braking.perception.fusion.path.driving import Driving
from carla_aeb_braking.perception.fusion.path.ego_paths import STATIONS, Paths, along_path
from carla_aeb_braking.perception.fusion.plane import clip, local, norm, unit
from carla_sensor_sim.rays.compiling import kernel

FUSED_SCANS = 8
FUSED_POINT = np.dtype([("place", "c16"), ("id", "i8")])
"""In the odometry's frame, so that no later motion of the ego moves it."""
_SAME_PLACE_M = 0.3
_OUTLINE_STEP_M, _LONGEST_CAR_M = 0.5, 6.0
_BEHIND_BUMPER_M, _WAKE_S = 0.3, 0.25


@kernel
def find_gaps(
    paths: Paths,
    driving: Driving,
    side_margin_m: float,
    objects: np.ndarray,
    fused: tuple[np.ndarray, np.ndarray],
    pose: tuple[complex, complex],
) -> np.ndarray:
    """(objects + 1, paths): how far the ego drives to touch each as it is now. The last row is all structure.

    ``fused`` is the `FUSED_POINT`s of the last scans, newest first, and where each scan begins. They
    establish that something stands in a path, and the newest scan that holds it gives the gap. What moves
    would leave a trail in them, so its box gives its gap. So does the box of what is partly out of sight.
    """
    (points, starts), ids, half_width = fused, objects["id"], driving.half_width_m + side_margin_m
    futures, spreads = len(paths.places), np.full(STATIONS, 0.0)
    by_scan, gaps = np.full((len(ids) + 1, FUSED_SCANS, futures), np.inf), np.empty((len(ids) + 1, futures))
    for station in range(STATIONS):
        for future in range(futures):
            spreads[station] = max(spreads[station], abs(paths.offsets[station, future]) + half_width)
    for scan in range(FUSED_SCANS):
        last_id, row = NO_ID, -1
        for point in points[starts[scan] : starts[scan + 1]]:
            if point.id != last_id:
                last_id, row = point.id, len(ids) if point.id == STRUCTURE_ID else -1
                for index in range(len(ids)):
                    row = index if ids[index] == point.id and objects[index].motion != MOVING else row
            if row >= 0:
                at = along_path(paths, driving.front_m, local(point.place - pose[0], pose[1]))
                if abs(at.imag) < spreads[int(clip(at.real + 0.5, 0.0, STATIONS - 1))]:
                    _touch(paths, half_width, at, by_scan[row, scan])
    for row in range(len(gaps)):
        motion = objects[row].motion if row < len(ids) else UNSURE
        is_wake = row < len(ids) and motion == UNSURE and _is_in_a_wake(objects, objects[row].centre)
        for future in range(futures):
            gaps[row, future] = np.inf if is_wake else _established(by_scan[row], future, motion == STANDING)
        is_boxed = motion == MOVING
        if motion == STANDING and objects[row].is_remembered and objects[row].half.real < _LONGEST_CAR_M / 2:
            at = along_path(paths, driving.front_m, objects[row].centre)
            is_boxed = at.real > 0 and abs(at.imag) < half_width + _OUTLINE_STEP_M
        if is_boxed:
            found = objects[row]
            _to_outline(
                paths, driving.front_m, half_width, found.centre, found.heading, found.half, gaps[row]
            )
    return gaps


@kernel(inner=True)
def _is_in_a_wake(objects: np.ndarray, place: complex) -> bool:
    """Nothing stands where a vehicle has just driven. What shows there is its spray, or a part of it."""
    for index in range(len(objects)):
        other = objects[index]
        if other.motion == MOVING and other.kind == VEHICLE:
            behind = other.velocity * (_WAKE_S / 2)
            half = other.half + norm(behind)
            if distance_to_box(place, other.centre - behind, unit(behind), half) < _OUTLINE_STEP_M:
                return True
    return False


@kernel(inner=True)
def _touch(paths: Paths, half_width: float, at: complex, gaps: np.ndarray) -> None:
    """Lowers the gap of each path that meets a place, which `along_path` has given."""
    if at.real > -_BEHIND_BUMPER_M:
        offsets, gap = paths.offsets[min(int(at.real + 0.5), STATIONS - 1)], max(at.real, 0.0)
        for future in range(len(gaps)):  # With no branch, several paths are taken at once.
            gaps[future] = min(
                abs(gaps[future]), gap if abs(at.imag - offsets[future]) < half_width else np.inf
            )


@kernel(inner=True)
def _established(by_scan: np.ndarray, future: int, is_known_to_stand: bool) -> float:
    """The newest scan's gap, if enough scans agree. What no track shows to stand must also keep its place."""
    gap, agreeing = np.inf, 0
    for scan in range(FUSED_SCANS):
        other = by_scan[scan, future]
        # A scan may be a part of a sweep, and hold only the far end of what stands.
        is_newest = gap == np.inf or is_known_to_stand
        gap = min(gap, other) if is_newest and scan < FUSED_SCANS // 2 else gap
        agreeing += other < np.inf if is_known_to_stand else abs(other - gap) < _SAME_PLACE_M * (1 + gap / 50)
    return gap if agreeing >= (2 if is_known_to_stand else 3) else np.inf


@kernel(inner=True)
def _to_outline(
    paths: Paths,
    front_m: float,
    half_width: float,
    centre: complex,
    heading: complex,
    half: complex,
    gaps: np.ndarray,
) -> None:
    corners = (half, -half.conjugate(), -half, half.conjugate(), half)
    for side in range(4):
        steps = int(norm(corners[side + 1] - corners[side]) / _OUTLINE_STEP_M) + 1
        for step in range(steps):
            place = centre + heading * (corners[side] + (corners[side + 1] - corners[side]) * (step / steps))
            _touch(paths, half_width, along_path(paths, front_m, place), gaps)
