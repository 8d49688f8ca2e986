"""Joins lanes across sections, roads and junctions.

A file may state a joint from either side or from both, so each statement joins two lane ends, and the
lanes' directions of travel then decide which leads to which. A link to what is absent is a dead end
and a warning, but no error: maps cut out of larger ones are full of them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from carla_sensor_sim.inputs.errors import located, quoted
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.road.opendrive.attributes import keyword
from carla_sensor_sim.road.opendrive.cubics import SAME_S
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Id, Lane, Road, Section, as_id

LaneLinks = dict[tuple[Lane, bool], list[int]]
"""For a lane's start (False) and end (True), the ids of the lanes that the file joins to it."""
_RoadEnd = tuple[Road, bool]
_ENDS = {False: "predecessor", True: "successor"}


def link_lanes(root: XmlElement, roads: dict[Id, Road], links: LaneLinks) -> list[str]:
    """Returns a warning for each link to what is absent."""
    linker = _Linker(root, roads)
    return [*linker.link_roads(), *linker.link_junctions(), *linker.link_lanes(links)]


def branchings(root: XmlElement) -> dict[tuple[Id, float], XmlElement]:
    """Each road and s at which another road may meet it part-way along, with an element that says so."""
    places = {
        (as_id(link.string("elementId", "")), link.number("elementS")): link
        for end in _ENDS.values()
        for link in root.find_all(f"road/link/{end}")
        if _is_part_way(link)
    }
    for junction in root.find_all("junction"):
        places |= dict.fromkeys(_main_road_places(junction), junction)
    return places


def _is_part_way(link: XmlElement) -> bool:
    """Some tools write an ``elementS`` of 0 beside every ``contactPoint``."""
    if not link.string("elementS", "").strip() or link.string("elementType", "road") != "road":
        return False
    return link.number("elementS") > SAME_S or not link.string("contactPoint", "").strip()


def _main_road_places(junction: XmlElement) -> list[tuple[Id, float]]:
    if junction.string("type", "") != "virtual" or not (main := junction.string("mainRoad", "")):
        return []
    return [(as_id(main), junction.number(name, 0.0)) for name in ("sStart", "sEnd")]


def read_priorities(root: XmlElement) -> frozenset[tuple[Id, Id]]:
    """The ids of each two roads through a junction of which the first has right of way."""
    pairs = ((item.string("high", ""), item.string("low", "")) for item in root.find_all("junction/priority"))
    stated = {(as_id(high), as_id(low)) for high, low in pairs if high and low}
    # A virtual junction's main road comes first, unless the file says otherwise.
    usual = {
        (main, as_id(connection.string("connectingRoad", "")))
        for junction in root.find_all("junction")
        for main, _ in _main_road_places(junction)
        for connection in junction.find_all("connection")
    }
    return frozenset(stated | {pair for pair in usual if pair[::-1] not in stated})


def named(kind: str, name: Id) -> str:
    """As in ``road 7``, for a message."""
    return f"{kind} {name if isinstance(name, int) else quoted(name)}"


