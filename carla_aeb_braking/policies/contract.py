"""What a policy is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass

from carla_aeb_braking.aeb_core import ALL_STATES
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.inputs.settings import Settings, setting
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement


@dataclass(frozen=True)
class Observation:
    time_s: float
    ego: EgoVehicle
    odometry: Odometry
    measurements: list[tuple[str, SensorMeasurement]]
    """This tick's, each with its sensor's role."""


@dataclass(frozen=True)
class Track:
    """An object in the ego's frame (REP-103: x forward, y left), with its velocity over the ground."""

    id: int
    x_m: float
    y_m: float
    vx_mps: float
    vy_mps: float


@dataclass(frozen=True)
class Situation(Settings):
    gap_m: float | None = setting(MISSING, "From the front bumper. Null while it is unknown.", low=0)
    ego_speed_mps: float = setting(0.0, "Forward speed.")
    closing_mps: float = setting(0.0, "Positive on approach.")
    tracks: tuple[Track, ...] = setting((), "The objects that the policy follows.")
    faults: tuple[str, ...] = setting((), "Why the situation cannot be trusted.")
    episode: int = setting(0, "Filled in by the bridge.")
    frame: int = setting(0, "Filled in by the bridge.")
    time_s: float = setting(0.0, "Filled in by the bridge.")


@dataclass(frozen=True)
class Decision(Settings):
    state: str = setting(MISSING, "The state machine's state.", choices=ALL_STATES)
    throttle: float = setting(0.0, "Accelerator pedal.", low=0, high=1)
    steer: float = setting(0.0, "Positive is to the right. Ignored when there is a driver.", low=-1, high=1)
    brake: float = setting(0.0, "Brake pedal.", low=0, high=1)
    reason: str = setting("", "Why, for people to read.")
    events: tuple[str, ...] = setting((), "What changed since the last decision.")
    armed: bool = setting(True, "Filled in by the AEB node.")
    episode: int = setting(0, "The situation's.")
    frame: int = setting(0, "The situation's.")
    sequence: int = setting(0, "Counts a node's decisions, so that its restart shows.")


class Policy(ABC):
    """Two stages that share nothing but the `Situation`.

    One instance perceives, in the bridge node; another decides, in the AEB node. Each episode gets new ones.
    """

    sensor_kinds: frozenset[SensorKind] = frozenset({SensorKind.LIDAR})

    def __init__(self, parameters: AebParameters) -> None:
        self.parameters = parameters

    @abstractmethod
    def perceive(self, observation: Observation) -> Situation: ...

    @abstractmethod
    def decide(self, situation: Situation) -> Decision:
        """Called only while armed, and never with a fault or an unknown gap."""
