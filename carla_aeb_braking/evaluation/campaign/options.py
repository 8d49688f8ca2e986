"""What a user chooses for a campaign."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import ClassVar

from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_aeb_braking.policies.configuration import Configuration, load_configuration
from carla_aeb_braking.run_options import LaunchOptions
from carla_sensor_sim.inputs.parameters import MAX_RUNS
from carla_sensor_sim.inputs.settings import SettingError, setting
from carla_sensor_sim.scenario.config import Conditions
from carla_sensor_sim.scenario.scene import MAX_SPEED_KPH

DEFAULT_TIMEOUT_S = 20.0
LAST_SEED = 2**32 - 1


@dataclass(frozen=True)
class PlayingOptions(Conditions):
    """The flags that a campaign and a drive share."""

    SWEEPS: ClassVar[bool] = False
    """Whether ``--set`` may give a parameter several values."""

    policy: tuple[str, ...] = setting((), "The policies to test. Default: as for a single run.")
    seed: int = setting(0, "The first seed.", low=0, high=LAST_SEED)
    rig: str | None = setting(None, "A rig in place of the scenes' and the policies'.", filled=True)
    params_file: str | None = setting(None, "AEB parameters, as in config/aeb_params.yaml.", filled=True)
    set: tuple[str, ...] = setting((), "Values for the policies' parameters, each as KEY=V[,V...].")
    timeout: float | None = setting(
        None, "Wall-clock seconds that a user's policy has for a tick.", above=0, high=86_400
    )
    namespace: str = setting("", "Of the topics of the policy 'ros'.")
    ros_command: str | None = setting(
        None, "A shell command that starts the nodes of the policy 'ros'.", filled=True
    )
    accept_unrepeatable: bool = setting(False, "Judges a ROS node even though its runs do not repeat.")
    jobs: int | None = setting(None, "Local worker processes. Default: one a core.", low=1, high=1024)
    scheduler: str | None = setting(None, "The address of a Dask scheduler.")

    def default_errors(self) -> str:
        return "typical"

    @functools.cached_property
    def configuration(self) -> Configuration:
        """The parameter file is read at the first call, and never again."""
        return load_configuration(self.params_file, tuple(dict.fromkeys(self.policy)), self.set, self.SWEEPS)

    @property
    def ros_jobs(self) -> int:
        """One unless more are asked for, since a stack may not bear a second copy of itself."""
        return (self.jobs or 1) if self.ros_command else 1

    def __post_init__(self) -> None:
        super().__post_init__()
        LaunchOptions(namespace=self.namespace)
        for name in ("namespace", "ros_command", "accept_unrepeatable"):
            if getattr(self, name) and ROS_POLICY not in self.policy:
                raise SettingError(name, "is only for --policy ros")
        if self.jobs not in (None, 1) and set(self.policy) == {ROS_POLICY} and not self.ros_command:
            raise SettingError(
                "jobs", "needs --ros-command with --policy ros, since a node plays one run at a time"
            )
        if self.scheduler is None:
            return
        if not self.scheduler.strip():
            raise SettingError("scheduler", "is empty; give an address such as tcp://127.0.0.1:8786")
        if self.jobs:
            raise SettingError(
                "jobs", "is for local runs; with --scheduler, each thread of a worker is a job"
            )
        if ROS_POLICY in self.policy:
            raise SettingError("scheduler", "cannot run --policy ros, whose one node plays one run at a time")


@dataclass(frozen=True)
class CampaignOptions(PlayingOptions):
    """The flags of ``carla-aeb campaign``, checked."""

    SWEEPS = True

    suites: tuple[str, ...] = setting((), "Built-in suites or files.")
    case: tuple[str, ...] = setting((), "Names, families or patterns of the cases to play. Default: all.")
    ego: str | None = setting(None, "The ego of OpenSCENARIO files. Default: Ego or hero.", filled=True)
    ego_speed: float | None = setting(
        None,
        "The ego's starting speed in km/h, in place of the scenes'.",
        low=-MAX_SPEED_KPH,
        high=MAX_SPEED_KPH,
    )
    seeds: int = setting(1, "How many seeds each case is played with.", low=1, high=MAX_RUNS)
    twins: bool = setting(False, "Gives every case that holds a target a twin, whatever its criteria say.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed + self.seeds - 1 > LAST_SEED:
            raise SettingError("seeds", f"the last seed must be at most {LAST_SEED}")
