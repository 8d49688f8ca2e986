"""All that differs between the library, which follows commit 1360bb9, and the release that is served."""

from __future__ import annotations

import dataclasses
import struct
from collections.abc import Callable
from typing import Any

from carla_sensor_sim.geometry.projection import GeoReference
from carla_sensor_sim.wire.encounters import ActorRecord, CollisionEvent, ObstacleEvent
from carla_sensor_sim.wire.kinds import SensorKind
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.wire.packed import pack, singles
from carla_sensor_sim.wire.v2x.cam import CAM_SIZE
from carla_sensor_sim.wire.v2x.custom import CUSTOM_SIZE
from carla_sensor_sim.wire.v2x.layout import split_records

VERSION = "0.9.16"

# Any index that the client does not expect ends its process. A lane invasion is made in the client.
STATE_INDEX = 17
INDICES: dict[SensorKind, int] = {
    **{kind: int(kind) for kind in SensorKind if kind < 16 and kind is not SensorKind.LANE_INVASION},
    SensorKind.RGB_FISHEYE: 13,
    SensorKind.DEPTH_FISHEYE: 1,
    SensorKind.INSTANCE_SEGMENTATION_FISHEYE: 15,
    SensorKind.SEMANTIC_SEGMENTATION_FISHEYE: 14,
    SensorKind.HSS_LIDAR: 11,
    SensorKind.V2X: 20,
    SensorKind.V2X_CUSTOM: 21,
}
FIRST_ATTRIBUTE_TYPE = 1

_LIDAR = {"channels": "32", "range": "10.0", "points_per_second": "56000", "rotation_frequency": "10.0"}
DEFAULTS = {
    "sensor.lidar.ray_cast": _LIDAR,
    "sensor.lidar.ray_cast_semantic": _LIDAR,
    "sensor.camera.rgb": {"shading": "natural"},
    "sensor.camera.rgb_fisheye": {"shading": "natural"},
    "sensor.camera.dvs": {"shading": "natural"},
}
ABSENT_ATTRIBUTES = {"use_ray_tracing", "post_process_profile", "channel_id", "length", "width", "height"}
ABSENT_PROPS = {
    f"static.prop.{name}"
    for name in (
        *("box", "signgantry", "trenchplate", "dumpster"),
        *("recyclecardboard", "recycleglass", "recycleorganic", "recycleplastic"),
    )
}
WITH_POST_PROCESSING = {"sensor.camera.rgb", "sensor.camera.dvs"}

_DEFAULT_ORIGIN = 42.0, 2.0
_SPHERE = "+proj=tmerc +k=0.9996 +a=6378137 +f=0"
_INDEX = struct.Struct("<Q")


def geo_reference(of_map: GeoReference) -> GeoReference:
    """With raw fixes in the client's one projection, which takes nothing from the map but its origin."""
    terms = dict(term.partition("=")[::2] for term in of_map.proj.split())
    try:
        latitude, longitude = float(terms["+lat_0"]), float(terms["+lon_0"])
    except (KeyError, ValueError):
        latitude, longitude = _DEFAULT_ORIGIN
    return dataclasses.replace(of_map, raw_proj=f"{_SPHERE} +lat_0={latitude!r} +lon_0={longitude!r}")


def message_parts(measurement: SensorMeasurement, describe: Callable[[ActorRecord], Any]) -> list[bytes]:
    """A measurement as the client decodes it. ``describe`` gives the fields of an event's actor."""
    record, payload = measurement.record, measurement.raw_data
    if isinstance(record, CollisionEvent):
        payload = pack([describe(record.actor), describe(record.other_actor), singles(record.normal_impulse)])
    elif isinstance(record, ObstacleEvent):
        payload = pack([describe(record.actor), describe(record.other_actor), record.distance])
    elif measurement.kind is SensorKind.V2X:
        payload = b"".join(map(_cam, split_records(payload, CAM_SIZE, "CAM records")))
    elif measurement.kind is SensorKind.V2X_CUSTOM:
        payload = b"".join(map(_custom, split_records(payload, CUSTOM_SIZE, "custom V2X records")))
    return [_INDEX.pack(INDICES[measurement.kind]), measurement.header[_INDEX.size :], payload]


def _cam(record: bytes) -> bytes:
    """464 bytes. The zones and the path are each a count and a C++ vector's pointers, which must be zero."""
    return record[:376] + bytes(32) + record[1536:1560] + bytes(32)


def _custom(record: bytes) -> bytes:
    """A C string in place of a length and bytes."""
    return record[:32] + record[33:] + b"\0"
