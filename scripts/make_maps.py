#!/usr/bin/env python3
"""Writes the built-in maps: ``python scripts/make_maps.py [FOLDER]``.

It shares no code with the reader, so that each checks the other. Frames are OpenDRIVE's: y to the left.
"""

from __future__ import annotations

import cmath
import itertools
import math
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

MAPS = Path(__file__).resolve().parents[1] / "carla_sensor_sim" / "road" / "maps"
PROJECTION = "+proj=tmerc +lat_0=49 +lon_0=8 +k=1 +x_0=0 +y_0=0 +datum=WGS84 +units=m +no_defs"
LANE_WIDTH = 3.5
KERBSIDE = [("shoulder", 0.5), ("curb", 0.2), ("sidewalk", 2.5)]

Piece = tuple[float, float, float]
"""Length, and the curvature at the start and at the end."""
Lanes = list[tuple[str, float]]
"""Type and width, from the centre outwards."""


def add(parent: Element, tag: str, **attributes: object) -> Element:
    def text(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return "0" if abs(value) < 1e-10 else f"{value:.10g}"

    return SubElement(parent, tag, {name: text(value) for name, value in attributes.items()})


def child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return add(parent, tag) if found is None else found


def new_map(name: str) -> Element:
    root = Element("OpenDRIVE")
    add(add(root, "header", revMajor=1, revMinor=6, name=name), "geoReference").text = PROJECTION
    return root


def driving(count: int) -> Lanes:
    return [("driving", LANE_WIDTH)] * count


def follow(point: complex, heading: float, pieces: list[Piece]) -> tuple[complex, float]:
    """The pose at the end of the pieces, by Simpson's rule."""
    for length, start, end in pieces:
        steps = 400
        for step in range(steps + 1):
            share, weight = step / steps, 1 if step in (0, steps) else 4 if step % 2 else 2
            turn = length * share * (start + (end - start) * share / 2)
            point += cmath.rect(weight * length / steps / 3, heading + turn)
        heading += length * (start + end) / 2
    return complex(round(point.real, 7), round(point.imag, 7)), heading


def add_road(
    root: Element,
    road_id: int,
    start: complex,
    heading: float,
    pieces: list[Piece],
    kph: int,
    junction: int = -1,
) -> Element:
    road = add(
        root, "road", id=road_id, length=sum(piece[0] for piece in pieces), junction=junction, rule="RHT"
    )
    add(road, "link")
    add(add(road, "type", s=0, type="town" if kph <= 50 else "rural"), "speed", max=kph, unit="km/h")
    plan, s = add(road, "planView"), 0.0
    for length, first, last in pieces:
        geometry = add(plan, "geometry", s=s, x=start.real, y=start.imag, hdg=heading, length=length)
        if first != last:
            add(geometry, "spiral", curvStart=first, curvEnd=last)
        elif first:
            add(geometry, "arc", curvature=first)
        else:
            add(geometry, "line")
        start, heading = follow(start, heading, [(length, first, last)])
        s += length
    return road


def add_lanes(road: Element, left: Lanes, right: Lanes, centre_mark: str) -> dict[int, Element]:
    """Returns each lane's ``<link>``."""
    section, links = add(child(road, "lanes"), "laneSection", s=0), {}

    def mark(lane: Element, kind: str) -> None:
        change, width = "both" if kind == "broken" else "none", 0.0 if kind == "none" else 0.15
        add(lane, "roadMark", sOffset=0, type=kind, color="white", width=width, laneChange=change)

    for lane_id in range(len(left), -len(right) - 1, -1):
        if lane_id == 0:
            mark(add(add(section, "center"), "lane", id=0, type="none"), centre_mark)
            continue
        side, lanes = ("left", left) if lane_id > 0 else ("right", right)
        (kind, width), *outside = lanes[abs(lane_id) - 1 :]
        lane = add(child(section, side), "lane", id=lane_id, type=kind)
        links[lane_id] = add(lane, "link")
        add(lane, "width", sOffset=0, a=width, b=0, c=0, d=0)
        if kind == "driving" and outside:
            mark(lane, "broken" if outside[0][0] == "driving" else "solid")
        else:
            mark(lane, "none")
        if kind in ("curb", "sidewalk"):
            add(lane, "height", sOffset=0, inner=0.15, outer=0.15)
    return links


def straight() -> Element:
    root = new_map("straight")
    road = add_road(root, 1, 0j, 0.0, [(1500.0, 0.0, 0.0)], kph=130)
    add_lanes(road, driving(2) + KERBSIDE, driving(3) + KERBSIDE, "solid solid")
    return root


def track() -> Element:
    """A proving ground: two lanes in the middle of a wide, level apron."""
    root = new_map("track")
    side = [*driving(1), ("shoulder", 40.0)]
    add_lanes(add_road(root, 1, 0j, 0.0, [(1000.0, 0.0, 0.0)], kph=130), side, side, "broken")
    return root


def bend(radius: float, degrees: float, spiral: float) -> list[Piece]:
    """A spiral, an arc and a spiral. A positive angle turns left."""
    curvature = math.copysign(1 / radius, degrees)
    arc = math.radians(abs(degrees)) * radius - spiral
    return [(spiral, 0.0, curvature), (arc, curvature, curvature), (spiral, curvature, 0.0)]


def line(length: float) -> list[Piece]:
    return [(length, 0.0, 0.0)]


def bends() -> Element:
    """A loop of four roads. The second has the hill, and its straight and the last close the loop."""
    first = line(300.0) + bend(250.0, 90, 60.0)
    third = bend(100.0, 90, 40.0) + line(60.0) + bend(50.0, 90, 25.0) + line(40.0) + bend(50.0, -90, 25.0)
    third += line(350.0) + bend(25.0, -90, 15.0) + line(40.0) + bend(25.0, 180, 15.0)
    hill, corner = 400.0, bend(100.0, 90, 40.0)
    gap, _ = follow(0j, 0.0, first + line(hill) + third + corner)
    last = line(gap.imag) + corner + (line(-gap.real) if gap.real < 0 else [])
    assert gap.imag > 0 > gap.real, "the last road's straights cannot close the loop"

    root, start, heading = new_map("bends"), 0j, 0.0
    for road_id, pieces in enumerate([first, line(hill), third, last], start=1):
        road = add_road(root, road_id, start, heading, pieces, kph=80)
        start, heading = follow(start, heading, pieces)
        link = child(road, "link")
        add(link, "predecessor", elementType="road", elementId=(road_id - 2) % 4 + 1, contactPoint="end")
        add(link, "successor", elementType="road", elementId=road_id % 4 + 1, contactPoint="start")
        if road_id == 2:
            add_hill(road)
        side = [*driving(1), ("shoulder", 1.0)]
        for lane_id, lane_link in add_lanes(road, side, side, "broken").items():
            add(lane_link, "predecessor", id=lane_id)
            add(lane_link, "successor", id=lane_id)
        for number, t in enumerate((-4.6, 4.6)):
            add_guard_rail(road, 10 * road_id + number, t, sum(piece[0] for piece in pieces))
    return root


def add_hill(road: Element) -> None:
    """Ramps of 10%, up and then down, joined by parabolas."""
    profile, s, height, grade = add(road, "elevationProfile"), 0.0, 0.0, 0.0
    for length, next_grade in [(20, 0), (60, 0.1), (60, 0.1), (120, -0.1), (60, -0.1), (60, 0), (20, 0)]:
        add(profile, "elevation", s=s, a=height, b=grade, c=(next_grade - grade) / (2 * length), d=0)
        s, height, grade = s + length, height + length * (grade + next_grade) / 2, next_grade


def add_guard_rail(road: Element, object_id: int, t: float, length: float) -> None:
    """A beam from 0.3 to 0.75 m above the road."""
    sizes = {"t": t, "zOffset": 0.3, "height": 0.45, "width": 0.1}
    rail = add(
        child(road, "objects"), "object", id=object_id, type="barrier", subtype="guardRail", s=0, **sizes
    )
    ends = {name + end: value for name, value in sizes.items() for end in ("Start", "End")}
    add(rail, "repeat", s=0, length=length, distance=0, **ends)


def curves() -> Element:
    """Four separate roads, each a left-hand bend between two straights, with a rail on either side."""
    root, parking = new_map("curves"), [*driving(1), ("parking", 2.5)]
    for road_id, (kph, pieces, side) in enumerate(
        [
            (80, bend(250.0, 45, 40.0), parking),
            (50, bend(100.0, 75, 25.0), parking),
            (30, bend(40.0, 110, 15.0), parking),
            # The outer edge has the 25 m of UN R152's false-reaction scenario.
            (20, bend(25.0 - LANE_WIDTH, 90, 4.0), [*driving(1), ("shoulder", 0.3)]),
        ],
        start=1,
    ):
        pieces = line(150.0) + pieces + line(150.0)
        road = add_road(root, road_id, 220j * (road_id - 1), 0.0, pieces, kph)
        add_lanes(road, side, side, "broken")
        edge = sum(width for _, width in side) + 0.1
        for number, t in enumerate((-edge, edge)):
            add_guard_rail(road, 10 * road_id + number, t, sum(piece[0] for piece in pieces))
    return root


BLOCK = (200.0, 120.0)
GRID = (3, 3)
JUNCTION_REACH = 12.0
Arm = tuple[Element, bool, complex]
"""A street at a crossing: its road, whether that ends there, and the direction away from the crossing."""


def town() -> Element:
    """Three streets each way. The corners are plain bends; the other five crossings have lights."""
    root = new_map("town")
    nodes = [(column, row) for row in range(GRID[1]) for column in range(GRID[0])]
    centres = {node: complex(node[0] * BLOCK[0], node[1] * BLOCK[1]) for node in nodes}
    arms: dict[tuple[int, int], list[Arm]] = {node: [] for node in nodes}
    road_ids = itertools.count(1)
    for direction, block in zip((1 + 0j, 1j), BLOCK, strict=True):
        for node in nodes:
            if (neighbour := (node[0] + int(direction.real), node[1] + int(direction.imag))) in arms:
                start, length = centres[node] + JUNCTION_REACH * direction, block - 2 * JUNCTION_REACH
                kph = 50 if direction == 1 else 30
                road = add_road(root, next(road_ids), start, cmath.phase(direction), line(length), kph)
                add_lanes(road, driving(1) + KERBSIDE, driving(1) + KERBSIDE, "broken")
                for at_end in (False, True):
                    sign = {"type": 274, "subtype": kph, "value": kph, "unit": "km/h", "country": "DE"}
                    add_signal(road, at_end, length - 20, 2, name=f"Speed_{kph}", dynamic="no", **sign)
                arms[node].append((road, False, direction))
                arms[neighbour].append((road, True, -direction))
    for number, node in enumerate(nodes, start=1):
        if len(arms[node]) == 2:
            add_corner(root, next(road_ids), centres[node], *arms[node])
        else:
            add_junction(root, 100 * number, centres[node], arms[node])
    order = ["header", "road", "controller", "junction"]
    root[:] = sorted(root, key=lambda element: order.index(element.tag))
    for link in root.iter("link"):
        link[:] = sorted(link, key=lambda element: element.tag)
    return root


def add_signal(road: Element, at_end: bool, distance: float, kind: int, **attributes: object) -> int:
    """On the sidewalk, for the traffic that is ``distance`` from one end of the road and heading for it."""
    signal_id = 1000 + 10 * int(road.attrib["id"]) + 2 * kind + at_end
    s, lane_id = (float(road.attrib["length"]) - distance, -1) if at_end else (distance, 1)
    place = {"s": s, "t": 4.7 * lane_id, "zOffset": 2.2, "orientation": "+" if at_end else "-"}
    signal = add(child(road, "signals"), "signal", id=signal_id, **place, **attributes)
    add(signal, "validity", fromLane=lane_id, toLane=lane_id)
    return signal_id


def add_turn(
    root: Element, road_id: int, centre: complex, source: Arm, target: Arm, junction: int
) -> Element:
    """A road from one arm's centre line to another's."""
    turn = cmath.phase(target[2] / -source[2])
    curvature = math.copysign(1 / JUNCTION_REACH, turn)
    pieces = [(abs(turn) * JUNCTION_REACH, curvature, curvature)] if turn else line(2 * JUNCTION_REACH)
    start = centre + JUNCTION_REACH * source[2]
    road = add_road(root, road_id, start, cmath.phase(-source[2]), pieces, 30, junction)
    for tag, (street, at_end, _) in (("predecessor", source), ("successor", target)):
        contact = "end" if at_end else "start"
        add(child(road, "link"), tag, elementType="road", elementId=street.attrib["id"], contactPoint=contact)
    return road


def link_turn_lanes(links: dict[int, Element], source: Arm, target: Arm) -> None:
    for lane_id, link in links.items():
        add(link, "predecessor", id=lane_id if source[1] else -lane_id)
        add(link, "successor", id=-lane_id if target[1] else lane_id)


def add_corner(root: Element, road_id: int, centre: complex, source: Arm, target: Arm) -> None:
    road = add_turn(root, road_id, centre, source, target, junction=-1)
    link_turn_lanes(add_lanes(road, driving(1) + KERBSIDE, driving(1) + KERBSIDE, "solid"), source, target)
    for (street, at_end, _), contact in ((source, "start"), (target, "end")):
        tag = "successor" if at_end else "predecessor"
        add(child(street, "link"), tag, elementType="road", elementId=road_id, contactPoint=contact)
        sign = 1 if at_end == (contact == "start") else -1
        for lane in street.iter("lane"):
            if lane_id := int(lane.attrib["id"]):
                add(child(lane, "link"), tag, id=sign * lane_id)


def add_junction(root: Element, junction_id: int, centre: complex, arms: list[Arm]) -> None:
    """Each arm has a light and a phase of its own, so that no two streams cross."""
    junction = add(root, "junction", id=junction_id, name=f"junction {junction_id}")
    road_ids, lights = itertools.count(junction_id + 1), []
    for source in arms:
        street, at_end, outward = source
        tag = "successor" if at_end else "predecessor"
        add(child(street, "link"), tag, elementType="junction", elementId=junction_id)
        light = {"type": 1000001, "subtype": -1, "country": "OpenDRIVE", "height": 1.0, "width": 0.35}
        lights.append(add_signal(street, at_end, 1.0, 0, name="Light", dynamic="yes", **light))
        targets = sorted(
            (arm for arm in arms if arm is not source), key=lambda arm: cmath.phase(arm[2] / -outward)
        )
        for target in targets:
            road_id = next(road_ids)
            road = add_turn(root, road_id, centre, source, target, junction_id)
            # The turn that keeps furthest to the right carries the sidewalk round.
            links = add_lanes(road, [], driving(1) + (KERBSIDE if target is targets[0] else []), "none")
            link_turn_lanes(links, source, target)
            roads = {"incomingRoad": street.attrib["id"], "connectingRoad": road_id}
            connection = add(junction, "connection", id=road_id, **roads, contactPoint="start")
            for lane_id in links:
                add(connection, "laneLink", **{"from": lane_id if at_end else -lane_id, "to": lane_id})
    for sequence, light_id in enumerate(lights):
        controller = add(root, "controller", id=light_id, name=f"phase {sequence}", sequence=sequence)
        add(controller, "control", signalId=light_id, type="")
        add(junction, "controller", id=light_id, type="", sequence=sequence)


def main(folder: Path) -> None:
    for make in (straight, bends, town, track, curves):
        root = make()
        indent(root, " ")
        heading = '<?xml version="1.0" encoding="UTF-8"?>\n<!-- Written by scripts/make_maps.py. -->\n'
        (folder / f"{make.__name__}.xodr").write_text(heading + tostring(root, "unicode") + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else MAPS)
