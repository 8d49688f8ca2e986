"""The packets of CARLA's log format. Lengths are in centimetres, and a rotation is roll, pitch and yaw."""

from __future__ import annotations

import enum
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from carla_sensor_sim.inputs.errors import InputError

VERSION = 2
MAGIC = "CARLA_RECORDER"
CENTIMETRES = 100.0
NO_ACTOR = 2**32 - 1
"""The other party of a collision with the map."""
MAX_COUNT = 2**16 - 1
"""Of the records in a packet, and of the bytes in a text."""
PACKET_HEAD = struct.Struct("<BI")
FRAME = struct.Struct("<Qdd")
"""Its number from 1, the seconds until the next frame or -1, and the seconds since the first."""


class PacketKind(enum.IntEnum):
    """Those that are read and written here. CARLA has more, for bones, doors and wheels."""

    FRAME_START = 0
    FRAME_END = 1
    CREATIONS = 2
    DESTRUCTIONS = 3
    PARENTS = 4
    COLLISIONS = 5
    POSES = 6
    TRAFFIC_LIGHTS = 7
    CONTROLS = 8
    WALKERS = 9
    VEHICLE_LIGHTS = 10
    STREET_LAMPS = 11
    VELOCITIES = 12
    BOXES = 13
    PLATFORM_TIME = 14
    PHYSICS = 15
    LIGHT_TIMES = 16
    TRIGGER_VOLUMES = 17


class ActorClass(enum.IntEnum):
    """What a log says an actor is."""

    OTHER = 0
    VEHICLE = 1
    WALKER = 2
    TRAFFIC_LIGHT = 3
    TRAFFIC_SIGN = 4
    SENSOR = 5


def _table(*fields: tuple[Any, ...]) -> np.dtype:
    return np.dtype([("id", "<u4"), *fields])


_BOX = _table(("middle", "<f4", 3), ("extent", "<f4", 3))
TABLES = {
    PacketKind.DESTRUCTIONS: _table(),
    PacketKind.PARENTS: _table(("parent", "<u4")),
    PacketKind.COLLISIONS: _table(("actors", "<u4", 2), ("heroes", "u1", 2)),
    PacketKind.POSES: _table(("location", "<f4", 3), ("rotation", "<f4", 3)),
    PacketKind.TRAFFIC_LIGHTS: _table(("frozen", "u1"), ("elapsed", "<f4"), ("state", "u1")),
    PacketKind.CONTROLS: _table(
        ("steer", "<f4"), ("throttle", "<f4"), ("brake", "<f4"), ("hand_brake", "u1"), ("gear", "<i4")
    ),
    PacketKind.WALKERS: _table(("speed", "<f4")),
    PacketKind.VEHICLE_LIGHTS: _table(("bits", "<u4")),
    PacketKind.STREET_LAMPS: _table(("intensity", "<f4"), ("color", "<f4", 4), ("on", "u1"), ("group", "u1")),
    PacketKind.VELOCITIES: _table(("linear", "<f4", 3), ("angular", "<f4", 3)),  # m/s and deg/s.
    PacketKind.BOXES: _BOX,
    PacketKind.LIGHT_TIMES: _table(("seconds", "<f4", 3)),  # Green, yellow and red.
    PacketKind.TRIGGER_VOLUMES: _BOX,
}
"""The packets that hold a count, and then records of one size."""

_ENGINE = "5f?7f"
_LIST_WIDTHS = (2, 3, 2, 12)


class Creation(NamedTuple):
    """An actor's first appearance. The pose of one that has a parent is in the parent's frame."""

    id: int
    actor_class: int
    pose: Sequence[float]
    uid: int
    type_id: str
    attributes: Sequence[tuple[int, str, str]]
    """The type, name and value of each."""

    @property
    def values(self) -> dict[str, str]:
        return {name: value for _, name, value in self.attributes}


