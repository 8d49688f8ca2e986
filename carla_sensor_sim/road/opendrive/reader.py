"""Reads the roads and lanes of OpenDRIVE 1.4 to 1.8."""

from __future__ import annotations

import dataclasses
import functools
import math

from carla_sensor_sim.geometry.projection import GeoReference
from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.inputs.expressions import literal
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.road.opendrive import attributes
from carla_sensor_sim.road.opendrive.attributes import (
    bounded,
    flag,
    keyword,
    length_of,
    read_cubic,
    read_cubics,
)
from carla_sensor_sim.road.opendrive.cubics import SAME_S, Records
from carla_sensor_sim.road.opendrive.curves import Arc, CubicCurve, CurveShape, Geometry, Spiral
from carla_sensor_sim.road.opendrive.lane_types import (
    LaneChange,
    LaneMarking,
    LaneMarkingColor,
    LaneMarkingType,
    LaneType,
)
from carla_sensor_sim.road.opendrive.limits import check_totals
from carla_sensor_sim.road.opendrive.links import LaneLinks, branchings, link_lanes, named
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Id, Lane, Network, Road, Section, as_id
from carla_sensor_sim.road.opendrive.relief import read_relief

_LANE_TYPES = {name.lower(): kind for name, kind in LaneType.__members__.items() if name != "Any"} | {
    "walking": LaneType.Sidewalk,
    "connectingramp": LaneType.Driving,
    "sliplane": LaneType.Driving,
    "mwyentry": LaneType.Entry,
    "mwyexit": LaneType.Exit,
    **dict.fromkeys(("bus", "taxi", "hov"), LaneType.Restricted),
}
_KERBED = ("sidewalk", "walking", "curb")
_MARK_TYPES = {name.lower(): kind for name, kind in LaneMarkingType.__members__.items()}
_MARK_COLOURS = {name.lower(): colour for name, colour in LaneMarkingColor.__members__.items()}
# Lane ids increase to the left.
_CROSSINGS = {"increase": LaneChange.Left, "decrease": LaneChange.Right, "none": LaneChange.NONE}
_SHAPES = ("line", "arc", "spiral", "poly3", "paramPoly3")
_NO_LENGTH = 1e-9
_NEWEST_MINOR_VERSION = 8


def read_network(root: XmlElement) -> Network:
    if root.tag != "OpenDRIVE":
        raise root.error("not an OpenDRIVE map, which starts with <OpenDRIVE>")
    check_totals(root)
    roads: dict[Id, Road] = {}
    links: LaneLinks = {}
    warnings = _version_warnings(root)
    lane_length = 0.0
    for element in root.find_all("road"):
        road = _read_road(element, links)
        if road.id in roads:
            raise element.error(f"id {quoted(str(road.id))} is already used on line {roads[road.id].line}")
        roads[road.id] = road
        if min(road.length, sum(map(length_of, element.find_all("planView/geometry")))) <= _NO_LENGTH:
            warnings.append(str(element.error(f"{named('road', road.id)} has no length")))
        lane_length += sum(lane.length for section in road.sections for lane in section.lanes)
        if lane_length > attributes.MAX_TOTAL_LANE_LENGTH:
            limit = attributes.MAX_TOTAL_LANE_LENGTH / 1000
            raise element.error(f"the map's lanes add up to more than the limit of {limit:g} km")
    if not roads:
        raise root.error("has no <road>")
    for road_id, s in sorted(branchings(root), key=lambda place: place[1]):
        if road_id in roads:
            _divide(roads[road_id], s, links)
    warnings += link_lanes(root, roads, links)
    return Network(root.source, roads, _read_geo_reference(root), tuple(warnings))


def _version_warnings(root: XmlElement) -> list[str]:
    """A later version is read as far as it is understood, since most of its maps use nothing new."""
    for header in root.find_all("header"):
        major, minor = (literal(header.string(name, "")) for name in ("revMajor", "revMinor"))
        if isinstance(major, int) and isinstance(minor, int) and (major, minor) > (1, _NEWEST_MINOR_VERSION):
            cause = f"this release knows OpenDRIVE up to 1.{_NEWEST_MINOR_VERSION}"
            return [str(header.error(f"{cause}, and ignores what is new in {major}.{minor}"))]
    return []


def _read_geo_reference(root: XmlElement) -> GeoReference:
    proj = next((element.text.strip() for element in root.find_all("header/geoReference")), "")
    for offset in root.find_all("header/offset"):
        x, y, z, heading = (offset.number(name, 0.0) for name in ("x", "y", "z", "hdg"))
        return GeoReference(proj, (x, y, z, heading))
    return GeoReference(proj)


