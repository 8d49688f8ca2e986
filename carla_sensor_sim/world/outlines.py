"""True distances between actors, from their boxes as seen from above. Contacts use the same outlines."""

from __future__ import annotations

import math
from typing import NamedTuple

from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.stance import height_reached

Point = tuple[float, float]
_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))


class Pose(NamedTuple):
    """The middle of an actor's box, were the actor upright, and its yaw in radians."""

    x: float
    y: float
    z: float
    yaw: float


def distance_between(a: Actor, b: Actor) -> float:
    """The shortest distance between two outlines, 0 where they overlap.

    Where the two are on different levels, as on a bridge and under it, the clear height counts too.
    """
    a_pose, b_pose = _pose(a), _pose(b)
    nearest, apart = math.inf, False
    for actor, corners in ((a, _corners(b, b_pose, a_pose)), (b, _corners(a, a_pose, b_pose))):
        half = actor.bounding_box.extent
        xs, ys = zip(*corners, strict=True)
        apart |= min(xs) > half.x or max(xs) < -half.x or min(ys) > half.y or max(ys) < -half.y
        for x, y in corners:
            nearest = min(nearest, math.hypot(max(0.0, abs(x) - half.x), max(0.0, abs(y) - half.y)))
    return math.hypot(nearest if apart else 0.0, _clear_height(a, a_pose, b, b_pose))


def gap_ahead(ego: Actor, other: Actor) -> float | None:
    """From the ego's front bumper, along its heading, to the part of the other within the ego's width.

    It is 0 where that part straddles the bumper, and None where none is ahead on the ego's level.
    """
    ego_pose, other_pose, half = _pose(ego), _pose(other), ego.bounding_box.extent
    corners = _corners(other, other_pose, ego_pose)
    reaches = [x for x, y in corners if abs(y) <= half.y]
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        for side in (-half.y, half.y):
            if (y0 < side) != (y1 < side):
                reaches.append(x0 + (x1 - x0) * (side - y0) / (y1 - y0))
    if not reaches or max(reaches) < half.x or _clear_height(ego, ego_pose, other, other_pose) > 0.0:
        return None
    return max(0.0, min(reaches) - half.x)


def _clear_height(a: Actor, a_pose: Pose, b: Actor, b_pose: Pose) -> float:
    """0 for two actors on one road, however it climbs. Otherwise the air between their levels."""
    a_half, b_half = a.bounding_box.extent.z, b.bounding_box.extent.z
    if abs(a_pose.z - b_pose.z) <= a_half + b_half:
        return 0.0
    floor = height_reached(
        a.get_world().rays.ground, a_pose.x, a_pose.y, a_pose.z - a_half, b_pose.x, b_pose.y
    )
    return max(0.0, abs(floor + a_half - b_pose.z) - a_half - b_half)


def _pose(actor: Actor) -> Pose:
    pose = actor.get_transform()
    x, y, z = pose.location
    return Pose(x, y, z + actor.bounding_box.location.z, math.radians(pose.rotation.yaw))


def _corners(actor: Actor, pose: Pose, frame: Pose) -> list[Point]:
    """An actor's corners in turn, ahead of another pose and to the right of it."""
    east, south, half = pose.x - frame.x, pose.y - frame.y, actor.bounding_box.extent
    cos, sin = math.cos(frame.yaw), math.sin(frame.yaw)
    x, y = east * cos + south * sin, south * cos - east * sin
    cos, sin = math.cos(pose.yaw - frame.yaw), math.sin(pose.yaw - frame.yaw)
    return [
        (x + ahead * half.x * cos - right * half.y * sin, y + ahead * half.x * sin + right * half.y * cos)
        for ahead, right in _CORNERS
    ]