class PhysicsRecord(NamedTuple):
    """A vehicle's physics control."""

    id: int
    engine: Sequence[float]
    """Top speed, inertia, three dampings, automatic, clutch, final ratio, mass, drag, and centre of mass."""
    lists: Sequence[Sequence[Sequence[float]]]
    """The rows of the torque curve, the gears, the steering curve and the wheels."""


def packet(kind: PacketKind, payload: bytes = b"") -> bytes:
    return PACKET_HEAD.pack(kind, len(payload)) + payload


def table_packet(kind: PacketKind, *columns: Any) -> bytes:
    """``columns`` are in the order of the fields in `TABLES`."""
    rows = np.empty(len(columns[0]), TABLES[kind])
    for name, column in zip(rows.dtype.names or (), columns if len(rows) else (), strict=False):
        rows[name] = column
    return packet(kind, _count(rows) + rows.tobytes())


def creations_packet(creations: Sequence[Creation]) -> bytes:
    parts = [_count(creations)]
    for each in creations:
        parts += [struct.pack("<IB6fI", each.id, each.actor_class, *each.pose, each.uid)]
        parts += [_text(each.type_id), _count(each.attributes)]
        parts += [bytes([kind]) + _text(name) + _text(value) for kind, name, value in each.attributes]
    return packet(PacketKind.CREATIONS, b"".join(parts))


def physics_packet(records: Sequence[PhysicsRecord]) -> bytes:
    parts = [_count(records)]
    for each in records:
        parts.append(struct.pack(f"<I{_ENGINE}", each.id, *each.engine))
        parts += [struct.pack("<I", len(rows)) + np.array(rows, "<f4").tobytes() for rows in each.lists]
    return packet(PacketKind.PHYSICS, b"".join(parts))


def file_header(map_name: str, unix_time: int) -> bytes:
    return struct.pack("<H", VERSION) + _text(MAGIC) + struct.pack("<q", unix_time) + _text(map_name)


def has_magic(start: bytes) -> bool:
    return start[2:].startswith(_text(MAGIC))


def _count(items: Any) -> bytes:
    if len(items) > MAX_COUNT:
        raise InputError(f"the format holds at most {MAX_COUNT} actors, and texts of as many bytes")
    return struct.pack("<H", len(items))


def _text(text: str) -> bytes:
    data = text.encode()
    return _count(data) + data


class PacketCursor:
    """Reads values in turn, and refuses to pass the end."""

    def __init__(self, data: memoryview) -> None:
        self._data, self.offset = data, 0

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self._take(struct.calcsize(f"<{layout}")))

    def text(self) -> str:
        return str(self._take(*self.numbers("H")), "utf-8", "replace")

    def table(self, dtype: np.dtype) -> np.ndarray:
        return np.frombuffer(self._take(self.numbers("H")[0] * dtype.itemsize), dtype)

    def creations(self) -> list[Creation]:
        return [self._creation() for _ in range(*self.numbers("H"))]

    def physics(self) -> list[PhysicsRecord]:
        return [
            PhysicsRecord(self.numbers("I")[0], self.numbers(_ENGINE), [*map(self._rows, _LIST_WIDTHS)])
            for _ in range(*self.numbers("H"))
        ]

    def _creation(self) -> Creation:
        id, actor_class, *pose, uid = self.numbers("IB6fI")
        type_id = self.text()
        attributes = [(self.numbers("B")[0], self.text(), self.text()) for _ in range(*self.numbers("H"))]
        return Creation(id, actor_class, pose, uid, type_id, attributes)

    def _rows(self, width: int) -> list[list[float]]:
        return np.frombuffer(self._take(4 * width * self.numbers("I")[0]), "<f4").reshape(-1, width).tolist()

    def _take(self, size: int) -> memoryview:
        if self.offset + size > len(self._data):
            raise InputError("it is shorter than its contents")
        self.offset += size
        return self._data[self.offset - size : self.offset]
