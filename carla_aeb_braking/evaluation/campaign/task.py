"""One run as it travels to a worker."""

from __future__ import annotations

import abc
import contextlib
import hashlib
import pickle
import zlib
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from carla_aeb_braking.evaluation.campaign.twins import TwinRun
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.suites import Case
from carla_aeb_braking.policies.configuration import Setup
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.trace import TraceRow

if TYPE_CHECKING:
    from carla_aeb_braking.evaluation.replay.recorder import RunRecorder

Watch = Callable[[], AbstractContextManager[object]]
"""Code that stays inside it for longer than the task's timeout has hung."""


@dataclass(frozen=True)
class SystemUnderTest(abc.ABC):
    """A policy under test. It is pickled, and plays in a worker."""

    name: str
    rig: str | None
    version: str
    """Changes when its code does, as far as that can be known."""
    setup: Setup | None = field(default=None, kw_only=True)
    """The values of its parameters, which a plan fills in."""

    @property
    def label(self) -> str:
        """Its name, with the values that tell it from the others of a sweep."""
        return self.name + (self.setup.suffix if self.setup else "")

    @abc.abstractmethod
    def play(self, stage: Stage, task: Task, watch: Watch) -> Generator[TraceRow, None, None]:
        """Inside the task's `recording`. Raises `PolicyError`."""


@dataclass(frozen=True)
class PackedMap:
    """A map that a worker parses once, however many tasks bring it."""

    digest: str
    data: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, road_map: Map) -> PackedMap:
        digest = hashlib.sha256(road_map.to_opendrive().encode()).hexdigest()
        return cls(digest, zlib.compress(pickle.dumps(road_map)))

    def unpack(self) -> Map:
        return pickle.loads(zlib.decompress(self.data))


@dataclass(frozen=True)
class Task:
    """All that a run needs, so a worker reads none of the user's files."""

    case: Case
    road_map: PackedMap
    rig: Rig
    system: SystemUnderTest
    parameters: AebParameters
    seed: int
    timeout_s: float
    twin: TwinRun | None = None
    """Plays this twin of the case, and not the case."""
    repeats: tuple[Task, ...] = ()
    """Further runs of the case with other seeds, which are played until its verdict is known."""
    passes_needed: int = 1
    player: Callable[[Task, Any], RunResult] | None = None
    """Plays it in place of the campaign's judge, given the worker's `Deadline`."""
    bag: Path | None = None
    """Where to record it, in place of an earlier bag. Its `repeats` are not recorded."""

    def recording(self, stage: Stage) -> AbstractContextManager[RunRecorder | None]:
        if self.bag is None:
            return contextlib.nullcontext()
        from carla_aeb_braking.evaluation.replay.recorder import RunRecorder  # Only a bag needs its library.

        return contextlib.closing(RunRecorder(self.bag, stage, overwrite=True))
