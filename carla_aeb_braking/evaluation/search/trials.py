"""Playing a search's points on the campaign's workers, a round at a time."""

from __future__ import annotations

import functools
import shlex
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from carla_aeb_braking.evaluation.campaign.digests import value_digest
from carla_aeb_braking.evaluation.campaign.plan import Plan, PlannedRun
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import PackedMap, Task
from carla_aeb_braking.evaluation.result import RunResult, conditions_of
from carla_aeb_braking.evaluation.search.dimensions import vary_word
from carla_aeb_braking.evaluation.search.findings import failure_of
from carla_aeb_braking.evaluation.search.space import SearchPoint, Space
from carla_aeb_braking.evaluation.suites import Case
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rig.rig_file import load_aeb_rig
from carla_sensor_sim.scenario.scene import rig_of
from carla_sensor_sim.scenario.stage import map_for

Play = Callable[[Iterable[tuple[int, Task]]], Generator[tuple[int, RunResult], None, None]]


@dataclass(frozen=True, eq=False)
class Trial:
    """A point that has been played."""

    number: int
    point: SearchPoint
    case: Case
    result: RunResult
    """Without its replay, which stays on disk."""

    @functools.cached_property
    def _failure(self) -> tuple[str, str] | tuple[None, None]:
        return failure_of(self.result) or (None, None)

    @property
    def kind(self) -> str | None:
        """None unless it is a finding."""
        return self._failure[0]

    @property
    def reason(self) -> str | None:
        return self._failure[1]

    @property
    def name(self) -> str:
        return f"{self.point.space.name}-{self.number}"


class Trials:
    """Never plays more than its budget. What it returns depends on no order of finishing."""

    def __init__(self, plan: Plan, budget: int, store: Store, play: Play, bar: Any) -> None:
        self.plan, self.budget, self._store, self._play, self._bar = plan, budget, store, play, bar
        self.played: list[Trial] = []
        self.refusals: list[str] = []
        """Why each point that is no valid case was left out."""
        self._stored: list[PlannedRun] = []
        self._tally: Counter[str] = Counter()
        self._maps: dict[tuple[Space, str], PackedMap] = {}
        self._listed_task = functools.cache(lambda space: plan.task(space.listed))
        self._labels = functools.cache(lambda space: plan.labelled(space.listed, RunResult.broken("")))

    @property
    def remaining(self) -> int:
        return self.budget - len(self.played)

    def play(self, points: Sequence[SearchPoint]) -> list[Trial | None]:
        """None stands for a point that is no valid case, or that the budget does not reach."""
        tasks: dict[int, Task] = {}
        numbers: list[int | None] = []
        for point in points:
            task = self._task(point) if len(tasks) < self.remaining else None
            numbers.append(len(self._stored) if task else None)
            if task:
                tasks[len(self._stored)] = task
                self._stored.append(self._stored_as(task, point))
        self._play_missing(tasks)
        for number, point in zip(numbers, points, strict=True):
            if number is not None:
                result = replace(self._kept(number), playback=None, twin_playback=None)
                self.played.append(Trial(number, point, tasks[number].case, result))
        return [None if number is None else self.played[number] for number in numbers]

    def labelled(self, number: int) -> RunResult:
        """As a campaign would list it."""
        trial = self.played[number]
        case, point, labels = trial.case, trial.point, self._labels(trial.point.space)
        scene, setup = case.scene, point.setup
        own = {
            "town": scene.map,
            "duration": scene.duration_s,
            "step_s": scene.step_s,
            **conditions_of(scene),
        }
        return replace(
            self._kept(number),
            name=PlannedRun(
                number, replace(case, name=trial.name), point.space.listed.system, point.seed
            ).name,
            suite=case.suite,
            case=trial.name,
            family=point.space.name,
            speed_kph=case.speed_kph,
            values=point.values,
            drawn=case.drawn or None,
            swept=setup.swept if setup else None,
            policy=labels.policy,
            seed=point.seed,
            settings=labels.settings | own | ({"parameters": setup.values} if setup else {}),
            repeat=None if point.without else _repeat_command(str(labels.repeat), point),
        )

    def _kept(self, number: int) -> RunResult:
        return self._store.kept(self._stored[number]).with_twins()

    def _task(self, point: SearchPoint) -> Task | None:
        try:
            case = point.case()
        except InputError as error:
            self.refusals.append(str(error))
            return None
        listed, scene = self._listed_task(point.space), case.scene
        task = replace(listed, case=case, seed=point.seed, repeats=(), passes_needed=1)
        if scene.map != listed.case.scene.map:
            if (key := (point.space, scene.map)) not in self._maps:
                self._maps[key] = PackedMap.of(map_for(scene))
            task = replace(task, road_map=self._maps[key])
        if scene.rig != listed.case.scene.rig and not self.plan.options.rig:
            task = replace(task, rig=load_aeb_rig(rig_of(scene) or "aeb"))
        return replace(task, parameters=point.setup.parameters) if point.setup else task

    def _stored_as(self, task: Task, point: SearchPoint) -> PlannedRun:
        """The name holds a digest, so a stored run is used again only for the very same task."""
        digest = value_digest(task.case, task.road_map, task.rig, task.parameters)[:16]
        case = replace(task.case, name=f"{point.space.name[:60]}-{digest}")
        return PlannedRun(len(self._stored), case, task.system, task.seed)

    def _play_missing(self, tasks: dict[int, Task]) -> None:
        """As in a campaign, a run that broke is played again, and so is each of a ROS node's."""
        missing = {}
        for number, task in tasks.items():
            kept = self._store.load(self._stored[number])
            if kept and kept.verdict is not Verdict.ERROR and task.system.name != ROS_POLICY:
                self._count(kept)
            else:
                missing[number] = task
        for number, result in self._play(missing.items()):
            self._store.save(self._stored[number], result)
            self._count(result)
        twins = {
            number: twin
            for number, task in tasks.items()
            if task.case.criteria.twin
            for twin in self._store.kept(self._stored[number]).twins
            if twin.is_due
        }
        if twins:
            for number, played in self._play((n, replace(tasks[n], twin=twin)) for n, twin in twins.items()):
                self._store.save_twin(self._stored[number], twins[number], played)

    def _count(self, result: RunResult) -> None:
        is_excused = result.verdict is Verdict.FAIL and failure_of(result) is None
        self._tally["unavoidable" if is_excused else result.verdict] += 1
        self._bar.set_postfix(self._tally, refresh=False)
        self._bar.update()


def _repeat_command(listed: str, point: SearchPoint) -> str:
    """From the command that repeats the listed case: a search of one run, in which nothing is free."""
    seed = (point.seed - point.space.family.seed) % 2**32
    words = [f"--seed={seed}" if word.startswith("--seed=") else word for word in shlex.split(listed)]
    if point.setup:
        own = [f"--set={word}" for word in point.setup.assigned]
        return shlex.join([*(word for word in words if not word.startswith("--set=")), *own])
    fixed = [f"--vary={vary_word(*each)}" for each in point.values.items()]
    return shlex.join([words[0], "search", *words[2:], "--budget=1", *fixed])
