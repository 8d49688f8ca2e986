"""Lidar, radar and event-camera records as ``sensor_msgs/PointCloud2``."""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.messages import rep103
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.ros_messages.fields import Fields, StandardMessage
from carla_sensor_sim.wire.images import DvsEvents
from carla_sensor_sim.wire.lidar import LidarScan, SemanticLidarScan
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.wire.radar import RadarScan
from carla_sensor_sim.wire.record import Record
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint

_LIDAR_POINT = np.dtype([(name, "<f4") for name in ("x", "y", "z", "intensity")])
_RADAR_POINT = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "velocity", "azimuth", "altitude", "depth")]
)
_EVENT_POINT = np.dtype([("x", "<u2"), ("y", "<u2"), ("t", "<f8"), ("pol", "i1")])
POINT_FIELD_TYPES = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 8: "<f8"}
_TYPE_NUMBERS = {np.dtype(name): number for number, name in POINT_FIELD_TYPES.items()}


def cloud_messages(blueprint: ActorBlueprint, road_map: Map) -> list[StandardMessage]:
    return [StandardMessage("/point_cloud", "sensor_msgs/PointCloud2", _cloud)]


def _points(record: Record) -> np.ndarray:
    match record:
        case LidarScan():
            return rep103.points_to_ros(record.points.reshape(-1).view(_LIDAR_POINT))
        case SemanticLidarScan():
            return rep103.points_to_ros(record.points)
        case RadarScan():  # The two angles keep CARLA's signs, as in its own ROS interface.
            points = np.empty(len(record), _RADAR_POINT)
            points["x"], points["y"], points["z"] = record.points().T
            for name in ("velocity", "azimuth", "altitude", "depth"):
                points[name] = record.detections[name]
            return rep103.points_to_ros(points)
        case DvsEvents():
            return record.array.astype(_EVENT_POINT)
    raise ValueError(f"a {type(record).__name__} has no points")


def _cloud(measurement: SensorMeasurement, header: Fields) -> Fields:
    return point_cloud(_points(measurement.record), header)


def point_cloud(points: np.ndarray, header: Fields) -> Fields:
    """The cloud has the fields of the structured array."""
    fields = [
        Fields("sensor_msgs/PointField", name=name, offset=offset, datatype=_TYPE_NUMBERS[kind], count=1)
        for name, (kind, offset, *_) in (points.dtype.fields or {}).items()
    ]
    return Fields(
        "sensor_msgs/PointCloud2",
        header=header,
        height=1,
        width=len(points),
        fields=fields,
        is_bigendian=False,
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=points.tobytes(),
        is_dense=True,
    )
