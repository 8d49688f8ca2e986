"""The events of a scene file: what the ego or an actor does, and when."""

from __future__ import annotations

from dataclasses import MISSING, dataclass

from carla_sensor_sim.inputs.settings import SettingError, Settings, origin, setting
from carla_sensor_sim.inputs.yaml_file import Value

KPH = 1 / 3.6
MAX_SPEED_KPH = 300.0
ARRIVAL_REACH_M = 1000.0


@dataclass(frozen=True)
class Trigger(Settings):
    """Every condition that is given must hold."""

    time_s: float | None = setting(None, "The scene has run for this long.", low=0)
    after_s: float | None = setting(
        None, "This long has passed since the previous event in the same list fired.", low=0
    )
    ego_stopped_s: float | None = setting(None, "The ego has stood still for this long.", low=0)
    warned_s: float | None = setting(
        None, "This long has passed since the AEB first entered the state `warning`.", low=0
    )
    travelled_m: float | None = setting(
        None, "The ego or actor that has this event has covered this distance.", low=0
    )
    gap_below_m: float | None = setting(
        None, "The outlines of the ego and the actor are nearer than this.", above=0
    )
    gap_above_m: float | None = setting(
        None, "The outlines of the ego and the actor are farther apart than this.", low=0
    )
    ttc_below_s: float | None = setting(
        None,
        "At their present speeds, the ego's front will draw level with the actor in less than this time.",
        above=0,
    )
    passed_m: float | None = setting(None, "The whole ego is this far beyond the actor.", low=0)
    ego_no_faster: bool = setting(False, "Along its heading, the ego is no faster than the actor.")
    actor: str | None = setting(
        None,
        "The name of the actor that `gap_below_m`, `gap_above_m`, `ttc_below_s`, `passed_m` and "
        "`ego_no_faster` refer to. Default: the actor that has this event, or else the scene's `target`.",
    )
    between: tuple[str, ...] = setting(
        (),
        "Two names, in place of `actor`. In those five conditions the first takes the ego's part, and the "
        "second the actor's. Either may be `ego`.",
        filled=True,
    )
    place: Value = origin()

    def __post_init__(self) -> None:
        super().__post_init__()
        waits = (self.time_s, self.after_s, self.ego_stopped_s, self.warned_s, self.travelled_m)
        if not self.needs_actor and all(wait is None for wait in waits):
            raise SettingError("trigger", "has no condition, so it would hold at once")
        if not self.between:
            return
        if len(self.between) != 2 or self.between[0] == self.between[1]:
            raise SettingError("between", "must be two different names, as in [car, van]")
        if self.actor is not None:
            raise SettingError("between", "cannot go with 'actor'")
        if not self.needs_actor:
            raise SettingError("between", "needs a condition on the two, such as 'gap_below_m'")

    @property
    def needs_actor(self) -> bool:
        limits = (self.gap_below_m, self.gap_above_m, self.ttc_below_s, self.passed_m)
        return self.ego_no_faster or any(limit is not None for limit in limits)


@dataclass(frozen=True)
class SpeedChange(Settings):
    """An event's change of speed."""

    to_kph: float = setting(
        MISSING, "The new speed. A negative speed reverses.", low=-MAX_SPEED_KPH, high=MAX_SPEED_KPH
    )
    rate_mps2: float | None = setting(
        None, "The acceleration or deceleration. Default: the speed changes at once.", above=0
    )


@dataclass(frozen=True)
class Shift(Settings):
    """An event's move sideways."""

    lanes_right: int = setting(
        0, "How many lanes to move to the right. A negative number moves left.", low=-20, high=20
    )
    right_m: float = setting(0.0, "A further distance to the right.", low=-100, high=100)
    duration_s: float = setting(3.0, "How long the move takes.", above=0)
    place: Value = origin()


@dataclass(frozen=True)
class PathPiece(Settings):
    """A straight, an arc, or a clothoid, whose curvature changes evenly along it."""

    length_m: float = setting(MISSING, "The length along the path.", above=0, high=1000)
    curvature_per_m: float = setting(
        0.0, "1 over the radius at its start. A positive one bends to the right.", low=-1, high=1
    )
    end_curvature_per_m: float | None = setting(
        None, "The curvature at its end. Default: that at its start.", low=-1, high=1
    )


@dataclass(frozen=True)
class Arrival(Settings):
    """How an actor crosses the ego's path as the ego gets there."""

    speed_kph: float = setting(
        MISSING, "Its speed as it arrives, and from then on.", above=0, high=MAX_SPEED_KPH
    )
    steady_m: float = setting(
        0.0, "It has that speed for this last part of its way.", low=0, high=ARRIVAL_REACH_M
    )
    right_m: float = setting(
        0.0, "Its centre is then this far to the right of the middle of the ego's bumper.", low=-100, high=100
    )
    place: Value = origin()


@dataclass(frozen=True)
class Event(Settings):
    """What its owner does once a trigger holds."""

    when: Trigger | None = setting(
        None, "The conditions that fire the event. Default: it fires at once.", filled=True
    )
    speed: SpeedChange | None = setting(None, "Changes the speed.", filled=True)
    shift: Shift | None = setting(None, "Changes lane, or moves sideways.", filled=True)
    brake_mps2: float | None = setting(
        None,
        "For the ego only. The test driver releases the accelerator and brakes this hard, until the next "
        "`speed`. With 0 the car coasts.",
        low=0,
        high=20,
        filled=True,
    )
    lights: str | None = setting(
        None,
        "Turns every traffic light to this colour, and holds it.",
        choices=("red", "yellow", "green"),
        filled=True,
    )
    end: bool = setting(False, "Ends the scene.")
    path: tuple[PathPiece, ...] = setting(
        (),
        "Leaves the lane, and follows these pieces from where it is. The ego's rear axle keeps to them.",
        filled=True,
    )
    arrive_with_ego: Arrival | None = setting(
        None,
        "For an actor only. Sets its speed so that it crosses the ego's path as the ego gets there.",
        filled=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.speed and self.brake_mps2 is not None:
            raise SettingError("brake_mps2", "cannot go with 'speed'")
        if self.speed and self.arrive_with_ego:
            raise SettingError("arrive_with_ego", "cannot go with 'speed'; it has a 'speed_kph' of its own")
        moves = self.speed or self.shift or self.path or self.arrive_with_ego
        if not (moves or self.brake_mps2 is not None or self.lights or self.end):
            raise SettingError(
                "event",
                "does nothing; give it 'speed', 'shift', 'path', 'arrive_with_ego', 'brake_mps2', "
                "'lights' or 'end'",
            )
