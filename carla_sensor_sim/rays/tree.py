"""Trees of boxes (bounding volume hierarchies) over triangles or bodies.

Nodes are stored depth first. So a node's first child is the next node, its second child follows the first
one's subtree, and a walk that needs no particular order needs no stack: it steps in or skips past.
"""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

import numpy as np

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.vectors import Frame, Vector, dot, greater, lesser, point_in

PAST, START, STOP = 0, 1, 2
"""The columns of `links`: the node after this subtree, its first item, and the end of the node's own items.

Only a leaf has items of its own.
"""

MAX_DEPTH = 96
_BALANCE_FROM_DEPTH = MAX_DEPTH - 34  # From here on nodes are halved, which ends within 32 levels.
_TRIANGLES_PER_LEAF = 4
_BINS = 16
_PADDING = 1e-6  # Metres, so that rounding never lets a ray miss the box of a triangle that it hits.


class MeshTree(NamedTuple):
    """A mesh as kernels read it."""

    boxes: np.ndarray
    """(M, 6) float64: each node's least x, y, z and greatest x, y, z, in metres in the mesh's frame."""
    links: np.ndarray
    """(M, 3) int32: PAST, START and STOP."""
    triangles: np.ndarray
    """(N, 3, 3) float64, in the order of the leaves."""
    numbers: np.ndarray
    """(N,) int32: each triangle's place in the mesh."""
    tags: np.ndarray
    """(N,) uint8, in the order of the leaves."""


_trees: weakref.WeakKeyDictionary[TriangleMesh, MeshTree] = weakref.WeakKeyDictionary()


def mesh_tree(mesh: TriangleMesh) -> MeshTree:
    """The mesh's tree, built once and kept for as long as the mesh lives."""
    if mesh not in _trees:
        triangles = np.ascontiguousarray(mesh.triangles, np.float64)
        if not np.isfinite(triangles).all():
            raise InputError("a mesh has a corner that is not a finite number")
        tags = np.asarray(mesh.tags, np.uint8)
        if not len(triangles):  # One that no ray can hit spares every kernel a special case.
            triangles, tags = np.zeros((1, 3, 3)), np.zeros(1, np.uint8)
        a, b, c = triangles[:, 0], triangles[:, 1], triangles[:, 2]
        lows, highs = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        boxes, links, order = build_tree(np.hstack([lows, highs]), _TRIANGLES_PER_LEAF)
        _trees[mesh] = MeshTree(boxes, links, triangles[order], order, tags[order])
    return _trees[mesh]


