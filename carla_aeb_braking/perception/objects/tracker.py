"""The life of a track: it is born of a cluster, follows its box, and dies when the lidar sees through it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from carla_aeb_braking.perception.objects import motion_filter
from carla_aeb_braking.perception.objects.associator import NEW, SETTLED_SCANS, STRUCTURE, associate
from carla_aeb_braking.perception.objects.boxes import extents, fitted_heading, measure_face, turned_towards, upper_reach
from carla_aeb_braking.perception.objects.detector import Detection
from carla_aeb_braking.perception.objects.motion_filter import GATE, UNKNOWN_M2
from carla_aeb_braking.perception.objects.track_table import (
    ACCELERATION,
    FACES,
    LOWEST_ROAD_USER_M,
    MOVING,
    NORMALS,
    SIZE,
    STANDING,
    UNSURE,
    VELOCITY,
    TrackTable,
    box_of,
    deviation_of,
    distance_to_box,
    vector_of,
)
from carla_aeb_braking.perception.objects.visibility import BELOW, OPEN, View, saw_through, sight_of
from carla_aeb_braking.perception.plane import clip, dot, local, norm, unit
from carla_aeb_braking.perception.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

STRUCTURE_ID, NO_ID = 0, -1
# In log odds. Three good scans confirm a track, and five that see through it delete the surest.
_BORN, _MOST_EVIDENCE, _SUREST, _DELETED = -2.0, 1.5, 5.0, -2.5
_FADING_PER_S = 5.0
_HEADING_FROM_M, _HEADING_GAIN = 1.2, 0.5
_CAR_LENGTH_M, _CAR_WIDTH_M, _NARROWEST_CAR_M = 3.8, 1.6, 1.3
_LOWEST_FACE_M = 0.3
_LEARNING, _HEIGHT_KEPT = 0.2, 0.92
_ENOUGH_PROOF, _MOST_PROOF, _PROOF_FADES_PER_S, _LEFT_KEPT_S = 1.5, 5.0, 3.0, 1.0


class Tracker:
    """Follows objects over the ground. Scans and Doppler speeds may come in any order."""

    def __init__(self, assumed: Assumptions) -> None:
        self.table = TrackTable.empty()
        self.time_s = -math.inf
        """That of the table."""
        self._assumed, self._last_id = assumed, 0

    def add_scan(
        self, detection: Detection, earlier: Sequence[View], time_s: float, ego_velocity: complex
    ) -> np.ndarray:
        """(N,): each point's track's id, or `STRUCTURE_ID`, or `NO_ID`. ``earlier`` scans prove motion."""
        seconds = min(max(time_s - self.time_s, 0.0), 1.0)
        self.time_s = max(self.time_s, time_s)
        _predict(self.table, seconds, self._assumed)
        owners = associate(self.table, detection, self.time_s, self._assumed)
        times = self.time_s, seconds, self.time_s - time_s
        ids, self._last_id = _update(self.table, detection, owners, times, self._last_id, self._assumed)
        for view in earlier:
            _prove_arrival(self.table, detection, ids, view, view is earlier[-1] and len(earlier) > 1)
        _judge_motion(self.table, ego_velocity, detection.scan.heading, self._assumed)
        return ids

    def add_doppler(self, origin: complex, places: np.ndarray, speeds: np.ndarray, time_s: float) -> None:
        """A radar's detections, with their speeds over the ground away from it. They make no track."""
        _add_doppler(self.table, origin, places, speeds, min(self.time_s - time_s, 1.0), self._assumed)


@kernel
def _predict(table: TrackTable, seconds: float, assumed: Assumptions) -> None:
    for track in range(len(table.rows)):
        if table.rows[track].id and seconds > 0:
            motion_filter.predict(table, track, seconds, assumed)