def _read_road(element: XmlElement, links: LaneLinks) -> Road:
    plan, plan_end = _read_plan(element.require("planView"))
    length = length_of(element, plan_end)
    elevations = element.find_all("elevationProfile/elevation")
    banks = element.find_all("lateralProfile/superelevation")
    road = Road(
        id=as_id(element.string("id")),
        line=element.line,
        length=length,
        junction_id=as_id(element.string("junction", "").strip() or NO_JUNCTION),
        right_hand_traffic=keyword(element, "rule", ("rht", "lht"), "rht") == "rht",
        plan=plan,
        elevation=read_cubics(elevations, "s", 0.0, length, attributes.MAX_ELEVATION),
        superelevation=read_cubics(banks, "s", 0.0, length, math.pi, zero_first=True),
        relief=read_relief(element, length),
        speed_limits=Records(
            (kind.number("s", 0.0), attributes.read_speed(kind.find("speed")))
            for kind in element.find_all("type")
        ),
    )
    _read_sections(element.require("lanes"), road, links)
    return road


def _read_plan(plan_view: XmlElement) -> tuple[Records[Geometry], float]:
    """The reference line, and the s at which it ends."""
    plan_view.require("geometry")
    pieces: list[tuple[float, Geometry]] = []
    end = 0.0
    for element in plan_view.find_all("geometry"):
        start, length = bounded(element, "s", attributes.MAX_ROAD_LENGTH, end), length_of(element)
        x, y = (bounded(element, name, attributes.MAX_COORDINATE) for name in "xy")
        heading = bounded(element, "hdg", attributes.MAX_COORDINATE)
        if length > _NO_LENGTH or not pieces:
            pieces.append((start, Geometry(x, y, heading, length, _read_shape(element, length))))
        end = max(end, start + length)
    return Records(pieces), end


def _read_shape(geometry: XmlElement, length: float) -> CurveShape:
    element = next((child for child in geometry.children if child.tag in _SHAPES), None)
    if element is None:
        found = f"has <{geometry.children[0].tag}>" if geometry.children else "is empty"
        raise geometry.error(f"{found}; expected one of {', '.join(_SHAPES)}")
    if element.tag == "line" or length <= _NO_LENGTH:
        return Arc(0.0)
    if element.tag in ("arc", "spiral"):
        names = ("curvature", "curvature") if element.tag == "arc" else ("curvStart", "curvEnd")
        start, end = (element.number(name) for name in names)
        if max(abs(start), abs(end)) * length > attributes.MAX_TURN_RAD:
            raise element.error(
                f"curvature times length is beyond the limit of {attributes.MAX_TURN_RAD:g} rad"
            )
        return Arc(start) if start == end else Spiral(start, end, length)
    if element.tag == "poly3":
        attributes.check_reach(element, read_cubic(element), length, attributes.MAX_COORDINATE)
        return CubicCurve.of_graph(read_cubic(element), length)
    by_length = keyword(element, "pRange", ("arclength", "normalized"), "normalized") == "arclength"
    curve = CubicCurve(
        read_cubic(element, "U"), read_cubic(element, "V"), length if by_length else 1.0, length
    )
    for cubic in (curve.u, curve.v):
        attributes.check_reach(element, cubic, curve.last_parameter, attributes.MAX_COORDINATE)
    true_length = curve.true_length
    if abs(true_length - length) > 1 + 0.5 * length:
        raise element.error(f"is {true_length:g} m long, but its <geometry> says {length:g}; check 'pRange'")
    return curve


def _read_sections(lanes: XmlElement, road: Road, links: LaneLinks) -> None:
    lanes.require("laneSection")
    offsets = lanes.find_all("laneOffset")
    offset = read_cubics(offsets, "s", 0.0, road.length, attributes.MAX_WIDTH, zero_first=True)
    elements = sorted(lanes.find_all("laneSection"), key=lambda element: element.number("s", 0.0))
    starts = [0.0] + [min(max(element.number("s", 0.0), 0.0), road.length) for element in elements[1:]]
    for element, start, end in zip(elements, starts, [*starts[1:], road.length], strict=True):
        marks = _read_marks(element.find_all("center/lane/roadMark"), start)
        section = Section(road, len(road.sections), start, end, offset.within(start, end), marks)
        section.left = _read_side(element, "left", section, links)
        section.right = _read_side(element, "right", section, links)
        section.has_level_lanes = any(lane.is_level for lane in section.lanes)
        if road.sections and flag(element, "singleSide") and not marks:
            section.centre_marks = road.sections[-1].centre_marks
        road.sections.append(section)


