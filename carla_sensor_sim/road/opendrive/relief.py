"""How a road's surface departs from its banked plane: by crossfall, and by lateral shape."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.road.opendrive import attributes
from carla_sensor_sim.road.opendrive.cubics import SAME_S, Cubics, Records

_STEEPEST_CROSSFALL = 1.0
_MOST_CREASES = 400


@dataclass(frozen=True, slots=True)
class Relief:
    """The height above the plane that elevation and superelevation give, at right angles to it."""

    left_fall: Cubics
    """In radians, downwards from the reference line, as is `right_fall`."""
    right_fall: Cubics
    shapes: Records[Cubics]
    """At each s, a height as a function of t. It changes evenly to the next, and the last one holds."""

    def at(self, s: float, t: float) -> tuple[float, float, float]:
        """The height, and its slopes by s and by t."""
        angle, turn = (self.left_fall if t > 0 else self.right_fall).at(s)
        across = -math.tan(angle) if t > 0 else math.tan(angle)
        height, along = t * across, -abs(t) * turn / math.cos(angle) ** 2
        starts, shapes = self.shapes.starts, self.shapes.records
        if not starts or s < starts[0] - SAME_S:
            return height, along, across
        index = self.shapes.index_at(s)
        value, slope = shapes[index].at(t)
        if index + 1 < len(starts):
            (next_value, next_slope), span = shapes[index + 1].at(t), starts[index + 1] - starts[index]
            share, along = (s - starts[index]) / span, along + (next_value - value) / span
            value, slope = value + share * (next_value - value), slope + share * (next_slope - slope)
        return height + value, along, across + slope

    def creases(self, start: float, end: float, low: float, high: float, tolerance: float) -> list[float]:
        """Values of t between which straight lines follow it, from ``low`` to ``high`` on a stretch of s."""
        shapes = self.shapes.records[self.shapes.index_at(start) : self.shapes.index_at(end) + 2]
        kinks = {0.0} if self.left_fall or self.right_fall else set()
        kinks.update(t for shape in shapes for t in shape.starts)
        found: list[float] = []
        for right, left in itertools.pairwise([low, *sorted(t for t in kinks if low < t < high), high]):
            bend = max((_bend(shape, right, left) for shape in shapes), default=0.0)
            parts = min(math.ceil((left - right) * math.sqrt(bend / (8 * tolerance))), _MOST_CREASES) or 1
            found += [right + (left - right) * part / parts for part in range(parts)]
        return found[1 :: len(found) // _MOST_CREASES + 1]


def _bend(shape: Cubics, right: float, left: float) -> float:
    """The greatest second derivative, between two values of t that one record covers."""
    index = shape.index_at((right + left) / 2)
    start, (_, _, c, d) = shape.starts[index], shape.records[index]
    return max(abs(2 * c + 6 * d * (t - start)) for t in (right, left)) if left > start else 0.0


def read_relief(road: XmlElement, length: float) -> Relief | None:
    falls = road.find_all("lateralProfile/crossfall")
    sides = [attributes.keyword(fall, "side", ("left", "right", "both"), "both") for fall in falls]
    left, right = (
        attributes.read_cubics(
            [fall for fall, side in zip(falls, sides, strict=True) if side != other],
            *("s", 0.0, length, _STEEPEST_CROSSFALL),
            zero_first=True,
        )
        for other in ("right", "left")
    )
    by_s = defaultdict(list)
    for shape in road.find_all("lateralProfile/shape"):
        by_s[attributes.bounded(shape, "s", attributes.MAX_ROAD_LENGTH, 0.0)].append(shape)
    shapes = Records((s, _read_shape(elements)) for s, elements in by_s.items())
    is_flat = not any(any(cubic) for cubics in (left, right, *shapes.records) for cubic in cubics.records)
    return None if is_flat else Relief(left, right, shapes)


def _read_shape(elements: list[XmlElement]) -> Cubics:
    last = max(attributes.bounded(element, "t", attributes.MAX_WIDTH, 0.0) for element in elements)
    return attributes.read_cubics(elements, "t", 0.0, last + 1.0, attributes.MAX_WIDTH)
