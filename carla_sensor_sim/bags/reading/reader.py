"""Anyone's bag, as far as it can be read: rosbag2 in MCAP or SQLite, or ROS 1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcap.exceptions import InvalidMagic
from mcap.reader import make_reader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, StreamReader
from rosbags import rosbag1, rosbag2

from carla_sensor_sim.bags.serialising import deserialise, short_name
from carla_sensor_sim.bags.writing.destination import BAG_FORMAT, FORMAT_KEY, METADATA_NAME, STORAGE_SUFFIXES
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import MEBIBYTE, read_limited
from carla_sensor_sim.inputs.settings import read_settings
from carla_sensor_sim.inputs.yaml_file import Value, parse_yaml

_ENCODINGS = ("cdr", "ros1")
_LARGEST_RECORD = 1024 * MEBIBYTE
_MAX_METADATA_BYTES = 16 * MEBIBYTE


@dataclass(frozen=True)
class Entry:
    """One message, still serialised."""

    topic: str
    type_name: str
    received_ns: int
    data: bytes
    is_ros1: bool

    def message(self) -> Any:
        """Raises ValueError."""
        return deserialise(self.data, self.type_name, self.is_ros1)


class Bag:
    """A file or a folder of files, with its topics and their messages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts = _parts(path)
        self.counts: Counter[str] = Counter()
        self.types: dict[str, str] = {}
        """Of the topics that hold a message."""
        for part in self._parts:
            for (topic, type_name), count in sorted(part.contents().items()):
                if count and self.types.setdefault(topic, type_name) == type_name:
                    self.counts[topic] += count
        if not self.types:
            raise InputError("; ".join([f"{path}: holds no message", *self.damage]))

    @property
    def damage(self) -> list[str]:
        """What reading has met so far."""
        return [f"{part.path.name} {part.damage}" for part in self._parts if part.damage]

    def topics_of(self, type_name: str) -> list[str]:
        return sorted(topic for topic, found in self.types.items() if found == type_name)

    def entries(self, topics: Collection[str]) -> Iterator[tuple[int, Entry]]:
        """Each with its place in the bag: a number that is near for messages that were written together."""
        for number, part in enumerate(self._parts if topics else []):
            for place, entry in part.entries(topics):
                if entry.type_name == self.types.get(entry.topic):
                    yield place + (number << 40 if isinstance(part, _McapFile) else 0), entry