class _Linker:
    """Each step needs the one before it, and yields its warnings."""

    def __init__(self, root: XmlElement, roads: dict[Id, Road]) -> None:
        self._root, self._roads = root, roads
        self._neighbours: dict[_RoadEnd, _RoadEnd] = {}
        self._junction_at: dict[_RoadEnd, Id] = {}
        self._part_way: dict[_RoadEnd, tuple[Road, float]] = {}
        self._linked: set[_RoadEnd] = set()

    def link_roads(self) -> Iterator[str]:
        junctions = {as_id(each.string("id", "")): each for each in self._root.find_all("junction")}
        for element, road in zip(self._root.find_all("road"), self._roads.values(), strict=True):
            name = named("road", road.id)
            if road.junction_id != NO_JUNCTION and road.junction_id not in junctions:
                yield _absent(element, f"{name} lies in {named('junction', road.junction_id)}")
            for at_end, end in _ENDS.items():
                for link in element.find_all(f"link/{end}"):
                    self._linked.add((road, at_end))
                    target = as_id(link.string("elementId", ""))
                    kind = keyword(link, "elementType", ("road", "junction"), "road")
                    if target not in (junctions if kind == "junction" else self._roads):
                        yield _absent(link, f"the {end} of {name} is {named(kind, target)}")
                    elif kind == "junction":
                        self._junction_at[road, at_end] = target
                    else:
                        self._meet((road, at_end), self._roads[target], link, junctions.get(road.junction_id))

    def _meet(self, end: _RoadEnd, other: Road, link: XmlElement, junction: XmlElement | None) -> None:
        if _is_part_way(link):
            places = [link.number("elementS")]
        elif junction and not link.string("contactPoint", ""):
            places = [s for main, s in _main_road_places(junction) if main == other.id]
        else:
            places = []
        if not places:
            self._neighbours[end] = _closest([end], _contacts(link, other))[1]
        elif SAME_S < (s := _nearest(end, other, places)) < other.length - SAME_S:
            self._part_way[end] = other, s
        else:
            self._neighbours[end] = other, s > SAME_S

    def link_junctions(self) -> Iterator[str]:
        for junction in self._root.find_all("junction"):
            is_virtual = junction.string("type", "") == "virtual"
            for connection in junction.find_all("connection"):
                # A virtual connection has no road to drive on. Others there may name no incoming road.
                has_roads = connection.string("incomingRoad", "-1").strip() != "-1"
                if connection.string("type", "") != "virtual" and (has_roads or not is_virtual):
                    yield from self._connect(connection, junction)

    def link_lanes(self, links: LaneLinks) -> Iterator[str]:
        for (lane, at_end), lane_ids in links.items():
            road, index = lane.section.road, lane.section.index + (1 if at_end else -1)
            section, other_at_end = None, not at_end
            if 0 <= index < len(road.sections):
                section = road.sections[index]
            elif neighbour := self._neighbours.get((road, at_end)):
                section, other_at_end = _section(neighbour), neighbour[1]
            elif place := self._part_way.get((road, at_end)):
                for lane_id in filter(None, lane_ids):
                    if not _branch(lane, at_end, *place, lane_id):
                        yield self._dangling(lane, _ENDS[at_end], lane_id, place[0].section_at(place[1]))
                continue
            elif (road, at_end) in self._linked:  # To a junction, or to what has been warned of.
                continue
            for lane_id in lane_ids:
                if section and (other := section.lane(lane_id)):
                    _join(lane, at_end, other, other_at_end)
                elif lane_id:  # Some tools write 0 for a lane that ends.
                    yield self._dangling(lane, _ENDS[at_end], lane_id, section)

    def _dangling(self, lane: Lane, end: str, lane_id: int, section: Section | None) -> str:
        road = lane.section.road
        subject = f"the {end} of lane {lane.id} of {named('road', road.id)} at s = {lane.section.start:g}"
        lack = (
            f"{named('road', section.road.id)} has no such lane there"
            if section
            else f"the road has no {end}"
        )
        return str(
            located(self._root.source, road.line, "<road>", f"{subject} is lane {lane_id}, but {lack}")
        )

    def _connect(self, connection: XmlElement, junction: XmlElement) -> Iterator[str]:
        junction_id = as_id(junction.string("id"))
        ids = (
            as_id(connection.string("incomingRoad", "")),
            as_id(connection.string("connectingRoad", connection.string("linkedRoad", ""))),
        )
        subject = (
            f"{named('junction', junction_id)} connects {named('road', ids[0])} to {named('road', ids[1])}"
        )
        if absent := [each for each in ids if each not in self._roads]:
            yield str(connection.error(f"{subject}, but the map has no {named('road', absent[0])}"))
            return
        incoming, onward = (self._roads[each] for each in ids)
        ends = [(incoming, True), (incoming, False)]
        stated = [end for end in ends if self._junction_at.get(end) == junction_id]
        here, there = _closest(stated or ends, _contacts(connection, onward))
        branch = self._branch_of(incoming, _contacts(connection, onward), junction)
        for link in connection.find_all("laneLink"):
            lane_ids = link.integer("from"), link.integer("to")
            source, target = _section(here).lane(lane_ids[0]), _section(there).lane(lane_ids[1])
            if branch:
                end, s = branch
                source, target = incoming.section_at(s).lane(lane_ids[0]), _section(end).lane(lane_ids[1])
                if target and _branch(target, end[1], incoming, s, lane_ids[0]):
                    continue
            if source and target and not branch:
                _join(source, here[1], target, there[1])
            elif all(lane_ids):
                side = 1 if source else 0
                lack = f"{named('road', ids[side])} has no lane {lane_ids[side]} there"
                yield str(link.error(f"{subject}, but {lack}"))

    def _branch_of(
        self, main: Road, ends: list[_RoadEnd], junction: XmlElement
    ) -> tuple[_RoadEnd, float] | None:
        """The one of a connecting road's ends that meets ``main`` part-way along, and the s there."""
        for end in ends:
            if end in self._part_way and self._part_way[end][0] is main:
                return end, self._part_way[end][1]
        places = [s for road_id, s in _main_road_places(junction) if road_id == main.id]
        if places and ends[0] not in self._neighbours:
            return ends[0], _nearest(ends[0], main, places)
        return None


def _nearest(end: _RoadEnd, road: Road, places: list[float]) -> float:
    point = end[0].reference(end[0].length if end[1] else 0.0)[:2]
    return min(places, key=lambda s: math.dist(point, road.reference(s)[:2]))


def _branch(lane: Lane, at_end: bool, main: Road, s: float, lane_id: int) -> bool:
    """Joins a lane's end to the lane of ``main`` that it comes from or leads into, if there is one."""
    for main_at_end in (False, True):
        other = main.section_at(s - 2 * SAME_S if main_at_end else s + 2 * SAME_S).lane(lane_id)
        if other and (other.forward == main_at_end) != (lane.forward == at_end):
            _join(lane, at_end, other, main_at_end)
            return True
    return False


def _absent(element: XmlElement, statement: str) -> str:
    return str(element.error(f"{statement}, which is not in the map"))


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


def _join(one: Lane, one_at_end: bool, other: Lane, other_at_end: bool) -> None:
    leaves_one, leaves_other = one.forward == one_at_end, other.forward == other_at_end
    if leaves_one != leaves_other:
        source, target = (one, other) if leaves_one else (other, one)
        if target not in source.successors:
            # Where a road branches part-way along, keeping to it comes first.
            is_own = source.section.road is target.section.road and source.section is not target.section
            for lanes, lane, beside in (
                (source.successors, target, source),
                (target.predecessors, source, target),
            ):
                leaves = is_own and all(each.section.road is not beside.section.road for each in lanes)
                lanes.insert(0 if leaves else len(lanes), lane)
