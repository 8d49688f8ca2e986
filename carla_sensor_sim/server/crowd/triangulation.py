"""Triangles that keep to given lines in plan, and convex polygons made of them.

A polygon is a row of `MOST_CORNERS` indices of points, anticlockwise in x and y and padded with -1.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, cKDTree

from carla_sensor_sim.road.mesh.overlaps import box_pairs, boxes

MOST_CORNERS = 6
"""Detour's limit."""
SAME_POINT = 0.05
_SHORTEST_SPLIT = 0.4
_MOST_SPLITS, _MOST_MERGES = 5, 8
_STRAIGHT = 1e-3  # Radians. A corner may turn inward by this much.
_FLAT = 0.998  # The least cosine between two polygons that become one.
_FRAME = np.array([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)])


def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """(count,): the same number for all that (N, 2) ``pairs`` connect."""
    graph = coo_matrix((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def clusters(points: np.ndarray, reach: float) -> np.ndarray:
    """(N,): the same number for points that lie within ``reach`` of one another, counted from 0."""
    return components(cKDTree(points).query_pairs(reach, output_type="ndarray"), len(points))


def welded(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each cluster of points, and every point's place among those."""
    places = clusters(points, SAME_POINT)
    return points[np.unique(places, return_index=True)[1]], places.astype(np.int64)


def triangulated(segments: np.ndarray) -> np.ndarray:
    """(T, 3, 3): Delaunay triangles. Any of the (N, 2, 3) ``segments`` that they cross is halved."""
    points, places = welded(_cut_where_they_cross(segments).reshape(-1, 3))
    wanted = places.reshape(-1, 2)
    for _ in range(_MOST_SPLITS):
        plan = points[:, :2] - points[:, :2].mean(axis=0)
        # Within a frame of far points, even a single line can be triangulated.
        corners = Delaunay(np.concatenate([plan, _FRAME * (4 * np.abs(plan).max() + 1)])).simplices
        corners = corners[corners.max(axis=1) < len(points)].astype(np.int64)
        sides = np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2)
        is_split = ~np.isin(_keys(np.sort(wanted, axis=1)), _keys(np.sort(sides, axis=1)))
        is_split &= np.linalg.norm(points[wanted[:, 0]] - points[wanted[:, 1]], axis=1) > _SHORTEST_SPLIT
        if not is_split.any():
            break
        split = np.unique(np.sort(wanted[is_split], axis=1), axis=0)
        middles = np.tile(len(points) + np.arange(len(split)), 2)
        points = np.concatenate([points, points[split].mean(axis=1)])
        wanted = np.concatenate([wanted[~is_split], np.column_stack([split.T.ravel(), middles])])
    return points[corners]


def _cut_where_they_cross(segments: np.ndarray) -> np.ndarray:
    starts, runs = segments[:, 0], segments[:, 1] - segments[:, 0]
    owners, shares = [np.repeat(np.arange(len(segments)), 2)], [np.tile((0.0, 1.0), len(segments))]
    flat = boxes(segments * (1.0, 1.0, 0.0))
    for one, other in box_pairs(flat, flat, 1.0):
        between, turn = starts[other] - starts[one], _cross(runs[one], runs[other])
        turn = np.where(np.abs(turn) > 1e-9, turn, np.inf)
        here, there = _cross(between, runs[other]) / turn, _cross(between, runs[one]) / turn
        crosses = (here > 0) & (here < 1) & (there >= 0) & (there <= 1)
        owners.append(one[crosses])
        shares.append(here[crosses])
    owner, share = np.concatenate(owners), np.concatenate(shares)
    order = np.lexsort((share, owner))
    owner, share = owner[order], share[order]
    points = starts[owner] + runs[owner] * share[:, None]
    return points[np.flatnonzero(owner[1:] == owner[:-1])[:, None] + np.arange(2)]


def following(polygons: np.ndarray) -> np.ndarray:
    """For each corner, the next one of its polygon."""
    after = np.roll(polygons, -1, axis=1)
    return np.where(polygons < 0, -1, np.where(after < 0, polygons[:, :1], after))


def opposite_sides(polygons: np.ndarray, barred: np.ndarray) -> np.ndarray:
    """For the side that starts at each corner: its neighbour's, as an index of the flat array, or -1.

    A side whose start and end are among the (B, 2) ``barred`` has no neighbour.
    """
    ends = np.column_stack([polygons.ravel(), following(polygons).ravel()])
    keys, reversed_keys = _keys(ends), _keys(ends[:, ::-1])
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], reversed_keys), len(keys) - 1)]
    is_shared = (ends[:, 0] >= 0) & (keys[found] == reversed_keys) & (found[found] == np.arange(len(keys)))
    is_shared &= ~np.isin(keys, _keys(barred))
    return np.where(is_shared, found, -1).reshape(polygons.shape)


