"""Plays each object's futures against the ego's, for how likely they meet, and where the ego must stop."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.fusion.objects.snapshot import PEDESTRIAN, VEHICLE
from carla_aeb_braking.perception.fusion.objects.track_table import MOVING
from carla_aeb_braking.perception.fusion.objects.tracker import STRUCTURE_ID
from carla_aeb_braking.perception.fusion.path.draws import FUTURES
from carla_aeb_braking.perception.fusion.path.ego_paths import LIKELIEST, Paths, along_path, pose_at
from carla_aeb_braking.perception.fusion.plane import dot, local, norm, unit
from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_aeb_braking.perception.fusion.surroundings import Outlook
from carla_aeb_braking.policies.predictive.futures import POSE, STEPS, ego_travel, other_future, overlap
from carla_sensor_sim.rays.compiling import kernel

KINDS = ("standing", "ahead", "crossing", "oncoming")
STANDS, AHEAD, CROSSING, ONCOMING = range(4)
CONFLICT = np.dtype(
    [
        ("id", "i8"),
        ("kind", "i8"),
        *((name, "f8") for name in ("gap", "speed", "deceleration", "probability", "release_probability")),
    ]
)
# The cosines of the angles to the ego's heading within which an object goes its way, or comes against it.
_SAME_WAY, _HEAD_ON, _STRAIGHT_ON = 0.7, -0.96, 0.99
# An ego that is too fast to be turning off meets oncoming traffic at a wider angle, in a bend.
_TURNING_OFF_MPS, _HEAD_ON_AT_SPEED = 10.0, -0.85
# So much of a crossing object's way, before and after the meeting, is kept clear.
_STRIP_M, _STRIDE_M = 3.0, 0.5


@kernel
def find_conflicts(
    outlook: Outlook, in_path: np.ndarray, margins: complex, horizon_s: float, assumed: Assumptions
) -> np.ndarray:
    """(N,) `CONFLICT`: each object that is in the path, or that the ego meets in some future.

    The ``margins`` are the gap to keep behind a person, and that to keep at each side of anything.
    """
    objects, step_s, count = outlook.objects, horizon_s / STEPS, 0
    travel, poses = ego_travel(outlook.driving, step_s), np.empty(STEPS + 1, POSE)
    conflicts, met = np.empty(len(objects) + 1, CONFLICT), np.empty((2, FUTURES), CONFLICT)
    for row in range(len(objects) + 1):
        moves, driving_on, released = row < len(objects) and objects[row].motion == MOVING, 0, 0
        if moves:
            found = objects[row]
            is_followed = (
                found.kind == PEDESTRIAN and in_path[row] < np.inf and found.heading.real > _SAME_WAY
            )
            margin = complex(margins.real * is_followed, margins.imag)
            _play(outlook, row, travel, margin, step_s, assumed, poses, met)
        for future in range(FUTURES):
            for mode in range(0 if moves else 2):
                gap = outlook.gaps[row, future]
                _stand(met[mode, future], STANDS, gap if gap < travel[mode, future, STEPS] else np.inf)
            driving_on += met[0, future].gap < np.inf
            released += met[1, future].gap < np.inf
        if not (driving_on or released or in_path[row] < np.inf):
            continue
        mode = int(2 * driving_on <= released)
        conflicts[count] = _median(met[mode], released if mode else driving_on)
        conflict, existence = conflicts[count], objects[row].existence if row < len(objects) else 1.0
        count += 1
        # Of a vehicle that cuts in, the nose is in the path first, and the tail is met first.
        is_cutting_in = moves and _is_astride(outlook, objects[row]) and conflict.gap < in_path[row]
        if in_path[row] < np.inf and (conflict.gap == np.inf or conflict.kind <= AHEAD) and not is_cutting_in:
            _stand(conflict, STANDS, in_path[row])
            if moves:
                _describe(objects[row], pose_at(outlook.paths, LIKELIEST, in_path[row])[1], outlook, conflict)
        conflict.id = objects[row].id if row < len(objects) else STRUCTURE_ID
        conflict.probability = existence * driving_on / FUTURES
        conflict.release_probability = existence * released / FUTURES
    return conflicts[:count]


@kernel(inner=True)
def _is_astride(outlook: Outlook, found: np.void) -> bool:
    aside_m = abs(along_path(outlook.paths, 0.0, found["centre"]).imag)
    return found["kind"] != PEDESTRIAN and aside_m > outlook.driving.half_width_m


@kernel(inner=True)
def _median(met: np.ndarray, finite: int) -> np.void:
    """The meeting with the middle gap, of those that happen."""
    for future in range(len(met)):
        nearer, gap = 0, met[future].gap
        for other in range(len(met)):
            nearer += met[other].gap <= gap if other < future else met[other].gap < gap
        if nearer == (finite - 1) // 2:
            return met[future]
    return met[0]


@kernel(inner=True)
def _stand(conflict: np.void, kind: int, gap: float) -> None:
    conflict["kind"], conflict["gap"], conflict["speed"], conflict["deceleration"] = kind, gap, 0.0, 0.0


@kernel(inner=True)
def _head_on(outlook: Outlook) -> float:
    return _HEAD_ON if outlook.driving.speed < _TURNING_OFF_MPS else _HEAD_ON_AT_SPEED


@kernel(inner=True)
def _describe(found: np.void, heading: complex, outlook: Outlook, conflict: np.void) -> None:
    """Its kind and its motion, along a path that has this heading where the object is."""
    course = unit(found["velocity"])
    cosine = dot(course, heading)
    conflict["kind"] = AHEAD if cosine > _SAME_WAY else ONCOMING if cosine < _head_on(outlook) else CROSSING
    along = 0.0 if conflict["kind"] == CROSSING else cosine
    conflict["speed"] = norm(found["velocity"]) * along
    conflict["deceleration"] = max(-dot(found["acceleration"], course) * along, 0.0) if along > 0 else 0.0


@kernel(inner=True)
def _play(
    outlook: Outlook,
    row: int,
    travel: np.ndarray,
    margin: complex,
    step_s: float,
    assumed: Assumptions,
    poses: np.ndarray,
    met: np.ndarray,
) -> None:
    """Fills ``met``, for both ways of driving in each future. With no meeting the gap is infinite."""
    driving, paths, found = outlook.driving, outlook.paths, outlook.objects[row]
    front_m = driving.front_m + margin.real
    half = complex((front_m + driving.rear_m) / 2, driving.half_width_m + margin.imag)
    ahead_m, near_m = (front_m - driving.rear_m) / 2, norm(half) + norm(found.half)
    at = along_path(paths, 0.0, found.centre)
    # The two have not touched, so a box beside the ego that says they have is wrong.
    is_left_out = at.real < driving.front_m and overlap(
        found.centre - ahead_m, 1 + 0j, half, found.heading, found.half
    )
    # Nor is braking the answer to a vehicle alongside, of which the lidar sees too little.
    is_left_out |= (
        found.kind == VEHICLE
        and found.heading.real > _SAME_WAY
        and at.real - found.half.real < driving.front_m
    )
    # Nor to what came the other way, and has wholly passed the ego's nose.
    is_left_out |= found.heading.real < -_SAME_WAY and at.real + found.half.real < driving.front_m
    flank_m = _flank(outlook, found, at, half, step_s)
    for future in range(FUTURES):
        other_future(found, future, outlook.roads[future], at, driving, step_s, assumed, poses)
        for mode in range(2):
            one = met[mode, future]
            one.gap, step = np.inf, 1
            while step <= STEPS and not is_left_out:
                distance, pose = travel[mode, future, step], poses[step]
                place, heading = pose_at(paths, future, distance)
                # A step that is longer than the ego must not carry it past a small object.
                passed_m = max((distance - travel[mode, future, step - 1]) / 2 - half.real, 0.0)
                apart = pose.place - place - heading * (ahead_m - passed_m)
                if overlap(apart, heading, half + passed_m, pose.heading, found.half):
                    # Braking is no answer to what runs into the rear, or the flank as the ego goes past.
                    is_behind = dot(apart, heading) <= flank_m
                    if not is_behind or dot(pose.course, heading) < _SAME_WAY:
                        swept = half + passed_m
                        _locate(found, pose, outlook, future, distance, swept, ahead_m - passed_m, one)
                    break
                both_m = travel[mode, future, STEPS] + poses[STEPS].travelled
                step += max(int((norm(apart) - near_m) / (2 * both_m / STEPS + 1.0)), 1)


@kernel(inner=True)
def _flank(outlook: Outlook, found: np.void, at: complex, half: complex, step_s: float) -> float:
    """From the ego's centre: how far forward a meeting with what goes its way is not the ego's doing."""
    closing, gap = max(outlook.driving.speed - found["velocity"].real, 0.0), at.real - outlook.driving.front_m
    is_beside = abs(at.imag) > half.imag + found["half"].imag
    if is_beside and closing**2 > 2 * outlook.grip_mps2 * gap:  # No braking keeps the ego behind it.
        return max(half.real - closing * step_s, 0.0)
    return 0.0 if gap <= 0 else -np.inf


@kernel(inner=True)
def _locate(
    found: np.void,
    pose: np.void,
    outlook: Outlook,
    future: int,
    distance: float,
    half: complex,
    ahead_m: float,
    conflict: np.void,
) -> None:
    """A meeting as a gap. The ego must stay behind what goes its way, and out of the way of the rest."""
    paths = outlook.paths
    heading = pose_at(paths, future, distance)[1]
    cosine = dot(pose["course"], heading)
    if _head_on(outlook) <= cosine <= _SAME_WAY:
        askew = local(pose["heading"], pose["course"])
        # Where something that is turning would go after the meeting is too unsure to brake for.
        length = _STRIP_M if dot(pose["course"], unit(found["velocity"])) > _STRAIGHT_ON else 0.0
        strip = complex(
            length + found["half"].real,
            found["half"].real * abs(askew.imag) + found["half"].imag * abs(askew.real),
        )
        gap = _last_clear(paths, future, distance, half, ahead_m, pose["place"], pose["course"], strip)
        _stand(conflict, CROSSING, gap)
        return
    gap = _last_clear(paths, future, distance, half, ahead_m, pose["place"], pose["heading"], found["half"])
    # The object turns with the path, so its present course is compared with the path as it will then be.
    _describe(found, heading * local(unit(found["velocity"]), pose["course"]), outlook, conflict)
    conflict["gap"] = max(gap - pose["travelled"] * cosine, 0.0)


@kernel(inner=True)
def _last_clear(
    paths: Paths,
    future: int,
    distance: float,
    half: complex,
    ahead_m: float,
    centre: complex,
    other_heading: complex,
    other_half: complex,
) -> float:
    """Back along a path from a distance at which the ego overlaps a box: where it no longer does, or 0."""
    stride, is_clear = _STRIDE_M, False
    while stride > _STRIDE_M / 16 and distance > 0:
        place, heading = pose_at(paths, future, max(distance - stride, 0.0))
        if overlap(centre - place - heading * ahead_m, heading, half, other_heading, other_half):
            distance -= stride
        else:
            is_clear = True
        stride = stride / 2 if is_clear else stride
    return max(distance - stride, 0.0)