def _divide(road: Road, s: float, links: LaneLinks) -> None:
    """Ends a section where a virtual junction branches off, since lanes are joined only at their ends."""
    before = road.section_at(s)
    if not before.start + SAME_S < s < before.end - SAME_S:
        return
    after = dataclasses.replace(before, start=s)
    before.end = s
    after.left, after.right = (
        [_continued(lane, after, links) for lane in side] for side in (before.left, before.right)
    )
    road.sections.insert(before.index + 1, after)
    for section in road.sections[before.index + 1 :]:
        section.index += 1


def _read_side(parent: XmlElement, side: str, section: Section, links: LaneLinks) -> list[Lane]:
    elements = parent.find_all(f"{side}/lane")
    if not elements and section.index and flag(parent, "singleSide"):
        return [_continued(lane, section, links) for lane in getattr(section.road.sections[-1], side)]
    if len(elements) > attributes.MAX_LANES_A_SIDE:
        raise parent.error(f"more lanes on the {side} than the limit of {attributes.MAX_LANES_A_SIDE}")
    lanes: dict[int, Lane] = {}
    for element in elements:
        lane = _read_lane(element, section)
        if lane.id == 0 or (lane.id > 0) != (side == "left"):
            sign = "positive" if side == "left" else "negative"
            raise element.error(f"a lane on the {side} needs a {sign} id, not {lane.id}")
        if lane.id in lanes:
            raise element.error(f"id {lane.id} is used twice in this lane section")
        lanes[lane.id] = lane
        for at_end, path in ((False, "link/predecessor"), (True, "link/successor")):
            links[lane, at_end] = [link.integer("id") for link in element.find_all(path)]
    return [lanes[lane_id] for lane_id in sorted(lanes, key=abs)]


def _continued(lane: Lane, section: Section, links: LaneLinks) -> Lane:
    """The lane carried on through a section that does not change it."""
    onward = dataclasses.replace(lane, section=section, successors=[], predecessors=[])
    links[onward, True], links[lane, True] = links[lane, True], [lane.id]
    return onward


def _read_lane(element: XmlElement, section: Section) -> Lane:
    lane_id, kind = element.integer("id"), element.string("type", "none").strip().lower()
    start, limit = section.start, attributes.MAX_WIDTH
    width = read_cubics(element.find_all("width"), "sOffset", start, section.end, limit)
    border = read_cubics(element.find_all("border"), "sOffset", start, section.end, limit)
    lane_type = _LANE_TYPES.get(kind, LaneType.NONE)
    if lane_type is LaneType.Driving and not (width or border):
        raise element.error(f"driving lane {lane_id} has no <width> and no <border>")
    is_reversed = element.string("direction", "") == "reversed"
    return Lane(
        section=section,
        id=lane_id,
        type=lane_type,
        is_kerbed=kind in _KERBED,
        is_level=flag(element, "level"),
        forward=((lane_id < 0) == section.road.right_hand_traffic) != is_reversed,
        width=width,
        border=border,
        heights=Records(
            (
                start + height.number("sOffset", 0.0),
                (bounded(height, "inner", limit, 0.0), bounded(height, "outer", limit, 0.0)),
            )
            for height in element.find_all("height")
        ),
        marks=_read_marks(element.find_all("roadMark"), start),
        speed_limits=Records(
            (start + speed.number("sOffset", 0.0), attributes.read_speed(speed))
            for speed in element.find_all("speed")
        ),
    )


def _read_marks(elements: list[XmlElement], start: float) -> Records[LaneMarking]:
    return Records(
        (
            start + element.number("sOffset", 0.0),
            _marking(
                element.string("type", "none"),
                element.string("color", "other"),
                element.string("laneChange", "both"),
                element.number("width", 0.0),
            ),
        )
        for element in elements
    )


@functools.lru_cache(64)
def _marking(kind: str, colour: str, crossing: str, width: float) -> LaneMarking:
    """A town has thousands of marks, of a few kinds."""
    kind, colour, crossing = (word.replace(" ", "").lower() for word in (kind, colour, crossing))
    return LaneMarking(
        _MARK_TYPES.get(kind, LaneMarkingType.Other),
        _MARK_COLOURS.get(colour, LaneMarkingColor.Other),
        _CROSSINGS.get(crossing, LaneChange.Both),
        width,
    )
