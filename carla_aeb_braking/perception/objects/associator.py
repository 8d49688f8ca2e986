"""The associator: which track each point of a scan belongs to."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.objects.boxes import extents, fitted_heading
from carla_aeb_braking.perception.objects.detector import Detection
from carla_aeb_braking.perception.objects.motion_filter import GATE
from carla_aeb_braking.perception.objects.track_table import (
    LOWEST_ROAD_USER_M,
    MOVING,
    UNSURE,
    VELOCITY,
    TrackTable,
    box_of,
    deviation_of,
    distance_to_box,
    vector_of,
)
from carla_aeb_braking.perception.plane import dot, norm
from carla_aeb_braking.perception.settings import Assumptions
from carla_sensor_sim.rays.compiling import kernel

NEW, STRUCTURE, GROUND = -1, -2, -3
"""A point of no track is of a new object, of a rail or a wall, or of one laser's arc on a distant slope."""
SETTLED_SCANS = 3
_MARGIN_M, _MARGIN_GROWTH = 0.2, 0.004
_CLUSTER = np.dtype([("centre", "c16"), ("radius", "f8"), ("kind", "i8"), ("is_taken", "?")])


@kernel
def associate(table: TrackTable, detection: Detection, time_s: float, assumed: Assumptions) -> np.ndarray:
    """(N,): each point's row of the table, or `NEW`, `STRUCTURE` or `GROUND`.

    A settled track takes the clusters that reach into its box. Two that take the same cluster share its
    points if they move differently, and are otherwise one object, so that the younger is deleted. The other
    tracks and clusters are then paired, the nearest first.
    """
    points, starts, rows = detection.points, detection.starts, table.rows
    owners, nearest = np.full(len(points), NEW), np.full(len(points), np.inf)
    clusters, has_points = _described(detection, assumed), np.zeros(len(rows), np.bool_)
    live = np.flatnonzero(rows.id)
    live = live[np.argsort(rows.id[live] + (rows.motion[live] == UNSURE) * rows.id.max())]
    takers = np.empty(len(rows), np.int64)
    for index in range(len(clusters)):
        cluster, first, end, count = clusters[index], starts[index], starts[index + 1], 0
        owners[first:end] = cluster.kind
        margin = _MARGIN_M + _MARGIN_GROWTH * points[first].range
        for track in live:
            is_able = rows[track].scans >= SETTLED_SCANS and (cluster.kind == NEW or rows[track].motion == MOVING)
            if not (rows[track].id and is_able):
                continue
            (centre, half), heading = box_of(table, track), rows[track].heading
            if norm(centre - cluster.centre) > cluster.radius + norm(half) + margin:
                continue
            least = np.inf
            for point in range(first, end):
                least = min(least, distance_to_box(points[point].place, centre, heading, half))
            if least > margin:
                continue
            for other in takers[:count]:
                if rows[track].id and _are_one(table, track, other, assumed):
                    rows[track].id = 0
                    for point in range(first):
                        owners[point] = other if owners[point] == track else owners[point]
            if not rows[track].id:
                continue
            takers[count], count = track, count + 1
            is_outgrown = rows[track].motion == MOVING and cluster.radius > norm(half) + 1
            for point in range(first, end):
                distance = distance_to_box(points[point].place, centre, heading, half)
                # A vehicle that passes close to a rail must not grow along it.
                is_rail = is_outgrown and points[point].height < LOWEST_ROAD_USER_M
                if distance < nearest[point] and (distance < margin or (cluster.kind == NEW and not is_rail)):
                    owners[point], nearest[point], has_points[track] = track, distance, True
                elif owners[point] == NEW:
                    owners[point] = STRUCTURE
        cluster.is_taken = count > 0 or cluster.kind != NEW
    _pair(table, detection, clusters, live, has_points, time_s, owners)
    return owners


@kernel
def _described(detection: Detection, assumed: Assumptions) -> np.ndarray:
    view, clusters = detection.scan, np.zeros(len(detection.starts) - 1, _CLUSTER)
    for index in range(len(clusters)):
        cluster, points = clusters[index], detection.points[detection.starts[index] : detection.starts[index + 1]]
        low, high = extents(points, view.origin, view.heading)
        cluster.centre, cluster.radius = view.origin + view.heading * (low + high) * 0.5, norm(high - low) / 2
        cluster.kind = NEW
        if 2 * cluster.radius < assumed.widest_vehicle_m:
            continue
        low, high = extents(points, view.origin, fitted_heading(points, view.origin, view.heading))
        size, lowest, highest = high - low, np.inf, -np.inf
        for point in points:
            lowest = min(lowest, (point.low_z - view.z) / point.range)
            highest = max(highest, (point.high_z - view.z) / point.range)
        across = abs(points[-1].bearing - points[0].bearing) * points[0].range
        if highest - lowest < view.resolution.row_rad / 2 and across > 2 * assumed.widest_vehicle_m:
            cluster.kind = GROUND
        elif max(size.real, size.imag) > assumed.longest_vehicle_m or min(size.real, size.imag) > assumed.widest_vehicle_m:
            cluster.kind = STRUCTURE
    return clusters


@kernel
def _are_one(table: TrackTable, first: int, second: int, assumed: Assumptions) -> bool:
    centre, half = box_of(table, second)
    if not distance_to_box(box_of(table, first)[0], centre, table.rows[second].heading, half):
        return True
    if table.rows[first].motion == UNSURE:
        return table.rows[second].motion != MOVING or norm(box_of(table, first)[1]) < norm(half)
    apart = vector_of(table, first, VELOCITY) - vector_of(table, second, VELOCITY)
    for axis in (table.rows[first].heading, table.rows[first].heading * 1j):
        unsure = norm(complex(deviation_of(table, first, VELOCITY, axis), deviation_of(table, second, VELOCITY, axis)))
        if abs(dot(apart, axis)) > assumed.slowest_mps + 2 * unsure:
            return False
    return True


@kernel
def _pair(
    table: TrackTable,
    detection: Detection,
    clusters: np.ndarray,
    live: np.ndarray,
    has_points: np.ndarray,
    time_s: float,
    owners: np.ndarray,
) -> None:
    rows, starts = table.rows, detection.starts
    costs, pairs, count = np.empty(len(live) * len(clusters)), np.empty((len(live) * len(clusters), 2), np.int64), 0
    for track in live:
        if has_points[track] or not rows[track].id:
            continue
        (centre, half), heading = box_of(table, track), rows[track].heading
        unseen_s = GATE * (time_s - rows[track].seen_s)
        margin = 2 * (_MARGIN_M + _MARGIN_GROWTH * norm(centre - detection.scan.origin))
        along, across = deviation_of(table, track, VELOCITY, heading), deviation_of(table, track, VELOCITY, heading * 1j)
        gate = half + complex(min(along * unseen_s, 4.0), min(across * unseen_s, 4.0))
        for index in range(len(clusters)):
            if not clusters[index].is_taken and distance_to_box(clusters[index].centre, centre, heading, gate) < margin:
                costs[count], pairs[count, 0], pairs[count, 1] = norm(clusters[index].centre - centre), track, index
                costs[count] += abs(clusters[index].radius - norm(half))
                count += 1
    for pair in np.argsort(costs[:count]):
        track, index = pairs[pair, 0], pairs[pair, 1]
        if not (has_points[track] or clusters[index].is_taken):
            has_points[track] = clusters[index].is_taken = True
            owners[starts[index] : starts[index + 1]] = track
