"""The meshes of vehicles, walkers and props: a few convex parts each, stretched to fill a box exactly."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from carla_sensor_sim.geometry.materials import Material
from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.parts import Part, Shape, block
from carla_sensor_sim.world.prop_shapes import PROP_SHAPES
from carla_sensor_sim.world.solids import lathe

_DIAGONAL = math.sqrt(0.5)
_QUARTERS = ((1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0))
_OCTAGON = tuple(
    corner for x, z in _QUARTERS for corner in ((x, z), ((x - z) * _DIAGONAL, (x + z) * _DIAGONAL))
)


def _rider(seat: float) -> tuple[Part, ...]:
    """Legs, torso, arms out to the handlebar, and head."""
    legs = ((-0.06, 0.18), (0.03, 0.18), (0.06, seat), (-0.2, seat))
    return (
        Part(legs, 0.2, apart=0.24, tag=Label.Rider, material=Material.DARK_CLOTH),
        Part(((-0.22, seat), (-0.06, seat), (0.04, 0.85), (-0.09, 0.86)), 0.5, 0.62, tag=Label.Rider),
        Part(((0.2, 0.62), (0.25, 0.64), (0.02, 0.84), (-0.04, 0.8)), 0.14, apart=0.38, tag=Label.Rider),
        Part(block(-0.05, 0.06, 0.86, 1.0), 0.28, tag=Label.Rider, material=Material.SKIN),
        Part(block(0.21, 0.24, 0.61, 0.63), 1.0, material=Material.STEEL),
    )


_CAR_BODY = ((-0.47, 0.13), (0.47, 0.13), (0.5, 0.22), (0.5, 0.48), (0.22, 0.63), (-0.5, 0.63), (-0.5, 0.22))
_CAR_CABIN = ((-0.4, 0.63), (0.22, 0.63), (0.06, 1.0), (-0.25, 1.0))
_VAN_BODY = ((-0.5, 0.1), (0.5, 0.1), (0.5, 0.38), (0.36, 0.5), (-0.5, 0.5))
_VAN_CABIN = ((0.12, 0.5), (0.36, 0.5), (0.23, 1.0), (0.12, 1.0))
_TRUCK_CABIN = ((0.24, 0.5), (0.5, 0.5), (0.46, 0.82), (0.24, 0.82))
_BUS_WINDOWS = ((-0.5, 0.5), (0.5, 0.5), (0.48, 0.8), (-0.5, 0.8))
_BUS_ROOF = ((-0.5, 0.8), (0.48, 0.8), (0.47, 0.95), (0.44, 1.0), (-0.48, 1.0), (-0.5, 0.95))
_SHOES = ((-0.5, 0.0), (0.5, 0.0), (0.1, 0.05), (-0.4, 0.05))
_LEGS = ((-0.4, 0.05), (0.1, 0.05), (0.3, 0.48), (-0.35, 0.48))
_HEAD = ((-0.15, 0.85), (0.2, 0.85), (0.3, 0.95), (0.1, 1.0), (-0.15, 1.0), (-0.28, 0.94))
_ENGINE = ((-0.2, 0.12), (0.15, 0.12), (0.33, 0.5), (0.24, 0.62), (-0.45, 0.5))
_FRAME = ((-0.08, 0.18), (-0.03, 0.18), (0.24, 0.55), (0.23, 0.61), (-0.16, 0.54))

SHAPES = {
    "car": Shape(
        Label.Car, (Part(_CAR_BODY, 0.99), Part(_CAR_CABIN, 0.92, 0.7, material=Material.GLASS)), 4, 0.6, 0.22
    ),
    # CARLA's vans carry the car tag.
    "van": Shape(
        Label.Car,
        (
            Part(_VAN_BODY, 0.99),
            Part(block(-0.5, 0.12, 0.5, 1.0), 0.99, 0.86),
            Part(_VAN_CABIN, 0.99, 0.86, material=Material.GLASS),
        ),
        wheels=4,
        wheelbase=0.62,
        wheel_radius=0.15,
        gearing=1.2,
    ),
    "truck": Shape(
        Label.Truck,
        (
            Part(block(0.24, 0.5, 0.12, 0.5), 0.94),
            Part(_TRUCK_CABIN, 0.94, material=Material.GLASS),
            Part(block(-0.5, 0.22, 0.3, 1.0), 1.0, material=Material.WHITE),
            Part(block(-0.5, 0.24, 0.13, 0.3), 0.7, material=Material.SLATE),
        ),
        wheels=4,
        wheelbase=0.62,
        wheel_radius=0.14,
        gearing=1.8,
    ),
    "bus": Shape(
        Label.Bus,
        (
            Part(block(-0.5, 0.5, 0.09, 0.5), 0.99),
            Part(_BUS_WINDOWS, 0.99, material=Material.GLASS),
            Part(_BUS_ROOF, 0.99),
        ),
        wheels=4,
        wheelbase=0.58,
        wheel_radius=0.13,
        gearing=1.8,
    ),
    "motorcycle": Shape(Label.Motorcycle, (Part(_ENGINE, 0.36), *_rider(0.52)), 2, 0.7, 0.2, 0.18),
    "bicycle": Shape(Label.Bicycle, (Part(_FRAME, 0.06), *_rider(0.55)), 2, 0.6, 0.2, 0.07, gearing=5.0),
    "walker": Shape(
        Label.Pedestrians,
        (
            Part(_SHOES, 0.3, apart=0.2, material=Material.BLACK),
            Part(_LEGS, 0.28, 0.38, apart=0.2, material=Material.DARK_CLOTH),
            Part(((-0.38, 0.48), (0.32, 0.48), (0.4, 0.76), (0.2, 0.85), (-0.38, 0.85)), 0.8, 1.0),
            Part(_HEAD, 0.45, material=Material.SKIN),
        ),
        origin_height=0.5,
    ),
    **PROP_SHAPES,
}


@functools.lru_cache(maxsize=256)
def shape_mesh(name: str, length: float, width: float, height: float) -> TriangleMesh:
    """A shape at its real size, in its actor's frame."""
    shape, size = SHAPES[name], np.array([length, width, height])
    origin = np.array([0.0, 0.0, shape.origin_height])
    meshes = []
    for part in (*shape.parts, *_wheels(shape, height / length)):
        for middle in (-part.apart, part.apart) if part.apart else (part.aside,):
            shares = _turned(part) if part.is_round else _prism(part, middle)
            mesh = TriangleMesh.tagged((shares - origin) * size, part.tag or shape.tag, part.material)
            if part.material is Material.GLASS:
                mesh.materials[shares[:, :, 2].min(axis=1) == shares[:, :, 2].max()] = Material.PAINT
            meshes.append(mesh)
    return TriangleMesh.joined(meshes)


