"""A lidar's grid of rays, drawn triangle by triangle.

Rows (channels) are sorted into bins by the sine of their elevation, and columns by azimuth. A box or triangle
whose elevations hold no row is dropped, and most are: the rings on a far road are many metres apart. What is
left gets the exact test of `ray_triangle` on each ray in its range of rows and columns. Boxes are taken from
near to far, and one is dropped too if all the rays of its range have nearer hits.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.layer import Layer
from carla_sensor_sim.rays.raster.lidar_bins import BATCH, BINS, find_bins, spans_of
from carla_sensor_sim.rays.ray_triangle import MISS, facing, hit_key
from carla_sensor_sim.rays.tree import MAX_DEPTH, MeshTree, box_in, far_and_near, items_under
from carla_sensor_sim.rays.vectors import (
    Frame,
    Vector,
    corners,
    dot,
    extremes,
    frame_in,
    frame_of,
    greater,
    lesser,
    point_in,
)

_MARGIN = 1e-7  # On each bound of a sine or a bearing, for rounding.
_LANES = 4  # Spans are whole multiples of this, so that vector instructions take all of a span.
_TRIM_FROM = 48  # A narrower span is quicker to test than to trim.

Axis = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Sorted rows or columns: their cosines, their sines, and the index at which each bin starts."""


def draw_scan(
    layers: Iterable[Layer],
    pose: np.ndarray,
    elevations: np.ndarray,
    azimuths: np.ndarray,
    reach: float,
    wanted: np.ndarray,
) -> np.ndarray:
    """The (C * A,) int64 keys of a scan. Elevations lie within a quarter turn of level."""
    rows, row_places = _sorted_axis(elevations.tobytes(), False)
    columns, column_places = _sorted_axis(azimuths.tobytes(), True)
    canvas = np.full((len(elevations), len(azimuths) + _LANES), MISS, np.int64)
    # Read as float64, keys have the same order, and the lesser of two takes one instruction.
    drawn = canvas.view(np.float64)
    room = (
        np.empty(MAX_DEPTH + 1, np.int64),
        np.ones(9 * BATCH, np.float32),
        *np.empty((2, 4 * BATCH), np.int32),
    )
    for layer in layers:
        bodies = (layer.roots, layer.poses, layer.first_numbers)
        _draw(layer.pool.tree, *bodies, pose, reach, rows, columns, drawn, room)
    keys = np.empty(wanted.shape, np.int64)
    _unsort(canvas, row_places, column_places, wanted, reach, keys)
    return keys.ravel()


@functools.lru_cache(16)  # Most lidars fire the same rays in every scan.
def _sorted_axis(float64s: bytes, by_bearing: bool) -> tuple[Axis, np.ndarray]:
    """The axis, padded for the last span's overrun, and each angle's place in it."""
    angles = np.frombuffer(float64s)
    axis = (np.ones(len(angles) + _LANES), np.zeros(len(angles) + _LANES), np.zeros(BINS + 2, np.int32))
    places = np.empty(len(angles), np.uint32)
    _sort(angles, by_bearing, axis, places, np.empty((len(angles), 2)))
    return axis, places


@kernel
def _sort(angles: np.ndarray, by_bearing: bool, axis: Axis, places: np.ndarray, points: np.ndarray) -> None:
    """A counting sort into bins. The order inside a bin does not matter."""
    cosines, sines, starts = axis
    for index in range(len(angles)):
        cosine, sine = math.cos(angles[index]), math.sin(angles[index])
        points[index, 0], points[index, 1] = cosine, sine
        places[index] = _bin(_bearing(cosine, sine) if by_bearing else sine)
        starts[places[index]] += 1
    total = 0
    for index in range(len(starts)):
        total += starts[index]
        starts[index] = total
    for index in range(len(angles)):
        starts[places[index]] -= 1
        place = starts[places[index]]
        places[index], cosines[place], sines[place] = place, points[index, 0], points[index, 1]


@kernel
def _unsort(
    canvas: np.ndarray,
    row_places: np.ndarray,
    column_places: np.ndarray,
    wanted: np.ndarray,
    reach: float,
    keys: np.ndarray,
) -> None:
    """Puts the rays back in the caller's order, as misses where they are unwanted or out of reach."""
    last = hit_key(lesser(reach, 3e38), 0xFFFFFFFF)  # Finite: a failed test leaves inf, with a number.
    for row in range(len(row_places)):
        drawn, kept, asked = canvas[row_places[row]], keys[row], wanted[row]
        for column in range(len(column_places)):
            kept[column] = drawn[column_places[column]]
        for column in range(len(column_places)):
            kept[column] = max(kept[column], 0 if asked[column] & (kept[column] <= last) else MISS)


