"""Every run of a campaign, in the order of its results."""

from __future__ import annotations

import fnmatch
import functools
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from carla_aeb_braking.evaluation.campaign.digests import package_digest, release, value_digest
from carla_aeb_braking.evaluation.campaign.options import (
    DEFAULT_TIMEOUT_S,
    LAST_SEED,
    MAX_RUNS,
    CampaignOptions,
)
from carla_aeb_braking.evaluation.campaign.task import PackedMap, SystemUnderTest, Task
from carla_aeb_braking.evaluation.campaign.twins import TwinRun
from carla_aeb_braking.evaluation.result import CONDITIONS, RunResult, conditions_of
from carla_aeb_braking.evaluation.suites import Case, Suite, load_suite
from carla_aeb_braking.evaluation.suites.suite import Repeats
from carla_aeb_braking.policies.catalog import BUILT_IN, ROS_POLICY
from carla_aeb_braking.policies.configuration import Setup
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.rig.mounted import check_rig
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.rig.rig_file import load_aeb_rig
from carla_sensor_sim.scenario.ego_speed import with_ego_speed
from carla_sensor_sim.scenario.openscenario.variations import print_skipped
from carla_sensor_sim.scenario.scene import Scene, print_warnings, rig_of
from carla_sensor_sim.scenario.scene.references import check_blueprints, check_rig_exists
from carla_sensor_sim.scenario.stage import map_for
from carla_sensor_sim.scenario.story_scene import StoryScene
from carla_sensor_sim.wire.registry import CARLA_SENSORS, sensor_type

REPEAT_FOLDER = "artifacts/repeat"
_REPEATED_OPTIONS = (
    *("ego", "ego_speed", "rig", "vehicle_preset", *CONDITIONS),
    *("params_file", "timeout", "namespace", "ros_command"),
)
_REPEAT_STRIDE = 1_000_003
"""From a run's seed to that of its repeat. It is more than `MAX_RUNS`, so no two runs share a seed."""


@dataclass(frozen=True)
class PlannedRun:
    """One case with one system under test and one seed."""

    number: int
    case: Case
    """As its suite lists it, before the seed has drawn anything."""
    system: SystemUnderTest
    seed: int

    @property
    def name(self) -> str:
        return f"{self.case.suite}/{self.case.name}/{self.system.label}/seed-{self.seed}"

    @property
    def setup(self) -> Setup:
        assert self.system.setup
        return self.system.setup


