"""The top level of a scene file, and the checks across its parts."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from carla_sensor_sim.geometry.shared import Shared
from carla_sensor_sim.inputs.errors import suggestion
from carla_sensor_sim.inputs.files import built_in_or_beside
from carla_sensor_sim.inputs.presets import BASE_KEY
from carla_sensor_sim.inputs.settings import SettingError, Settings, origin, setting
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.rig.rig_file import BUILT_IN_RIGS
from carla_sensor_sim.scenario.scene.actors import Ego, SceneActor
from carla_sensor_sim.scenario.scene.events import Trigger
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.traffic.settings import TrafficSettings
from carla_sensor_sim.world.environment import Environment
from carla_sensor_sim.world.physics.presets import PRESETS
from carla_sensor_sim.world.physics.vehicle_file import VehicleFile

SCENE_FORMAT = 1
BUILT_IN_SCENES = Path(__file__).parents[1] / "scenes"
MAX_ACTORS = 2000
MAX_DURATION_S = 86_400.0
_LIGHT_KEYS = ("sun_azimuth_deg", "sun_altitude_deg", "illuminance_lux", "headlights", "street_lamps")


@dataclass(frozen=True)
class Scene(Settings, Shared):
    """A map, an ego, and actors with their events."""

    title: str = setting("", "One line for people to read.")
    map: str = setting(
        "straight",
        "A built-in map, a CARLA town, or the path of an OpenDRIVE file relative to the scene file.",
    )
    rig: str | None = setting(
        None,
        "The sensors: a built-in rig, or a path relative to the scene file. Default: the rig that the "
        "policy names, or else `aeb`.",
    )
    duration_s: float = setting(
        30.0, "The scene ends after this long at the latest.", above=0, high=MAX_DURATION_S
    )
    step_s: float = setting(0.05, "The length of one tick.", low=0.001, high=0.1)
    vehicle_preset: str = setting(
        "road",
        "The brakes of a vehicle whose file gives none. With `road` they are those of its class, and with"
        " `carla` at most 5.5 m/s2.",
        choices=tuple(PRESETS),
    )
    scenery: bool = setting(True, "Whether buildings and trees stand beside the road.")
    scenery_seed: int = setting(0, "Chooses the buildings and trees.", low=0, high=2**32 - 1)
    ego: Ego = field(default_factory=Ego)
    actors: tuple[SceneActor, ...] = setting((), "The other road users, and props.")
    target: str | None = setting(
        None, "The actor that the test is about. A suite may allow contact with it, and a twin leaves it out."
    )
    end_when: tuple[Trigger, ...] = setting(
        (), "The scene ends as soon as any one of these triggers holds.", filled=True
    )
    vehicle: VehicleFile | None = setting(
        None, "The vehicle under test: `van`, `truck`, a file relative to the scene file, or its entries."
    )
    environment: Environment = setting(
        Environment(),
        "Weather, light and grip: `dry`, `wet`, `rain`, `fog`, `snow`, `night`, a file relative to the scene"
        " file, or its entries. Default: `dry`.",
    )
    keep_light: bool = setting(
        False,
        "`--environment` changes only the weather and the grip. The sun, `illuminance_lux`, `headlights` and"
        " `street_lamps` stay as this scene has them.",
    )
    errors: SensorErrors | None = setting(
        None,
        "The errors of the sensors and the odometry: `none`, `typical`, `harsh`, a file relative to the scene"
        " file, or its entries. Default: `typical` where a command plays an AEB, and otherwise `none`.",
    )
    traffic: TrafficSettings | None = setting(None, "Road users who find their own way.", filled=True)
    place: Value = origin()

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.actors) > MAX_ACTORS:
            raise SettingError("actors", f"more than the limit of {MAX_ACTORS}")
        names: set[str] = set()
        for actor in self.actors:
            if actor.name in names:
                raise actor.place.error(f"the name '{actor.name}' is taken by an earlier actor")
            names.add(actor.name)
        names = self.actor_names()
        if self.target is not None and self.target not in names:
            raise SettingError("target", f"no actor '{self.target}'; {suggestion(self.target, names)}")
        egos = [*(event.when for event in self.ego.events if event.when), *self.end_when]
        others = [event.when for actor in self.actors for event in actor.events if event.when]
        for trigger in [*egos, *others]:
            for name in (trigger.actor, *(name for name in trigger.between if name != "ego")):
                if name is not None and name not in names:
                    raise trigger.place.error(f"no actor '{name}'; {suggestion(name, names)}")
        for trigger in egos:
            if trigger.needs_actor and not trigger.between and trigger.actor is None and self.target is None:
                raise trigger.place.error("an ego's trigger must name its 'actor', or the scene its 'target'")

    def actor_names(self) -> set[str]:
        return {actor.name for actor in self.actors}

    def environment_under(self, chosen: Environment) -> Environment:
        """What is played if a user loads ``chosen`` in place of the scene's own."""
        light = {key: getattr(self.environment, key) for key in _LIGHT_KEYS if self.keep_light}
        kept = {key: value for key, value in light.items() if value != getattr(chosen, key)}
        if not kept:
            return chosen
        return replace(chosen, **kept, place=Value.of({BASE_KEY: chosen.place.data, **kept}, ""))

    def warnings(self) -> dict[str, str]:
        """About what its file holds that is not played, by the kind of thing."""
        return {}


def is_openscenario(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".xosc", ".xml")


def print_warnings(scenes: Iterable[Scene]) -> None:
    """One for each kind of thing, however many scenes have it."""
    warnings: dict[str, str] = {}
    for scene in scenes:
        warnings = scene.warnings() | warnings
    for _, warning in sorted(warnings.items()):
        print(f"warning: {warning}", file=sys.stderr)


def rig_of(scene: Scene) -> str | None:
    """The rig that a scene names, as `load_rig` takes it."""
    return scene.rig and built_in_or_beside(scene.rig, BUILT_IN_RIGS, Path(scene.place.source).parent)
