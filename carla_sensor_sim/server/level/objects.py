"""The map as CARLA's environment objects, which a client can list and take out."""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.geometry.transform import BoundingBox, Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.actors import BodyActor
from carla_sensor_sim.world.infrastructure.scenery import SceneryLayout
from carla_sensor_sim.world.static_world import StaticScene, solid_walls
from carla_sensor_sim.world.traffic_actors import TrafficSign
from carla_sensor_sim.world.world import World

ALL_LAYERS = 0xFFFF
_STREET_LIGHTS = 1 << 7
# The bits of CARLA's `MapLayer`. The map has no decals, parked vehicles, particles or props.
_LAYERS: dict[int, int] = {
    Label.Buildings: 1 << 0,
    Label.Vegetation: 1 << 2,
    Label.Terrain: 1 << 3,
    Label.Walls: 1 << 8,
    Label.Fences: 1 << 8,
}
_TILE = 50.0  # Metres. A surface that runs on, such as a road, is cut into objects of about this size.


class MapObject(NamedTuple):
    """A building, a tree, a pole, a signal's head, or a piece of road, sidewalk, rail or verge."""

    id: int
    name: str
    tag: int
    pose: Transform
    box: BoundingBox
    """In the world's frame."""
    layer: int = 0
    """0 if it belongs to no layer, and so is always loaded."""
    actor_id: int = 0
    """Of the sign or light that it is part of."""


class MapObjects:
    """An object that is disabled, or whose layer is not loaded, meets no ray and stops no body."""

    def __init__(self, world: World) -> None:
        self._world, self._scene = world, world._scene
        self._layers = ALL_LAYERS
        self._disabled: set[int] = set()
        self._absent: set[int] = set()

    def loaded(self, tag: int = Label.Any) -> list[MapObject]:
        """As in CARLA, a disabled object is still listed."""
        return [each for each in self._all if tag in (Label.Any, each.tag) and not each.layer & ~self._layers]

    def level_boxes(self, tag: int) -> list[BoundingBox]:
        """Those of the map, then those of the vehicles, walkers and props, all in the world's frame."""
        boxes = [each.box for each in self.loaded(tag)]
        for actor in self._world.get_actors():
            if isinstance(actor, BodyActor) and tag in (Label.Any, *actor.semantic_tags):
                pose, box = actor.get_transform(), actor.bounding_box
                boxes.append(BoundingBox(pose.transform(box.location), box.extent, pose.rotation))
        return boxes

    def enable(self, ids: Iterable[int], is_enabled: bool) -> None:
        ids = set(ids)
        if unknown := [id for id in ids if not 1 <= id <= len(self._all)]:
            raise InputError(f"this map has no environment object {min(unknown)}")
        self._disabled = self._disabled - ids if is_enabled else self._disabled | ids
        self._rebuild()

    def load_layers(self, layers: int, is_loaded: bool) -> None:
        layers = self._layers | layers & ALL_LAYERS if is_loaded else self._layers & ~layers
        if layers != self._layers:
            self._layers = layers
            self._rebuild()

    @functools.cached_property
    def _owners(self) -> np.ndarray:
        return _owners_of(self._scene)

    @functools.cached_property
    def _all(self) -> list[MapObject]:
        """In order of id, from 1. The scenery comes first, in the order of its layout."""
        mesh, layout = self._scene.mesh, self._scene.layout
        tags = np.zeros(self._owners.max(initial=-1) + 1, np.uint8)
        tags[self._owners] = mesh.tags
        layers = [_LAYERS.get(tag, 0) for tag in tags.tolist()]
        for row in np.flatnonzero(layout.is_lamp).tolist():
            layers[row] = _STREET_LIGHTS
        boxes = _boxes(mesh, self._owners, layout)
        found = [
            (tag, Transform(box.location - Vector3D(z=box.extent.z), box.rotation), box, layer, 0)
            for tag, box, layer in zip(tags.tolist(), boxes, layers, strict=True)
        ]
        found += [
            (sign.semantic_tags[0], sign.get_transform(), box, 0, sign.id)
            for sign in self._world.get_actors()
            if isinstance(sign, TrafficSign)
            for box in sign._fixture.boxes()
        ]
        objects: list[MapObject] = []
        counts: collections.Counter[str] = collections.Counter()
        for tag, pose, box, layer, actor_id in found:
            kind = "StreetLight" if layer == _STREET_LIGHTS else Label(tag).name
            counts[kind] += 1
            objects.append(
                MapObject(len(objects) + 1, f"{kind}_{counts[kind]}", tag, pose, box, layer, actor_id)
            )
        return objects

    def _rebuild(self) -> None:
        absent = self._disabled | {each.id for each in self._all if each.layer & ~self._layers}
        changed, self._absent = [self._all[id - 1] for id in sorted(absent ^ self._absent)], absent
        physics = self._world._physics
        # A signal is one body, so it goes with any of its heads.
        hidden = {self._all[id - 1].actor_id for id in absent}
        for each in changed:
            if each.actor_id:
                physics.set_seen(each.actor_id, each.actor_id not in hidden)
        if not all(each.actor_id for each in changed):
            stands = np.isin(np.arange(len(self._all)) + 1, list(absent), invert=True)
            mesh = self._scene.mesh.part(stands[self._owners])
            physics.replace_map(mesh, solid_walls(mesh))
            if self._world._visuals:
                self._world._visuals.lamps["stands"] = stands[np.flatnonzero(self._scene.layout.is_lamp)]


