"""Triangles of simple solids, as (N, 3, 3) float64 arrays in the units that they are given in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from carla_sensor_sim.geometry.mesh import TriangleMesh

Span = tuple[float, float]


def polygon(sides: int, turn: float = 0.0) -> np.ndarray:
    """(sides, 2) float64: corners on the unit circle, the first ``turn`` of a side from the first axis."""
    angles = [math.tau * (corner + turn) / sides for corner in range(sides)]
    # Rounded, so that the last bit of a sine cannot differ between machines.
    return np.array([(round(math.cos(angle), 9), round(math.sin(angle), 9)) for angle in angles])


def fan(corners: np.ndarray | Sequence[Sequence[float]]) -> np.ndarray:
    """A flat convex face, from its (N, 3) corners in turn."""
    return np.asarray(corners, np.float64)[[(0, index - 1, index) for index in range(2, len(corners))],]


def tube(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The wall between two (N, 3) rings."""
    low_next, high_next = np.roll(low, 1, axis=0), np.roll(high, 1, axis=0)
    return np.concatenate([low_next, low, high, low_next, high, high_next], axis=1).reshape(-1, 3, 3)


def box(x: Span, y: Span, z: Span) -> np.ndarray:
    low, high = (
        np.array([(x[0], y[0], level), (x[1], y[0], level), (x[1], y[1], level), (x[0], y[1], level)])
        for level in z
    )
    return np.concatenate([tube(low, high), fan(low), fan(high)])


def lathe(rings: Sequence[tuple[float, float]], sides: int) -> np.ndarray:
    """An open wall around the z axis, through rings of (radius, z). A radius of 0 closes an end."""
    outline = polygon(sides)
    points = [np.column_stack([outline * radius, np.full(sides, z)]) for radius, z in rings]
    triangles = np.concatenate([tube(points[index - 1], points[index]) for index in range(1, len(points))])
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).any(axis=2).all(axis=1)]


def loft(points: np.ndarray, tag: int, material: int, *, is_closed: bool = False) -> TriangleMesh:
    """A smooth sheet through (R, S, 3) ``points``: R rows of S each.

    If it ``is_closed``, each row ends where it began, and the seam is smooth too. Triangles with no area are
    left out, so a row that is one point closes an end.
    """
    rows, count = points.shape[:2]
    first = (np.arange(rows - 1)[:, None] * count + np.arange(count - 1)).reshape(-1, 1, 1)
    faces = (first + np.array([(0, 1, count + 1), (0, count + 1, count)])).reshape(-1, 3)
    triangles = points.reshape(-1, 3)[faces]
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals = np.zeros((rows, count, 3))
    np.add.at(normals.reshape(-1, 3), faces, areas[:, None])
    if is_closed:
        normals[:, 0] = normals[:, -1] = normals[:, 0] + normals[:, -1]
    is_pole = (points == points[:, :1]).all(axis=(1, 2))
    normals[is_pole] = normals[is_pole].sum(axis=1, keepdims=True)
    normals /= np.maximum(np.sqrt((normals * normals).sum(axis=2, keepdims=True)), 1e-30)
    mesh = replace(
        TriangleMesh.tagged(triangles, tag, material),
        normals=normals.reshape(-1, 3)[faces].astype(np.float32),
    )
    return mesh.part(np.abs(areas).max(axis=1) > 1e-12)
