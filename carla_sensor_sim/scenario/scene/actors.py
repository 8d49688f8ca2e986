"""The ego and the actors of a scene file: what each is, and where it starts."""

from __future__ import annotations

from dataclasses import MISSING, dataclass

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.inputs.settings import SettingError, Settings, origin, setting
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.scene.events import MAX_SPEED_KPH, Event

MAX_REACH_M = 20_000.0
TURNS = ("left", "straight", "right")


@dataclass(frozen=True)
class LanePosition(Settings):
    """A place on the centre of a lane."""

    road: int = setting(MISSING, "The road's id in the OpenDRIVE map.")
    lane: int = setting(
        MISSING, "The lane's id. Lanes to the right of the road's reference line are negative."
    )
    s_m: float = setting(0.0, "The distance from the start of the road.", low=0)
    place: Value = origin()


@dataclass(frozen=True)
class Size(Settings):
    """An actor's box."""

    length_m: float = setting(MISSING, "The length, along the heading.", low=0.01, high=100)
    width_m: float = setting(MISSING, "The width, across the heading.", low=0.01, high=100)
    height_m: float = setting(MISSING, "The height above the ground.", low=0.01, high=100)


@dataclass(frozen=True)
class Ego(Settings):
    """The car under test."""

    blueprint: str = setting(
        "vehicle.tesla.model3", "The id of a vehicle's blueprint. A vehicle file's comes first."
    )
    size: Size | None = setting(
        None,
        "The size of its box, unless a vehicle file gives a blueprint or a size. Default: the blueprint's.",
    )
    at: LanePosition | None = setting(
        None,
        "Where it starts. Default: the start of the first lane that has 130 m of straight, even and clear"
        " road, or else of the lane that comes nearest to that.",
    )
    right_m: float = setting(0.0, "How far to the right of the lane's centre it starts.", low=-100, high=100)
    speed_kph: float = setting(
        0.0,
        "The starting speed. A negative speed reverses. `--ego-speed` replaces it.",
        low=-MAX_SPEED_KPH,
        high=MAX_SPEED_KPH,
    )
    route: tuple[str, ...] = setting(
        (), "The turn to take at each junction in order: `left`, `straight` or `right`."
    )
    driver: bool = setting(
        False,
        "Whether a test driver holds the speed and follows the lane. Otherwise the AEB's pedals drive the"
        " car.",
    )
    stop_short_m: float | None = setting(
        None,
        "Makes the test driver stop this far before the obstacle or red light that the perception node "
        "reports. It needs `driver: true`.",
        low=0,
    )
    keep_lane: bool = setting(
        True, "With no test driver, the car steers along its lane while the commanded steering is 0."
    )
    events: tuple[Event, ...] = setting(
        (), "What the ego does, in order. `speed`, `shift`, `path` and `brake_mps2` need `driver: true`."
    )
    laden: bool = setting(
        False, "The vehicle carries its full load, and so has its vehicle file's `max_mass_kg`."
    )
    place: Value = origin()

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(event.arrive_with_ego for event in self.events):
            raise SettingError("events", "'arrive_with_ego' is for an actor")
        if not self.driver and self.stop_short_m is not None:
            raise SettingError("stop_short_m", "needs 'driver: true'")
        if not self.driver and any(event.speed or event.shift or event.path for event in self.events):
            raise SettingError("events", "'speed', 'shift' and 'path' need 'driver: true'")
        if not self.driver and any(event.brake_mps2 is not None for event in self.events):
            raise SettingError("events", "'brake_mps2' needs 'driver: true'")
        _check_route(self.route)


@dataclass(frozen=True)
class SceneActor(Settings):
    """A scripted road user, or a prop."""

    name: str = setting(MISSING, "A unique name, which triggers and results use.")
    blueprint: str = setting("vehicle.audi.tt", "The id of the blueprint of a vehicle, a walker or a prop.")
    size: Size | None = setting(None, "The size of its box. Default: the blueprint's.")
    at: LanePosition | None = setting(
        None, "Where it starts on the map. Give exactly one of `at`, `ahead_m` and `gap_m`."
    )
    ahead_m: float | None = setting(
        None,
        "Starts it this far along the ego's lane, from centre to centre. A negative distance is behind "
        "the ego.",
        low=-MAX_REACH_M,
        high=MAX_REACH_M,
    )
    gap_m: float | None = setting(
        None,
        "Starts it this far along the ego's lane, from the ego's front bumper to the actor's near end.",
        above=0,
        high=MAX_REACH_M,
    )
    lanes_right: int = setting(
        0, "Moves the start this many lanes to the right. A negative number moves it left.", low=-20, high=20
    )
    right_m: float = setting(0.0, "Moves the start this much further to the right.", low=-100, high=100)
    heading_deg: float | None = setting(
        None,
        "Makes it move in a straight line, at this angle to the right of the lane. With -90 it crosses "
        "from right to left. Default: it follows its own lane.",
    )
    speed_kph: float = setting(0.0, "The starting speed.", low=-MAX_SPEED_KPH, high=MAX_SPEED_KPH)
    route: tuple[str, ...] = setting(
        (),
        "The turn to take at each junction in order: `left`, `straight` or `right`. It cannot go with "
        "`heading_deg`.",
    )
    events: tuple[Event, ...] = setting((), "What the actor does, in order.")
    place: Value = origin()

    def __post_init__(self) -> None:
        super().__post_init__()
        if [self.at, self.ahead_m, self.gap_m].count(None) != 2:
            raise SettingError("position", "give exactly one of 'at', 'ahead_m' and 'gap_m'")
        if any(event.brake_mps2 is not None for event in self.events):
            raise SettingError(
                "events", "'brake_mps2' is for the ego; give an actor 'speed' with a 'rate_mps2'"
            )
        if self.route and self.heading_deg is not None:
            raise SettingError("route", "is for an actor that follows a lane, so not with 'heading_deg'")
        _check_route(self.route)


def _check_route(route: tuple[str, ...]) -> None:
    for turn in route:
        if turn not in TURNS:
            raise SettingError("route", f"unknown turn {quoted(turn)}; {suggestion(turn, TURNS)}")
