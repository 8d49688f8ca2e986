"""The shapes of static props."""

from __future__ import annotations

from carla_sensor_sim.geometry.materials import Material
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.assets.parts import BodyShape, Part, block

_POST, _HEADROOM = 0.02, 0.72


def _round(bottom: float, top: float, width: float, top_width: float, material: Material) -> Part:
    return Part(block(-0.5, 0.5, bottom, top), width, top_width, material=material, is_round=True)


def _slab(bottom: float, top: float, material: Material, length: float = 1.0, width: float = 1.0) -> Part:
    return Part(block(-length / 2, length / 2, bottom, top), width, material=material)


def _legs(reach: float, thickness: float, top: float, width: float) -> tuple[Part, ...]:
    ends = ((-reach, thickness - reach), (reach - thickness, reach))
    return tuple(Part(block(*end, 0.0, top), width, material=Material.STEEL) for end in ends)


def _posts(top: float, thickness: float, material: Material = Material.STEEL) -> tuple[Part, ...]:
    """One in each corner."""
    ends = ((-0.5, thickness - 0.5), (0.5 - thickness, 0.5))
    return tuple(
        Part(block(*end, 0.0, top), thickness, apart=(1 - thickness) / 2, material=material) for end in ends
    )


def _tree(trunk: float, crown_from: float, widest_at: float, leaves: Material) -> BodyShape:
    parts = (
        _round(0.0, crown_from, trunk, trunk, Material.BARK),
        _round(crown_from, widest_at, trunk, 1.0, leaves),
        _round(widest_at, 1.0, 1.0, 0.2, leaves),
    )
    return BodyShape(Label.Vegetation, parts, footprint=trunk)