@kernel
def _update(
    table: TrackTable,
    detection: Detection,
    owners: np.ndarray,
    times: tuple[float, float, float],
    last_id: int,
    assumed: Assumptions,
) -> tuple[np.ndarray, int]:
    (view, points, starts), rows, (time_s, seconds, late_s) = detection, table.rows, times
    # What stands is measured on its largest cluster alone, so that a neighbour who leaves cannot stretch it.
    largest, most, tally = np.full(len(rows), -1), np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
    free = 0
    for cluster in range(len(starts) - 1):
        while free < len(rows) and rows[free].id:
            free += 1
        if owners[starts[cluster]] == NEW and free < len(rows):
            last_id += 1
            _start(table, free, last_id, view.heading, assumed)
            owners[starts[cluster] : starts[cluster + 1]] = free
        for point in range(starts[cluster], starts[cluster + 1]):
            if owners[point] >= 0:
                tally[owners[point]] += points[point].returns
        for track in owners[starts[cluster] : starts[cluster + 1]]:
            if track >= 0:
                if tally[track] > most[track]:
                    largest[track], most[track] = cluster, tally[track]
                tally[track] = 0
    own = np.empty(len(points), points.dtype)
    for track in range(len(rows)):
        if rows[track].id and largest[track] >= 0:
            count = 0
            is_whole = rows[track].motion == MOVING
            for point in range(0 if is_whole else starts[largest[track]], len(points) if is_whole else starts[largest[track] + 1]):
                if owners[point] == track:
                    own[count], count = points[point], count + 1
            _seen(table, track, own[:count], view, late_s, assumed)
            _prove_leaving(rows[track], own[_fullest(own, 0, count)], view, time_s)
            rows[track].seen_s = time_s
        elif rows[track].id:
            _missed(table, track, view, seconds)
        rows[track].is_missed = largest[track] < 0
        if rows[track].log_odds < _DELETED:
            rows[track].id = 0
    ids = np.empty(len(points), np.int64)
    for point in range(len(points)):
        track = owners[point]
        ids[point] = STRUCTURE_ID if track == STRUCTURE else rows[track].id if track >= 0 and rows[track].id else NO_ID
    return ids, last_id


@kernel(inner=True)
def _fullest(points: np.ndarray, first: int, end: int) -> int:
    """The point that best shows a body: it is tall, and holds many returns."""
    best, most = first, 0.0
    for point in range(first, end):
        worth = points[point].returns * (1.0 if points[point].height < LOWEST_ROAD_USER_M else 10.0)
        if worth > most:
            best, most = point, worth
    return best


@kernel(inner=True)
def _band(row: np.void, point: np.void) -> tuple[float, float]:
    """The heights that an object fills at one of its points. A tree's crown does not reach the ground."""
    return max(row["low_z"], point["low_z"] - _LOWEST_FACE_M), min(row["high_z"], point["high_z"] + _LOWEST_FACE_M)


@kernel(inner=True)
def _prove_leaving(row: np.void, point: np.void, view: View, time_s: float) -> None:
    is_new = row["scans"] == 1
    has_left = not is_new and saw_through(view, row["left_place"], row["left_low_z"], row["left_high_z"], row["left_height"] < LOWEST_ROAD_USER_M) > 0
    row["proof"] = 0.0 if is_new else clip(row["proof"] + has_left - (time_s - row["seen_s"]) * _PROOF_FADES_PER_S, 0.0, _MOST_PROOF)
    if is_new or time_s - row["left_s"] > _LEFT_KEPT_S or row["left_height"] < min(point["height"], LOWEST_ROAD_USER_M):
        row["left_place"], row["left_height"], row["left_s"] = point["place"], point["height"], time_s
        row["left_low_z"], row["left_high_z"] = _band(row, point)


@kernel
def _prove_arrival(table: TrackTable, detection: Detection, ids: np.ndarray, earlier: View, is_oldest: bool) -> None:
    """A piece of a rail seems to slide along it, but is never where the lidar saw through."""
    points, starts = detection.points, detection.starts
    for cluster in range(len(starts) - 1):
        first, last = starts[cluster], starts[cluster + 1] - 1
        for row in table.rows:
            if row.id > 0 and row.id == ids[first]:
                most = -1
                for point in (first, _fullest(points, first, last + 1), last):
                    low_z, high_z = _band(row, points[point])
                    most = max(most, saw_through(earlier, points[point].place, low_z, high_z, points[point].height < LOWEST_ROAD_USER_M) * (ids[point] == row.id))
                row.proof = clip(row.proof + (most if most > 0 or is_oldest else 0), 0.0, _MOST_PROOF)


