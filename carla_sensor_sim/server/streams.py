"""The sockets that carry the world's state and the measurements. Nothing here ever waits for a client."""

from __future__ import annotations

import asyncio
import collections
import itertools
import logging
import math
import struct
import time
from collections.abc import Callable, Sequence
from typing import cast

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import MEBIBYTE

SYNCHRONOUS_BACKLOG = 64 * MEBIBYTE
FREE_RUNNING_BACKLOG = MEBIBYTE
"""Smaller, because here a slow reader wants the newest data, and nothing makes time wait for it."""
_CONNECT_WITHIN = 10.0  # Seconds.
_CALLBACK, _SLOW_CALLBACK = 0.25, 0.75  # Seconds allowed for one, and for one that has fallen behind.
_WORD = struct.Struct("<I")
_TOKEN = struct.Struct("<IHBB16x")
_TCP, _AT_THE_RPC_HOST = 1, 0

_log = logging.getLogger(__name__)


class Outbox:
    """What one subscriber has yet to be sent. Past the limit the oldest messages go, and only whole ones."""

    def __init__(self) -> None:
        self.transport: asyncio.WriteTransport | None = None
        """None while the socket is not connected yet, or is full."""
        self.size = 0
        self.dropped = 0
        self._messages: collections.deque[bytes] = collections.deque()

    def put(self, message: bytes, limit: int) -> None:
        self._messages.append(message)
        self.size += len(message)
        self.flush()
        while self.size > limit and len(self._messages) > 1:
            self.size -= len(self._messages.popleft())
            self.dropped += 1

    def flush(self) -> None:
        while self._messages and self.transport and not self.transport.is_closing():
            message = self._messages.popleft()
            self.size -= len(message)
            self.transport.write(message)


class Stream:
    """``on_demand`` is told when the first subscriber comes and when the last one goes."""

    def __init__(self, id: int, name: str, on_demand: Callable[[bool], None]) -> None:
        self.id, self.name = id, name
        self.on_demand = on_demand
        self.greeting: Callable[[], Sequence[bytes]] | None = None
        """Gives the message that a new subscriber starts with."""
        self._published_at, self._callback_s = -math.inf, _CALLBACK
        self._outboxes: list[Outbox] = []
        self._expected: dict[object, tuple[Outbox, asyncio.TimerHandle]] = {}

    @property
    def is_wanted(self) -> bool:
        return bool(self._outboxes)

    @property
    def callback_left(self) -> float:
        """Seconds for which a client may still be busy with the last message."""
        return max(0.0, self._published_at + self._callback_s - time.monotonic())

    def publish(self, parts: Sequence[bytes], limit: int) -> None:
        message, self._published_at = _message(parts), time.monotonic()
        for outbox in self._outboxes:
            was_whole = not outbox.dropped
            outbox.put(message, limit)
            if was_whole and outbox.dropped:
                self._callback_s = _SLOW_CALLBACK
                _log.warning("a client reads %s too slowly, and loses its oldest messages", self.name)

    def expect(self, caller: object) -> None:
        """The client's `listen` returns before its socket connects, so its messages are kept from now on."""
        outbox = self._add()
        self.forget(caller)
        timer = asyncio.get_running_loop().call_later(_CONNECT_WITHIN, self.forget, caller)
        self._expected[caller] = outbox, timer

    def is_expecting(self, caller: object) -> bool:
        return caller in self._expected

    def forget(self, caller: object) -> None:
        if caller in self._expected:
            self.unsubscribe(self._claim(caller))

    def subscribe(self) -> Outbox:
        """A socket does not say whose it is, so it gets what has been kept for longest."""
        return self._claim(next(iter(self._expected))) if self._expected else self._add()

    def unsubscribe(self, outbox: Outbox) -> None:
        self._outboxes.remove(outbox)
        if not self._outboxes:
            self.on_demand(False)

    def _claim(self, caller: object) -> Outbox:
        outbox, timer = self._expected.pop(caller)
        timer.cancel()
        return outbox

    def _add(self) -> Outbox:
        if not self._outboxes:
            self.on_demand(True)
        outbox = Outbox()
        if self.greeting:
            outbox.put(_message(self.greeting()), 0)
        self._outboxes.append(outbox)
        return outbox


def _message(parts: Sequence[bytes]) -> bytes:
    return b"".join((_WORD.pack(sum(map(len, parts))), *parts))


class Streams:
    """No id is used twice, so a client that outlives its sensor never gets another's data."""

    def __init__(self) -> None:
        self.port = 0
        self.by_id: dict[int, Stream] = {}
        self._ids = itertools.count(1)

    def open(self, name: str, on_demand: Callable[[bool], None] = lambda wanted: None) -> Stream:
        stream = Stream(next(self._ids), name, on_demand)
        self.by_id[stream.id] = stream
        return stream

    def close(self, stream: Stream) -> None:
        """Its sockets stay open and silent: the client would reconnect to a closed one without pause."""
        stream.on_demand = lambda wanted: None
        del self.by_id[stream.id]

    def find(self, stream_id: int) -> Stream:
        if stream_id not in self.by_id:
            raise InputError(f"no stream {stream_id}: its sensor has been destroyed")
        return self.by_id[stream_id]

    def token(self, stream: Stream) -> bytes:
        return _TOKEN.pack(stream.id, self.port, _TCP, _AT_THE_RPC_HOST)

    def forget(self, caller: object) -> None:
        for stream in self.by_id.values():
            stream.forget(caller)


class StreamConnection(asyncio.Protocol):
    """The client writes a stream's id and nothing more."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._heard = b""
        self._stream: Stream | None = None
        self._outbox = Outbox()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if len(self._heard) == _WORD.size:
            return
        self._heard = (self._heard + data)[: _WORD.size]
        if len(self._heard) == _WORD.size and (stream := self._streams.by_id.get(*_WORD.unpack(self._heard))):
            self._stream, self._outbox = stream, stream.subscribe()
            self.resume_writing()

    def eof_received(self) -> None:
        self._transport.abort()  # Closing would wait for a reader that has gone.

    def pause_writing(self) -> None:
        self._outbox.transport = None

    def resume_writing(self) -> None:
        self._outbox.transport = self._transport
        self._outbox.flush()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._stream:
            self._stream.unsubscribe(self._outbox)
