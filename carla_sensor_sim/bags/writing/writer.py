"""A rosbag2 in MCAP that is whole however the writing ends."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Final, NamedTuple

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from carla_sensor_sim.bags.serialising import full_name, ros2_types, serialise
from carla_sensor_sim.bags.writing.destination import (
    BAG_FORMAT,
    FORMAT_KEY,
    RESERVE_NAME,
    make_way,
    unclosed_names,
)
from carla_sensor_sim.command_line.output import locked
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import MEBIBYTE
from carla_sensor_sim.ros_messages.fields import Fields

# Version 9 spells quality of service in a way that Humble cannot read.
_ROSBAG2_VERSION: Final = 8
# Upper bounds on what closing adds: an open chunk and the schemas, then the index and the metadata.
_CLOSING_BYTES = 2 * MEBIBYTE
_INDEX_BYTES_A_CHUNK, _INDEX_BYTES_A_CHUNK_AND_TOPIC = 100, 10
_METADATA_BYTES_A_TOPIC = 2048


class Topic(NamedTuple):
    """One topic of a bag that is being written."""

    name: str
    """With no slash first, as the nodes name it."""
    type_name: str
    latched: bool = False


class BagWriter:
    """Writes on a thread of its own, where Ctrl-C cannot cut a record in two.

    The file is always padded with the room that closing needs, so a full disk shows while it can still close.
    """

    def __init__(self, path: Path, topics: Sequence[Topic], overwrite: bool = False) -> None:
        make_way(path, overwrite)
        self._path = path
        self._topics = topics
        self._file: int | None = None
        self._lock = contextlib.ExitStack()
        self._uncompressed = 0
        self._time_ns = 0
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] = self._thread.submit(self._open)
        try:
            self._pending.result()
        except BaseException:
            self._thread.submit(self._close)
            self._thread.shutdown()
            raise

    def write(self, time_ns: int, messages: Sequence[tuple[str, Fields]]) -> None:
        """All of the messages, or none. The next call, or `close`, raises an `InputError` if it was none."""
        batch = [(name, serialise(fields)) for name, fields in messages]
        self._pending.result()
        self._pending = self._thread.submit(self._write, time_ns, batch)

    def close(self) -> None:
        closing = self._thread.submit(self._close)
        self._thread.shutdown()
        closing.result()
        self._pending.result()

    def _open(self) -> None:
        folder = self._path.resolve()
        self._writer = writer = Writer(folder, version=_ROSBAG2_VERSION, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        writer.set_custom_data(FORMAT_KEY, str(BAG_FORMAT))
        try:
            writer.open()
            self._lock.enter_context(locked(folder))
            self._connections = {
                topic.name: writer.add_connection(
                    "/" + topic.name,
                    full_name(topic.type_name),
                    typestore=ros2_types(),
                    offered_qos_profiles=[_quality(topic.latched)],
                )
                for topic in self._topics
            }
            # rosbags has no public way to tell how far it has written, which the padding must stay ahead of.
            # Room kept in another file could be taken by another process. setup.py bounds its version.
            storage: Any = writer.storage
            self._file = os.dup(storage.bio.fileno())  # It shares the writer's position.
            (folder / RESERVE_NAME).write_bytes(bytes(self._metadata_bytes()))
            self._reserve(0)
        except OSError as error:
            with contextlib.suppress(OSError, InputError):
                if self._file is not None:
                    os.close(self._file)
                    self._file = None
                writer.abort()
            with contextlib.suppress(OSError):
                for name in unclosed_names(folder):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()
            raise InputError(f"{self._path}: cannot be written: {error.strerror}") from None

    def _write(self, time_ns: int, batch: list[tuple[str, memoryview]]) -> None:
        size = sum(len(data) + len(data) // 100 + 64 for _, data in batch)
        self._uncompressed += size
        try:
            self._reserve(size)
        except OSError as error:
            raise InputError(
                f"{self._path}: {error.strerror}. The bag is whole, and ends at {self._time_ns / 1e9:.2f} s."
            ) from None
        for name, data in batch:
            self._writer.write(self._connections[name], time_ns, data)
        self._time_ns = time_ns

    def _reserve(self, size: int) -> None:
        assert self._file is not None
        chunks = self._uncompressed // MEBIBYTE + 1
        index = chunks * (_INDEX_BYTES_A_CHUNK + _INDEX_BYTES_A_CHUNK_AND_TOPIC * len(self._topics))
        end = os.lseek(self._file, 0, os.SEEK_CUR) + size + _CLOSING_BYTES + index + self._metadata_bytes()
        while (length := os.fstat(self._file).st_size) < end:
            os.pwrite(self._file, bytes(end - length), length)

    def _metadata_bytes(self) -> int:
        return _METADATA_BYTES_A_TOPIC * (len(self._topics) + 4)

    def _close(self) -> None:
        file, self._file = self._file, None
        with self._lock:
            if file is None:
                return
            try:
                (self._writer.path / RESERVE_NAME).unlink()
                self._writer.close()
            finally:
                os.ftruncate(file, os.lseek(file, 0, os.SEEK_CUR))
                os.close(file)


def _quality(latched: bool) -> Qos:
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    unset = QosTime(0, 0)
    return Qos(
        QosHistory.KEEP_LAST,
        10,
        QosReliability.RELIABLE,
        durability,
        unset,
        unset,
        QosLiveliness.AUTOMATIC,
        unset,
        False,
    )