@kernel
def _start(table: TrackTable, track: int, number: int, heading: complex, assumed: Assumptions) -> None:
    row = table.rows[track]
    row.id, row.heading, row.log_odds, row.scans, row.motion, row.height = number, heading, _BORN, 0, UNSURE, 0.0
    table.sizes[track, 0] = table.sizes[track, 1] = 0.0
    for face in range(FACES):
        memory = table.faces[track, face]
        memory.error, memory.scatter, memory.overhang, memory.was_outlier = 0.0, 0.0, 0.0, False
    motion_filter.start(table, track, assumed)


@kernel
def _seen(
    table: TrackTable, track: int, points: np.ndarray, view: View, late_s: float, assumed: Assumptions
) -> None:
    row, middle = table.rows[track], 0j
    row.low_z, row.high_z, row.returns, row.height = np.inf, -np.inf, 0, _HEIGHT_KEPT * row.height
    for point in points:
        middle, row.returns = middle + point.place, row.returns + point.returns
        row.low_z, row.high_z = min(row.low_z, point.low_z), max(row.high_z, point.high_z)
        row.height = max(row.height, point.height)
    middle *= 1 / len(points)
    if row.scans:  # The box turns about what is seen of it.
        for face in range(FACES):
            for model in range(2):
                table.means[track, model, face] -= dot(middle - row.anchor, row.heading * NORMALS[face])
    row.anchor = middle
    low, high = extents(points, middle, row.heading)
    velocity = vector_of(table, track, VELOCITY)
    if row.is_cut_below and row.motion == STANDING:  # What is left in sight would mislead.
        pass
    elif norm(high - low) > _HEADING_FROM_M and len(points) > 3:
        fitted = fitted_heading(points, view.origin, row.heading)
        row.heading = turned_towards(row.heading, fitted, _HEADING_GAIN) if row.scans else fitted
    elif row.motion == MOVING and norm(velocity) > 4 * deviation_of(table, track, VELOCITY, unit(velocity) * 1j):
        row.heading = turned_towards(row.heading, unit(velocity), _HEADING_GAIN / 4)
    _measure_faces(table, track, points, view, late_s, assumed)
    resolution, distance = view.resolution, norm(middle - view.origin)
    least = assumed.smallest_object_m2 * resolution.echo_share / (distance**2 * resolution.column_rad * resolution.row_rad)
    evidence = clip(math.log(4 * row.returns / max(least, 1.0)), -_MOST_EVIDENCE, _MOST_EVIDENCE)
    row.log_odds = min(row.log_odds + (max(evidence, 0.0) if row.is_cut_below and row.scans > SETTLED_SCANS else evidence), _SUREST)
    row.scans += 1


