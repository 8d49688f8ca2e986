"""True distances between actors, from their boxes as seen from above. Contacts use the same outlines."""

from __future__ import annotations

import math

from carla_sensor_sim.world.actors import Actor

Point = tuple[float, float]
_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))


def distance_between(a: Actor, b: Actor) -> float:
    """The shortest distance between two outlines, 0 where they overlap.

    Where one box is wholly above the other, as on a bridge, the clear height between them counts too.
    """
    a_pose, b_pose = _pose(a), _pose(b)
    clear = max(0.0, abs(a_pose[2] - b_pose[2]) - a.bounding_box.extent.z - b.bounding_box.extent.z)
    nearest, apart = math.inf, False
    for actor, corners in ((a, _corners(b, b_pose, a_pose)), (b, _corners(a, a_pose, b_pose))):
        half = actor.bounding_box.extent
        xs, ys = zip(*corners, strict=True)
        apart |= min(xs) > half.x or max(xs) < -half.x or min(ys) > half.y or max(ys) < -half.y
        for x, y in corners:
            nearest = min(nearest, math.hypot(max(0.0, abs(x) - half.x), max(0.0, abs(y) - half.y)))
    return math.hypot(nearest if apart else 0.0, clear)


def gap_ahead(ego: Actor, other: Actor) -> float | None:
    """From the ego's front bumper, along its heading, to the part of the other's box within the ego's width.

    It is 0 where that part straddles the bumper, and None where none is ahead or the other is on another level.
    """
    ego_pose, other_pose, half = _pose(ego), _pose(other), ego.bounding_box.extent
    corners = _corners(other, other_pose, ego_pose)
    reaches = [x for x, y in corners if abs(y) <= half.y]
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        for side in (-half.y, half.y):
            if (y0 < side) != (y1 < side):
                reaches.append(x0 + (x1 - x0) * (side - y0) / (y1 - y0))
    if not reaches or max(reaches) < half.x or not _on_one_level(ego, other):
        return None
    return max(0.0, min(reaches) - half.x)


def _on_one_level(ego: Actor, other: Actor) -> bool:
    """Whether one road could join the two: along it, the slope lies about between theirs."""
    offset = _pose(other)[2] - _pose(ego)[2]
    ego_pose, other_pose = ego.get_transform(), other.get_transform()
    run, heading = ego_pose.location.distance_2d(other_pose.location), ego_pose.get_forward_vector()
    slopes = [heading.z]
    if "number_of_wheels" in other.attributes:
        slopes.append(heading.z - heading.dot(other_pose.get_up_vector()))
    else:  # A walker stands upright on any slope.
        slopes += [heading.z - 0.05, heading.z + 0.05]
    # A crest or a dip may lie between them, so allow 2% more.
    slack = ego.bounding_box.extent.z + other.bounding_box.extent.z + 0.02 * run
    return min(slopes) * run - slack <= offset <= max(slopes) * run + slack


def _pose(actor: Actor) -> tuple[float, float, float, float]:
    """The x, y and z of the middle of the box, were the actor upright, and its yaw in radians."""
    pose = actor.get_transform()
    return (
        pose.location.x,
        pose.location.y,
        pose.location.z + actor.bounding_box.location.z,
        math.radians(pose.rotation.yaw),
    )


def _corners(actor: Actor, pose: tuple[float, ...], frame: tuple[float, ...]) -> list[Point]:
    """An actor's corners in turn, ahead of another pose and to the right of it."""
    east, south, half = pose[0] - frame[0], pose[1] - frame[1], actor.bounding_box.extent
    cos, sin = math.cos(frame[3]), math.sin(frame[3])
    x, y = east * cos + south * sin, south * cos - east * sin
    cos, sin = math.cos(pose[3] - frame[3]), math.sin(pose[3] - frame[3])
    return [
        (x + ahead * half.x * cos - right * half.y * sin, y + ahead * half.x * sin + right * half.y * cos)
        for ahead, right in _CORNERS
    ]
