"""Roads, lane sections and lanes, and where they lie.

s runs along a road's reference line and t to its left. Points come out in CARLA's frame: this is the
one module that negates OpenDRIVE's y.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from carla_sensor_sim.geometry.projection import GeoReference
from carla_sensor_sim.geometry.shared import Shared
from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.road.opendrive.cubics import Cubics, Records
from carla_sensor_sim.road.opendrive.curves import CurvePoint, Geometry
from carla_sensor_sim.road.opendrive.lane_types import LaneMarking, LaneType
from carla_sensor_sim.road.opendrive.relief import Relief

Id = int | str
"""A whole number as in CARLA, or the text of an id that is not one."""
Point = tuple[float, float, float]
NO_JUNCTION = -1


def as_id(name: Id) -> Id:
    text = str(name).strip()
    digits = text.removeprefix("-")
    return int(text) if digits.isdecimal() and len(digits) < 20 and str(int(text)) == text else text


@dataclass(eq=False, repr=False, slots=True)
class Road(Shared):
    """One ``<road>``: its reference line, its profiles and its lane sections."""

    id: Id
    line: int
    length: float
    junction_id: Id
    right_hand_traffic: bool
    plan: Records[Geometry]
    elevation: Cubics
    superelevation: Cubics
    relief: Relief | None
    speed_limits: Records[float | None]
    sections: list[Section] = field(default_factory=list)

    def reference(self, s: float) -> CurvePoint:
        index = self.plan.index_at(s)
        return self.plan.records[index].at(s - self.plan.starts[index])

    def section_at(self, s: float) -> Section:
        return self.sections[bisect_right(self.sections, s, 1, key=lambda section: section.start) - 1]

    def pose(self, s: float, t: float) -> Transform:
        """A point of the surface, facing the way in which s grows."""
        return self.section_at(s).pose(s, t, 0.0, forward=True)


@dataclass(eq=False, repr=False, slots=True)
class Section(Shared):
    """A stretch of a road over which its lanes stay the same."""

    road: Road
    index: int
    start: float
    end: float
    offset: Cubics
    centre_marks: Records[LaneMarking]
    left: list[Lane] = field(default_factory=list)
    """From the centre outwards, as is `right`."""
    right: list[Lane] = field(default_factory=list)
    has_level_lanes: bool = False

    @property
    def lanes(self) -> list[Lane]:
        """In the order of growing t."""
        return self.right[::-1] + self.left

    def lane(self, lane_id: int) -> Lane | None:
        return next((lane for lane in (self.left if lane_id > 0 else self.right) if lane.id == lane_id), None)

    def borders(self, s: float) -> list[float]:
        """The t of each border, growing: ``lanes[i]`` lies between borders i and i + 1."""
        centre = self.offset.at(s)
        borders = [centre[0]]
        for side in (self.right, self.left):
            borders.reverse()
            border = centre
            for lane in side:
                border = lane.outer_border(s, border, centre)
                borders.append(border[0])
        return borders

    def points(self, s: float, offsets: list[float]) -> list[Point]:
        """The surface at several values of t, without the height of raised lanes."""
        x, y, heading, _ = self.road.reference(s)
        z, bank = self.road.elevation.at(s)[0], self.road.superelevation.at(s)[0]
        cosine, sine = math.cos(heading), math.sin(heading)
        if not (bank or self.road.relief):
            return [(x - t * sine, 0.0 - y - t * cosine, z) for t in offsets]
        across = (self._banked(s, t, bank) for t in offsets)
        return [(x - left * sine, 0.0 - y - left * cosine, z + rise) for left, rise, *_ in across]

    def frame_at(self, s: float, t: float, t_slope: float) -> tuple[Point, Point, Point]:
        """A point of the line t(s), its derivative by s, and the unit vector across it to the left."""
        x, y, heading, curvature = self.road.reference(s)
        (z, climb), (bank, bank_slope) = self.road.elevation.at(s), self.road.superelevation.at(s)
        cosine, sine = math.cos(heading), math.sin(heading)
        is_plain = not (bank or self.road.relief)
        left, rise, tilt, lift, slope = (t, 0.0, 0.0, 0.0, 0.0) if is_plain else self._banked(s, t, bank)
        flat, steep = math.cos(tilt), math.sin(tilt)
        # A lane beyond the centre of a tight bend would run backwards; it keeps the road's direction.
        ahead = abs(1 - curvature * left) or 1e-9
        aside = t_slope * flat - rise * bank_slope
        upward = climb + t_slope * steep + left * bank_slope
        if lift or slope:
            lift += slope * t_slope
            aside, upward = aside - lift * math.sin(bank), upward + lift * math.cos(bank)
            flat, steep = math.cos(tilt + math.atan(slope)), math.sin(tilt + math.atan(slope))
        return (
            (x - left * sine, 0.0 - y - left * cosine, z + rise),
            (ahead * cosine - aside * sine, -ahead * sine - aside * cosine, upward),
            (-flat * sine, -flat * cosine, steep),
        )

    def pose(self, s: float, t: float, t_slope: float, forward: bool) -> Transform:
        point, (x, y, z), (left_x, left_y, left_z) = self.frame_at(s, t, t_slope)
        sign, level = (1 if forward else -1), math.sqrt(x * x + y * y)
        speed = math.sqrt(level * level + z * z)
        # The left vector, resolved on the left and up axes of the same pose without roll.
        leftward = (left_x * y - left_y * x) / level
        upward = (left_z * level - (left_x * x + left_y * y) * z / level) / speed
        angles = (
            math.atan2(sign * z, level),
            math.atan2(sign * y + 0.0, sign * x),
            math.atan2(upward, leftward),
        )
        pitch, yaw, roll = map(math.degrees, angles)
        return Transform(Location(*point), Rotation(pitch + 0.0, yaw + 0.0, sign * roll + 0.0))

    def _banked(self, s: float, t: float, bank: float) -> tuple[float, float, float, float, float]:
        """Where t lies, to the left and up. Then the bank there, and the relief's slopes by s and by t.

        Level lanes stay flat.
        """
        tilted = t
        if self.has_level_lanes:
            for side, nearer in ((self.left, min), (self.right, max)):
                if level := next((lane for lane in side if lane.is_level), None):
                    tilted = nearer(tilted, level.span(s)[0])
        height, lift, slope = self.road.relief.at(s, tilted) if self.road.relief else (0.0, 0.0, 0.0)
        cosine, sine = math.cos(bank), math.sin(bank)
        left, rise = tilted * cosine - height * sine + (t - tilted), tilted * sine + height * cosine
        return (left, rise, bank, lift, slope) if tilted == t else (left, rise, 0.0, lift, 0.0)


@dataclass(eq=False, repr=False, slots=True)
class Lane(Shared):
    """One lane within one lane section."""

    section: Section
    id: int
    type: LaneType
    is_kerbed: bool
    is_level: bool
    forward: bool
    """Whether its traffic goes the way in which s grows."""
    width: Cubics
    border: Cubics
    """The t of the outer border, for a lane that has no width records."""
    heights: Records[tuple[float, float]]
    """Above the road, at the inner and at the outer border."""
    marks: Records[LaneMarking]
    """On the outer border, with left and right as seen the way in which s grows."""
    speed_limits: Records[float | None]
    successors: list[Lane] = field(default_factory=list)
    """In the direction of travel, as are `predecessors`."""
    predecessors: list[Lane] = field(default_factory=list)

    @property
    def length(self) -> float:
        return self.section.end - self.section.start

    @property
    def entry_s(self) -> float:
        return self.section.start if self.forward else self.section.end

    @property
    def exit_s(self) -> float:
        return self.section.end if self.forward else self.section.start

    def onward_in_road(self, ahead: bool) -> Lane | None:
        """The lane that carries this one on in the road's next section, ahead or behind."""
        index = self.section.index + (1 if self.forward == ahead else -1)
        for lane in self.successors if ahead else self.predecessors:
            if lane.section.road is self.section.road and lane.section.index == index:
                return lane
        return None

    def outer_border(
        self, s: float, inner: tuple[float, float], centre: tuple[float, float]
    ) -> tuple[float, float]:
        """t and its slope, given those of the inner border and of the section's centre."""
        side = 1 if self.id > 0 else -1
        if self.width.starts:
            width, slope = self.width.at(s)
            return (inner[0] + side * width, inner[1] + side * slope) if width >= 0 else inner
        reach, slope = self.border.at(s)
        sign = side if reach >= 0 else -side  # Tools write a right-hand border with either sign.
        outer = centre[0] + sign * reach, centre[1] + sign * slope
        return outer if side * (outer[0] - inner[0]) >= 0 else inner

    def span(self, s: float) -> tuple[float, float, float]:
        """The t of the inner and of the outer border, and the slope of their mean."""
        inner = outer = centre = self.section.offset.at(s)
        for lane in self.section.left if self.id > 0 else self.section.right:
            inner, outer = outer, lane.outer_border(s, outer, centre)
            if lane is self:
                break
        return inner[0], outer[0], 0.5 * (inner[1] + outer[1])

    def frame_at(self, s: float) -> tuple[Point, Point, Point]:
        """`Section.frame_at` of the lane's centre."""
        inner, outer, slope = self.span(s)
        return self.section.frame_at(s, 0.5 * (inner + outer), slope)

    def pose(self, s: float) -> Transform:
        inner, outer, slope = self.span(s)
        return self.section.pose(s, 0.5 * (inner + outer), slope, self.forward)


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """All the roads of one OpenDRIVE file."""

    source: str
    roads: dict[Id, Road]
    geo_reference: GeoReference
    warnings: tuple[str, ...]
    """Of what is wrong with the file but leaves it usable. Each names its place."""

    def sections(self) -> Iterator[Section]:
        return (section for road in self.roads.values() for section in road.sections)

    def lanes(self, lane_type: int) -> Iterator[Lane]:
        for section in self.sections():
            yield from (lane for lane in section.right + section.left if lane.type & lane_type)
