"""OpenDRIVE's numbers, and the limits beyond which a map is refused."""

from __future__ import annotations

import itertools
import math

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.inputs.files import MEBIBYTE
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.road.opendrive.cubics import ZERO, Cubic, Cubics, Records, cubic_at

MAX_BYTES = 256 * MEBIBYTE
MAX_COORDINATE = 1e8
MAX_ROAD_LENGTH = 200_000.0
MAX_TOTAL_LANE_LENGTH = 20_000_000.0
MAX_LANES_A_SIDE = 64
MAX_WIDTH = 1000.0
MAX_ELEVATION = 100_000.0
MAX_TURN_RAD = 1000.0

_NO_CUBICS = Cubics(())
_SPEED_UNITS = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704}


def bounded(element: XmlElement, name: str, limit: float, default: float | None = None) -> float:
    value = element.number(name, default)
    if abs(value) > limit:
        raise element.error(f"attribute '{name}' is {value:g}, beyond the limit of {limit:g}")
    return value


def length_of(element: XmlElement, default: float | None = None) -> float:
    length = bounded(element, "length", MAX_ROAD_LENGTH, default)
    if length < 0:
        raise element.error(f"attribute 'length' must not be negative, but is {length:g}")
    return length


def keyword(element: XmlElement, name: str, choices: tuple[str, ...], default: str) -> str:
    """One of the lower-case ``choices``, written in any case."""
    text = element.string(name, "").strip()
    if text and text.lower() not in choices:
        raise element.error(f"attribute '{name}' is {quoted(text)}; {suggestion(text, choices)}")
    return text.lower() or default


def flag(element: XmlElement, name: str) -> bool:
    return element.string(name, "").strip().lower() in ("true", "yes", "1")


def read_cubic(element: XmlElement, suffix: str = "") -> Cubic:
    a, b, c, d = [element.number(name + suffix, 0.0) for name in "abcd"]
    return a, b, c, d


def check_reach(element: XmlElement, cubic: Cubic, span: float, limit: float) -> None:
    """Four values pin a cubic down, so if they are within the limit, the rest is near it."""
    for share in (0, 1, 1 / 3, 2 / 3) if any(cubic[1:]) else (0,):
        value = cubic_at(cubic, share * span)[0]
        if not abs(value) <= limit:
            raise element.error(f"reaches {value:g}, beyond the limit of {limit:g}")


def read_cubics(
    elements: list[XmlElement],
    start_name: str,
    origin: float,
    end: float,
    limit: float,
    zero_first: bool = False,
) -> Cubics:
    """Records that start ``start_name`` after ``origin``. With ``zero_first``, it is zero before them."""
    if not elements:
        return _NO_CUBICS
    placed = Records((origin + bounded(item, start_name, MAX_ROAD_LENGTH, 0.0), item) for item in elements)
    records = [(origin, ZERO)] if zero_first else []
    spans = itertools.pairwise([*placed.starts, math.inf])
    for (start, stop), element in zip(spans, placed.records, strict=True):
        cubic = read_cubic(element)
        check_reach(element, cubic, max(min(stop, end) - start, 0.0), limit)
        records.append((start, cubic))
    return Cubics(records)


def read_speed(element: XmlElement | None) -> float | None:
    """A ``<speed>`` in m/s, or None where there is no limit. A negative one can mean nothing else."""
    if element is None or element.string("max", "").strip().lower() in ("", "no limit", "undefined"):
        return None
    speed = element.number("max") * _SPEED_UNITS[keyword(element, "unit", tuple(_SPEED_UNITS), "m/s")]
    return None if speed < 0 else speed
