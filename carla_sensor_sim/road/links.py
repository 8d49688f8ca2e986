"""Joins lanes across sections, roads and junctions.

A file may state a joint from either side or from both, so each statement joins two lane ends, and the
lanes' directions of travel then decide which leads to which. Links to what is absent are skipped:
maps cut out of larger ones are full of them.
"""

from __future__ import annotations

import math

from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.road.attributes import keyword
from carla_sensor_sim.road.network import Id, Lane, Road, Section, as_id

LaneLinks = dict[tuple[Lane, bool], list[int]]
"""For a lane's start (False) and end (True), the ids of the lanes that the file joins to it."""
_RoadEnd = tuple[Road, bool]


def link_lanes(root: XmlElement, roads: dict[Id, Road], links: LaneLinks) -> None:
    neighbours: dict[_RoadEnd, _RoadEnd] = {}
    junction_at: dict[_RoadEnd, Id] = {}
    for element, road in zip(root.find_all("road"), roads.values(), strict=True):
        for at_end, path in ((False, "link/predecessor"), (True, "link/successor")):
            for link in element.find_all(path):
                target = as_id(link.string("elementId", ""))
                if keyword(link, "elementType", ("road", "junction"), "road") == "junction":
                    junction_at[road, at_end] = target
                elif target in roads:
                    neighbours[road, at_end] = _closest([(road, at_end)], _contacts(link, roads[target]))[1]

    for junction in root.find_all("junction"):
        if junction.string("type", "") != "virtual":  # Those meet a road part-way along.
            for connection in junction.find_all("connection"):
                _connect(connection, as_id(junction.string("id")), roads, junction_at)

    for (lane, at_end), lane_ids in links.items():
        road, index = lane.section.road, lane.section.index + (1 if at_end else -1)
        if 0 <= index < len(road.sections):
            section, other_at_end = road.sections[index], not at_end
        elif neighbour := neighbours.get((road, at_end)):
            section, other_at_end = _section(neighbour), neighbour[1]
        else:
            continue
        for lane_id in lane_ids:
            _join(lane, at_end, section.lane(lane_id), other_at_end)


def _connect(
    connection: XmlElement, junction_id: Id, roads: dict[Id, Road], junction_at: dict[_RoadEnd, Id]
) -> None:
    incoming = roads.get(as_id(connection.string("incomingRoad", "")))
    onward = roads.get(as_id(connection.string("connectingRoad", connection.string("linkedRoad", ""))))
    if incoming is None or onward is None:
        return
    ends = [(incoming, True), (incoming, False)]
    stated = [end for end in ends if junction_at.get(end) == junction_id]
    here, there = _closest(stated or ends, _contacts(connection, onward))
    for link in connection.find_all("laneLink"):
        source, target = _section(here).lane(link.integer("from")), _section(there).lane(link.integer("to"))
        _join(source, here[1], target, there[1])


def _contacts(link: XmlElement, road: Road) -> list[_RoadEnd]:
    """The ends of the road that the link may mean."""
    contact = keyword(link, "contactPoint", ("start", "end"), "")
    return [(road, contact == "end")] if contact else [(road, False), (road, True)]


def _closest(these: list[_RoadEnd], those: list[_RoadEnd]) -> tuple[_RoadEnd, _RoadEnd]:
    pairs = [(this, that) for this in these for that in those if this != that] or [(these[0], those[0])]

    def gap(pair: tuple[_RoadEnd, _RoadEnd]) -> float:
        return math.dist(*(road.reference(road.length if at_end else 0.0)[:2] for road, at_end in pair))

    return pairs[0] if len(pairs) == 1 else min(pairs, key=gap)


def _section(end: _RoadEnd) -> Section:
    road, at_end = end
    return road.sections[-1 if at_end else 0]


def _join(one: Lane | None, one_at_end: bool, other: Lane | None, other_at_end: bool) -> None:
    if one is None or other is None:
        return
    leaves_one, leaves_other = one.forward == one_at_end, other.forward == other_at_end
    if leaves_one != leaves_other:
        source, target = (one, other) if leaves_one else (other, one)
        if target not in source.successors:
            source.successors.append(target)
            target.predecessors.append(source)