def normals_of(points: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    """(P, 3), each as long as its polygon's area."""
    first = points[polygons[:, :1]]
    return np.cross(points[polygons] - first, points[following(polygons)] - first).sum(axis=1) / 2


def merged(
    points: np.ndarray, polygons: np.ndarray, areas: np.ndarray, barred: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Joins neighbours of one area across their longest sides, as long as they stay convex and flat.

    The client gives up on a path of over 256 polygons, so larger ones let walkers go further.
    """
    for _ in range(_MOST_MERGES):
        opposite, counts = opposite_sides(polygons, barred).ravel(), (polygons >= 0).sum(axis=1)
        sides = np.flatnonzero(opposite > np.arange(len(opposite)))
        pairs, starts = np.divmod(np.column_stack([sides, opposite[sides]]), MOST_CORNERS)
        normals = normals_of(points, polygons)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        fits = (counts[pairs].sum(axis=1) - 2 <= MOST_CORNERS) & (areas[pairs[:, 0]] == areas[pairs[:, 1]])
        fits &= normals[pairs].prod(axis=1).sum(axis=1) > _FLAT
        pairs, starts = pairs[fits], starts[fits]
        unions = _unions(polygons, counts, pairs, starts)
        shared = points[polygons[pairs, starts]]
        order = np.argsort(-np.linalg.norm(shared[:, 0] - shared[:, 1], axis=1), kind="stable")
        order = order[_is_convex(points, unions)[order]]
        # A pair is joined if it is the first choice of both.
        choice = np.full(len(polygons), len(order))
        np.minimum.at(choice, pairs[order], np.arange(len(order))[:, None])
        chosen = order[(choice[pairs[order]] == np.arange(len(order))[:, None]).all(axis=1)]
        if not len(chosen):
            break
        polygons = np.concatenate([np.delete(polygons, pairs[chosen].ravel(), axis=0), unions[chosen]])
        areas = np.concatenate([np.delete(areas, pairs[chosen].ravel()), areas[pairs[chosen, 0]]])
    return polygons, areas


def _unions(polygons: np.ndarray, counts: np.ndarray, pairs: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Round the first of each pair from the end of the shared side, and then round the second."""
    places, (first, second) = np.arange(MOST_CORNERS), counts[pairs].T[..., None]
    of_first = polygons[pairs[:, :1], (starts[:, :1] + 1 + places) % first]
    of_second = polygons[pairs[:, 1:], (starts[:, 1:] + 2 + places - first) % second]
    return np.where(places < first - 1, of_first, np.where(places < first + second - 2, of_second, -1))


def _is_convex(points: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    after = following(polygons)
    one, other = points[after] - points[polygons], points[following(after)] - points[after]
    least = -_STRAIGHT * np.linalg.norm(one, axis=2) * np.linalg.norm(other, axis=2)
    return (_cross(one, other) >= least).all(axis=1)


def _cross(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]


def _keys(pairs: np.ndarray) -> np.ndarray:
    return pairs[:, 0] * 2**32 + pairs[:, 1]
