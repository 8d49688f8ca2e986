"""The simulation's side of the lockstep: a tick goes out, and a command comes back."""

from __future__ import annotations

from dataclasses import MISSING, dataclass, replace
from typing import TypeVar

from carla_sensor_sim.inputs.settings import Settings, setting

TICK_TOPIC = "carla/tick"
COMMAND_TOPIC = "carla/command"
OBSTACLE_REPORT_TOPIC = "carla/advice"


def sensor_topic(parent_role: str, sensor_role: str) -> str:
    """A sensor that stands in the map has no parent."""
    return "/".join(filter(None, ("carla", parent_role, sensor_role)))


def raw_topic(parent_role: str, sensor_role: str) -> str:
    return sensor_topic(parent_role, sensor_role) + "/raw_data"


def odometry_topic(role: str) -> str:
    return f"carla/{role}/odometry"


@dataclass(frozen=True)
class Controls(Settings):
    """The pedals, steering and gear for one tick."""

    throttle: float = setting(0.0, "Accelerator pedal.", low=0, high=1)
    steer: float = setting(0.0, "Positive is to the right.", low=-1, high=1)
    brake: float = setting(0.0, "Brake pedal.", low=0, high=1)
    reverse: bool = setting(False, "Reverse gear.")


Pedals = TypeVar("Pedals")


def throttle_off(pedals: Pedals, held_brake: float = 0.0) -> Pedals:
    """What every layer does on a fault: no throttle, and no less brake than ``held_brake`` (0 to 1).

    ``pedals`` is any dataclass with a throttle and a brake. Its other fields stay.
    """
    return replace(pedals, throttle=0.0, brake=max(pedals.brake, held_brake))  # type: ignore[type-var, attr-defined]


@dataclass(frozen=True)
class DataSheet(Settings):
    """What a vehicle's maker knows of it, and nothing of the road. The defaults are the default car's."""

    mass_kg: float = setting(1845.0, "Its mass, with its load.", above=0)
    max_braking_mps2: float = setting(
        8.829, "What the full brake pedal gives on a level road with grip to spare.", above=0
    )
    brake_delay_s: float = setting(0.0, "From a command until the brakes begin to act.", low=0)
    brake_rise_s: float = setting(0.29, "From then until they give `max_braking_mps2`.", low=0)
    max_steer_deg: float = setting(40.0, "The front wheels' angle at a `steer` of 1.", low=0)
    wheelbase_m: float = setting(2.8752, "From axle to axle.", above=0)


@dataclass(frozen=True)
class EgoVehicle:
    """The ego's outline, measured from the origin that its odometry follows, and its data sheet."""

    role: str
    """The ego's name in topics."""
    front_m: float
    """From the origin to the front bumper."""
    rear_m: float
    """From the origin to the rear bumper."""
    width_m: float
    """The width of its box."""
    height_m: float
    """The height of its box."""
    data_sheet: DataSheet = setting(DataSheet(), "Its mass, brakes and steering.")
    sweeping_lidars: tuple[str, ...] = setting(
        (), "The roles of the lidars whose points are taken one after another, up to the scan's time stamp."
    )
    brake_curve: tuple[float, ...] = setting(
        (), "Pairs of a brake pedal and the m/s2 that it demands, in one list. It is linear in between."
    )


@dataclass(frozen=True)
class FiredSensor:
    """A sensor that measured in a tick, and how many measurements it gave."""

    role: str
    """The sensor's name in the rig."""
    kind: int
    """CARLA's registry index, a `SensorKind`."""
    count: int
    """How many measurements it gave."""
    fixed: bool = False
    """It stands in the map, and not on the ego."""
    frames: tuple[int, ...] = ()
    """The frame in which each measurement was taken, if any is late. Otherwise they are of this tick."""


@dataclass(frozen=True)
class Tick:
    """Announces one step of the simulation, so that a subscriber knows when it has all of it."""

    episode: int
    """Changes each time that the scene starts again."""
    frame: int
    """The tick's number."""
    time_s: float
    """The simulated time."""
    ego: EgoVehicle
    sensors: tuple[FiredSensor, ...]
    """The sensors that measured in this tick."""
    driver: Controls | None = None
    """What the test driver wants next, if the scene has one."""
    held_brake: float = 0.0
    """The driving function's last brake demand, so that a restarted bridge can keep it on."""
    has_odometry: bool = True
    """False while the odometry is silent, so that nobody waits for it."""
    overdue: tuple[FiredSensor, ...] = ()
    """The sensors that were due in this tick and gave nothing, since their data is late or lost."""


@dataclass(frozen=True)
class Status:
    """What the driving function made of a tick. The simulation only records it."""

    state: str = ""
    """The AEB's state."""
    gap_m: float | None = None
    """The gap that the AEB measured. Null while it is unknown."""
    closing_mps: float = 0.0
    """Positive on approach."""
    brake: float = 0.0
    """The brake pedal that the AEB asked for."""
    events: tuple[str, ...] = ()
    """What changed since the last tick."""
    reason: str = ""
    """Why, for people to read."""


@dataclass(frozen=True)
class Command:
    """The answer to a `Tick`, which lets the simulation go on."""

    episode: int
    """That of the tick that it answers."""
    frame: int
    """That of the tick that it answers."""
    controls: Controls
    status: Status = Status()
    faults: tuple[str, ...] = ()
    """What has gone wrong, if anything."""


@dataclass(frozen=True)
class ObstacleReport(Settings):
    """What a perception function tells the test driver of a scene that has ``stop_short_m``."""

    episode: int = setting(MISSING, "That of the tick that it answers.")
    frame: int = setting(MISSING, "That of the tick that it answers.")
    obstacle_distance_m: float | None = setting(
        None, "The distance to what the driver must stop for. Null if the way is clear.", low=0
    )
    faults: tuple[str, ...] = setting((), "Why the distance cannot be trusted.")