def _owners_of(scene: StaticScene) -> np.ndarray:
    """(T,) int64: each triangle's object. Outside the scenery, that is a connected piece with one tag."""
    counts = scene.layout.triangle_counts
    rest = len(scene.mesh) - counts.sum()
    corners, tags = scene.mesh.triangles[:rest], scene.mesh.tags[:rest]
    scenery = np.repeat(np.arange(len(counts)), counts)
    if not rest:
        return scenery
    groups = np.column_stack([tags, corners.mean(axis=1)[:, :2] // _TILE]).repeat(3, axis=0)
    keys = np.column_stack([groups, np.rint(corners.reshape(-1, 3) * 1000)]).astype(np.int64)
    points = np.unique(keys.view(f"V{keys[0].nbytes}").ravel(), return_inverse=True)[1].reshape(-1, 3)
    links = coo_matrix(
        (np.ones(2 * rest), (points[:, 0].repeat(2), points[:, 1:].ravel())), (points.max() + 1,) * 2
    )
    pieces = connected_components(links, directed=False)[1][points[:, 0]]
    return np.concatenate([pieces + len(counts), scenery])


def _boxes(mesh: TriangleMesh, owners: np.ndarray, layout: SceneryLayout) -> list[BoundingBox]:
    """Each is upright. Scenery is turned as it was placed, and the rest along its longest spread."""
    if not len(owners):
        return []
    order = np.argsort(owners, kind="stable")
    points, owners = mesh.triangles[order].reshape(-1, 3), owners[order].repeat(3)
    starts, counts = np.unique(owners, return_index=True, return_counts=True)[1:]
    means = np.add.reduceat(points, starts) / counts[:, None]
    x, y, z = (points - means[owners]).T
    yaws = np.arctan2(np.add.reduceat(2 * x * y, starts), np.add.reduceat(x * x - y * y, starts)) / 2
    yaws[: len(layout.kinds)] = np.arctan2(-layout.outward[:, 0], layout.outward[:, 1])
    cos, sin = np.cos(yaws), np.sin(yaws)
    local = np.column_stack([x * cos[owners] + y * sin[owners], y * cos[owners] - x * sin[owners], z])
    low, high = np.minimum.reduceat(local, starts), np.maximum.reduceat(local, starts)
    x, y, z = ((low + high) / 2).T
    middles = means + np.column_stack([x * cos - y * sin, x * sin + y * cos, z])
    rows = zip(middles.tolist(), ((high - low) / 2).tolist(), np.degrees(yaws).tolist(), strict=True)
    return [
        BoundingBox(Location(*middle), Vector3D(*extent), Rotation(yaw=yaw)) for middle, extent, yaw in rows
    ]
