"""An OpenSCENARIO file as the scene of a suite file's family."""

from __future__ import annotations

from dataclasses import MISSING, dataclass, field, replace
from pathlib import Path

from carla_aeb_braking.evaluation.suites.scenario_files import scenario_family
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.expressions import literal
from carla_sensor_sim.inputs.settings import Settings, origin, setting
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.rig.rig_file import BUILT_IN_RIGS
from carla_sensor_sim.scenario.openscenario.documents import Documents
from carla_sensor_sim.scenario.openscenario.variations import read_variation
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.world.environment import Environment
from carla_sensor_sim.world.physics.presets import PRESETS
from carla_sensor_sim.world.physics.vehicle_file import VehicleFile

REFERENCE_KEY = "openscenario"
_REPLACED = ("vehicle_preset", "vehicle", "environment", "errors")


@dataclass(frozen=True)
class ScenarioReference(Settings):
    """An OpenSCENARIO file, with values for its parameters and the conditions that it is played in."""

    openscenario: str = setting(
        MISSING,
        "A scenario or a variation file, relative to the suite file. Only `values` vary it.",
        filled=True,
    )
    values: dict[str, str] = field(default_factory=dict, hash=False)
    """For the scenario's parameters. One that names a parameter which the suite lacks is left to the file."""
    ego: str | None = setting(None, "The ego's entity. Default: Ego or hero.")
    rig: str | None = setting(None, "As in a scene.")
    vehicle_preset: str | None = setting(None, "As in a scene.", choices=tuple(PRESETS))
    vehicle: VehicleFile | None = setting(None, "As in a scene. Default: the file's.")
    environment: Environment | None = setting(None, "As in a scene. Default: the file's.")
    errors: SensorErrors | None = setting(None, "As in a scene.")
    place: Value = origin()

    def scene(self, documents: Documents) -> Scene:
        """As a campaign plays the file itself."""
        folder = Path(self.place.source).parent
        file, values = folder / self.openscenario, {name: literal(text) for name, text in self.values.items()}
        try:
            scene = (
                scenario_family("", (), file, read_variation(file, documents), self.ego).case(values).scene
            )
        except InputError as error:
            raise self.place.error(str(error)) from None
        changes = {name: value for name in _REPLACED if (value := getattr(self, name))}
        if self.rig:  # A scene's own path would start from the scenario's folder.
            is_built_in = (BUILT_IN_RIGS / f"{self.rig}.yaml").is_file()
            changes["rig"] = self.rig if is_built_in else str((folder / self.rig).resolve())
        return replace(scene, **changes)
