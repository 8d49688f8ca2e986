"""Buildings, trees and street lamps, in a box from -0.5 to 0.5 across and 0 to 1 high. The road is at -y."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from carla_sensor_sim.geometry.materials import Material
from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.assets.solids import Span, fan, lathe, tube

_FOOTING = -0.15  # Under the ground, so that no gap opens on a slope.
LANTERN_HEIGHT = 0.95
"""The middle of a lamp's lantern, as a share of its height."""
_WALL, _PANE = 0.47, 0.474


class SceneryKind(NamedTuple):
    """One kind of roadside object, with its sizes and its distance from the road."""

    mesh: TriangleMesh
    smallest: tuple[float, float, float]
    """Metres along the road, away from it and up, as is `largest`."""
    largest: tuple[float, float, float]
    setback: Span
    """Metres from the road's outermost edge to the box."""


def _ring(x: float, y: float, z: float) -> np.ndarray:
    return np.array([(-x, -y, z), (x, -y, z), (x, y, z), (-x, y, z)])


def _windows(columns: int, floors: int, eaves: float) -> np.ndarray:
    """Panes in the front, and one to a floor in each end."""
    panes = []
    for floor in range(floors):
        low, high = eaves * (floor + 0.35) / floors, eaves * (floor + 0.8) / floors
        gap = 0.22 if columns > 1 else 0.06
        for column in range(columns):
            left, right = (2 * _WALL * ((column + share) / columns - 0.5) for share in (gap, 1 - gap))
            panes.append(
                [(left, -_PANE, low), (right, -_PANE, low), (right, -_PANE, high), (left, -_PANE, high)]
            )
        half = 0.12 if columns > 1 else 0.36
        panes += [
            [(x, -half, low), (x, half, low), (x, half, high), (x, -half, high)] for x in (-_PANE, _PANE)
        ]
    return np.concatenate([fan(pane) for pane in panes])


def _building(walls: Material, columns: int, floors: int, eaves: float) -> TriangleMesh:
    """It has a hipped roof if its eaves are below 1, and else a flat one."""
    top = _ring(_WALL, _WALL, eaves)
    roof = fan(top) if eaves == 1 else tube(_ring(0.5, 0.5, eaves), _ring(0.25, 0.0, 1.0))
    parts = {
        walls: tube(_ring(_WALL, _WALL, _FOOTING), top),
        Material.SLATE: roof[(roof != np.roll(roof, 1, axis=1)).any(axis=2).all(axis=1)],
        Material.GLASS: _windows(columns, floors, eaves),
    }
    return TriangleMesh.joined(
        TriangleMesh.tagged(part, Label.Buildings, made) for made, part in parts.items()
    )


def _tree(crown: list[Span], sides: int, leaves: Material) -> TriangleMesh:
    trunk = lathe([(0.06, _FOOTING), (0.04, crown[0][1] + 0.1)], 3)
    return TriangleMesh.joined(
        [
            TriangleMesh.tagged(trunk, Label.Vegetation, Material.BARK),
            TriangleMesh.tagged(lathe(crown, sides), Label.Vegetation, leaves),
        ]
    )


def _lamp() -> TriangleMesh:
    post = lathe([(0.18, _FOOTING), (0.1, 0.92)], 3)
    lantern = lathe([(0.0, 0.9), (0.5, 0.98), (0.0, 1.0)], 4)
    return TriangleMesh.joined(
        [TriangleMesh.tagged(post, Label.Poles), TriangleMesh.tagged(lantern, Label.Poles, Material.WHITE)]
    )


_FRONT = (4.0, 6.0)
BUILDINGS = (
    SceneryKind(_building(Material.BRICK, 3, 2, 0.7), (10, 7, 7.5), (14, 9, 9), _FRONT),
    SceneryKind(_building(Material.PLASTER, 3, 1, 0.58), (10, 7, 5), (15, 9, 6), _FRONT),
    SceneryKind(_building(Material.SANDSTONE, 3, 2, 0.74), (11, 8, 8), (16, 9, 9), _FRONT),
    SceneryKind(_building(Material.CONCRETE, 1, 4, 1.0), (14, 8, 12), (20, 9, 15), _FRONT),
    SceneryKind(_building(Material.PLASTER, 1, 3, 1.0), (14, 8, 9), (20, 9, 11), _FRONT),
)
TREES = (
    SceneryKind(
        _tree([(0, 0.28), (0.5, 0.48), (0.38, 0.84), (0, 1)], 5, Material.LEAVES),
        (4, 4, 6),
        (6, 6, 9),
        (3, 8),
    ),
    SceneryKind(
        _tree([(0, 0.24), (0.5, 0.22), (0, 1)], 6, Material.NEEDLES), (3, 3, 7), (4.5, 4.5, 11), (3, 9)
    ),
)
LAMP = SceneryKind(_lamp(), (0.6, 0.6, 5.5), (0.6, 0.6, 5.5), (0.7, 0.7))
