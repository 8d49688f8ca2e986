"""Positions, and the routes and trajectories that are made of them."""

from __future__ import annotations

import itertools
import math

from carla_sensor_sim.scenario.engine.positions import (
    GeoPoint,
    LanePoint,
    LanePointNear,
    NearEntity,
    Point,
    Position,
    RoadPoint,
    RoadPointNear,
    Route,
    RoutePoint,
    WorldPoint,
)
from carla_sensor_sim.scenario.engine.trajectories import (
    ClosedTrajectory,
    Clothoid,
    Clothoids,
    Nurbs,
    Polyline,
    Trajectory,
    TrajectoryPoint,
)
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.traffic.paths import MAX_ROUTE_M

_POSITIONS = (
    *("WorldPosition", "LanePosition", "RoadPosition", "RoutePosition", "TrajectoryPosition", "GeoPosition"),
    *("RelativeWorldPosition", "RelativeObjectPosition", "RelativeRoadPosition", "RelativeLanePosition"),
)
_TIGHTEST_CURVATURE = 10.0
_SHORTEST_M = 1e-6
_HIGHEST_ORDER = 20
_FIRST_RELATIVE_BY_DEFAULT = 3
"""The minor version from which an <Orientation> with no type is relative."""
_ON_THE_GROUND = "entities stand on the ground, and tilt with it"


def read_position(holder: Node, context: Context) -> Position:
    node = holder.one_of(*_POSITIONS)
    if node.tag == "WorldPosition":
        left = context.left
        point = WorldPoint(node.number("x"), left * node.number("y"), node.number("z", 0.0))
        _ignore_tilt(node)
        return Position(point, left * node.number("h") if node.has("h") else None, True, node.place)
    heading, is_absolute = None, False
    if orientation := node.child("Orientation"):
        heading = context.left * orientation.number("h", 0.0)
        usual = (
            "relative"
            if context.minor_version >= _FIRST_RELATIVE_BY_DEFAULT or context.has_carla_axes
            else "absolute"
        )
        is_absolute = orientation.choice("type", ("absolute", "relative"), usual) == "absolute"
        _ignore_tilt(orientation)
    return Position(_point(node, context), heading, is_absolute, node.place)


def _ignore_tilt(node: Node) -> None:
    if any([node.number("p", 0.0), node.number("r", 0.0)]):
        node.warn(f"p and r are ignored: {_ON_THE_GROUND}")


def _point(node: Node, context: Context) -> Point:
    if node.tag == "LanePosition":
        lane_id = node.integer("laneId")  # The scenario runner's offset is to the right of the traffic.
        offset = (context.left if lane_id < 0 else 1) * node.number("offset", 0.0)
        return LanePoint(_road_id(node), lane_id, node.number("s"), offset)
    if node.tag == "RoadPosition":
        return RoadPoint(_road_id(node), node.number("s"), context.left * node.number("t"))
    if node.tag == "GeoPosition":
        return _geo_point(node)
    if node.tag == "TrajectoryPosition":
        trajectory = read_trajectory(node.one_of("TrajectoryRef"), context)
        return TrajectoryPoint(trajectory, node.number("s"), node.number("t", 0.0))
    if node.tag == "RoutePosition":
        route = read_route(node.one_of("RouteRef"), context)
        inside = node.one_of("InRoutePosition").one_of(
            "FromLaneCoordinates", "FromRoadCoordinates", "FromCurrentEntity"
        )
        if inside.tag == "FromCurrentEntity":
            return NearEntity(context.entity(inside), 0.0, 0.0, True)
        if inside.tag == "FromRoadCoordinates":
            return RoutePoint(route, inside.number("pathS"), None, inside.number("t"), context.aligns_routes)
        lane, offset = inside.integer("laneId"), inside.number("laneOffset", 0.0)
        return RoutePoint(route, inside.number("pathS"), lane, offset, context.aligns_routes)
    entity = context.entity(node)
    if node.tag == "RelativeRoadPosition":
        return RoadPointNear(entity, node.number("ds"), context.left * node.number("dt"))
    if node.tag == "RelativeLanePosition":
        if (along_lane := node.has("dsLane")) and node.has("ds"):
            raise node.error("takes 'ds' or 'dsLane', not both")
        ds = node.number("dsLane" if along_lane else "ds", 0.0)
        # With `ds`, headings count from the way in which s grows. The scenario runner goes by the traffic.
        faces_traffic = along_lane or (context.has_carla_axes and node.child("Orientation") is None)
        lanes, offset = node.integer("dLane"), context.left * node.number("offset", 0.0)
        return LanePointNear(entity, lanes, ds, offset, along_lane, faces_traffic)
    if node.number("dz", 0.0):
        node.warn(f"dz is ignored: {_ON_THE_GROUND}")
    return NearEntity(
        entity, node.number("dx"), context.left * node.number("dy"), node.tag == "RelativeObjectPosition"
    )


def _road_id(node: Node) -> str:
    """A parameter that holds one is often declared as a double."""
    text = node.text("roadId")
    return text.removesuffix(".0") if node.element.string("roadId").lstrip().startswith("$") else text


