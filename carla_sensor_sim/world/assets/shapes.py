"""The meshes of vehicles, walkers and props: a few convex parts each, stretched to fill a box exactly."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from carla_sensor_sim.geometry.materials import Material
from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.assets.parts import BodyShape, Part, block
from carla_sensor_sim.world.assets.prop_shapes import PROP_SHAPES
from carla_sensor_sim.world.assets.solids import lathe, tube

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


def _person(hip: float, neck: float, depth: float, breadth: float, top: Material) -> BodyShape:
    """In mid-stride. ``depth`` and ``breadth`` are the torso's, and the feet and arms reach the box."""
    half, head, arm = depth / 2, 1.0 - neck, (1.0 - breadth) / 2
    parts = [
        Part(block(-half, half, hip, neck), 0.85 * breadth, breadth, material=top),
        Part(block(-0.5, 0.5, neck, 1.0 - 0.25 * head), 0.34, 0.44, material=Material.SKIN, is_round=True),
        Part(block(-0.5, 0.5, 1.0 - 0.25 * head, 1.0), 0.46, 0.3, material=Material.BARK, is_round=True),
    ]
    for side in (-1, 1):
        leg = ((side * 0.5, 0.0), (side * 0.12, 0.0), (-side * 0.8 * half, hip), (side * 0.9 * half, hip))
        sleeve = (
            (-side * 0.4, hip),
            (-side * 0.2, hip),
            (side * 0.14, neck - 0.01),
            (-side * 0.14, neck - 0.01),
        )
        parts += [
            Part(
                leg, 0.34 * breadth, 0.42 * breadth, aside=side * 0.22 * breadth, material=Material.DARK_CLOTH
            ),
            Part(sleeve, arm, aside=side * (1.0 - arm) / 2, material=top),
        ]
    return BodyShape(Label.Pedestrians, tuple(parts), origin_height=0.5)


_CAR_BODY = ((-0.47, 0.13), (0.47, 0.13), (0.5, 0.22), (0.5, 0.48), (0.22, 0.63), (-0.5, 0.63), (-0.5, 0.22))
_CAR_CABIN = ((-0.4, 0.63), (0.22, 0.63), (0.06, 1.0), (-0.25, 1.0))
_VAN_BODY = ((-0.5, 0.1), (0.5, 0.1), (0.5, 0.38), (0.36, 0.5), (-0.5, 0.5))
_VAN_CABIN = ((0.12, 0.5), (0.36, 0.5), (0.23, 1.0), (0.12, 1.0))
_TRUCK_CABIN = ((0.24, 0.5), (0.5, 0.5), (0.46, 0.82), (0.24, 0.82))
_BUS_WINDOWS = ((-0.5, 0.5), (0.5, 0.5), (0.48, 0.8), (-0.5, 0.8))
_BUS_ROOF = ((-0.5, 0.8), (0.48, 0.8), (0.47, 0.95), (0.44, 1.0), (-0.48, 1.0), (-0.5, 0.95))
_ENGINE = ((-0.2, 0.12), (0.15, 0.12), (0.33, 0.5), (0.24, 0.62), (-0.45, 0.5))
_FRAME = (
    ((-0.06, 0.17), (-0.03, 0.17), (0.24, 0.5), (0.21, 0.5)),
    ((-0.31, 0.2), (-0.28, 0.2), (-0.13, 0.55), (-0.16, 0.55)),
    ((0.28, 0.2), (0.31, 0.2), (0.24, 0.61), (0.21, 0.61)),
    block(-0.15, 0.23, 0.48, 0.51),
)

SHAPES = {
    "car": BodyShape(
        Label.Car, (Part(_CAR_BODY, 0.99), Part(_CAR_CABIN, 0.92, 0.7, material=Material.GLASS)), 4, 0.6, 0.22
    ),
    # CARLA's vans carry the car tag.
    "van": BodyShape(
        Label.Car,
        (
            Part(_VAN_BODY, 0.99),
            Part(block(-0.5, 0.12, 0.5, 1.0), 0.99, 0.86),
            Part(_VAN_CABIN, 0.99, 0.86, material=Material.GLASS),
        ),
        wheels=4,
        wheelbase=0.62,
        wheel_radius=0.15,
    ),
    "truck": BodyShape(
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
    ),
    "bus": BodyShape(
        Label.Bus,
        (
            Part(block(-0.5, 0.5, 0.09, 0.5), 0.99),
            Part(_BUS_WINDOWS, 0.99, material=Material.GLASS),
            Part(_BUS_ROOF, 0.99),
        ),
        wheels=4,
        wheelbase=0.58,
        wheel_radius=0.13,
    ),
    "motorcycle": BodyShape(Label.Motorcycle, (Part(_ENGINE, 0.36), *_rider(0.52)), 2, 0.7, 0.2, 0.18),
    "bicycle": BodyShape(
        Label.Bicycle,
        (*(Part(bar, 0.06) for bar in _FRAME), *_rider(0.55)),
        wheels=2,
        wheelbase=0.6,
        wheel_radius=0.2,
        tyre_width=0.07,
        is_spoked=True,
    ),
    "walker": _person(hip=0.48, neck=0.86, depth=0.66, breadth=0.72, top=Material.CLOTH),
    "child": _person(hip=0.44, neck=0.81, depth=0.46, breadth=0.58, top=Material.GREEN),
    "wheelchair": BodyShape(
        Label.Pedestrians,
        (
            Part(block(-0.5, 0.1, 0.0, 0.45), 0.06, apart=0.47, material=Material.TYRE),
            Part(block(-0.35, 0.3, 0.33, 0.48), 0.7, material=Material.DARK_CLOTH),
            Part(((0.35, 0.05), (0.5, 0.05), (0.3, 0.48), (0.17, 0.4)), 0.5, material=Material.DARK_CLOTH),
            Part(block(-0.35, -0.1, 0.48, 0.82), 0.65, 0.75, material=Material.CLOTH),
            Part(block(-0.31, -0.12, 0.82, 1.0), 0.25, material=Material.SKIN),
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
            shares = _turned(part) if part.is_round else _hoop(part) if part.is_hoop else _prism(part, middle)
            mesh = TriangleMesh.tagged((shares - origin) * size, part.tag or shape.tag, part.material)
            if part.material is Material.GLASS:
                mesh.materials[shares[:, :, 2].min(axis=1) == shares[:, :, 2].max()] = Material.PAINT
            meshes.append(mesh)
    return TriangleMesh.joined(meshes)


def _wheels(shape: BodyShape, height_per_length: float) -> Iterator[Part]:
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
        yield Part(profile, shape.tyre_width, apart=apart, material=Material.TYRE, is_hoop=shape.is_spoked)


def _turned(part: Part) -> np.ndarray:
    """(N, 3, 3) float64: a round part with its lid, in shares of the box."""
    bottom, top = min(z for _, z in part.profile), max(z for _, z in part.profile)
    return lathe([(part.width / 2, bottom), ((part.top_width or part.width) / 2, top), (0.0, top)], 8)


def _hoop(part: Part) -> np.ndarray:
    """(N, 3, 3) float64: the tread of a wheel and a flat rim inside it, in shares of the box."""
    outer = np.insert(np.array(part.profile), 1, 0.0, axis=1)
    inner, aside = outer + 0.2 * (outer.mean(axis=0) - outer), np.array([0.0, part.width / 2, 0.0])
    return np.concatenate([tube(outer - aside, outer + aside), tube(outer, inner)])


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
