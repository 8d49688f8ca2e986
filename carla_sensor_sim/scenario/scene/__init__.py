"""The scene file: a map, an ego, and actors with their events."""

from carla_sensor_sim.scenario.scene.actors import MAX_REACH_M, TURNS, Ego, LanePosition, SceneActor, Size
from carla_sensor_sim.scenario.scene.events import (
    ARRIVAL_REACH_M,
    KPH,
    MAX_SPEED_KPH,
    Arrival,
    Event,
    PathPiece,
    Shift,
    SpeedChange,
    Trigger,
)
from carla_sensor_sim.scenario.scene.top_level import (
    BUILT_IN_SCENES,
    MAX_ACTORS,
    MAX_DURATION_S,
    SCENE_FORMAT,
    Scene,
    is_openscenario,
    print_warnings,
    rig_of,
)
from carla_sensor_sim.traffic.settings import TrafficSettings

__all__ = [
    "ARRIVAL_REACH_M",
    "BUILT_IN_SCENES",
    "KPH",
    "MAX_ACTORS",
    "MAX_DURATION_S",
    "MAX_REACH_M",
    "MAX_SPEED_KPH",
    "SCENE_FORMAT",
    "TURNS",
    "Arrival",
    "Ego",
    "Event",
    "LanePosition",
    "PathPiece",
    "Scene",
    "SceneActor",
    "Shift",
    "Size",
    "SpeedChange",
    "TrafficSettings",
    "Trigger",
    "is_openscenario",
    "print_warnings",
    "rig_of",
]