_PARTS = {
    "cone": (
        _slab(0.0, 0.05, Material.BLACK),
        _round(0.05, 0.45, 0.76, 0.5, Material.ORANGE),
        _round(0.45, 0.7, 0.5, 0.34, Material.WHITE),
        _round(0.7, 1.0, 0.34, 0.14, Material.ORANGE),
    ),
    "drum": (
        _round(0.0, 0.08, 1.0, 1.0, Material.BLACK),
        _round(0.08, 0.5, 0.72, 0.66, Material.ORANGE),
        _round(0.5, 0.72, 0.66, 0.62, Material.WHITE),
        _round(0.72, 1.0, 0.62, 0.58, Material.ORANGE),
    ),
    "barrel": (_round(0.0, 1.0, 1.0, 1.0, Material.BLUE),),
    "barrier": (
        Part(block(-0.5, 0.5, 0.0, 0.3), 1.0, 0.4, material=Material.ORANGE),
        _slab(0.3, 0.7, Material.ORANGE, width=0.4),
        _slab(0.7, 1.0, Material.WHITE, width=0.4),
    ),
    "box": (_slab(0.0, 1.0, Material.CARDBOARD),),
    "bin": (
        Part(((-0.4, 0.0), (0.4, 0.0), (0.48, 0.92), (-0.48, 0.92)), 0.8, 0.96, material=Material.GREEN),
        _slab(0.92, 1.0, Material.SLATE),
    ),
    "bench": (
        *_legs(0.45, 0.05, 0.42, 0.9),
        _slab(0.42, 0.48, Material.WOOD),
        Part(block(-0.5, 0.5, 0.48, 1.0), 0.1, aside=-0.45, material=Material.WOOD),
    ),
    "warning": (
        *_legs(0.2, 0.05, 0.12, 0.8),
        _slab(0.12, 0.32, Material.ORANGE, width=0.8),
        _slab(0.32, 0.5, Material.STEEL, 0.06, 0.1),
        _slab(0.5, 1.0, Material.WHITE, 0.04),
        Part(block(-0.025, 0.025, 0.55, 0.95), 0.8, 0.02, material=Material.BLUE),
    ),
    "roadworks": (
        Part(
            ((-0.5, 0.0), (-0.45, 0.0), (0.0, 0.46), (-0.02, 0.5)), 0.05, apart=0.3, material=Material.STEEL
        ),
        Part(((0.5, 0.0), (0.45, 0.0), (0.0, 0.46), (0.02, 0.5)), 0.05, apart=0.3, material=Material.STEEL),
        Part(block(-0.02, 0.02, 0.28, 0.44), 0.9, material=Material.ORANGE),
        Part(block(-0.02, 0.02, 0.5, 1.0), 1.0, 0.02, material=Material.RED),
        Part(block(-0.025, 0.025, 0.55, 0.89), 0.68, 0.01, material=Material.YELLOW),
    ),
    "cabinet": (
        _slab(0.0, 1.0, Material.BLUE, 0.96),
        Part(block(-0.5, 0.5, 0.3, 0.92), 0.6, aside=-0.12, material=Material.SLATE),
    ),
    "plate": (_slab(0.0, 1.0, Material.STEEL),),
    "tile": (_slab(0.0, 1.0, Material.BRICK),),
    "case": (_slab(0.0, 1.0, Material.SLATE),),
    "can": (_round(0.0, 1.0, 1.0, 1.0, Material.STEEL),),
    "bale": (_round(0.0, 1.0, 1.0, 1.0, Material.SANDSTONE),),
    "heap": (_round(0.0, 1.0, 1.0, 0.35, Material.EARTH),),
    "dome": (_round(0.0, 0.6, 1.0, 0.9, Material.WHITE), _round(0.6, 1.0, 0.9, 0.4, Material.WHITE)),
    "bag": (_round(0.0, 0.45, 0.8, 1.0, Material.BLACK), _round(0.45, 1.0, 1.0, 0.2, Material.BLACK)),
    "bollard": (_round(0.0, 0.1, 1.0, 1.0, Material.SLATE), _round(0.1, 1.0, 0.6, 0.5, Material.SLATE)),
    "gnome": (
        _round(0.0, 0.5, 1.0, 0.7, Material.BLUE),
        _round(0.5, 0.7, 0.6, 0.6, Material.SKIN),
        _round(0.7, 1.0, 0.65, 0.05, Material.RED),
    ),
    "planter": (_slab(0.0, 0.8, Material.CONCRETE), _slab(0.8, 1.0, Material.LEAVES, 0.9, 0.8)),
    "chain": (*_legs(0.5, 0.1, 1.0, 1.0), _slab(0.6, 0.66, Material.STEEL, width=0.15)),
    "frame": (
        *_posts(1.0, 0.04),
        _slab(0.96, 1.0, Material.STEEL, width=0.05),
        *(Part(block(end, end + 0.04, 0.96, 1.0), 1.0, material=Material.STEEL) for end in (-0.5, 0.46)),
        _slab(0.25, 0.4, Material.CLOTH, 0.4, 0.4),
    ),
    "seat": (*_legs(0.45, 0.06, 0.8, 0.9), _slab(0.8, 1.0, Material.WOOD)),
    "table": (*_posts(0.9, 0.06), _slab(0.9, 1.0, Material.WOOD)),
    "chair": (
        *_posts(0.45, 0.08, Material.WHITE),
        _slab(0.45, 0.5, Material.WHITE),
        Part(block(-0.5, -0.42, 0.5, 1.0), 1.0, material=Material.WHITE),
    ),
    "cart": (*_posts(1.0, 0.05), _slab(0.2, 0.8, Material.STEEL, 0.95, 0.95)),
    "canopy": (*_posts(0.94, 0.04, Material.WOOD), _slab(0.94, 1.0, Material.WOOD)),
    "parasol": (
        _round(0.0, 0.8, 0.03, 0.03, Material.STEEL),
        _round(0.28, 0.3, 0.5, 0.5, Material.WHITE),
        _round(0.8, 1.0, 1.0, 0.03, Material.WHITE),
    ),
    "poster": (_slab(0.0, 0.2, Material.SLATE, 0.6), _slab(0.2, 1.0, Material.PLASTER)),
    "hut": (
        _slab(0.0, 0.6, Material.WOOD, 0.9, 0.9),
        Part(block(-0.5, 0.5, 0.6, 1.0), 1.0, 0.02, material=Material.SLATE),
    ),
    "stall": (_slab(0.0, 0.85, Material.GREEN, 0.9, 0.9), _slab(0.85, 1.0, Material.WHITE)),
    "slide": (
        Part(block(-0.5, 0.5, 0.0, 1.0), 0.2, aside=-0.4, material=Material.STEEL),
        Part(block(-0.35, 0.35, 0.0, 0.75), 0.8, 0.01, aside=0.1, material=Material.BLUE),
    ),
    "fountain": (
        _round(0.0, 0.12, 1.0, 1.0, Material.SANDSTONE),
        _round(0.12, 1.0, 0.16, 0.06, Material.SANDSTONE),
        _round(0.45, 0.55, 0.12, 0.5, Material.SANDSTONE),
    ),
    "shelter": (
        *_posts(0.94, 0.03),
        _slab(0.94, 1.0, Material.SLATE),
        Part(block(-0.47, 0.47, 0.08, 0.94), 0.02, aside=-0.49, material=Material.PLASTER),
    ),
    "shelter_across": (
        *_posts(0.94, 0.03),
        _slab(0.94, 1.0, Material.SLATE),
        Part(block(-0.5, -0.48, 0.08, 0.94), 0.94, material=Material.PLASTER),
    ),
}
_GANTRY = (
    Part(block(-0.5, 0.5, 0.0, 0.92), _POST, apart=(1 - _POST) / 2, tag=Label.Poles),
    Part(block(-0.3, 0.3, 0.82, 0.88), 1.0 - 2 * _POST, tag=Label.Poles),
    Part(block(-0.4, 0.4, _HEADROOM, 1.0), 0.5, material=Material.WHITE),
    Part(block(-0.45, 0.45, _HEADROOM + 0.015, 0.985), 0.488, material=Material.BLUE),
)

PROP_SHAPES = {name: BodyShape(Label.Dynamic, parts) for name, parts in _PARTS.items()}
PROP_SHAPES["gantry"] = BodyShape(Label.TrafficSigns, _GANTRY, opening=1.0 - 2 * _POST, headroom=_HEADROOM)
PROP_SHAPES["tree"] = _tree(0.06, 0.3, 0.6, Material.LEAVES)
PROP_SHAPES["palm"] = _tree(0.06, 0.78, 0.88, Material.LEAVES)
PROP_SHAPES["cypress"] = _tree(0.12, 0.15, 0.3, Material.NEEDLES)