class Plan:
    """Reads every file when it is made, so that a bad one starts nothing. Runs are made on demand."""

    def __init__(
        self,
        options: CampaignOptions,
        systems: Sequence[SystemUnderTest],
        is_listing: bool = False,
        samples: bool = False,
    ) -> None:
        """``systems`` has one for each of the options' policies. A sweep makes several of each.

        One that ``is_listing``, or only ``samples`` its families, leaves most of a large file unread.
        """
        self.options = options
        self._setups = options.configuration.setups
        self.systems = [
            replace(system, setup=setup)
            for system, policy in zip(systems, options.configuration.policies, strict=True)
            for setup in self._setups
            if setup.policy == policy
        ]
        self._sources: dict[str, str] = {}
        self._suites: dict[str, Suite] = {}
        cases = self._read_suites()
        for suite in self._suites.values():
            for name in sorted(suite.skipped.keys() & options.case):
                raise InputError(f"--case: {name} is outside a constraint: {suite.skipped[name]}")
            if not options.case:
                print_skipped(suite.skipped, in_full=is_listing)
        self._cases = _chosen(cases, options.case)
        if options.ego and not any(isinstance(case.scene, StoryScene) for case in self._cases):
            raise InputError("--ego: is for OpenSCENARIO files, and none of the chosen cases is from one")
        if options.timeout and all(entry.name in BUILT_IN for entry in systems):
            raise InputError("--timeout: is for a policy or a node of your own; a built-in one has no limit")
        if len(self) > MAX_RUNS:
            raise InputError(f"{len(self)} runs are more than the limit of {MAX_RUNS} for one campaign")
        self._maps: dict[tuple[str, Path], PackedMap] = {}
        self._rigs: dict[str, Rig] = {}
        self._checked_with: dict[str, object] = {}  # By rig, the errors that it was last checked with.
        self._digests = dict.fromkeys(("cases", *CONDITIONS), "")
        checked = self._cases
        if is_listing or samples:
            firsts = {id(self.suite_of(case).family_of(case)): case for case in reversed(checked)}
            wanted = set(map(id, firsts.values()))
            checked = [case for case in checked if case.is_read or id(case) in wanted]
        for case in checked:
            seeds = range(options.seed, options.seed + (options.seeds if case.drawn else 1))
            for seed in (each for first in seeds for each in self._seeds_of(case, first)):
                self._prepare(self._drawn(case, seed))
        print_warnings(case.scene for case in checked)

    def __len__(self) -> int:
        return len(self._cases) * len(self.systems) * self.options.seeds

    def __getitem__(self, number: int) -> PlannedRun:
        rest, seed = divmod(number, self.options.seeds)
        case, system = divmod(rest, len(self.systems))
        return PlannedRun(number, self._cases[case], self.systems[system], self.options.seed + seed)

    def __iter__(self) -> Iterator[PlannedRun]:
        return map(self.__getitem__, range(len(self)))

    def numbers_of(self, system: int, seed: int) -> range:
        """Of each case's run with the system and the seed that have these indices."""
        seeds = self.options.seeds
        return range(system * seeds + seed, len(self), len(self.systems) * seeds)

    def task(self, run: PlannedRun) -> Task:
        first, *later = (self._task(run, seed) for seed in self._seeds_of(run.case, run.seed))
        repeats = self.repeats_of(run.case)
        return replace(first, repeats=tuple(later), passes_needed=repeats.runs if repeats else 1)

    def twin_task(self, run: PlannedRun, twin: TwinRun) -> Task:
        return replace(self._task(run, twin.seed), twin=twin)

    def repeats_of(self, case: Case) -> Repeats | None:
        return self._suites[case.suite].family_of(case).repeats

    def suite_of(self, case: Case) -> Suite:
        return self._suites[case.suite]

    def labelled(self, run: PlannedRun, result: RunResult) -> RunResult:
        """With what tells the run from the others, and repeats it."""
        case = self._drawn(run.case, run.seed if result.seed is None else result.seed)
        scene = case.scene
        return replace(
            result,
            name=run.name,
            suite=case.suite,
            case=case.name,
            family=case.family,
            speed_kph=case.speed_kph if self.options.ego_speed is not None else run.case.speed_kph,
            values=case.values,
            drawn=case.drawn or None,
            policy=run.system.label,
            swept=run.setup.swept or None,
            seed=run.seed,
            settings={
                "town": scene.map,
                "rig": self._rig_name(case, run.system),
                "ego_speed": self.options.ego_speed,
                "duration": scene.duration_s,
                "vehicle_preset": scene.vehicle_preset,
                **conditions_of(scene),
                "step_s": scene.step_s,
                "policy": run.system.name,
                "parameters": run.setup.values,
            },
            repeat=self._repeat_command(run),
        )

    @functools.cached_property
    def inputs(self) -> dict[str, str]:
        """A digest of each thing that the results depend on, under the words that an error calls it by."""
        return {
            "the release": release(),
            **{f"the {name}": digest for name, digest in self._digests.items()},
            "the policies": value_digest(*((entry.name, entry.version) for entry in self.systems)),
            "the seeds": value_digest(self.options.seed, self.options.seeds),
            "the ego's speed": value_digest(self.options.ego_speed),
            "the maps": value_digest(*(road_map.digest for road_map in self._maps.values())),
            "the rigs": value_digest(*self._rigs.values(), self.options.rig is None),
            "the parameters": value_digest(*((each.suffix, each.parameters) for each in self._setups)),
            "the sensors' code": sensor_code_digest(self._rigs.values()),
        }

    def _read_suites(self) -> list[Case]:
        cases: list[Case] = []
        for source in dict.fromkeys(self.options.suites):
            suite = load_suite(source, self.options.ego)
            if self._sources.setdefault(suite.name, source) != source:
                raise InputError(
                    f"{self._sources[suite.name]} and {source} are both called '{suite.name}'; rename one"
                )
            self._suites[suite.name] = suite
            cases += suite.cases
        return cases

    def _seeds_of(self, case: Case, first: int) -> list[int]:
        """Of all the runs that the case may take."""
        repeats = self.repeats_of(case)
        first += self._suites[case.suite].family_of(case).seed
        count = repeats.runs + repeats.retries if repeats else 1
        return [(first + index * _REPEAT_STRIDE) % (LAST_SEED + 1) for index in range(count)]

    def _drawn(self, case: Case, seed: int) -> Case:
        return self._changed(self._suites[case.suite].case_for(case, seed, self.options))

    def _prepare(self, case: Case) -> None:
        """Reads the files that the case names, and counts it among the inputs."""
        scene = case.scene
        if (key := _map_key(scene)) not in self._maps:
            self._maps[key] = PackedMap.of(map_for(scene))
        check_blueprints(scene)
        for name in (self._rig_name(case, system) for system in self.systems):
            self._prepare_rig(name, scene)
        bare = replace(scene, **{name: getattr(Scene, name) for name in CONDITIONS})
        parts = {name: getattr(scene, name) for name in CONDITIONS}
        for name, part in (parts | {"cases": (replace(case, scene=bare), self.repeats_of(case))}).items():
            self._digests[name] = value_digest(self._digests[name], part)

    def _prepare_rig(self, name: str, scene: Scene) -> None:
        if name in self._rigs and self._checked_with[name] == scene.errors:
            return
        if name not in self._rigs:
            if not self.options.rig:
                check_rig_exists(scene)
            self._rigs[name] = load_aeb_rig(name)
        check_rig(self._rigs[name], scene.errors)
        self._checked_with[name] = scene.errors

    def _task(self, run: PlannedRun, seed: int) -> Task:
        case, timeout_s = self._drawn(run.case, seed), self.options.timeout or DEFAULT_TIMEOUT_S
        road_map, rig = self._maps[_map_key(case.scene)], self._rigs[self._rig_name(case, run.system)]
        return Task(case, road_map, rig, run.system, run.setup.parameters, seed, timeout_s)

    def _changed(self, case: Case) -> Case:
        if (speed_kph := self.options.ego_speed) is not None:
            if case.has_test_speed:
                raise InputError(
                    f"--ego-speed: {case.suite}/{case.name} is laid out for {case.speed_kph:g} km/h; "
                    "choose among its speeds with --case, or change them in its file"
                )
            case = replace(case, speed_kph=speed_kph, scene=with_ego_speed(case.scene, speed_kph))
        if self.options.twins and case.criteria.braking != "never":
            case = replace(case, criteria=replace(case.criteria, twin=True))
        return case

    def _rig_name(self, case: Case, system: SystemUnderTest) -> str:
        name = self.options.rig or rig_of(case.scene) or system.rig or "aeb"
        # Results from two checkouts of one project then read the same.
        return os.path.relpath(name) if Path(name).is_absolute() else name

    def _repeat_command(self, run: PlannedRun) -> str:
        source = self._sources[run.case.suite]
        chosen: dict[str, object] = {"case": run.case.name, "policy": run.system.name, "seed": run.seed}
        # The file may hold another policy's parameters, which this one alone would refuse.
        is_only_policy = len(self.options.configuration.policies) == 1
        assigned = (*(() if is_only_policy else run.setup.filed), *run.setup.assigned)
        applies = {
            "params_file": is_only_policy,
            "ego": isinstance(run.case.scene, StoryScene),
            "timeout": run.system.name not in BUILT_IN,
            **dict.fromkeys(("namespace", "ros_command"), run.system.name == ROS_POLICY),
        }
        for name in _REPEATED_OPTIONS:
            value = getattr(self.options, name)
            if value != getattr(CampaignOptions, name) and applies.get(name, True):
                chosen[name.replace("_", "-")] = value
        words = ["carla-aeb", "campaign", f"./{source}" if source.startswith("-") else source]
        words += [f"--{name}={value}" for name, value in chosen.items()]
        words += [f"--set={word}" for word in assigned]
        words += ["--twins"] * self.options.twins
        words += ["--accept-unrepeatable"] * (self.options.accept_unrepeatable and applies["ros_command"])
        return shlex.join([*words, f"--out={REPEAT_FOLDER}", "--overwrite"])


def sensor_code_digest(rigs: Iterable[Rig]) -> str:
    """Of the packages that give these rigs sensors of their own."""
    ids = {mount.blueprint for rig in rigs for mount in rig.sensors} - {*CARLA_SENSORS}
    packages = {sensor_type(id).sensor_class.__module__.partition(".")[0] for id in ids}
    return value_digest(*(package_digest(name, True) for name in sorted(packages)))


def _chosen(cases: list[Case], patterns: Sequence[str]) -> list[Case]:
    """A case's exact name means that case alone, even where a family has the name too."""
    kept: set[int] = set()
    for pattern in patterns:
        matching = {index for index, case in enumerate(cases) if case.name == pattern} or {
            index
            for index, case in enumerate(cases)
            for name in (case.name, case.family)
            if fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(f"{case.suite}/{name}", pattern)
        }
        if not matching:
            names = {name for case in cases for name in (case.name, case.family)}
            raise InputError(
                f"--case: no case or family matches {quoted(pattern)}; {suggestion(pattern, names)}"
            )
        kept |= matching
    return [case for index, case in enumerate(cases) if index in kept or not patterns]


def _map_key(scene: Scene) -> tuple[str, Path]:
    return scene.map, Path(scene.place.source).parent
