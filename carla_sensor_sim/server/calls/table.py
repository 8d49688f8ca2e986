"""How a call is declared, how its result or its refusal is wrapped, and how a dropped one is reported."""

from __future__ import annotations

import enum
import functools
import itertools
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.shapes import Shape, fields_of, whole
from carla_sensor_sim.server.simulation import Simulation
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.world import SpawnError

Handler = TypeVar("Handler", bound=Callable[..., Any])

REFUSALS = (InputError, SpawnError, OSError)
_NOTICES_REMEMBERED = 256

_log = logging.getLogger(__name__)


class UnservedError(InputError):
    """CARLA would have done what was asked, and this server cannot."""


class Caller:
    """One client's connection. ``on_dropped`` is told of each call of its that changes nothing."""

    _numbers = itertools.count(1)

    def __init__(self, simulation: Simulation, on_dropped: Callable[[str], None]) -> None:
        self.simulation = simulation
        self.address = ""
        """Where it has connected from."""
        self.sought_port = 0
        """Where it last looked for a Traffic Manager. Finding none, it starts its own there."""
        self.is_waiting = True
        """Whether it waits for the answer to the present call. If not, it shows no error of that call."""
        self.reply_after = 0.0
        """Seconds by which that answer is held back. Later calls are served meanwhile."""
        self._name, self._on_dropped = f"client {next(self._numbers)}", on_dropped
        self._log_once = functools.lru_cache(_NOTICES_REMEMBERED)(_log.warning)

    def notice(self, message: str) -> None:
        """Logs it once for this client."""
        self._log_once("%s: %s", self._name, message)

    def dropped(self, message: str) -> None:
        """For a call, or a part of one, that changes nothing. It ends a strict server."""
        self.notice(message)
        self._on_dropped(message)


class Reply(enum.Enum):
    """The client raises a bare ``bad_cast`` at any wrapper but the one that it expects."""

    VALUE = enum.auto()
    VOID = enum.auto()
    BARE = enum.auto()

    def success(self, value: Any) -> Any:
        return [[1, value]] if self is Reply.VALUE else [[False]] if self is Reply.VOID else value

    def failure(self, message: str) -> Any:
        return [[True if self is Reply.VOID else 0, [message]]]


class Support(enum.Enum):
    """What the server does with a call, in the words of the manual."""

    SERVED = "Served"
    IDLE = "Changes nothing"
    REFUSED = "Refused"


@dataclass(frozen=True)
class Call:
    """One remote call: its handler, the shapes of its arguments, and how it replies."""

    handler: Callable[..., Any]
    arguments: Shape
    reply: Reply
    note: str = ""
    """For the manual's table of calls."""
    support: Support = Support.SERVED

    def __call__(self, caller: Caller, arguments: Any) -> Any:
        return self.handler(caller, *self.arguments(arguments))


CALLS: dict[str, Call] = {}


def call(*shapes: Shape, reply: Reply = Reply.VALUE, note: str = "") -> Callable[[Handler], Handler]:
    """Declares the call of the function's name. The function takes the `Caller`, then the arguments."""

    def declare(handler: Handler) -> Handler:
        _declare(handler.__name__, Call(handler, fields_of(*shapes), reply, note))
        return handler

    return declare


def actor_call(
    name: str,
    kind: type[Actor],
    method: Callable[..., Any],
    *shapes: Shape,
    reply: Reply = Reply.VOID,
    note: str = "",
) -> None:
    """Declares a call whose first argument is an actor's id. ``method`` takes the actor in its place."""

    def handler(caller: Caller, actor_id: int, *arguments: Any) -> Any:
        return method(caller.simulation.episode.actor(actor_id, kind), *arguments)

    _declare(name, Call(handler, fields_of(whole, *shapes), reply, note))


def idle_calls(*names: str, cause: str) -> None:
    """Declares calls that return nothing, and that succeed without effect so that a script goes on."""

    def handler(name: str, caller: Caller) -> None:
        caller.dropped(f"{name} changes nothing: {cause}")

    for name in names:
        _declare(name, Call(functools.partial(handler, name), fields_of(), Reply.VOID, cause, Support.IDLE))


def refused_calls(*names: str, cause: str, reply: Reply = Reply.VALUE) -> None:
    """Declares calls that raise in the client, with the cause."""

    def handler(caller: Caller) -> None:
        raise UnservedError(cause)

    for name in names:
        _declare(name, Call(handler, fields_of(), reply, cause, Support.REFUSED))


def _declare(name: str, declared: Call) -> None:
    if CALLS.setdefault(name, declared) is not declared:
        raise ValueError(f"the call {name} is declared twice")