@kernel
def _measure_faces(
    table: TrackTable, track: int, points: np.ndarray, view: View, late_s: float, assumed: Assumptions
) -> None:
    row, weights, reaches, is_open = table.rows[track], np.zeros(SIZE), np.empty(FACES), np.empty(FACES, np.bool_)
    # One laser's arc on a roof slides as the ego moves. From afar, one laser is all that a face gets.
    row_m = norm(row.anchor - view.origin) * view.resolution.row_rad
    is_arc, row.is_cut_below = row.high_z - row.low_z < row_m / 2 and row_m < _LOWEST_FACE_M, False
    is_cut = sight_of(view, row.anchor, row.low_z, row.low_z - row_m) == BELOW
    for face in range(FACES):
        normal, memory = row.heading * NORMALS[face], table.faces[track, face]
        sight, reach, variance, age_s = measure_face(points, row.anchor, normal, view, assumed)
        age_s += late_s
        if dot(normal, row.anchor - view.origin) < 0 and row_m < _LOWEST_FACE_M:
            # Close up, the bonnet hides a wheel or a bumper. It is as far from the upper part as it was.
            upper = upper_reach(points, row.anchor, normal, row.high_z)
            if is_cut:
                reach = max(reach, upper + memory.overhang)
            else:
                memory.overhang += _LEARNING * (reach - upper - memory.overhang)
        is_open[face], reaches[face] = sight == OPEN and not is_arc, reach
        row.is_cut_below |= sight == BELOW or is_cut
        if is_open[face]:
            _weigh(weights, face, normal * -age_s, normal * (age_s * age_s / 2))
            _take_face(table, track, face, weights, reach, variance, assumed)
        reaches[face] += dot(vector_of(table, track, VELOCITY), normal) * age_s * (row.motion == MOVING)
    for axis in range(2):
        extent = reaches[axis] + reaches[axis + 2]
        size = extent if is_open[axis] and is_open[axis + 2] else max(extent, table.sizes[track, axis])
        table.sizes[track, axis] = size
        across = reaches[1 - axis] + reaches[3 - axis]
        is_lengthwise = abs(dot(unit(vector_of(table, track, VELOCITY)), row.heading * NORMALS[axis])) > 0.7
        if across > _NARROWEST_CAR_M and row.height > LOWEST_ROAD_USER_M:  # What is seen is the end or the side of a vehicle.
            is_lengthwise = is_lengthwise if row.motion == MOVING else across < 2 * _NARROWEST_CAR_M
            size = max(size, _CAR_LENGTH_M if is_lengthwise else _CAR_WIDTH_M)
        for face in (axis, axis + 2):
            if not is_open[face]:
                is_far = dot(row.anchor - view.origin, row.heading * NORMALS[face]) > 0
                is_sole = is_open[(face + 2) % FACES]
                unseen = (size if is_sole or is_far else table.sizes[track, axis]) - extent
                _bound(table, track, face, reaches[face], unseen, is_sole)
    motion_filter.combine(table, track)


@kernel
def _take_face(
    table: TrackTable, track: int, face: int, weights: np.ndarray, reach: float, variance: float, assumed: Assumptions
) -> None:
    """One outlier is passed over. If it stays, the shape has changed, and if it grows, the velocity is wrong."""
    memory = table.faces[track, face]
    error, unsure = motion_filter.surprise(table, track, weights, reach)
    is_outlier, change = error * error > GATE**2 * (unsure + variance + memory.scatter), error - memory.error
    if unsure < 4 * (variance + memory.scatter) and error * memory.error <= 0:
        memory.scatter += _LEARNING * (min(change * change / 4, 1.0) - variance - memory.scatter)
    memory.scatter = max(memory.scatter * (1 - _LEARNING / 4), 0.0)
    if is_outlier and memory.was_outlier and error * memory.error > 0:
        motion_filter.forget(table, track, face, UNKNOWN_M2)
        if abs(change - memory.error) < abs(memory.error) / 4:
            motion_filter.doubt_velocity(table, track, table.rows[track].heading * NORMALS[face], assumed)
            table.rows[track].proof = 0.0
        is_outlier, error = False, 0.0
    memory.was_outlier, memory.error = is_outlier, error if unsure < 1 else 0.0
    if not is_outlier:
        motion_filter.correct(table, track, weights, reach, variance + memory.scatter)


@kernel
def _bound(table: TrackTable, track: int, face: int, reach: float, unseen: float, is_sole: bool) -> None:
    """A face that is out of sight keeps its place, beyond all returns and within the object's size."""
    predicted = table.means[track, 1, face]
    bounded = reach + unseen if is_sole else clip(predicted, reach, reach + unseen)
    if abs(bounded - predicted) > 0.1 or table.covariances[track, 1, face, face] > 1:
        motion_filter.forget(table, track, face, UNKNOWN_M2)
        table.means[track, 0, face] = table.means[track, 1, face] = bounded


