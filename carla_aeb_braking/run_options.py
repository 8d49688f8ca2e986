"""What a user chooses for a run. The command line and the launch file both derive from it."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, fields, replace

from carla_aeb_braking.policies.assignments import read_assignments
from carla_aeb_braking.policies.catalog import DEFAULT_POLICY, load_policy, rig_named_by
from carla_aeb_braking.policies.configuration import Configuration, load_configuration
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.client.config import WorldConfig
from carla_sensor_sim.inputs.settings import SettingError, Settings, setting
from carla_sensor_sim.scenario.config import SceneConfig


@dataclass(frozen=True)
class PolicyConfig(Settings):
    """A policy and the values of its parameters."""

    policy: str | None = setting(
        None, f"A built-in policy, or package.module:Class. Default: the params file's, or {DEFAULT_POLICY}."
    )
    params_file: str | None = setting(
        None, "A parameter file for the AEB, such as a copy of `config/aeb_params.yaml`."
    )
    set: tuple[str, ...] = setting(
        (), "Values for the policy's parameters, each as KEY=VALUE, with spaces between them."
    )

    @functools.cached_property
    def configuration(self) -> Configuration:
        """The parameter file is read at the first call, and never again."""
        return load_configuration(self.params_file, () if self.policy is None else (self.policy,), self.set)

    def chosen_policy(self) -> str:
        return self.configuration.policies[0]

    def parameters(self) -> AebParameters:
        return self.configuration.parameters


@dataclass(frozen=True)
class RunOptions(PolicyConfig, SceneConfig):
    """What one run of a scene needs."""

    start_armed: bool | None = setting(None, "Whether the AEB starts armed. Default: as the parameters say.")
    record: str | None = setting(None, "Writes a bag of the run to this folder.")
    overwrite: bool = setting(False, "Lets `record` replace an earlier bag.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.overwrite and not self.record:
            raise SettingError("overwrite", "needs --record: it replaces only a bag")
        if self.start_armed is not None and "start_armed" in read_assignments(self.set):
            raise SettingError("start_armed", "is given by --set too; give it once")

    def default_errors(self) -> str:
        return "typical"

    def chosen_rig(self, fallback: str = "aeb") -> str:
        return super().chosen_rig(rig_named_by(load_policy(self.chosen_policy())) or fallback)

    def scene_config(self) -> SceneConfig:
        """With the rig and the errors settled, since the simulator knows nothing of policies."""
        values = {field.name: getattr(self, field.name) for field in fields(SceneConfig)}
        return replace(SceneConfig(**values), rig=self.chosen_rig(), errors=self.chosen_errors())

    def parameters(self) -> AebParameters:
        parameters = super().parameters()
        return parameters if self.start_armed is None else replace(parameters, start_armed=self.start_armed)


@dataclass(frozen=True)
class LiveOptions(WorldConfig, RunOptions):
    """Of the commands that can play on a CARLA server."""

    def default_errors(self) -> str:
        return "none" if self.server() else super().default_errors()


@dataclass(frozen=True)
class LaunchOptions(LiveOptions):
    """What a launch of the nodes needs."""

    real_time_factor: float = setting(
        1.0, "Simulated seconds for each second of wall-clock time. 0 runs as fast as the nodes can.", low=0
    )
    perception: bool | None = setting(
        None, "Start the perception node. Default: only if the scene's driver follows it."
    )
    repeat: bool = setting(True, "Start the scene again when it ends.")
    respawn: bool = setting(False, "Start a node again if it dies. Otherwise the launch ends.")
    namespace: str = setting("", "Puts every node, topic and service under this name.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", self.namespace, re.ASCII):
            raise SettingError("namespace", "must be letters, digits and underscores, with no digit first")

    def chosen_rig(self, fallback: str = "aeb") -> str:
        return super().chosen_rig("perception" if self.perception else fallback)

    def has_perception(self) -> bool:
        return self.scene().ego.stop_short_m is not None if self.perception is None else self.perception
