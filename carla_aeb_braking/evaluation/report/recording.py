"""What the page needs to show a run again, from any source: a simulated scene or a recorded drive.

Places are in one fixed frame with ROS's axes: metres, y to the left of x, and yaw anticlockwise in radians.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from carla_aeb_braking.aeb_core import CRUISE
from carla_aeb_braking.policies.contract import Track
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.messages.lockstep import Command
from carla_sensor_sim.wire.measurement import SensorMeasurement

FORMAT = 1
MAX_MOMENTS = 1200
"""Of each kind: calm ones, those of an intervention, and those on either side of a change."""
LEAD_UP = 60
"""How many moments before a change count as part of the intervention."""
_LARGEST = 1e12


class Outline(NamedTuple):
    """A box from above, placed by its middle."""

    name: str
    """The same in every moment that shows this thing."""
    kind: str
    """vehicle, person or object. The first two may be followed by "in traffic"."""
    x: float
    y: float
    yaw: float
    length: float
    width: float


OUTLINE = np.dtype([(name, object if name in ("name", "kind") else float) for name in Outline._fields])


class FieldOfView(NamedTuple):
    """A sensor's sector from above, in the ego's frame unless it is fixed."""

    role: str
    kind: str
    """lidar, radar or camera."""
    fixed: bool
    x: float
    y: float
    yaw: float
    half_angle: float
    range_m: float | None


class Returns(NamedTuple):
    """A few of one sensor's returns."""

    kind: str
    on: str | None
    """The actor that they fell on. They are in the frame of its box, or with none in the ego's."""
    total: int
    """How many fell on that actor."""
    places: np.ndarray
    """(N, 2) float64."""


class AebInput(NamedTuple):
    """What the AEB was given in a tick, and what it made of that."""

    frame: int
    ego: Transform
    """Its pose among the tick's outlines."""
    believed: Transform
    """Its pose in the frame of the measurements' headers."""
    measurements: Sequence[tuple[str, SensorMeasurement]]
    tracks: Sequence[Track]
    target_id: int | None


class Sensed(NamedTuple):
    """A sample of what the AEB was given and what it tracked. Several moments share one."""

    time_s: float
    origin: tuple[float, float, float]
    """The x, y and yaw of the ego's frame."""
    returns: list[Returns]
    tracks: list[tuple[Track, str | None]]
    """Each with the actor that it lies on."""
    target_id: int | None


class RecordedTick(NamedTuple):
    """One moment of a run, as the page shows it."""

    time_s: float
    ego: Outline
    others: list[Outline] | np.ndarray
    """An array is one of `OUTLINE`."""
    speed_mps: float
    state: str
    reason: str = ""
    demand: float = 0.0
    """The policy's brake pedal, from 0 to 1."""
    brake: float | None = None
    """The pedal that the car got, which may be the driver's."""
    measured_gap_m: float | None = None
    true_gap_m: float | None = None
    contact_with: str | None = None
    ttc_s: float | None = None
    threat: str | None = None
    demand_mps2: float | None = None
    sensed: Sensed | None = None


def reason_of(command: Command) -> str:
    return "; ".join(dict.fromkeys(filter(None, (*command.faults, command.status.reason))))


class DrawnShape(NamedTuple):
    """A piece of the ground."""

    kind: str
    """An area (road, sidewalk) or a line (solid, broken, barrier)."""
    points: np.ndarray
    """(N, 2) float64."""


class _Thinned:
    """Every n-th of what it is offered, with n doubled whenever it is full."""

    def __init__(self) -> None:
        self.kept: list[tuple[int, RecordedTick]] = []
        self._offered, self._stride, self._newest = 0, 1, -1

    def offer(self, numbered: Iterable[tuple[int, RecordedTick]]) -> None:
        for number, moment in numbered:
            if number <= self._newest:
                continue
            if self._offered % self._stride == 0:
                self.kept.append((number, moment))
            self._offered, self._newest = self._offered + 1, number
            if len(self.kept) > MAX_MOMENTS:
                self.kept, self._stride = self.kept[::2], 2 * self._stride


