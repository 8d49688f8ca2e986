"""Limits on a whole map. They are checked first, because a short file can ask for a great deal."""

from __future__ import annotations

from collections.abc import Iterator

from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.road.opendrive.attributes import MAX_TOTAL_LANE_LENGTH, MAX_TURN_RAD, flag, length_of
from carla_sensor_sim.road.opendrive.links import branchings
from carla_sensor_sim.road.opendrive.signals import speed_sign_value

MAX_LANES = 500_000
MAX_SIGNALS = 200_000
MAX_BRANCHINGS = 5000
MAX_TOTAL_TURN_RAD = 200_000.0


def check_totals(root: XmlElement) -> None:
    roads = root.find_all("road")
    geometries = root.find_all("road/planView/geometry")
    longest = MAX_TOTAL_LANE_LENGTH / 1000
    for amounts, limit, what, unit in (
        (_lanes(roads), MAX_LANES, "lanes", ""),
        (_signals(root), MAX_SIGNALS, "signals", ""),
        (((each, 1) for each in branchings(root).values()), MAX_BRANCHINGS, "virtual branchings", ""),
        (((piece, length_of(piece) / 1000) for piece in geometries), longest, "reference lines", " km"),
        (_turns(geometries), MAX_TOTAL_TURN_RAD, "spirals", " rad"),
    ):
        total = 0.0
        for element, amount in amounts:
            total += amount
            if total > limit:
                raise element.error(f"the map's {what} add up to more than the limit of {limit:g}{unit}")


def _lanes(roads: list[XmlElement]) -> Iterator[tuple[XmlElement, float]]:
    """With the centre lane, and with those that a single-sided section carries on."""
    for road in roads:
        counts = {"left": 0, "right": 0}
        sections = road.find_all("lanes/laneSection")
        for section in sorted(sections, key=lambda element: element.number("s", 0.0)):
            for side, before in counts.items():
                counts[side] = len(section.find_all(f"{side}/lane")) or before * flag(section, "singleSide")
            yield section, 1 + sum(counts.values())


def _signals(root: XmlElement) -> Iterator[tuple[XmlElement, float]]:
    for path in ("road/signals/signal", "road/signals/signalReference"):
        yield from ((element, 1) for element in root.find_all(path))
    yield from ((item, 1) for item in root.find_all("road/objects/object") if speed_sign_value(item))


def _turns(geometries: list[XmlElement]) -> Iterator[tuple[XmlElement, float]]:
    """One that is beyond the limit by itself gets an error of its own when it is read."""
    for geometry in geometries:
        if (spiral := geometry.find("spiral")) and (length := length_of(geometry)) > 1e-9:
            curvature = max(abs(spiral.number(name)) for name in ("curvStart", "curvEnd"))
            yield spiral, min(curvature * length, MAX_TURN_RAD)
