"""What a sensor casts its rays against: triangles, with the actor and the motion of each."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from carla_sensor_sim.geometry.materials import COLORS, Material
from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rays.hits import Hits
from carla_sensor_sim.rays.ray_triangle import MISS
from carla_sensor_sim.rays.scene import RayScene
from carla_sensor_sim.rays.sphere_cast import sweep_layer

MAX_MAGNITUDE = 1e8
"""Of a coordinate, a velocity or a radius."""
MAX_TRIANGLES = 2**24
"""Of all the meshes of a `MeshRays`."""


@dataclass(frozen=True, eq=False)
class RayHits:
    """A row for each of N rays, in the world's frame. A miss has an infinite distance, and zeros."""

    distance: np.ndarray
    """(N,) float32 metres."""
    point: np.ndarray
    """(N, 3) float64 metres."""
    normal: np.ndarray
    """(N, 3) float64, on the side that the ray came from."""
    actor_id: np.ndarray
    """(N,) uint32: 0 for the map."""
    tag: np.ndarray
    """(N,) uint8: the `CityObjectLabel`."""
    point_velocity: np.ndarray
    """(N, 3) float64 m/s, with the actor's spin."""
    actor_velocity: np.ndarray
    """(N, 3) float64 m/s."""

    def __len__(self) -> int:
        return len(self.distance)


class SphereHit(NamedTuple):
    """What a moving sphere touched first."""

    distance: float
    """Metres that the centre travelled: 0 if the sphere began in contact."""
    actor_id: int
    tag: int


class BodyMotion(NamedTuple):
    """A body's place and velocity in the world's frame, in metres and seconds."""

    origin: Vector3D
    velocity: Vector3D
    angular_velocity: Vector3D
    """Degrees a second."""


AT_REST = BodyMotion(Vector3D(), Vector3D(), Vector3D())


class SensorRays(ABC):
    """A body is a mesh of `scene`, known by the id that it has there. The map is body 0."""

    @property
    @abstractmethod
    def scene(self) -> RayScene:
        """With every body where it is now."""

    @abstractmethod
    def actor_ids(self, bodies: np.ndarray) -> np.ndarray:
        """(N,) uint32: the actor of each of (N,) bodies."""

    @abstractmethod
    def _motion(self, body: int) -> BodyMotion: ...

    @abstractmethod
    def _is_dynamic(self, body: int) -> bool: ...

    def motions(self, bodies: np.ndarray) -> np.ndarray:
        """(N, 3, 3) float64: the `BodyMotion` of each of (N,) bodies."""
        distinct = np.unique(bodies)
        table = [[tuple(part) for part in self._motion(body)] for body in distinct.tolist()]
        return np.array(table, np.float64).reshape(-1, 3, 3).take(distinct.searchsorted(bodies), axis=0)

    def cast(
        self, origins: Any, directions: Any, max_distance: float = math.inf, ignore: Iterable[int] = ()
    ) -> RayHits:
        """The first hits along (N, 3) ``directions`` of any length, from one origin or (N, 3).

        ``max_distance`` is in metres. Rays pass through the actors in ``ignore``. One vector is one ray.
        """
        origins, directions = _vectors(origins, "origins"), _unit_vectors(directions, "directions")
        if len(origins) not in (1, len(directions)):
            raise InputError(f"origins: expected 1 or {len(directions)} of them, not {len(origins)}")
        _check_length(max_distance, "max_distance", math.inf)
        bodies = self.scene.layers()[1].actor_ids
        ignored = bodies[np.isin(self.actor_ids(bodies), [*{*ignore} - {0}])].tolist()
        hits = self.scene.cast(
            origins[0] if len(origins) == 1 else origins, directions, max_distance, ignored
        )
        met = np.isfinite(hits.distance)[:, None]
        points = np.where(met, origins + directions * np.where(met, hits.distance[:, None], 0), 0)
        centres, velocities, spins = self.motions(hits.actor_id).transpose(1, 0, 2)
        at_points = velocities + np.cross(spins * (math.pi / 180), points - centres)
        actor_ids = self.actor_ids(hits.actor_id)
        return RayHits(hits.distance, points, hits.normal, actor_ids, hits.tag, at_points, velocities)

    def sweep_sphere(
        self,
        origin: Any,
        direction: Any,
        radius: float,
        max_distance: float = math.inf,
        ignore: Iterable[int] = (),
        only_dynamics: bool = False,
    ) -> SphereHit | None:
        """The first surface, if any, that a sphere touches on its way from ``origin``. Lengths are metres."""
        start, heading = (
            _vector(origin, "origin"),
            _vector(_unit_vectors(direction, "direction"), "direction"),
        )
        _check_length(radius, "radius", MAX_MAGNITUDE)
        _check_length(max_distance, "max_distance", math.inf)
        return self.first_touch(start, heading, radius, max_distance, {*ignore} - {0}, only_dynamics)

    def first_touch(
        self,
        start: Vector3D,
        heading: Vector3D,
        radius: float,
        reach: float,
        passed: set[int],
        only_dynamics: bool,
    ) -> SphereHit | None:
        """`sweep_sphere` with no checks, along a unit vector."""
        layers, key = self.scene.layers(np.array([*start])), MISS
        for layer in layers:
            skipped = np.array(
                [
                    actor_id in passed or (only_dynamics and not self._is_dynamic(body))
                    for body, actor_id in zip(
                        layer.actor_ids.tolist(), self.actor_ids(layer.actor_ids).tolist(), strict=True
                    )
                ],
                np.bool_,
            )
            key = sweep_layer(layer, skipped, start, heading, radius, reach, key)
        if key == MISS:
            return None
        hit = Hits(np.array([key], np.int64), layers, np.array([[*start]], np.float64))
        return SphereHit(float(hit.distance[0]), int(self.actor_ids(hit.actor_id)[0]), int(hit.tag[0]))