@kernel(inner=True)
def _weigh(weights: np.ndarray, face: int, of_velocity: complex, of_acceleration: complex) -> None:
    for index in range(FACES):
        weights[index] = 1.0 if index == face else 0.0
    weights[VELOCITY], weights[VELOCITY + 1] = of_velocity.real, of_velocity.imag
    weights[ACCELERATION], weights[ACCELERATION + 1] = of_acceleration.real, of_acceleration.imag


@kernel
def _missed(table: TrackTable, track: int, view: View, seconds: float) -> None:
    row = table.rows[track]
    centre, _ = box_of(table, track)
    sight = sight_of(view, centre, (row.low_z + row.high_z) / 2, row.high_z)
    row.is_cut_below = sight == BELOW
    row.proof -= sight == OPEN and row.proof > 1
    if sight == OPEN:  # What gave few returns may well give none.
        row.log_odds -= min(row.returns / 4, _MOST_EVIDENCE)
    elif not (sight == BELOW and row.motion == STANDING and row.log_odds > _SUREST / 2):
        row.log_odds -= _FADING_PER_S * seconds
    else:  # It waits under the bonnet, where it was last seen.
        for model in range(3):
            for index in range(VELOCITY, SIZE):
                table.means[track, model, index] = 0.0


@kernel
def _judge_motion(table: TrackTable, ego_velocity: complex, ahead: complex, assumed: Assumptions) -> None:
    for track in range(len(table.rows)):
        row = table.rows[track]
        if not row.id or (row.is_cut_below and row.motion == STANDING and not norm(vector_of(table, track, VELOCITY))):
            continue
        is_fast = is_known = False
        for axis in (row.heading, row.heading * 1j):
            error = assumed.odometry_error * (norm(ego_velocity) + abs(dot(ego_velocity, axis)))
            speed = abs(dot(vector_of(table, track, VELOCITY), axis))
            deviation = deviation_of(table, track, VELOCITY, axis)
            is_fast |= speed > assumed.slowest_mps + error + 2 * deviation
            is_known |= abs(dot(axis, ahead)) > 0.7 and deviation < 2 * (assumed.slowest_mps + error)
        half, way = box_of(table, track)[1], local(vector_of(table, track, VELOCITY), row.heading)
        length, width = (2 * half.real, 2 * half.imag) if abs(way.real) > abs(way.imag) else (2 * half.imag, 2 * half.real)
        is_proven = row.proof > _ENOUGH_PROOF and row.height > LOWEST_ROAD_USER_M
        is_proven &= length < assumed.longest_vehicle_m and width < assumed.widest_vehicle_m
        row.motion = MOVING if is_fast and is_proven else STANDING if is_known and not is_fast else UNSURE


@kernel
def _add_doppler(
    table: TrackTable, origin: complex, places: np.ndarray, speeds: np.ndarray, age_s: float, assumed: Assumptions
) -> None:
    """Each track takes the one detection near its box that best fits what the lidar has found."""
    weights = np.zeros(SIZE)
    for track in range(len(table.rows)):
        row = table.rows[track]
        if not row.id or row.scans < SETTLED_SCANS:
            continue
        (centre, half), velocity = box_of(table, track), vector_of(table, track, VELOCITY)
        centre -= velocity * age_s
        ray = unit(centre - origin)
        margin, best, least = 0.5 + 0.015 * norm(centre - origin), -1, np.inf
        variance = assumed.doppler_noise_mps**2 + (0.05 * local(velocity, ray).imag) ** 2
        for index in range(len(places)):
            if distance_to_box(places[index], centre, row.heading, half) < margin:
                ray = unit(places[index] - origin)
                _weigh(weights, -1, ray, ray * -age_s)
                error, unsure = motion_filter.surprise(table, track, weights, speeds[index])
                if error * error < min(least, GATE**2 * (unsure + variance)) and unsure < UNKNOWN_M2:
                    best, least = index, error * error
        if best >= 0:
            ray = unit(places[best] - origin)
            _weigh(weights, -1, ray, ray * -age_s)
            motion_filter.correct(table, track, weights, speeds[best], variance)
            row.proof += abs(speeds[best]) > assumed.fastest_mps / 12 and row.proof < _MOST_PROOF
            motion_filter.combine(table, track)