@kernel
def _draw(
    tree: MeshTree,
    roots: np.ndarray,
    poses: np.ndarray,
    first_numbers: np.ndarray,
    pose: np.ndarray,
    reach: float,
    rows: Axis,
    columns: Axis,
    canvas: np.ndarray,
    room: tuple[np.ndarray, ...],
) -> None:
    """Walks each body's tree with the sensor placed in that body's frame, and draws what it reaches."""
    stack, offsets, bins, crossed = room
    for body in range(len(roots)):
        sensor = frame_in(frame_of(poses[body]), frame_of(pose))
        stack[0], waiting = roots[body], 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if not _box_may_show(tree.boxes, node, sensor, reach, rows[2], columns[2], canvas):
                continue
            start, stop = items_under(tree.links, node)
            if stop - start > BATCH:
                stack[waiting], stack[waiting + 1] = far_and_near(tree, node, sensor[3])
                waiting += 2
                continue
            find_bins(tree.triangles, start, stop, sensor, offsets, bins)
            count = 0
            for index in range(stop - start):  # A branch here would often be mispredicted.
                spans = spans_of(bins, index, rows[2], columns[2])
                crossed[np.uint64(count)] = index
                count += (spans[0] < spans[1]) & (spans[2] < spans[3])
            for place in range(count):
                triangle, spans = start + crossed[place], spans_of(bins, crossed[place], rows[2], columns[2])
                a, b, c = corners(tree.triangles, triangle)
                a, b, c = point_in(sensor, a), point_in(sensor, b), point_in(sensor, c)
                number = first_numbers[body] + tree.numbers[triangle]
                _draw_triangle(a, b, c, number, spans, rows, columns, canvas)


@kernel(inner=True)
def _box_may_show(
    boxes: np.ndarray,
    node: int,
    sensor: Frame,
    reach: float,
    row_starts: np.ndarray,
    column_starts: np.ndarray,
    canvas: np.ndarray,
) -> bool:
    """Whether a box is in reach and may hold a ray's first hit. A sine is height over distance."""
    up, origin = sensor[2], sensor[3]
    nearest = farthest = bottom = top = 0.0
    for axis in range(3):
        low, high = boxes[node, axis] - origin[axis], boxes[node, axis + 3] - origin[axis]
        gap = greater(greater(low, -high), 0.0)
        nearest += gap * gap
        farthest += greater(low * low, high * high)
        bottom += lesser(low * up[axis], high * up[axis])
        top += greater(low * up[axis], high * up[axis])
    nearest, farthest = math.sqrt(nearest) + 1e-30, math.sqrt(farthest)
    least, most = bottom / (nearest if bottom < 0.0 else farthest), top / (nearest if top > 0.0 else farthest)
    first, end = _between(row_starts, least, most)
    if first >= end or nearest > reach:
        return False
    start, stop, wrapped_end = _columns_of_box(boxes, node, sensor, column_starts)
    limit = np.int64(hit_key(nearest * (1.0 - 1e-6), 0)).view(np.float64)
    for row in range(end - 1, first - 1, -1):  # From the top, where the sky soon says yes.
        if _any_beyond(canvas[row], start, stop, limit) or _any_beyond(canvas[row], 0, wrapped_end, limit):
            return True
    return False


@kernel(inner=True)
def _any_beyond(line: np.ndarray, start: int, stop: int, limit: float) -> bool:
    if start >= stop:
        return False
    if line[np.uint64(start)] >= limit or line[np.uint64(stop - 1)] >= limit:
        return True
    count = 0
    for column in range(np.uint64(start), np.uint64(stop)):
        count += line[column] >= limit
    return count > 0


@kernel(inner=True)
def _columns_of_box(boxes: np.ndarray, node: int, sensor: Frame, starts: np.ndarray) -> tuple[int, int, int]:
    """As `_columns_of_triangle`, from the two outermost corners of a rectangle that holds the box."""
    (x, y, _), (length, width, _) = box_in(sensor, boxes, node)
    back, front, near, far = x - length, x + length, abs(y) - width, abs(y) + width
    if near > 0.0:
        least = _bearing(front, near if front > 0.0 else far)
        most = _bearing(back, near if back < 0.0 else far)
        first, end = _between(starts, least if y > 0.0 else -most, most if y > 0.0 else -least)
        return first, end, 0
    if back > 0.0:
        first, end = _between(starts, _bearing(back, y - width), _bearing(back, y + width))
        return first, end, 0
    if front < 0.0:
        first, end = _between(starts, _bearing(front, abs(y + width)), -_bearing(front, abs(y - width)))
        return first, starts[BINS], end
    return 0, starts[BINS], 0