def build_tree(item_boxes: np.ndarray, leaf_size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Node boxes, links and the items in leaf order, for (N, 6) float64 boxes, at least one."""
    count = len(item_boxes)
    boxes, links = np.empty((2 * count, 6)), np.zeros((2 * count, 3), np.int32)
    order = np.arange(count, dtype=np.int32)
    pending, bins = np.empty((MAX_DEPTH, 3), np.int64), np.empty((_BINS + 1, 8))
    nodes = _grow(item_boxes.copy(), leaf_size, boxes, links, order, pending, bins)
    return boxes[:nodes] + np.repeat([-_PADDING, _PADDING], 3), links[:nodes].copy(), order


@kernel(inner=True)
def items_under(links: np.ndarray, node: int) -> tuple[int, int]:
    """The first and the end of a subtree's items. Its last node is a leaf."""
    return links[node, START], links[links[node, PAST] - 1, STOP]


@kernel(inner=True)
def far_and_near(tree: MeshTree, node: int, origin: Vector) -> tuple[Any, Any]:
    """A node's children, in the order in which a stack should take them."""
    first, second = node + 1, np.int64(tree.links[node + 1, PAST])
    return (
        (first, second)
        if gap_to(tree.boxes, second, origin) < gap_to(tree.boxes, first, origin)
        else (second, first)
    )


@kernel(inner=True)
def gap_to(boxes: np.ndarray, node: int, origin: Vector) -> float:
    """The square of the distance to a box."""
    x = greater(greater(boxes[node, 0] - origin[0], origin[0] - boxes[node, 3]), 0.0)
    y = greater(greater(boxes[node, 1] - origin[1], origin[1] - boxes[node, 4]), 0.0)
    z = greater(greater(boxes[node, 2] - origin[2], origin[2] - boxes[node, 5]), 0.0)
    return x * x + y * y + z * z


@kernel(inner=True)
def box_in(frame: Frame, boxes: np.ndarray, node: int) -> tuple[Vector, Vector]:
    """The middle and the half sizes, along the axes of ``frame``, of a box that holds a node's."""
    low = (boxes[node, 0], boxes[node, 1], boxes[node, 2])
    half = (0.5 * (boxes[node, 3] - low[0]), 0.5 * (boxes[node, 4] - low[1]), 0.5 * (boxes[node, 5] - low[2]))
    middle = point_in(frame, (low[0] + half[0], low[1] + half[1], low[2] + half[2]))
    return middle, (_extent(frame[0], half), _extent(frame[1], half), _extent(frame[2], half))


@kernel(inner=True)
def _extent(axis: Vector, half: Vector) -> float:
    return dot((abs(axis[0]), abs(axis[1]), abs(axis[2])), half)


@kernel
def _grow(
    items: np.ndarray,
    leaf_size: int,
    boxes: np.ndarray,
    links: np.ndarray,
    order: np.ndarray,
    pending: np.ndarray,
    bins: np.ndarray,
) -> int:
    """Splits ranges of items in two, from the top down, until each fits a leaf. Returns the node count."""
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, len(items), 0
    waiting, nodes = 1, 0
    while waiting:
        waiting -= 1
        start, stop, depth = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
        _clear(boxes, nodes)
        for item in range(start, stop):
            _enclose(boxes, nodes, items, item)
        links[nodes, START], links[nodes, STOP] = start, stop if stop - start <= leaf_size else start
        if stop - start > leaf_size:
            middle = _split(items, order, start, stop, bins) if depth < _BALANCE_FROM_DEPTH else start
            if not start < middle < stop:
                middle = (start + stop) // 2
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = middle, stop, depth + 1
            waiting += 1
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = start, middle, depth + 1
            waiting += 1
        nodes += 1
    for node in range(nodes - 1, -1, -1):
        is_leaf = links[node, STOP] > links[node, START]
        links[node, PAST] = node + 1 if is_leaf else links[links[node + 1, PAST], PAST]
    return nodes


@kernel(inner=True)
def _split(items: np.ndarray, order: np.ndarray, start: int, stop: int, bins: np.ndarray) -> int:
    """Partitions a range by the surface area heuristic, and returns where its second part starts.

    Items go into bins along the axis on which their centres spread most. The cut between bins is the one
    with the least sum, over both sides, of box area times item count.
    """
    axis, low, spread = 0, 0.0, 0.0
    for candidate in range(3):
        least, most = np.inf, -np.inf
        for item in range(start, stop):
            centre = items[item, candidate] + items[item, candidate + 3]
            least, most = lesser(least, centre), greater(most, centre)
        if most - least > spread:
            axis, low, spread = candidate, least, most - least
    if not 1e-12 < spread < np.inf:
        return start
    scale = (_BINS - 0.001) / spread

    # A row of `bins` is a box, its count and the cost of all later bins. The last row is a running union.
    count, later_cost, union = 6, 7, len(bins) - 1
    for row in range(_BINS + 1):
        _clear(bins, row)
        bins[row, count] = 0.0
    for item in range(start, stop):
        row = int((items[item, axis] + items[item, axis + 3] - low) * scale)
        _enclose(bins, row, items, item)
        bins[row, count] += 1.0
    total = 0.0
    for row in range(_BINS - 1, 0, -1):
        _enclose(bins, union, bins, row)
        total += bins[row, count]
        bins[row - 1, later_cost] = total * _area(bins, union)
    _clear(bins, union)
    total, best_cost, best_row = 0.0, np.inf, 0
    for row in range(_BINS - 1):
        _enclose(bins, union, bins, row)
        total += bins[row, count]
        cost = total * _area(bins, union) + bins[row, later_cost]
        if cost < best_cost:
            best_cost, best_row = cost, row

    middle = start
    for item in range(start, stop):
        if int((items[item, axis] + items[item, axis + 3] - low) * scale) <= best_row:
            order[item], order[middle] = order[middle], order[item]
            for side in range(6):
                items[item, side], items[middle, side] = items[middle, side], items[item, side]
            middle += 1
    return middle


@kernel(inner=True)
def _clear(boxes: np.ndarray, box: int) -> None:
    for axis in range(3):
        boxes[box, axis], boxes[box, axis + 3] = np.inf, -np.inf


@kernel(inner=True)
def _enclose(boxes: np.ndarray, box: int, others: np.ndarray, other: int) -> None:
    for axis in range(3):
        boxes[box, axis] = lesser(boxes[box, axis], others[other, axis])
        boxes[box, axis + 3] = greater(boxes[box, axis + 3], others[other, axis + 3])


@kernel(inner=True)
def _area(boxes: np.ndarray, box: int) -> float:
    x, y, z = boxes[box, 3] - boxes[box, 0], boxes[box, 4] - boxes[box, 1], boxes[box, 5] - boxes[box, 2]
    return x * y + y * z + z * x
