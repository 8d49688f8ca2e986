"""Reads a recording, which may come from CARLA or from anywhere else."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import MEBIBYTE, read_limited
from carla_sensor_sim.server.recording.packets import (
    FRAME,
    PACKET_HEAD,
    TABLES,
    VERSION,
    Creation,
    PacketCursor,
    PacketKind,
    has_magic,
)
from carla_sensor_sim.world.actors import MAX_COORDINATE

MAX_BYTES = 1024 * MEBIBYTE
MAX_FRAMES = 250_000
_MAX_PACKETS_A_FRAME = 64
_NO_ROWS = {kind: np.empty(0, dtype) for kind, dtype in TABLES.items()}
_CHECKED = (PacketKind.CREATIONS, PacketKind.PHYSICS, PacketKind.PLATFORM_TIME, *TABLES)
_REPLAYED_NUMBERS = {
    PacketKind.POSES: ("location", "rotation"),
    PacketKind.CONTROLS: ("steer", "throttle", "brake"),
    PacketKind.WALKERS: ("speed",),
    PacketKind.STREET_LAMPS: ("intensity", "color"),
}


@dataclass
class LogFrame:
    """One tick's packets, which are decoded when they are asked for."""

    number: int
    seconds: float
    payloads: dict[int, memoryview] = field(default_factory=dict)

    def table(self, kind: PacketKind) -> np.ndarray:
        payload = self.payloads.get(kind)
        return _NO_ROWS[kind] if payload is None else PacketCursor(payload).table(TABLES[kind])

    def creations(self) -> list[Creation]:
        payload = self.payloads.get(PacketKind.CREATIONS)
        return [] if payload is None else PacketCursor(payload).creations()


class LogFile:
    """A recording in memory, checked whole so that no replay fails halfway.

    One that was cut short, as by a crash, ends with its last whole frame.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // MEBIBYTE} MiB")
        data = read_limited(path, MAX_BYTES)
        if not has_magic(data[:32]):
            raise InputError(f"{path}: not a CARLA recording")
        self._data = memoryview(data)
        header = PacketCursor(self._data)
        try:
            (self.version,), _ = header.numbers("H"), header.text()
            (self.unix_time,), self.map_name = header.numbers("q"), header.text()
        except InputError as error:
            raise InputError(f"{path}: the header: {error}") from None
        if self.version > VERSION:
            raise InputError(f"{path}: its version is {self.version}, and the newest known is {VERSION}")
        self._offsets: list[int] = []
        self.times: list[float] = []
        """Of each frame, in seconds."""
        self._index(header.offset)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> LogFrame:
        found = self._frame_at(self._offsets[index])
        assert found
        return found[0]

    def __iter__(self) -> Iterator[LogFrame]:
        return map(self.__getitem__, range(len(self)))

    @property
    def duration(self) -> float:
        return self.times[-1] if self.times else 0.0

    def _index(self, offset: int) -> None:
        while found := self._frame_at(offset):
            frame, end = found
            if not self.duration <= frame.seconds < math.inf:
                raise InputError(
                    f"{self.path}: frame {frame.number}: its time, {frame.seconds}, is out of order"
                )
            if len(self) == MAX_FRAMES:
                raise InputError(f"{self.path}: more frames than the limit of {MAX_FRAMES}")
            for kind in _CHECKED:
                try:
                    _check(frame, kind)
                except InputError as error:
                    name = kind.name.lower().replace("_", " ")
                    raise InputError(f"{self.path}: frame {frame.number}: {name}: {error}") from None
            self._offsets.append(offset)
            self.times.append(frame.seconds)
            offset = end

    def _frame_at(self, offset: int) -> tuple[LogFrame, int] | None:
        """The frame and its end, or None if the file ends first."""
        data, start = self._data, offset
        payloads: dict[int, memoryview] = {}
        for _ in range(_MAX_PACKETS_A_FRAME):
            if offset + PACKET_HEAD.size > len(data):
                return None
            kind, size = PACKET_HEAD.unpack_from(data, offset)
            if (kind == PacketKind.FRAME_START and size == FRAME.size) != (
                offset == start
            ) or kind in payloads:
                raise InputError(f"{self.path}: byte {offset}: a packet of kind {kind} does not belong here")
            offset += PACKET_HEAD.size + size
            payloads[kind] = data[offset - size : offset]
            if kind == PacketKind.FRAME_END:
                number, _, seconds = FRAME.unpack(payloads[PacketKind.FRAME_START])
                return LogFrame(number, seconds, payloads), offset
        raise InputError(f"{self.path}: byte {start}: a frame has over {_MAX_PACKETS_A_FRAME} packets")


def _check(frame: LogFrame, kind: PacketKind) -> None:
    payload = frame.payloads.get(kind)
    if payload is None:
        return
    if kind is PacketKind.CREATIONS:
        _check_range(np.array([each.pose for each in frame.creations()]))
    elif kind is PacketKind.PHYSICS:
        PacketCursor(payload).physics()
    elif kind is PacketKind.PLATFORM_TIME:
        PacketCursor(payload).numbers("d")
    else:
        rows = frame.table(kind)
        for name in _REPLAYED_NUMBERS.get(kind, ()):
            _check_range(rows[name])


def _check_range(numbers: np.ndarray) -> None:
    if not np.abs(numbers).max(initial=0) <= MAX_COORDINATE:
        raise InputError(f"a number is not finite, or is past {MAX_COORDINATE:g}")
