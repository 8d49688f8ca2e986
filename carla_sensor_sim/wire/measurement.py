"""One measurement of one sensor, held as CARLA's bytes: a header of 48, then the record's."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.wire.encounters import CollisionEvent, LaneInvasionEvent, ObstacleEvent
from carla_sensor_sim.wire.images import DvsEvents, Image, OpticalFlow
from carla_sensor_sim.wire.kinds import SensorKind
from carla_sensor_sim.wire.lidar import LidarScan, SemanticLidarScan
from carla_sensor_sim.wire.navigation import GnssFix, ImuReading
from carla_sensor_sim.wire.pictures import ColorConverter, rgba_picture, save_record
from carla_sensor_sim.wire.radar import RadarScan
from carla_sensor_sim.wire.record import Record, SameRecord
from carla_sensor_sim.wire.registry import record_type
from carla_sensor_sim.wire.v2x.cam import Cams
from carla_sensor_sim.wire.v2x.custom import CustomMessages

_LAYOUT = struct.Struct("<QQd6f")
HEADER_SIZE = _LAYOUT.size


def encode_header(kind: SensorKind, frame: int, timestamp: float, transform: Transform) -> bytes:
    try:
        return _LAYOUT.pack(kind, frame, timestamp, *transform.location, *transform.rotation)
    except (struct.error, OverflowError) as error:
        raise ValueError(f"frame {frame} at {transform} does not fit a header: {error}") from None


def decode_header(header: bytes) -> tuple[SensorKind, int, float, Transform]:
    """The kind, the frame, the time in seconds and the sensor's pose in the world."""
    if len(header) != HEADER_SIZE:
        fault = "truncated" if len(header) < HEADER_SIZE else "oversized"
        raise ValueError(f"{fault}: a measurement's header takes {HEADER_SIZE} bytes, not {len(header)}")
    index, frame, timestamp, *pose = _LAYOUT.unpack(header)
    try:
        kind = SensorKind(index)
    except ValueError:
        raise ValueError(f"the header's sensor index {index} is no known sensor's") from None
    if not 0 <= timestamp < math.inf:
        raise ValueError(f"the header's time must be finite and not negative, not {timestamp}")
    if not all(map(math.isfinite, pose)):
        raise ValueError(f"the header's transform must be finite, not {pose}")
    return kind, frame, timestamp, Transform(Location(*pose[:3]), Rotation(*pose[3:]))


def _record_as(wanted: type[SameRecord]) -> SameRecord:
    """A property, typed as its value."""

    def read(measurement: SensorMeasurement) -> SameRecord:
        if not isinstance(record := measurement.record, wanted):
            raise AttributeError(f"a measurement of kind {measurement.kind.name} holds no {wanted.__name__}")
        return record

    return cast(SameRecord, property(read, doc=wanted.__doc__))


@dataclass(frozen=True)
class SensorMeasurement:
    """Every field is decoded from the bytes, so a receiver sees exactly what the sender saw.

    Bytes that are truncated, oversized or inconsistent are refused with a ValueError.
    """

    header: bytes = field(repr=False)
    raw_data: bytes = field(repr=False)
    """`prefix`, then `records`."""
    sensor_id: int = field(default=0, compare=False)
    """The sensor's actor id, or 0 if unknown: the bytes do not carry it."""
    known_record: Record | None = field(default=None, compare=False, repr=False)
    """For the one record that says more than its bytes do: a lane invasion's."""
    kind: SensorKind = field(init=False, compare=False)
    frame: int = field(init=False, compare=False)
    timestamp: float = field(init=False, compare=False)
    """Simulation time in seconds."""
    _record: Record = field(init=False, compare=False, repr=False)

    # `record` under the name of its type. Its arrays are read-only views of ``raw_data``.
    lidar = _record_as(LidarScan)
    semantic_lidar = _record_as(SemanticLidarScan)
    radar = _record_as(RadarScan)
    pixels = _record_as(Image)
    flow = _record_as(OpticalFlow)
    events = _record_as(DvsEvents)
    imu = _record_as(ImuReading)
    gnss = _record_as(GnssFix)
    collision = _record_as(CollisionEvent)
    obstacle = _record_as(ObstacleEvent)
    lane_invasion = _record_as(LaneInvasionEvent)
    cams = _record_as(Cams)
    custom = _record_as(CustomMessages)

    def __post_init__(self) -> None:
        kind, frame, timestamp, _ = decode_header(self.header)
        record = self.known_record or record_type(kind).from_bytes(self.raw_data)
        vars(self).update(kind=kind, frame=frame, timestamp=timestamp, _record=record)

    def __reduce__(self) -> tuple[Any, ...]:
        # The record's arrays are views of raw_data; pickling them would double the size.
        return type(self), (self.header, self.raw_data, self.sensor_id, self.known_record)

    @classmethod
    def of(
        cls,
        kind: SensorKind,
        frame: int,
        timestamp: float,
        transform: Transform,
        raw_data: bytes,
        sensor_id: int = 0,
    ) -> SensorMeasurement:
        """From a record's ``raw_data``, a ``timestamp`` in seconds, and the sensor's pose in the world."""
        return cls(encode_header(kind, frame, timestamp, transform), raw_data, sensor_id)

    @classmethod
    def from_bytes(cls, buffer: Any, sensor_id: int = 0) -> SensorMeasurement:
        """Decodes a copy of a header and its ``raw_data``: bytes, or any other contiguous buffer."""
        view = memoryview(buffer).cast("B")
        return cls(bytes(view[:HEADER_SIZE]), bytes(view[HEADER_SIZE:]), sensor_id)

    def _with_header(self, header: bytes) -> SensorMeasurement:
        """The same data of the same kind under another header, without decoding it again."""
        twin, (frame, timestamp) = object.__new__(type(self)), _LAYOUT.unpack(header)[1:3]
        vars(twin).update(vars(self), header=header, frame=frame, timestamp=timestamp)
        return twin

    def to_bytes(self) -> bytes:
        """The header, then ``raw_data``: what a raw topic carries."""
        return self.header + self.raw_data

    @property
    def elapsed(self) -> float:
        """Seconds since the world began, which is `timestamp`."""
        return self.timestamp

    @property
    def transform(self) -> Transform:
        """The sensor's pose in the world, in float32's precision. The copy is the caller's to change."""
        _, _, _, x, y, z, pitch, yaw, roll = _LAYOUT.unpack(self.header)
        return Transform(Location(x, y, z), Rotation(pitch, yaw, roll))

    @property
    def prefix(self) -> bytes:
        """The start of ``raw_data``, which CARLA's client keeps from its users."""
        return self.raw_data[: self._record.prefix_size]

    @property
    def records(self) -> memoryview:
        """What CARLA's client calls ``raw_data``."""
        return memoryview(self.raw_data)[self._record.prefix_size :]

    @property
    def record(self) -> Record:
        """The decoded payload, whichever sensor it is from."""
        return self._record

    def image(self, color_converter: ColorConverter | None = None) -> np.ndarray:
        """A camera's picture, as (height, width, 4) uint8 RGBA."""
        return rgba_picture(self._record, color_converter)

    def save_to_disk(self, path: str | Path, color_converter: ColorConverter | None = None) -> Path:
        """Writes a picture as PNG or a point cloud as ASCII PLY, and returns the file's path.

        It adds a missing suffix and makes missing folders. Points are in the sensor's frame. After ``x y z``
        come a lidar's ``I``, a semantic lidar's ``CosAngle ObjIdx ObjTag`` or a radar's ``Velocity``.
        """
        return save_record(self._record, Path(path), color_converter)
