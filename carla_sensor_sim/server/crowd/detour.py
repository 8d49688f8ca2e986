"""A navigation mesh as the file that the client loads: a set of Detour tiles, with y up."""

from __future__ import annotations

import struct
from collections.abc import Iterator

import numpy as np

from carla_sensor_sim.road.mesh.overlaps import runs
from carla_sensor_sim.server.crowd.footways import WALKER_RADIUS
from carla_sensor_sim.server.crowd.navigation_mesh import NavigationMesh
from carla_sensor_sim.server.crowd.triangulation import MOST_CORNERS, following

_TILE_BITS, _POLYGON_BITS, _MOST_VERTICES = 5, 15, 2**16 - 1
_SET_HEADER = struct.Struct("<4s2i5f2i")
_TILE_ENTRY = struct.Struct("<Ii")
_TILE_HEADER = struct.Struct("<4s14i10f")
_SET_VERSION, _TILE_VERSION = 1, 7
_LINK_BYTES = 12
_POLYGON = np.dtype(
    [
        ("first_link", "<u4"),
        ("vertices", "<u2", MOST_CORNERS),
        ("neighbours", "<u2", MOST_CORNERS),
        ("flags", "<u2"),
        ("count", "u1"),
        ("area", "u1"),
    ]
)
_DETAIL = np.dtype(
    [("first_vertex", "<u4"), ("first_fan", "<u4"), ("vertices", "u1"), ("fans", "u1")], align=True
)
_NODE = np.dtype([("low", "<u2", 3), ("high", "<u2", 3), ("index", "<i4")])
_LEAVES = 32
_WALKER_HEIGHT, _WALKER_CLIMB = 1.8, 0.3
_MARGIN = 1.0


def detour_file(mesh: NavigationMesh) -> bytes:
    """One tile holds a town. A larger map is split into tiles that walkers do not leave."""
    points = mesh.points[:, (0, 2, 1)]
    low, high = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
    tiles = [
        _tile(mesh, points, rows, layer, (low, high))
        for layer, rows in enumerate(_parts(mesh, np.arange(len(mesh.polygons)), 2**_POLYGON_BITS - 1))
    ]
    size = high - low
    header = _SET_HEADER.pack(
        b"TESM", _SET_VERSION, len(tiles), *low, size[0], size[2], 2**_TILE_BITS, 2**_POLYGON_BITS
    )
    # A tile's reference is a salt of 1 and then its number, above the bits of its polygons.
    return header + b"".join(
        _TILE_ENTRY.pack((2**_TILE_BITS + layer) << _POLYGON_BITS, len(tile)) + tile
        for layer, tile in enumerate(tiles)
    )


def _parts(mesh: NavigationMesh, rows: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """Halves the polygons across their longer extent, until each part is small enough."""
    if len(rows) <= most and len(np.unique(mesh.polygons[rows])) <= _MOST_VERTICES:
        yield rows
        return
    places = mesh.points[mesh.polygons[rows, 0]]
    order = np.argsort(places[:, np.argmax(np.ptp(places, axis=0))], kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _parts(mesh, half, most)


def _tile(
    mesh: NavigationMesh,
    points: np.ndarray,
    rows: np.ndarray,
    layer: int,
    bounds: tuple[np.ndarray, np.ndarray],
) -> bytes:
    groups = list(_parts(mesh, rows, _LEAVES))
    rows = np.concatenate(groups)
    counts = (mesh.polygons[rows] >= 0).sum(axis=1)
    # Detour goes round the other way. A side then starts at the corner where it ended.
    places = np.arange(MOST_CORNERS)
    backward = rows[:, None], np.where(places < counts[:, None], counts[:, None] - 1 - places, places)
    corners = following(mesh.polygons)[backward]
    used, numbers = np.unique(np.where(corners < 0, corners[:, :1], corners), return_inverse=True)
    numbers = numbers.reshape(corners.shape)
    in_tile = np.zeros(len(mesh.polygons) + 1, np.int64)  # Counted from 1. The last is for no neighbour.
    in_tile[rows] = np.arange(1, len(rows) + 1)

    polygons = np.zeros(len(rows), _POLYGON)
    polygons["vertices"], polygons["neighbours"] = numbers, in_tile[mesh.neighbours[backward]]
    polygons["count"], polygons["area"], polygons["flags"] = counts, mesh.areas[rows], 1 << mesh.areas[rows]
    details, fans = _details(counts)
    scale = (2**16 - 2) / (bounds[1] - bounds[0]).max()
    nodes = _box_tree((points[used][numbers] - bounds[0]) * scale, np.array([len(group) for group in groups]))
    links = int(counts.sum())
    header = _TILE_HEADER.pack(
        *(b"VAND", _TILE_VERSION, 0, 0, layer, 0, len(rows), len(used), links, len(rows), 0, len(fans)),
        *(
            len(nodes),
            0,
            len(rows),
            _WALKER_HEIGHT,
            WALKER_RADIUS,
            _WALKER_CLIMB,
            *bounds[0],
            *bounds[1],
            scale,
        ),
    )
    arrays = points[used].astype("<f4"), polygons, np.zeros(links * _LINK_BYTES, "u1"), details, fans, nodes
    return header + b"".join(array.tobytes() for array in arrays)


def _details(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles that give heights: a fan over each polygon, with two bits for each side on its rim."""
    details = np.zeros(len(counts), _DETAIL)
    details["fans"], details["first_fan"] = counts - 2, np.cumsum(counts - 2) - (counts - 2)
    owners, places = runs(counts - 2)
    rims = (places == 0) + 4 + 16 * (places == counts[owners] - 3)
    return details, np.column_stack([0 * places, places + 1, places + 2, rims]).astype("u1")


def _box_tree(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A box for each group of polygons, which says how many nodes to skip, and then one for each polygon."""
    low, high, firsts = np.floor(corners.min(axis=1)), np.ceil(corners.max(axis=1)), np.cumsum(sizes) - sizes
    leaves, groups = np.zeros(len(corners), _NODE), np.zeros(len(sizes), _NODE)
    leaves["low"], leaves["high"], leaves["index"] = low, high, np.arange(len(corners))
    groups["low"], groups["high"] = np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)
    groups["index"] = -1 - sizes
    return np.insert(leaves, firsts, groups)