class MeshRays(SensorRays):
    """Your own meshes, in metres in CARLA's frame. Nothing moves by itself: a velocity is only reported.

    Rays hit either side of a triangle. A mesh with the actor id 0 is scenery, which ``only_dynamics`` passes.
    It holds at most 16,777,216 triangles, with coordinates within 1e8 m.
    """

    def __init__(self) -> None:
        self._scene = RayScene(TriangleMesh.joined([]))
        self._actor_ids = [0]
        self._motions = [AT_REST]
        self._triangles = 0
        self._colors = [COLORS[Material.PAINT].tolist()]

    @property
    def scene(self) -> RayScene:
        return self._scene

    def add_mesh(
        self,
        vertices: Any,
        faces: Any = None,
        *,
        actor_id: int = 0,
        tag: int = 0,
        transform: Transform | None = None,
        velocity: Any = (0, 0, 0),
        angular_velocity: Any = (0, 0, 0),
        color: tuple[int, int, int] | None = None,
    ) -> int:
        """Copies (V, 3) ``vertices`` and (F, 3) ``faces`` that index them, and returns a number for `move`.

        With no ``faces``, each three vertices are a triangle. Hits report ``actor_id`` and ``tag``. In a
        ``natural`` picture the mesh is painted in the RGB ``color``, or else is made as its tag suggests.
        The other arguments are as for `move`. A mesh that is refused changes nothing.
        """
        triangles = _triangles(vertices, faces, MAX_TRIANGLES - self._triangles)
        actor_id, tag = _whole(actor_id, "actor_id", 0, 2**32 - 1), _whole(tag, "tag", 0, 255)
        rgb = self._colors[0] if color is None else _color(color)
        pose, motion = _placement(transform or Transform(), velocity, angular_velocity)
        mesh, material = len(self._motions), Material.BY_TAG if color is None else Material.PAINT
        self._scene.add_body(mesh, TriangleMesh.tagged(triangles, tag, material))
        self._scene.move_bodies([mesh], pose[None])
        self._actor_ids.append(actor_id)
        self._motions.append(motion)
        self._colors.append(rgb)
        self._triangles += len(triangles)
        return mesh

    def move(
        self, mesh: int, transform: Transform, velocity: Any = (0, 0, 0), angular_velocity: Any = (0, 0, 0)
    ) -> None:
        """Gives a mesh a new pose and ``velocity`` (m/s). It spins about its origin, in degrees a second."""
        mesh = _whole(mesh, "mesh", 1, len(self._motions) - 1)
        pose, self._motions[mesh] = _placement(transform, velocity, angular_velocity)
        self._scene.move_bodies([mesh], pose[None])

    def actor_ids(self, bodies: np.ndarray) -> np.ndarray:
        return np.array(self._actor_ids, np.uint32)[bodies]

    def _motion(self, body: int) -> BodyMotion:
        return self._motions[body]

    def _is_dynamic(self, body: int) -> bool:
        return self._actor_ids[body] != 0