@kernel(inner=True)
def _columns_of_triangle(a: Vector, b: Vector, c: Vector, column_starts: np.ndarray) -> tuple[int, int, int]:
    """The first and end of the columns that may cross a triangle, then the end of those that wrap round to 0.

    They are the arc of under half a turn that holds all three corners. With no such arc, the triangle lies
    straight under or over the sensor, and any column may cross it.
    """
    p, q, r = _bearing(a[0], a[1]), _bearing(b[0], b[1]), _bearing(c[0], c[1])
    least, most = extremes(p, q, r)
    if most - least < 1.0 - _MARGIN and least > _MARGIN - 1.0 and most < 1.0 - _MARGIN:
        first, end = _between(column_starts, least, most)
        return first, end, 0
    p, q, r = p + 2.0 * (p < 0.0), q + 2.0 * (q < 0.0), r + 2.0 * (r < 0.0)
    least, most = extremes(p, q, r)
    count = column_starts[BINS]
    if most - least < 1.0 - _MARGIN:
        first, wrapped_end = _between(column_starts, least, most - 2.0)
        return first, count, wrapped_end
    return 0, count, 0


@kernel(inner=True)
def _draw_triangle(
    a: Vector,
    b: Vector,
    c: Vector,
    number: int,
    spans: tuple[int, int, int, int],
    rows: Axis,
    columns: Axis,
    canvas: np.ndarray,
) -> None:
    """Tests the triangle against the rays of its rows and columns, with no branch in the inner loop."""
    cosines, sines, column_starts = columns
    (first_row, end_row, first_column, end_column), wrapped_end = spans, 0
    if end_column - first_column == column_starts[BINS]:
        first_column, end_column, wrapped_end = _columns_of_triangle(a, b, c, column_starts)
    edges, allowances, normal, volume = facing(a, b, c)
    if volume == 0.0:
        return
    for row in range(first_row, end_row):
        level, rise = rows[0][row], rows[1][row]
        u = _along_row(edges[0], allowances[0], level, rise)
        v = _along_row(edges[1], allowances[1], level, rise)
        w = _along_row(edges[2], allowances[2], level, rise)
        n = _along_row(normal, 0.0, level, rise)
        line = canvas[row]
        for part in range(2 if wrapped_end else 1):
            start, stop = (0, wrapped_end) if part else (first_column, end_column)
            if stop - start >= _TRIM_FROM:
                start, stop = _trimmed(u, start, stop, column_starts)
                start, stop = _trimmed(v, start, stop, column_starts)
                start, stop = _trimmed(w, start, stop, column_starts)
            for step in range((stop - start + _LANES - 1) // _LANES * _LANES):
                column = np.uint64(start + step)  # Unsigned, or numba checks for an index from the end.
                ray = (cosines[column], sines[column], 1.0)
                approach = dot(n, ray)
                is_hit = lesser(lesser(dot(u, ray), dot(v, ray)), lesser(dot(w, ray), approach)) > 0.0
                key = np.int64(hit_key(volume / approach if is_hit else np.inf, number)).view(np.float64)
                # Without the idle abs, LLVM makes this a masked store, which is slow on AMD processors.
                line[column] = lesser(key, abs(line[column]))


@kernel(inner=True)
def _along_row(normal: Vector, allowance: float, level: float, rise: float) -> Vector:
    """A normal's product with the rays of one row, as factors of (cos azimuth, sin azimuth, 1)."""
    return normal[0] * level, normal[1] * level, normal[2] * rise + allowance


@kernel(inner=True)
def _trimmed(edge: Vector, start: int, stop: int, column_starts: np.ndarray) -> tuple[int, int]:
    """A span, less any end that is outside an edge.

    The edge is the line x cos + y sin + offset = 0, and the row is the unit circle. The inside is the arc
    from one of their crossings to the other.
    """
    x, y = edge[0], edge[1]
    offset = edge[2] + _MARGIN * (abs(x) + abs(y))
    square = x * x + y * y - offset * offset
    if square <= 0.0:
        return start, start if offset < 0.0 else stop
    half_chord = math.sqrt(square)
    enters = _bearing(y * half_chord - x * offset, -x * half_chord - y * offset)
    leaves = _bearing(-y * half_chord - x * offset, x * half_chord - y * offset)
    first, end = _between(column_starts, enters, leaves)
    # An arc that wraps leaves a gap, from `end` to `first`. It matters only if it holds an end of the span.
    unbroken = enters <= leaves
    trims_start, trims_stop = unbroken | (start >= end), unbroken | (stop <= first)
    return max(start, first) if trims_start else start, min(stop, end) if trims_stop else stop


@kernel(inner=True)
def _bearing(x: float, y: float) -> float:
    """A stand-in for atan2(y, x) / pi: it has the same order, and opposite directions differ by 1."""
    return math.copysign(0.5 - 0.5 * x / (abs(x) + abs(y) + 1e-300), y)


@kernel(inner=True)
def _bin(value: float) -> np.uint64:
    """The bin of a value from -1 to 1. Any other, NaN included, goes to an end bin."""
    return np.uint64(np.int64(lesser(greater((value + 1.0) * (BINS / 2), 0.0), BINS - 1.0)))


@kernel(inner=True)
def _between(starts: np.ndarray, least: float, most: float) -> tuple[int, int]:
    """The first and end index of the rows or columns in the bins that a range touches."""
    return starts[_bin(least - _MARGIN)], starts[_bin(most + _MARGIN) + np.uint64(1)]
