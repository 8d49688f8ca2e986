"""Loading a scene, and what a command line or a launch changes in it."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import built_in_or_file
from carla_sensor_sim.inputs.settings import Settings, check_format, read_settings, setting
from carla_sensor_sim.inputs.yaml_file import read_yaml
from carla_sensor_sim.rig.rig_file import load_aeb_rig
from carla_sensor_sim.scenario.scene import (
    BUILT_IN_SCENES,
    MAX_DURATION_S,
    MAX_REACH_M,
    MAX_SPEED_KPH,
    SCENE_FORMAT,
    Scene,
    is_openscenario,
    rig_of,
)
from carla_sensor_sim.scenario.scene.references import check_rig_exists
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.world.environment import Environment
from carla_sensor_sim.world.physics.presets import PRESETS
from carla_sensor_sim.world.physics.vehicle_file import VehicleFile

if TYPE_CHECKING:
    from carla_sensor_sim.scenario.stage import Stage


def load_scene(name_or_path: str | Path, ego: str | None = None, case: str | None = None) -> Scene:
    """A built-in scene by name, a YAML scene file, or an OpenSCENARIO file. Raises `InputError`.

    For OpenSCENARIO, ``ego`` names the ego's entity, and ``case`` one run of a variation file.
    """
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"a scene is given by its name or its path, not as {type(name_or_path).__name__}")
    if is_openscenario(name_or_path):
        from carla_sensor_sim.scenario.openscenario.variations import one_variant  # It needs numba.

        return one_variant(Path(name_or_path), case).scene(ego)
    for name, value in (("ego", ego), ("case", case)):
        if value is not None:
            raise InputError(f"{name} is for an OpenSCENARIO file, which {name_or_path} is not")
    path = built_in_or_file(name_or_path, BUILT_IN_SCENES, "scene")
    return read_settings(Scene, check_format(read_yaml(path), "scene", SCENE_FORMAT))


@dataclass(frozen=True, kw_only=True)
class Conditions(Settings):
    """The vehicle, the environment and the sensor errors that a user puts in place of a scene's."""

    vehicle_preset: str | None = setting(
        None, "The ego's brakes and engine, in place of the scene's.", choices=tuple(PRESETS)
    )
    vehicle: str | None = setting(
        None, "`van`, `truck` or a vehicle file, in place of the scene's vehicle.", filled=True
    )
    environment: str | None = setting(
        None, "`dry`, `wet`, `rain`, `fog`, `snow`, `night` or a file, in place of the scene's.", filled=True
    )
    errors: str | None = setting(
        None,
        "The sensors' errors: `none`, `typical`, `harsh` or a file. Default: the scene's, else `typical` in a"
        " launch or a `carla-aeb` command, and `none` elsewhere and on a CARLA server.",
        filled=True,
    )

    def default_errors(self) -> str:
        """Where neither the user nor the scene names any."""
        return "none"

    def applied(self, scene: Scene) -> Scene:
        """Their files are read at the first call, and never again."""
        changes: dict[str, Any] = {"errors": scene.errors or self._default_errors, **self._chosen}
        if self.environment:
            changes["environment"] = scene.environment_under(changes["environment"])
        return replace(scene, **changes)

    @functools.cached_property
    def _default_errors(self) -> SensorErrors:
        return SensorErrors.load(self.default_errors())

    @functools.cached_property
    def _chosen(self) -> dict[str, Any]:
        chosen = {
            "vehicle_preset": self.vehicle_preset,
            "vehicle": self.vehicle and VehicleFile.load(self.vehicle),
            "environment": self.environment and Environment.load(self.environment),
            "errors": self.errors and SensorErrors.load(self.errors),
        }
        return {name: value for name, value in chosen.items() if value}


@dataclass(frozen=True)
class SceneConfig(Conditions):
    """A scene and what a command line or a launch changes in it. It is all that a run needs to repeat."""

    scenario: str = setting("default", "A built-in scene, a scene file or an OpenSCENARIO file.")
    ego: str | None = setting(
        None, "The ego of an OpenSCENARIO file. Default: the entity named Ego or hero.", filled=True
    )
    case: str | None = setting(None, "One run of an OpenSCENARIO variation file, by name.", filled=True)
    town: str | None = setting(
        None, "A built-in map, an OpenDRIVE file or a CARLA town, in place of the scene's map.", filled=True
    )
    rig: str | None = setting(
        None,
        "A built-in rig, a rig file or an objects.json. Default: the scene's, else the policy's, else `aeb`.",
        filled=True,
    )
    seed: int = setting(0, "Seeds the sensors' noise and errors, and the traffic.", low=0, high=2**32 - 1)
    duration: float | None = setting(
        None,
        "The longest that the scene runs, in simulated seconds. Default: the scene's `duration_s`.",
        above=0,
        high=MAX_DURATION_S,
    )
    gap: float | None = setting(
        None,
        "Starts the scene's first actor this many metres ahead of the ego, from centre to centre.",
        above=0,
        high=MAX_REACH_M,
    )
    ego_speed: float | None = setting(
        None,
        "The ego's starting speed in km/h, in place of the scene's.",
        low=-MAX_SPEED_KPH,
        high=MAX_SPEED_KPH,
    )

    def scene(self) -> Scene:
        """Its file is read at the first call, and never again."""
        return self._scene

    def chosen_errors(self) -> str | None:
        """The user's, or else the default. None where the scene's own count."""
        return self.errors or (None if self._written.errors else self.default_errors())

    @functools.cached_property
    def _written(self) -> Scene:
        return load_scene(self.scenario, self.ego, self.case)

    @functools.cached_property
    def _scene(self) -> Scene:
        return self._changed(self._written)

    def _changed(self, scene: Scene) -> Scene:
        if not self.rig:
            check_rig_exists(scene)
        if self.ego_speed is not None:
            from carla_sensor_sim.scenario.ego_speed import with_ego_speed  # It needs numba.

            scene = with_ego_speed(scene, self.ego_speed)
        actors = scene.actors
        if self.gap is not None:
            if is_openscenario(self.scenario):
                raise InputError("gap is for YAML scenes; an OpenSCENARIO file places its own entities")
            if not actors:
                raise scene.place.error("has no actor to put at the gap that was asked for")
            actors = (replace(actors[0], at=None, gap_m=None, ahead_m=self.gap), *actors[1:])
        return self.applied(replace(scene, actors=actors, duration_s=self.duration or scene.duration_s))

    def cases(self) -> dict[str, Scene]:
        """By name, the runs of a variation file from which none is chosen. Empty if there is just one."""
        if self.case or not is_openscenario(self.scenario):
            return {}
        from carla_sensor_sim.scenario.openscenario.variations import print_skipped, read_variation

        variation = read_variation(Path(self.scenario))
        variants = variation.variants()
        print_skipped(variation.skipped())
        if len(variants) == 1:
            return {}
        return {variant.name: self._changed(variant.scene(self.ego)) for variant in variants}

    def chosen_rig(self, fallback: str = "aeb") -> str:
        return self.rig or rig_of(self.scene()) or fallback

    def stage(self) -> Stage:
        """The scene at time 0, with a rig that an AEB can use."""
        from carla_sensor_sim.scenario.stage import Stage, map_for  # Listing the options needs no numba.

        scene, rig = self.scene(), load_aeb_rig(self.chosen_rig())
        return Stage(scene, map_for(scene, self.town), self.seed, rig)
