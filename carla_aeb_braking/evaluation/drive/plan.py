"""Every leg of a drive."""

from __future__ import annotations

import functools
import math
import os
import shlex
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from carla_aeb_braking.evaluation.campaign.digests import release, value_digest
from carla_aeb_braking.evaluation.campaign.options import DEFAULT_TIMEOUT_S
from carla_aeb_braking.evaluation.campaign.plan import REPEAT_FOLDER, PlannedRun, sensor_code_digest
from carla_aeb_braking.evaluation.campaign.task import PackedMap, SystemUnderTest, Task
from carla_aeb_braking.evaluation.drive.leg import DriveLeg
from carla_aeb_braking.evaluation.drive.options import LongDriveOptions
from carla_aeb_braking.evaluation.drive.town import start_somewhere, traffic_for
from carla_aeb_braking.evaluation.result import CONDITIONS, conditions_of
from carla_aeb_braking.evaluation.suites.cases import Case, Criteria
from carla_aeb_braking.policies.catalog import BUILT_IN
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rig.rig_file import load_aeb_rig
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.scene import MAX_DURATION_S, Ego, Scene, is_openscenario, rig_of
from carla_sensor_sim.scenario.scene.references import check_rig_exists
from carla_sensor_sim.scenario.stage import map_for

LONGEST_LEG_KM = 2.0
DEFAULT_TOWN = "roundabout"
_NOT_REPEATED = ("jobs", "scheduler", "event", "policy", "town", "set")


class DrivePlan:
    """Reads every file and fills every town once when it is made, so that bad input starts nothing."""

    def __init__(self, options: LongDriveOptions, system: SystemUnderTest) -> None:
        self.options, self.system = options, system
        if options.timeout and system.name in BUILT_IN:
            raise InputError("--timeout: is for a policy or a node of your own; a built-in one has no limit")
        self.scene = scene = options.applied(_scene(options.scenario))
        if not options.rig:
            check_rig_exists(scene)
        rig = options.rig or rig_of(scene) or system.rig or "aeb"
        self._rig_name = os.path.relpath(rig) if Path(rig).is_absolute() else rig
        self._rig, self._parameters = load_aeb_rig(rig), options.configuration.parameters
        self.towns: dict[str, tuple[Case, PackedMap]] = {}
        for town in dict.fromkeys(options.town) or [""]:
            road_map, name = map_for(scene, town), town or scene.map
            filled = replace(scene, map=name, traffic=traffic_for(road_map, scene.traffic, options))
            start_somewhere(filled, road_map, self._rig, np.random.default_rng(options.seed))
            case = Case("drive", Path(name).stem, name, 0.0, {}, filled, Criteria())
            self.towns[name] = case, PackedMap.of(road_map)
        count = len(self.towns) * math.ceil(options.km / len(self.towns) / LONGEST_LEG_KM)
        self.leg_km, self.numbers = options.km / count, range(1, count + 1)
        if chosen := options.chosen_event:
            if chosen[0] not in self.numbers:
                raise InputError(f"--event: this drive has no leg {chosen[0]}; its last is {count}")
            self.numbers = range(chosen[0], chosen[0] + 1)

    def __getitem__(self, number: int) -> PlannedRun:
        """The towns take turns."""
        case, _ = list(self.towns.values())[(number - 1) % len(self.towns)]
        return PlannedRun(number, case, self.system, self.options.seed)

    def task(self, number: int) -> Task:
        options, (case, road_map) = self.options, self.towns[self[number].case.family]
        leg = DriveLeg(number, 1000 * self.leg_km, options.chosen_event[1] if options.chosen_event else None)
        timeout_s = options.timeout or DEFAULT_TIMEOUT_S
        return Task(
            case, road_map, self._rig, self.system, self._parameters, options.seed, timeout_s, player=leg
        )

    @functools.cached_property
    def inputs(self) -> dict[str, str]:
        """As a campaign's. The limits are not among them, so a drive can be judged again by others."""
        scenes = [case.scene for case, _ in self.towns.values()]
        bare = {name: getattr(Scene, name) for name in (*CONDITIONS, "traffic", "map")}
        return {
            "the release": release(),
            **{f"the {name}": value_digest(getattr(self.scene, name)) for name in CONDITIONS},
            "the scene": value_digest(replace(self.scene, **bare)),
            "the traffic": value_digest(*(scene.traffic for scene in scenes)),
            "the distance": value_digest(self.options.km, self.options.event),
            "the policy": value_digest(self.system.name, self.system.version),
            "the seed": value_digest(self.options.seed),
            "the towns": value_digest(*(road_map.digest for _, road_map in self.towns.values())),
            "the rig": value_digest(self._rig),
            "the parameters": value_digest(self._parameters),
            "the sensors' code": sensor_code_digest([self._rig]),
        }

    def settings(self) -> dict[str, Any]:
        return {
            "km": self.options.km,
            "policy": self.system.name,
            "rig": self._rig_name,
            "vehicle_preset": self.scene.vehicle_preset,
            **conditions_of(self.scene),
            "step_s": self.scene.step_s,
            "traffic": {town: _values(case.scene.traffic) for town, (case, _) in self.towns.items()},
            "parameters": self.options.configuration.setups[0].values,
        }

    def repeat_command(self, event: str) -> str:
        given = [
            (field.name, getattr(self.options, field.name), field.default) for field in fields(self.options)
        ]
        chosen = [("town", town) for town in self.options.town] + [("policy", self.system.name)]
        chosen += [("set", word) for word in self.options.set]
        chosen += [
            (name, value) for name, value, usual in given if value != usual and name not in _NOT_REPEATED
        ]
        flags = [
            f"--{name.replace('_', '-')}" + f"={value}" * (value is not True)
            for name, value in [*chosen, ("event", event)]
        ]
        return shlex.join(["carla-aeb", "drive", *flags, f"--out={REPEAT_FOLDER}-drive", "--overwrite"])


def _values(settings: Any) -> Any:
    if not is_dataclass(settings):
        return settings
    return {field.name: _values(getattr(settings, field.name)) for field in fields(settings) if field.compare}


def _scene(name: str | None) -> Scene:
    if name and is_openscenario(name):
        raise InputError(f"{name}: a drive takes a YAML scene, not an OpenSCENARIO file")
    scene = load_scene(name) if name else Scene(map=DEFAULT_TOWN)
    ego = Ego(blueprint=scene.ego.blueprint, size=scene.ego.size, laden=scene.ego.laden, driver=True)
    scripted = [key for key in ("actors", "end_when") if getattr(scene, key)]
    scripted += [key for key in ("route", "events", "stop_short_m") if getattr(scene.ego, key)]
    if scripted:
        raise scene.place.error(
            f"a drive finds its own way through traffic, so it cannot have '{scripted[0]}'"
        )
    return replace(scene, ego=ego, duration_s=MAX_DURATION_S)
