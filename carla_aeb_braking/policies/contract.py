"""What a policy is given, and what it gives back."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass
from typing import Any

from carla_aeb_braking.aeb_core import ALL_STATES
from carla_aeb_braking.policies.parameters import ALL_PARAMETERS, AebParameters
from carla_aeb_braking.policies.tuning import tuned
from carla_sensor_sim.inputs.settings import TypedSettings, setting
from carla_sensor_sim.messages.lockstep import DataSheet, EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement


@dataclass(frozen=True)
class Observation:
    """One tick's input to `Policy.perceive`: the ego's outline and motion, and the sensors' data."""

    time_s: float
    ego: EgoVehicle
    """Its outline: ``front_m`` and ``rear_m`` from its origin, ``width_m`` and ``height_m``. Its
    ``data_sheet`` is a `DataSheet`."""
    odometry: Odometry
    """``speed``, ``position``, ``orientation``, ``linear_velocity`` and ``angular_velocity``, in REP-103."""
    measurements: list[tuple[str, SensorMeasurement]]
    """Those that arrive in this tick, as pairs of role and measurement, in CARLA's axes.

    A sensor may give none or several. Each was taken at its own ``timestamp``, which may be earlier.
    """
    steer: float | None = None
    """The driver's or the planner's steering, from -1 to 1 and positive to the right. None with neither."""


@dataclass(frozen=True)
class Track(TypedSettings):
    """An object in the ego's frame (REP-103: x forward, y left), with its velocity over the ground."""

    id: int
    """Stays the same while the object is followed."""
    x_m: float
    """Its position forward."""
    y_m: float
    """Its position to the left."""
    vx_mps: float
    """Its velocity forward."""
    vy_mps: float
    """Its velocity to the left."""
    length_m: float = 0.0
    """Of its box, along its heading."""
    width_m: float = 0.0
    """Of its box, across its heading."""
    ax_mps2: float = 0.0
    """Its acceleration forward."""
    heading_rad: float = 0.0
    """Of its box, anticlockwise from the ego's."""
    kind: str = "unknown"
    """vehicle, cyclist, pedestrian or unknown."""
    existence: float = 1.0
    """The probability that it is real."""


@dataclass(frozen=True)
class Conflict(TypedSettings):
    """A track that is in the ego's path, or bound for it. All is along that path, the way the ego travels."""

    track_id: int
    """The `id` of the track."""
    kind: str
    """standing, ahead, crossing or oncoming."""
    gap_m: float
    """From the leading bumper to the track, or to where it will cross."""
    speed_mps: float = 0.0
    """At which that place moves on."""
    deceleration_mps2: float = 0.0
    """How fast that speed falls."""
    on_course: bool = True
    """The two are more likely to meet than not."""
    probability: float = 1.0
    """That they meet if the ego drives on as it does now."""
    release_probability: float = 1.0
    """That they meet if the ego stops braking, and regains its speed."""


@dataclass(frozen=True)
class Situation(TypedSettings):
    """What `Policy.perceive` made of a tick, and all that `Policy.decide` is given."""

    gap_m: float | None = setting(MISSING, "From the front bumper. Null while it is unknown.", low=0)
    ego_speed_mps: float = setting(0.0, "Forward speed.")
    closing_mps: float = setting(0.0, "Positive on approach.")
    tracks: tuple[Track, ...] = setting((), "The objects that the policy follows.")
    faults: tuple[str, ...] = setting((), "Why the situation cannot be trusted.")
    episode: int = setting(0, "Filled in by the bridge.")
    frame: int = setting(0, "Filled in by the bridge.")
    time_s: float = setting(0.0, "Filled in by the bridge.")
    conflicts: tuple[Conflict, ...] = setting((), "The tracks that are in the way, or will be.")
    overridden: bool = setting(False, "The driver overrides the AEB. Filled in by the bridge.")
    data_sheet: DataSheet = setting(
        DataSheet(), "The ego's mass, brakes and steering. Filled in by the bridge."
    )
    grip_mps2: float | None = setting(
        None, "The deceleration that the road is estimated to allow. Null if there is no estimate.", above=0
    )


@dataclass(frozen=True)
class Decision(TypedSettings):
    """What `Policy.decide` wants done. The pedals run from 0 to 1, and the steering from -1 to 1."""

    state: str = setting(MISSING, "The state machine's state.", choices=ALL_STATES)
    throttle: float = setting(0.0, "Accelerator pedal.", low=0, high=1)
    steer: float = setting(0.0, "Positive is to the right. Ignored when there is a driver.", low=-1, high=1)
    brake: float = setting(0.0, "Brake pedal.", low=0, high=1)
    reason: str = setting("", "Why, for people to read.")
    events: tuple[str, ...] = setting((), "What changed since the last decision.")
    armed: bool = setting(True, "Filled in by the AEB node.")
    episode: int = setting(0, "The situation's.")
    frame: int = setting(0, "The situation's.")
    sequence: int = setting(0, "Counts an episode's decisions, so that a node's restart shows.")
    target_id: int | None = setting(None, "The track that it warns of or brakes for.")


class Policy(ABC):
    """Two stages that share nothing but the `Situation`.

    One instance perceives, in the bridge node; another decides, in the AEB node. Each episode gets new ones.
    """

    sensor_kinds: frozenset[SensorKind] = frozenset({SensorKind.LIDAR})
    """The measurements that `perceive` is given."""
    rig: str | None = None
    """A built-in rig, or a file beside the policy's module. A user's or a scene's rig comes before it."""
    tuning: Any = None
    """Its own parameters with their defaults, as an instance of a frozen `Settings` dataclass.

    Users can set each field that is a `bool`, `int`, `float` or `str`. `self.tuning` holds their values.
    """
    parameter_names: frozenset[str] = ALL_PARAMETERS
    """The `AebParameters` that it reads. Any other is refused, unless the nodes read it themselves."""
    longest_blind_s: float = math.inf
    """It is a fault if for this long a sensor is silent, or no lidar shows the way that the car travels."""
    perceives_without_data: bool = False
    """Whether `perceive` is called in a tick whose measurements are all late or lost.

    If not, the last situation is moved on by dead reckoning, and stands for that tick.
    """

    def __init__(self, parameters: AebParameters) -> None:
        self.parameters = parameters
        if parameters.tuning:
            self.tuning = tuned(self.tuning, parameters.tuning)

    @classmethod  # noqa: B027 (most policies have nothing to prepare)
    def prepare(cls) -> None:
        """Slow work for `perceive`, such as loading a model. It comes before each run, outside any tick."""

    @abstractmethod
    def perceive(self, observation: Observation) -> Situation:
        """Called for each tick's ``observation``, in order, but see `perceives_without_data`."""

    @abstractmethod
    def decide(self, situation: Situation) -> Decision:
        """Called only while armed, and never with a fault or an unknown gap.

        During a fault it is given what was last known to be in the way, moved on by dead reckoning.
        """
