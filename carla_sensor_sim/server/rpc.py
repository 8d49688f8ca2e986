"""One client's calls, run in the order that they came."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any, cast

import msgpack

from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.server.calls import CALLS, Caller
from carla_sensor_sim.server.calls.table import REFUSALS, UnservedError
from carla_sensor_sim.server.framing import FramingError, Request, RequestReader
from carla_sensor_sim.server.shapes import as_fields
from carla_sensor_sim.server.simulation import Simulation

_RESPONSE = 1
_TURN = 0.02  # Seconds of one client's calls before the others get theirs.
_JOINING_PAUSE, _MOST_JOINING_PAUSES = 0.005, 100

_log = logging.getLogger(__name__)


def answer(caller: Caller, request: Request) -> tuple[str | None, Any]:
    """The error and the result. The client shows no error's text, but raises one that names the call."""
    name, caller.reply_after = request.name, 0.0
    if name not in CALLS:
        caller.dropped(f"{quoted(name)} is not supported")
        return "not supported by carla-sim", None
    call, caller.is_waiting = CALLS[name], request.is_awaited
    try:
        return None, call.reply.success(call(caller, request.arguments))
    except REFUSALS as error:
        message = f"{name}: {error}"
        if not request.is_awaited or isinstance(error, UnservedError):
            caller.dropped(message)
    except Exception as error:  # A fault of ours costs one call, and not every client its world.
        _log.exception("%s failed", name)
        message = f"{name}: the server failed with {error!r}"
        caller.dropped(message)
    return None, call.reply.failure(message)


class RpcConnection(asyncio.Protocol):
    """It stops reading while requests or replies are waiting, so neither can pile up."""

    def __init__(self, simulation: Simulation, on_dropped: Callable[[str], None]) -> None:
        self._caller = Caller(simulation, on_dropped)
        self._reader = RequestReader()
        self._is_full = False
        self._joining_pauses = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._caller.address = (transport.get_extra_info("peername") or [""])[0]

    def data_received(self, data: bytes) -> None:
        self._reader.feed(data)
        self._serve()

    def pause_writing(self) -> None:
        self._is_full = True

    def resume_writing(self) -> None:
        self._is_full = False
        asyncio.get_running_loop().call_soon(self._serve)

    def connection_lost(self, exc: Exception | None) -> None:
        self._caller.simulation.forget(self._caller)

    def _serve(self) -> None:
        transport, until = self._transport, time.monotonic() + _TURN
        while not (self._is_full or transport.is_closing()):
            if self._is_joining():
                asyncio.get_running_loop().call_later(_JOINING_PAUSE, self._serve)
                break
            try:
                request = self._reader.next()
            except FramingError as error:
                self._caller.notice(f"closed a connection: {error}")
                transport.abort()
                return
            if request is None:
                transport.resume_reading()
                return
            error_text, result = answer(self._caller, request)
            if request.is_awaited:
                self._reply(
                    msgpack.packb([_RESPONSE, request.id, error_text, result], default=as_fields),
                    self._caller.reply_after,
                )
            if time.monotonic() > until and not self._is_full:
                asyncio.get_running_loop().call_soon(self._serve)
                break
        transport.pause_reading()

    def _reply(self, reply: bytes, delay: float = 0.0) -> None:
        if delay:
            asyncio.get_running_loop().call_later(delay, self._reply, reply)
        elif not self._transport.is_closing():
            self._transport.write(reply)

    def _is_joining(self) -> bool:
        """In synchronous mode `get_world` waits for no state, and would now and then show an empty world."""
        simulation = self._caller.simulation
        is_due = simulation.settings.synchronous_mode and simulation.state_stream.is_expecting(self._caller)
        self._joining_pauses = self._joining_pauses + 1 if is_due else 0
        return 0 < self._joining_pauses <= _MOST_JOINING_PAUSES