def _placement(transform: Transform, velocity: Any, angular_velocity: Any) -> tuple[np.ndarray, BodyMotion]:
    origin = _vector(transform.location, "transform")
    _vector(tuple(transform.rotation), "transform")
    motion = BodyMotion(origin, _vector(velocity, "velocity"), _vector(angular_velocity, "angular_velocity"))
    return transform.matrix(), motion


def _triangles(vertices: Any, faces: Any, room: int) -> np.ndarray:
    """(F, 3, 3) float64."""
    if faces is not None:
        faces = _array(faces, "faces")
    vertices = _array(vertices, "vertices")
    if (vertices.size // 9 if faces is None else faces.size // 3) > room:
        raise InputError(f"the meshes would have more triangles than the limit of {MAX_TRIANGLES}")
    points = _vectors(vertices, "vertices")
    if faces is None:
        if len(points) % 3:
            raise InputError(
                f"vertices: with no faces each three are a triangle, but there are {len(points)}"
            )
        return points.reshape(-1, 3, 3)
    if faces.dtype.kind not in "iu" or faces.shape[1:] != (3,):
        raise InputError(f"faces: expected whole numbers of shape (N, 3), got {faces.dtype} of {faces.shape}")
    if faces.size and not 0 <= faces.min() <= faces.max() < len(points):
        raise InputError(
            f"faces: expected indices from 0 to {len(points) - 1}, got {faces.min()} to {faces.max()}"
        )
    return points[faces]


def _array(values: Any, name: str) -> np.ndarray:
    if isinstance(values, Vector3D):
        values = tuple(values)
    elif isinstance(values, list | tuple):
        values = [tuple(item) if isinstance(item, Vector3D) else item for item in values]
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name}: expected numbers, in rows of one length")
    return array


def _vectors(values: Any, name: str) -> np.ndarray:
    """(N, 3) float64: a checked copy."""
    array = _array(values, name)
    if array.shape[-1:] != (3,):
        raise InputError(f"{name}: expected shape (3,) or (N, 3), got {array.shape}")
    array = array.astype(np.float64).reshape(-1, 3)
    if not (np.abs(array) <= MAX_MAGNITUDE).all():
        raise InputError(f"{name}: expected finite numbers, no larger than {MAX_MAGNITUDE:g}")
    return array


def _vector(values: Any, name: str) -> Vector3D:
    array = _vectors(values, name)
    if len(array) != 1:
        raise InputError(f"{name}: expected one vector, not {len(array)}")
    return Vector3D(*array[0].tolist())


def _unit_vectors(values: Any, name: str) -> np.ndarray:
    array = _vectors(values, name)
    lengths = np.sqrt((array * array).sum(axis=1, keepdims=True))
    if not lengths.all():
        raise InputError(f"{name}: a direction cannot be of length 0")
    return array / lengths


def _color(values: Any) -> list[int]:
    if (array := _array(values, "color")).shape != (3,):
        raise InputError(f"color: expected red, green and blue, not {values!r}")
    return [_whole(level, "color", 0, 255) for level in array.tolist()]


def _check_length(metres: float, name: str, most: float) -> None:
    if not 0 <= metres <= most:
        raise InputError(f"{name}: must be from 0 to {most:g}, not {metres}")


def _whole(number: int, name: str, low: int, high: int) -> int:
    if not isinstance(number, int | np.integer) or not low <= number <= high:
        raise InputError(f"{name}: must be a whole number from {low} to {high}, not {number!r}")
    return operator.index(number)