class _McapFile:
    """Read from the front. That needs no index, and keeps apart two drives whose times overlap."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage = ""

    def contents(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        try:
            with self.path.open("rb") as stream:
                summary: Any = make_reader(stream, validate_crcs=True).get_summary()
            for number, count in summary.statistics.channel_message_counts.items():
                channel = summary.channels[number]
                if channel.message_encoding in _ENCODINGS:
                    counts[channel.topic, short_name(summary.schemas[channel.schema_id].name)] += count
        except MemoryError:
            raise
        except Exception:  # It has no index, or not a whole one.
            counts.clear()
        return counts or Counter((entry.topic, entry.type_name) for _, entry in self.entries(None))

    def entries(self, topics: Collection[str] | None) -> Iterator[tuple[int, Entry]]:
        types: dict[int, str] = {}
        channels: dict[int, Channel] = {}
        for place, record in enumerate(self._records()):
            if isinstance(record, Message):
                channel = channels.get(record.channel_id)
                if channel and (topics is None or channel.topic in topics):
                    type_name, is_ros1 = types.get(channel.schema_id, ""), channel.message_encoding == "ros1"
                    yield place, Entry(channel.topic, type_name, record.log_time, record.data, is_ros1)
            elif isinstance(record, Schema):
                types[record.id] = short_name(record.name)
            elif isinstance(record, Channel) and record.message_encoding in _ENCODINGS:
                channels[record.id] = record

    def _records(self) -> Iterator[object]:
        with self.path.open("rb") as stream:
            try:
                yield from StreamReader(stream, validate_crcs=True, record_size_limit=_LARGEST_RECORD).records
            except MemoryError:  # It says nothing of the file, and the rest must not be dropped.
                raise
            except Exception as error:  # The parser and each decompressor have errors of their own.
                at, size = stream.tell(), self.path.stat().st_size
                how = "is truncated" if at >= size else f"is damaged or truncated near byte {at} of {size}"
                self.damage = f"{how}, and was read up to there"
                if isinstance(error, InvalidMagic) and at <= MAGIC_SIZE:
                    self.damage = "is not a bag in MCAP, or is truncated before its first bytes"


class _IndexedBag:
    """SQLite, ROS 1, or a folder that rosbag2 has compressed. The messages come in order of receipt."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage = ""
        self._is_ros1 = path.suffix.lower() == ".bag" and path.is_file()

    def contents(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    counts[connection.topic, short_name(connection.msgtype)] += connection.msgcount
        except MemoryError:
            raise
        except Exception as error:
            remedy = "rosbag reindex" if self._is_ros1 else "sqlite3's .recover"
            raise InputError(
                f"{self.path}: is truncated or damaged ({str(error).rstrip('.')}); {remedy} may mend it"
            ) from None
        return counts

    def entries(self, topics: Collection[str]) -> Iterator[tuple[int, Entry]]:
        try:
            with self._reader() as reader:
                chosen = [connection for connection in reader.connections if connection.topic in topics]
                for connection, time_ns, data in reader.messages(chosen) if chosen else ():
                    type_name = short_name(connection.msgtype)
                    yield time_ns, Entry(connection.topic, type_name, time_ns, data, self._is_ros1)
        except MemoryError:
            raise
        except Exception as error:
            self.damage = f"is truncated or damaged ({str(error).rstrip('.')}), and was read up to there"

    def _reader(self) -> Any:
        return rosbag1.Reader(self.path) if self._is_ros1 else rosbag2.Reader(self.path)


def _parts(path: Path) -> list[_McapFile | _IndexedBag]:
    if path.name == METADATA_NAME:
        path = path.parent
    metadata = _metadata(path if path.is_dir() else path.parent)
    _check_format(metadata)
    if not path.is_dir():
        return [_part(path)]
    # A recorder that was killed leaves no metadata, so the files speak for themselves.
    if (mode := _stated(metadata, "compression_mode")) and str(mode.data).lower() in ("file", "message"):
        return [_IndexedBag(path)]
    files = [file for file in path.iterdir() if file.suffix in (*STORAGE_SUFFIXES, ".bag") and file.is_file()]
    files = [file for file in files if not file.name.startswith(".")]
    if not files:
        raise InputError(f"{path}: is not a bag: it holds no .mcap, .db3 or .bag file")
    return [_part(file) for file in sorted(files, key=lambda file: (len(file.name), file.name))]


def _metadata(folder: Path) -> Value:
    """Empty unless there is any that can be read."""
    path = folder / METADATA_NAME
    try:
        return parse_yaml(read_limited(path, _MAX_METADATA_BYTES), str(path))
    except InputError:
        return Value(None, str(path))


def _stated(metadata: Value, *keys: str) -> Value | None:
    value = metadata
    try:
        for key in ("rosbag2_bagfile_information", *keys):
            value = value.entries()[key]
    except (InputError, KeyError):
        return None
    return value


def _check_format(metadata: Value) -> None:
    """Only the simulator's own bags state one."""
    stated = _stated(metadata, "custom_data", FORMAT_KEY)
    if stated and read_settings(int, stated) > BAG_FORMAT:
        raise stated.error(f"this release reads its own bags up to format {BAG_FORMAT}, not {stated.text()}")


def _part(path: Path) -> _McapFile | _IndexedBag:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    return _IndexedBag(path) if path.suffix.lower() in (".db3", ".bag") else _McapFile(path)
