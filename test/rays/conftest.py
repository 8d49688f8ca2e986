"""Meshes, and a brute-force ray test that shares no code or method with the kernels."""

from types import SimpleNamespace

import numpy as np
import pytest

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.rays import scene


def pose(x=0.0, y=0.0, z=0.0, pitch=0.0, yaw=0.0, roll=0.0):
    return Transform(Location(x, y, z), Rotation(pitch, yaw, roll)).matrix()


def quads(corners, tag):
    """A (rows, columns, 3) lattice of points, as two triangles a cell."""
    a, b, c, d = corners[:-1, :-1], corners[1:, :-1], corners[1:, 1:], corners[:-1, 1:]
    return TriangleMesh.tagged(np.stack([a, b, c, a, c, d], axis=-2), tag)


def floor(half, z=0.0, cells=1, tag=1):
    x, y = np.meshgrid(*[np.linspace(-half, half, cells + 1)] * 2)
    return quads(np.stack([x, y, np.full_like(x, z)], axis=-1), tag)


def cube(half, tag=14):
    face = floor(half, half).triangles
    faces = [np.roll(face * [1, 1, side], shift, axis=-1) for shift in range(3) for side in (1, -1)]
    return TriangleMesh.tagged(np.concatenate(faces), tag)


def soup(random, count, spread, size):
    triangles = random.normal(0, spread, (count, 1, 3)) + random.normal(0, size, (count, 3, 3))
    return TriangleMesh(triangles, random.integers(1, 29, count).astype(np.uint8))


def directions_of(sensor, elevations, azimuths):
    e, a = np.meshgrid(np.asarray(elevations, float), np.asarray(azimuths, float), indexing="ij")
    local = np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], axis=-1)
    return local.reshape(-1, 3) @ sensor[:, :3].T


def brute_force(triangles, origins, directions, reach):
    """Each ray's distance and triangle, by Moeller and Trumbore's test on every pair."""
    distances, found = np.full(len(directions), np.inf), np.full(len(directions), -1)
    for number, (a, b, c) in enumerate(triangles):
        p, q = np.cross(directions, c - a), np.cross(origins - a, b - a)
        with np.errstate(all="ignore"):
            scale = 1 / (p @ (b - a))
            u, v = ((origins - a) * p).sum(-1) * scale, (directions * q).sum(-1) * scale
            t = q @ (c - a) * scale
            nearer = (u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0) & (t <= reach) & (t < distances)
        distances[nearer], found[nearer] = t[nearer], number
    return distances, found


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(
        pose=pose, quads=quads, floor=floor, cube=cube, soup=soup, directions=directions_of
    )


@pytest.fixture(scope="session")
def brute():
    return brute_force


@pytest.fixture(params=["raster", "traced"])
def either_path(request, monkeypatch):
    """Sends every scan down one path, whatever its size."""
    monkeypatch.setattr(scene, "RASTER_FROM_RAYS", 1 if request.param == "raster" else 10**9)
