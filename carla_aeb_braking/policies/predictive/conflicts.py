"""Plays each object's futures against the ego's, and says how likely they meet and where the ego must stop."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.objects.track_table import MOVING
from carla_aeb_braking.perception.objects.tracker import STRUCTURE_ID
from carla_aeb_braking.perception.path.draws import FUTURES
from carla_aeb_braking.perception.path.driving import Driving
from carla_aeb_braking.perception.path.ego_paths import LIKELIEST, Paths, along_path, pose_at
from carla_aeb_braking.perception.plane import dot, local, norm, unit
from carla_aeb_braking.perception.settings import Assumptions
from carla_aeb_braking.perception.surroundings import Outlook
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
_SAME_WAY, _HEAD_ON = 0.7, -0.96
_STRIP_M, _STRIDE_M = 200.0, 0.5


@kernel
def find_conflicts(
    outlook: Outlook, in_path: np.ndarray, side_margin_m: float, horizon_s: float, assumed: Assumptions
) -> np.ndarray:
    """(N,) `CONFLICT`: each object that is in the path, or that the ego meets in some future."""
    driving, objects, step_s = outlook.driving, outlook.objects, horizon_s / STEPS
    travel, conflicts, count = ego_travel(driving, step_s), np.zeros(len(objects) + 1, CONFLICT), 0
    met = np.empty((2, FUTURES), CONFLICT)
    for row in range(len(objects) + 1):
        if row < len(objects) and objects[row].motion == MOVING:
            _play(outlook, row, travel, side_margin_m, step_s, assumed, met)
        else:
            for mode in range(2):
                for future in range(FUTURES):
                    one, gap = met[mode, future], outlook.gaps[row, future]
                    one.kind, one.speed, one.deceleration = STANDS, 0.0, 0.0
                    one.gap = gap if gap < travel[mode, future, STEPS] else np.inf
        driving_on, released = np.isfinite(met[0].gap).sum(), np.isfinite(met[1].gap).sum()
        if not (driving_on or released or np.isfinite(in_path[row])):
            continue
        existence = objects[row].existence if row < len(objects) else 1.0
        if driving_on or released:
            mode = 0 if 2 * driving_on > released else 1
            conflicts[count] = met[mode, np.argsort(met[mode].gap.copy())[((released if mode else driving_on) - 1) // 2]]
        conflict = conflicts[count]
        if np.isfinite(in_path[row]) and (not (driving_on or released) or conflict.kind <= AHEAD):
            conflict.gap, conflict.kind = in_path[row], STANDS
            if row < len(objects) and objects[row].motion == MOVING:
                _describe(objects[row], pose_at(outlook.paths, LIKELIEST, in_path[row])[1], conflict)
        conflict.id = objects[row].id if row < len(objects) else STRUCTURE_ID
        conflict.probability, conflict.release_probability = existence * driving_on / FUTURES, existence * released / FUTURES
        count += 1
    return conflicts[:count]


@kernel
def _describe(found: np.void, heading: complex, conflict: np.void) -> None:
    """Its kind and its motion, along a path that has this heading where the object is."""
    course = unit(found["velocity"])
    cosine = dot(course, heading)
    conflict["kind"] = AHEAD if cosine > _SAME_WAY else ONCOMING if cosine < _HEAD_ON else CROSSING
    along = 0.0 if conflict["kind"] == CROSSING else cosine
    conflict["speed"] = norm(found["velocity"]) * along
    conflict["deceleration"] = max(-dot(found["acceleration"], course) * along, 0.0) if along > 0 else 0.0


@kernel
def _play(
    outlook: Outlook,
    row: int,
    travel: np.ndarray,
    side_margin_m: float,
    step_s: float,
    assumed: Assumptions,
    met: np.ndarray,
) -> None:
    """Fills ``met``, for each way of driving and each future. The gap is infinite where the two do not meet."""
    driving, paths, found = outlook.driving, outlook.paths, outlook.objects[row]
    half = complex((driving.front_m + driving.rear_m) / 2, driving.half_width_m + side_margin_m)
    ahead_m, near_m = (driving.front_m - driving.rear_m) / 2, norm(half) + norm(found.half)
    poses, at = np.empty(STEPS + 1, POSE), along_path(paths, 0.0, found.centre)
    # The two have not touched, so a box beside the ego that says they have is wrong.
    is_wrong = at.real < driving.front_m and overlap(found.centre - ahead_m, 1 + 0j, half, found.heading, found.half)
    for future in range(FUTURES):
        other_future(found, future, outlook.roads[future], at, driving, step_s, assumed, poses)
        for mode in range(2):
            one = met[mode, future]
            one.gap, step = np.inf, 1
            while step <= STEPS and not is_wrong:
                distance, pose = travel[mode, future, step], poses[step]
                place, heading = pose_at(paths, future, distance)
                apart = pose.place - place - heading * ahead_m
                if overlap(apart, heading, half, pose.heading, found.half):
                    # Braking is no answer to what runs into the ego from behind.
                    if dot(apart, heading) > 0 or dot(pose.course, heading) < _SAME_WAY:
                        _locate(found, pose, paths, future, distance, half, ahead_m, one)
                    break
                closing = travel[mode, future, STEPS] + poses[STEPS].travelled
                step += max(int((norm(apart) - near_m) / (2 * closing / STEPS + 1.0)), 1)


@kernel
def _locate(
    found: np.void,
    pose: np.void,
    paths: Paths,
    future: int,
    distance: float,
    half: complex,
    ahead_m: float,
    conflict: np.void,
) -> None:
    """Turns a meeting into a gap. The ego must stay behind what goes its way, and out of the way of the rest."""
    cosine = dot(pose["course"], pose_at(paths, future, distance)[1])
    if _HEAD_ON <= cosine <= _SAME_WAY:
        askew = local(pose["heading"], pose["course"])
        strip = complex(_STRIP_M, found["half"].real * abs(askew.imag) + found["half"].imag * abs(askew.real))
        gap = _last_clear(paths, future, distance, half, ahead_m, pose["place"], pose["course"], strip)
        conflict["kind"], conflict["gap"], conflict["speed"], conflict["deceleration"] = CROSSING, gap, 0.0, 0.0
        return
    gap = _last_clear(paths, future, distance, half, ahead_m, pose["place"], pose["heading"], found["half"])
    # The object turns with the path, so its present course is compared with the path as it will then be.
    _describe(found, pose_at(paths, future, distance)[1] * local(unit(found["velocity"]), pose["course"]), conflict)
    conflict["gap"] = max(gap - pose["travelled"] * cosine, 0.0)


@kernel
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
    """Going back along a path from a distance at which the ego overlaps a box: where it no longer does, or 0."""
    stride, is_clear = _STRIDE_M, False
    while stride > _STRIDE_M / 16 and distance > 0:
        place, heading = pose_at(paths, future, max(distance - stride, 0.0))
        if overlap(centre - place - heading * ahead_m, heading, half, other_heading, other_half):
            distance -= stride
        else:
            is_clear = True
        stride = stride / 2 if is_clear else stride
    return max(distance - stride, 0.0)