class Recording:
    """Its size has a limit. A long drive loses its calm stretches first, so a brief braking stays whole."""

    def __init__(self) -> None:
        self._count = 0
        self._recent: deque[tuple[int, RecordedTick]] = deque(maxlen=LEAD_UP + 1)
        self._calm, self._eventful, self._changes = _Thinned(), _Thinned(), _Thinned()

    def add(self, moment: RecordedTick) -> None:
        """Moments come in order of time."""
        recent, numbered = self._recent, (self._count, moment)
        changed = bool(recent) and _phase(recent[-1][1]) != _phase(moment)
        recent.append(numbered)
        self._count += 1
        self._calm.offer([numbered])
        if changed:
            self._changes.offer([recent[-2], numbered])
            self._eventful.offer(recent)
        elif moment.state not in (CRUISE, "") or moment.demand > 0:
            self._eventful.offer([numbered])

    def moments(self) -> list[RecordedTick]:
        kept = dict([*self._calm.kept, *self._eventful.kept, *self._changes.kept, *self._recent])
        return [kept[number] for number in sorted(kept)]

    def encoded(self, ground: Iterable[DrawnShape] = (), fields_of_view: Iterable[FieldOfView] = ()) -> str:
        """The format's number, a colon, and deflated JSON in base 64.

        playback.js reads it, and does without the keys that an earlier release did not write.
        """
        moments = self.moments()
        egos = np.array([moment.ego for moment in moments], OUTLINE)
        document = {
            "ticks": self._count,
            "time": _steps([moment.time_s for moment in moments], 1000),
            "speed": _steps([moment.speed_mps for moment in moments], 1000),
            **{
                name: _steps([getattr(moment, name) for moment in moments], 100)
                for name in ("demand", "brake", "measured_gap_m", "true_gap_m", "ttc_s", "demand_mps2")
            },
            **{
                name: _changes([getattr(moment, name) for moment in moments])
                for name in ("state", "reason", "contact_with", "threat")
            },
            "ego": _track(np.arange(len(egos)), egos),
            "others": list(_tracks(moments)),
            "views": [[*view[:3], *_whole(view[3:7], 1000), view.range_m] for view in fields_of_view],
            "sensed": _samples(moments),
            "ground": [
                [shape.kind, *np.diff(np.rint(shape.points.T * 50).astype(np.int64), prepend=0).tolist()]
                for shape in ground
            ],
        }
        packed = zlib.compress(json.dumps(document, separators=(",", ":"), default=int).encode())
        return f"{FORMAT}:{base64.b64encode(packed).decode()}"


def _phase(moment: RecordedTick) -> tuple[str, bool, str | None]:
    return moment.state, moment.demand > 0, moment.contact_with


def _tracks(moments: list[RecordedTick]) -> Iterator[dict[str, Any]]:
    """One for each name and kind, in the order in which they are first seen."""
    others = [np.asarray(moment.others, OUTLINE) for moment in moments]
    outlines = np.concatenate([np.empty(0, OUTLINE), *others])
    indices = np.repeat(np.arange(len(others)), list(map(len, others)))
    keys = list(zip(outlines["name"], outlines["kind"], strict=True))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    owners = np.fromiter(map(numbers.get, keys), int)
    groups = np.split(owners.argsort(kind="stable"), np.bincount(owners).cumsum())
    for (name, kind), rows in zip(numbers, groups, strict=False):
        yield {"name": name, "kind": kind, **_track(indices[rows], outlines[rows])}


def _track(indices: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
    return {
        "index": _steps(indices, 1),
        "yaw": _steps(np.degrees(outlines["yaw"]), 10),
        **{name: _steps(outlines[name], 100) for name in ("x", "y", "length", "width")},
    }


def _samples(moments: list[RecordedTick]) -> dict[str, Any]:
    """Each sample once, with the index of the first moment that shows it."""
    firsts = {id(moment.sensed): index for index, moment in reversed(list(enumerate(moments)))}
    samples = {index: sensed for index in sorted(firsts.values()) if (sensed := moments[index].sensed)}
    x, y, yaw = np.reshape([sample.origin for sample in samples.values()], (-1, 3)).T
    return {
        "index": _steps(list(samples), 1),
        "time": _steps([sample.time_s for sample in samples.values()], 1000),
        "x": _steps(x, 100),
        "y": _steps(y, 100),
        "yaw": _steps(np.degrees(yaw), 100),
        "target": [sample.target_id for sample in samples.values()],
        "returns": [
            [[*group[:3], *_tenths(group.places)] for group in sample.returns] for sample in samples.values()
        ],
        "tracks": [[_belief(track, on) for track, on in sample.tracks] for sample in samples.values()],
    }


def _tenths(places: np.ndarray) -> list[list[int]]:
    """Each axis of finite (N, 2) places, as `_steps` would give it."""
    whole = np.rint(places.T * 10).astype(np.int64)
    whole[:, 1:] -= whole[:, :-1].copy()
    return whole.tolist()


def _belief(track: Track, on: str | None) -> list[Any]:
    box = track.x_m, track.y_m, track.length_m, track.width_m
    rest = track.vx_mps, track.vy_mps, track.heading_rad * 5, track.existence * 2
    return [track.id, on, track.kind, *_whole((*box, *rest), 10)]


def _whole(values: Iterable[float], scale: int) -> list[int]:
    return [round(value * scale) if abs(value) < _LARGEST else 0 for value in values]


def _steps(values: Sequence[float | None] | np.ndarray, scale: int) -> list[int | None]:
    """Whole numbers of 1 / ``scale``, each less the one before it. None stands for no finite value."""
    numbers = np.asarray(values, float)
    steps, is_finite = np.full(len(numbers), None), np.abs(numbers) < _LARGEST
    steps[is_finite] = np.diff(np.rint(numbers[is_finite] * scale).astype(np.int64), prepend=0)
    return steps.tolist()


def _changes(texts: list[str | None]) -> list[tuple[int, str]]:
    return [(index, text or "") for index, text in enumerate(texts) if index == 0 or text != texts[index - 1]]