def _wheels(shape: Shape, height_per_length: float) -> Iterator[Part]:
    if not shape.wheels:
        return
    reach = min(shape.wheel_radius * height_per_length, 0.5 - shape.wheelbase / 2)
    radius = reach / height_per_length
    # A two-wheeler's tyres are its nose and its tail.
    axle, apart = (
        (0.5 - reach, 0.0) if shape.wheels == 2 else (shape.wheelbase / 2, 0.5 - shape.tyre_width / 2)
    )
    for middle in (-axle, axle):
        profile = tuple((middle + x * reach, radius + z * radius) for x, z in _OCTAGON)
        yield Part(profile, shape.tyre_width, apart=apart, material=Material.TYRE)


def _turned(part: Part) -> np.ndarray:
    """(N, 3, 3) float64: a round part with its lid, in shares of the box."""
    bottom, top = min(z for _, z in part.profile), max(z for _, z in part.profile)
    return lathe([(part.width / 2, bottom), ((part.top_width or part.width) / 2, top), (0.0, top)], 8)


def _prism(part: Part, middle: float) -> np.ndarray:
    """(N, 3, 3) float64: the closed surface of a part, in shares of the box."""
    x, z = np.array(part.profile).T
    rise = (z - z.min()) / (z.max() - z.min())
    half_width = (part.width + rise * ((part.top_width or part.width) - part.width)) / 2
    left, right = (np.column_stack([x, middle + side * half_width, z]) for side in (-1, 1))
    rim = [(left[i - 1], left[i], right[i]) for i in range(len(x))]
    rim += [(left[i - 1], right[i], right[i - 1]) for i in range(len(x))]
    sides = [(side[0], side[i - 1], side[i]) for side in (left, right) for i in range(2, len(x))]
    return np.array(rim + sides)
