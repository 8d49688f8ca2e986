"""A layer drawn on a screen: its trees are walked from near to far, past all that cannot show.

A box is dropped if it lies outside the screen, falls between two rows or columns, or is behind what has been
drawn. So the cost follows what is in sight, and not the size of the map.
"""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.layer import Layer
from carla_sensor_sim.rays.raster.screen import Rectangle, Screen, cells_between, draw_triangle, is_covered
from carla_sensor_sim.rays.tree import MAX_DEPTH, MeshTree, box_in, far_and_near, items_under
from carla_sensor_sim.rays.vectors import (
    Frame,
    Vector,
    corners,
    extremes,
    frame_in,
    frame_of,
    greater,
    lesser,
    point_in,
)

_NEAREST = 1e-12  # Metres. It stands for x in what reaches behind the camera, whose slopes have no bound.
_BATCH = 32  # So few triangles are quicker to draw than the boxes round them are to test.


def draw_layer(
    layer: Layer, hidden: np.ndarray, pose: np.ndarray, screen: Screen, canvas: np.ndarray
) -> None:
    """Raises the (N,) float64 keys of `canvas`. `hidden` is (B,) bool, and `pose` (3, 4), screen to world."""
    bodies = (layer.roots, layer.poses, layer.first_numbers, hidden)
    _draw(layer.pool.tree, bodies, pose, screen, canvas, np.empty(MAX_DEPTH + 1, np.int64))


@kernel
def _draw(
    tree: MeshTree,
    bodies: tuple[np.ndarray, ...],
    pose: np.ndarray,
    screen: Screen,
    canvas: np.ndarray,
    stack: np.ndarray,
) -> None:
    roots, poses, first_numbers, hidden = bodies
    boxes, links = tree.boxes, tree.links
    for body in range(len(roots)):
        camera = frame_in(frame_of(poses[body]), frame_of(pose))
        stack[0], waiting = roots[body], 0 if hidden[body] else 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if not _box_may_show(boxes, node, camera, screen, canvas):
                continue
            start, stop = items_under(links, node)
            if stop - start > _BATCH:
                stack[waiting], stack[waiting + 1] = far_and_near(tree, node, camera[3])
                waiting += 2
                continue
            for triangle in range(start, stop):
                a, b, c = corners(tree.triangles, triangle)
                a, b, c = point_in(camera, a), point_in(camera, b), point_in(camera, c)
                cells = _cells_of_triangle(a, b, c, screen)
                if (cells[0] < cells[1]) & (cells[2] < cells[3]):
                    draw_triangle(
                        screen, canvas, a, b, c, first_numbers[body] + tree.numbers[triangle], cells
                    )


@kernel(inner=True)
def _box_may_show(boxes: np.ndarray, node: int, camera: Frame, screen: Screen, canvas: np.ndarray) -> bool:
    """A slope is y or z over x, and the box gives each of those a range."""
    (x, y, z), (depth, width, height) = box_in(camera, boxes, node)
    if x + depth <= 0.0:
        return False
    most, least = 1.0 / greater(x - depth, _NEAREST), 1.0 / (x + depth)
    left, right = _slopes(y - width, y + width, least, most)
    bottom, top = _slopes(z - height, z + height, least, most)
    cells = cells_between(screen, left, right, bottom, top)
    return cells[2] < cells[3] and not is_covered(screen, canvas, cells, most)


@kernel(inner=True)
def _slopes(low: float, high: float, least: float, most: float) -> tuple[float, float]:
    return lesser(low * least, low * most), greater(high * least, high * most)


@kernel(inner=True)
def _cells_of_triangle(a: Vector, b: Vector, c: Vector, screen: Screen) -> Rectangle:
    """The corners' slopes bound the triangle's. If it reaches behind the camera, its box's slopes do."""
    nearest, farthest = extremes(a[0], b[0], c[0])
    if nearest > _NEAREST:
        p, q, r = 1.0 / a[0], 1.0 / b[0], 1.0 / c[0]
        left, right = extremes(a[1] * p, b[1] * q, c[1] * r)
        bottom, top = extremes(a[2] * p, b[2] * q, c[2] * r)
    elif farthest > _NEAREST:
        left, right = extremes(a[1], b[1], c[1])
        bottom, top = extremes(a[2], b[2], c[2])
        left, right = _slopes(left, right, 1.0 / farthest, 1.0 / _NEAREST)
        bottom, top = _slopes(bottom, top, 1.0 / farthest, 1.0 / _NEAREST)
    else:
        return 0, 0, 0, 0
    return cells_between(screen, left, right, bottom, top)
