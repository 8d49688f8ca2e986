"""A list of objects with their classes: a point cloud for programs, and markers for RViz."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.messages import rep103
from carla_sensor_sim.ros_messages.fields import Fields, header
from carla_sensor_sim.ros_messages.frames import BASE_FRAME
from carla_sensor_sim.ros_messages.markers import CUBE, marker, marker_array
from carla_sensor_sim.ros_messages.point_clouds import point_cloud
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.actors import Actor, BodyActor

OBJECTS_TOPIC, OBJECT_MARKERS_TOPIC = "carla/objects", "carla/objects/markers"
CLASSES = ("unknown", "vehicle", "cyclist", "pedestrian")
_COLOURS = ((0.6, 0.6, 0.6), (0.2, 0.4, 1.0), (1.0, 0.6, 0.0), (0.9, 0.1, 0.2))
_CLASS_OF_LABEL: dict[int, str] = {
    **dict.fromkeys((Label.Car, Label.Truck, Label.Bus, Label.Train, Label.Motorcycle), "vehicle"),
    Label.Bicycle: "cyclist",
    Label.Pedestrians: "pedestrian",
}
# RViz refuses a box with a side of zero.
_LEAST_SIDE_M = 0.1


class ObjectBox(NamedTuple):
    """A box in ``base_link``, by its centre, with its velocity over the ground. The names are the cloud's."""

    x: float
    y: float
    z: float
    vx: float
    vy: float
    yaw: float
    length: float
    width: float
    height: float
    existence: float
    id: int
    class_id: int


_POINT = np.dtype([(name, "<i4" if name.endswith("id") else "<f4") for name in ObjectBox._fields])


def true_objects(ego: Actor, actors: Iterable[Actor]) -> list[ObjectBox]:
    """Every vehicle, walker and prop but the ego, whether or not a sensor could see it."""
    pose = ego.get_transform()

    def box(actor: Actor) -> ObjectBox:
        outline = actor.bounding_box
        place = actor.get_transform().compose(Transform(outline.location, outline.rotation))
        centre = rep103.vector_to_ros(pose.inverse_transform_vector(place.location - pose.location))
        velocity = rep103.vector_to_ros(pose.inverse_transform_vector(actor.get_velocity()))
        ahead = rep103.vector_to_ros(pose.inverse_transform_vector(place.transform_vector(Vector3D(1, 0, 0))))
        kind = next(
            (_CLASS_OF_LABEL[tag] for tag in actor.semantic_tags if tag in _CLASS_OF_LABEL), "unknown"
        )
        length, width, height = map(float, outline.extent * 2)
        yaw = math.atan2(ahead[1], ahead[0])
        return ObjectBox(
            *centre, *velocity[:2], yaw, length, width, height, 1.0, actor.id, CLASSES.index(kind)
        )

    return [box(actor) for actor in actors if isinstance(actor, BodyActor) and actor.id != ego.id]


def object_cloud(time_ns: int, boxes: Sequence[ObjectBox]) -> Fields:
    return point_cloud(np.array(boxes, _POINT), header(time_ns, BASE_FRAME))


def object_markers(time_ns: int, boxes: Sequence[ObjectBox]) -> Fields:
    def cube(box: ObjectBox) -> Fields:
        place = Transform(rep103.location_from_ros(box[:3]), Rotation(yaw=-math.degrees(box.yaw)))
        length, width, height = (
            max(float(side), _LEAST_SIDE_M) for side in (box.length, box.width, box.height)
        )
        colour, name = (*_COLOURS[box.class_id], 0.6), CLASSES[box.class_id]
        return marker(time_ns, BASE_FRAME, CUBE, place, (length, width, height), colour, ns=name, id=box.id)

    return marker_array(map(cube, boxes))