def _geo_point(node: Node) -> GeoPoint:
    if node.integer("verticalRoadSelection", 0):
        raise node.unsupported("verticalRoadSelection: only 0, the upper road, is supported")
    node.skip("height")
    if node.number("altitude", 0.0):
        node.warn(f"altitude is ignored: {_ON_THE_GROUND}")
    return GeoPoint(_degrees(node, "latitude", 90), _degrees(node, "longitude", 180))


def _degrees(node: Node, name: str, most: float) -> float:
    """Before version 1.2 it was in radians, under the plain name."""
    if node.has(name) and not node.has(f"{name}Deg"):
        return math.degrees(node.number(name, low=-math.radians(most), high=math.radians(most)))
    return node.number(f"{name}Deg", low=-most, high=most)


def read_route(holder: Node, context: Context) -> Route:
    node = context.catalogs.inline_or_entry(holder, "Route")
    stops = []
    for waypoint in node.children("Waypoint"):
        strategies = ("shortest", "fastest", "leastIntersections", "random")
        if waypoint.choice("routeStrategy", strategies, "shortest") != "shortest":
            waypoint.warn("routeStrategy is taken as 'shortest'")
        stops.append(read_position(waypoint.one_of("Position"), context))
    if len(stops) < 2:
        raise node.error("needs at least two <Waypoint>")
    return Route(tuple(stops), node.place, node.flag("closed", False))


def read_trajectory(holder: Node, context: Context) -> Trajectory:
    node = context.catalogs.inline_or_entry(holder, "Trajectory")
    shape = _shape(node.one_of("Shape").one_of("Polyline", "Clothoid", "ClothoidSpline", "Nurbs"), context)
    return ClosedTrajectory(shape, node.place) if node.flag("closed", False) else shape


def _shape(shape: Node, context: Context) -> Polyline | Clothoids | Nurbs:
    if shape.tag == "Nurbs":
        return _nurbs(shape, context)
    if shape.tag == "Polyline":
        vertices = shape.children("Vertex")
        if len(vertices) < 2:
            raise shape.error("needs at least two <Vertex>")
        positions = tuple(read_position(vertex.one_of("Position"), context) for vertex in vertices)
        return Polyline(positions, _times([(vertex, "time") for vertex in vertices]))
    if shape.tag == "Clothoid":
        length, curvature = shape.number("length", low=_SHORTEST_M), shape.number("curvature")
        rate = shape.number("curvaturePrime", shape.number("curvatureDot", 0.0))
        start = read_position(shape.one_of("Position"), context)
        pieces = [Clothoid(start, length, curvature, curvature + rate * length)]
        times = _times([(shape, "startTime"), (shape, "stopTime")])
    else:
        segments = shape.children("ClothoidSplineSegment")
        pieces = [_segment(segment, context) for segment in segments]
        times = _times([*((segment, "timeStart") for segment in segments), (shape, "timeEnd")])
    if not 0 < math.fsum(piece.length for piece in pieces) <= MAX_ROUTE_M:
        raise shape.error(f"must have a length, of at most {MAX_ROUTE_M:g} m")
    if any(
        max(abs(piece.start_curvature), abs(piece.end_curvature)) > _TIGHTEST_CURVATURE for piece in pieces
    ):
        raise shape.error(f"bends more tightly than the limit of {1 / _TIGHTEST_CURVATURE:g} m radius")
    return Clothoids(tuple(pieces), times, shape.place)


def _nurbs(node: Node, context: Context) -> Nurbs:
    order, points = node.integer("order"), node.children("ControlPoint")
    knots = tuple(knot.number("value") for knot in node.children("Knot"))
    if not 2 <= order <= min(len(points), _HIGHEST_ORDER):
        raise node.error(
            f"order: must be from 2 to the number of its points, and at most {_HIGHEST_ORDER}, not {order}"
        )
    if len(knots) != len(points) + order:
        raise node.error(f"needs {len(points) + order} <Knot>, its points plus its order, not {len(knots)}")
    if list(knots) != sorted(knots) or knots[order - 1] == knots[len(points)]:
        raise node.error("the values of its <Knot> must rise")
    return Nurbs(
        order,
        tuple(read_position(point.one_of("Position"), context) for point in points),
        tuple(point.number("weight", 1.0, low=1e-6) for point in points),
        knots,
        _times([(point, "time") for point in points]),
        node.place,
    )


def _segment(node: Node, context: Context) -> Clothoid:
    start = node.child("PositionStart")
    return Clothoid(
        read_position(start, context) if start else None,
        node.number("length", low=_SHORTEST_M),
        node.number("curvatureStart"),
        node.number("curvatureEnd"),
        node.number("hOffset", 0.0),
    )


def _times(attributes: list[tuple[Node, str]]) -> tuple[float, ...] | None:
    """Empty if none is given. None unless all are, none is before the one before it, and time passes."""
    if not any(node.has(name) for node, name in attributes):
        return ()
    times = tuple(node.number(name, math.nan) for node, name in attributes)
    is_in_order = all(earlier <= later for earlier, later in itertools.pairwise(times))
    return times if is_in_order and times[0] < times[-1] else None
