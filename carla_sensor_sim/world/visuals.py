"""What a served world shows its colour cameras beside the meshes: street lamps and debug shapes."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

STREET_LAMP = np.dtype(
    [
        ("location", np.float64, 3),
        ("lumens", np.float64),
        ("color", np.uint8, 3),
        ("group", np.uint8),
        ("on", np.bool_),
        ("stands", np.bool_),  # False while its post is taken out of the map.
    ]
)
STREET_LAMP_LUMENS = 10_000.0
STROKE = np.dtype(
    [("ends", np.float64, (2, 3)), ("width", np.float64), ("color", np.uint8, 3), ("until_s", np.float64)]
)
"""A straight line of one colour, in metres. With both ends in one place it is a dot."""


@dataclass
class Visuals:
    """A world that has them is lit by its weather and its lamps. Any other has a fixed sun."""

    lamps: np.ndarray = field(default_factory=lambda: np.zeros(0, STREET_LAMP))
    strokes: np.ndarray = field(default_factory=lambda: np.zeros(0, STROKE))
