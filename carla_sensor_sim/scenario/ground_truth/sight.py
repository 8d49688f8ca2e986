"""Whether any of the ego's sensors has a clear line to an actor, within its field of view and its range."""

from __future__ import annotations

import dataclasses
import itertools
import math

import numpy as np

from carla_sensor_sim.geometry.transform import transform_points
from carla_sensor_sim.sensors.attributes import read_attributes
from carla_sensor_sim.sensors.cameras.wide_lens import WideLens
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.world_rays import WorldRays, carrier

_BOX_POINTS = np.array(list(itertools.product(np.linspace(-0.95, 0.95, 7), repeat=3)))
_GIVING_TRUTH = (
    *("semantic", "instance", "depth", "normals", "optical_flow"),
    *("other.obstacle", "other.collision", "other.lane_invasion"),
)


def sensors_of(ego: Actor) -> list[Actor]:
    actors = ego.get_world().get_actors()
    return [actor for actor in actors if actor.type_id.startswith("sensor.") and carrier(actor) is ego]


def gives_ground_truth(sensor: Actor) -> bool:
    """It reports labels, identities or exact geometry, which no real sensor could."""
    return any(word in sensor.type_id for word in _GIVING_TRUTH)


def is_in_sight(actor: Actor, sensors: list[Actor]) -> bool:
    """Any part of the actor counts, however few rays or pixels would fall on it."""
    box, rays = actor.bounding_box, WorldRays(actor.get_world())
    local = _BOX_POINTS * tuple(box.extent) + tuple(box.location)
    aims = transform_points(actor.get_transform().matrix(), local)
    for sensor in sensors:
        pose = sensor.get_transform().matrix()
        directions = _covered(sensor, (aims - pose[:3, 3]) @ pose[:3, :3]) @ pose[:3, :3].T
        reach = float(sensor.attributes.get("range") or sensor.attributes.get("distance") or math.inf)
        if sensor.type_id != "sensor.other.radar":
            reach = min(reach, actor.get_world().environment.visibility_m)
        if len(directions) and actor.id in rays.cast(pose[:3, 3], directions, reach).actor_id:
            return True
    return False


def half_horizontal_fov(sensor: Actor) -> float:
    """How far to either side it looks in its own level plane, in radians, to a quarter of a degree."""
    bearings = np.radians(np.arange(721) / 4 - 1e-6)
    seen = _covered(sensor, np.column_stack([np.cos(bearings), np.sin(bearings), 0 * bearings]))
    return float(np.arctan2(seen[:, 1], seen[:, 0]).max(initial=0.0))


def _covered(sensor: Actor, points: np.ndarray) -> np.ndarray:
    """Those of (N, 3) points in its frame that it looks at. Its attributes tell its kind."""
    (x, y, z), attributes = points.T, sensor.attributes

    def number(name: str) -> float:
        return float(attributes[name])

    def slope(name: str) -> float:
        return max(math.tan(math.radians(number(name)) / 2), 1e-9)

    if "upper_fov" in attributes:
        # A planar lidar's beams pass between the points, so each is moved up or down into the sweep.
        low, high = np.tan(np.radians(sorted((number("lower_fov"), number("upper_fov")))))
        lifted = np.column_stack([x, y, np.clip(z, low * np.hypot(x, y), high * np.hypot(x, y))])
        return lifted[np.degrees(np.abs(np.arctan2(y, x))) <= number("horizontal_fov") / 2]
    if "vertical_fov" in attributes:  # A radar's cone.
        return points[np.hypot(y / slope("horizontal_fov"), z / slope("vertical_fov")) <= x]
    if "camera_model" in attributes:
        return points[_is_in_wide_picture(sensor, points)]
    if "image_size_x" in attributes:
        aspect = number("image_size_y") / number("image_size_x")
        return points[np.maximum(np.abs(y), np.abs(z) / aspect) <= x * slope("fov")]
    if "hit_radius" in attributes:  # The obstacle sensor's swept sphere.
        return points[(x > 0) & (np.hypot(y, z) <= number("hit_radius"))]
    return points if "range" in attributes else points[:0]


def _is_in_wide_picture(sensor: Actor, points: np.ndarray) -> np.ndarray:
    blueprint = sensor.get_world().get_blueprint_library().find(sensor.type_id)
    for field in dataclasses.fields(WideLens):
        blueprint.set_attribute(field.name, sensor.attributes[field.name])
    lens = read_attributes(WideLens, blueprint)
    if lens.equirectangular:
        return np.ones(len(points), bool)
    x, y, z = points.T
    off_axis = np.hypot(y, z) + 1e-12
    angles = np.arctan2(off_axis, x)
    widest = lens.angle_at(math.hypot(*lens.centre) / lens.focal_pixels)
    widest = np.fmin(widest, lens.stated_fov / 2 if lens.fov_mask else math.pi)
    pixels = np.abs(np.vectorize(lens.radius_at)(angles)) * lens.focal_pixels / off_axis
    return (
        (angles <= widest) & (np.abs(y) * pixels <= lens.centre[0]) & (np.abs(z) * pixels <= lens.centre[1])
    )
