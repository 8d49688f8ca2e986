"""The 48 bytes that CARLA puts before every measurement."""

from __future__ import annotations

import math
import struct

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.wire.kinds import SensorKind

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
