"""The actions that bring background traffic into a scenario, and take it out. `fleet` plays them."""

from __future__ import annotations

import math
from dataclasses import dataclass

from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.entity import EntityDefinition
from carla_sensor_sim.scenario.engine.positions import Position


@dataclass(frozen=True)
class VehicleChoice:
    """A kind of vehicle in the traffic, and how common it is. With no ``model`` it is any of its kind."""

    kind: str
    weight: float = 1.0
    model: EntityDefinition | None = None


@dataclass(frozen=True, kw_only=True)
class Flow:
    """What all of them have."""

    name: str = ""
    choices: tuple[VehicleChoice, ...] = ()
    speeds: tuple[float, float] | None = None
    """In m/s, the range from which a vehicle's own is drawn. With None it keeps to the speed limit."""
    place: Value = origin()


@dataclass(frozen=True, kw_only=True)
class TrafficSource(Flow):
    """Lets vehicles in on the lanes within a circle, at a rate a second."""

    position: Position
    radius_m: float
    rate: float


@dataclass(frozen=True, kw_only=True)
class TrafficSink(Flow):
    """Takes out the vehicles that come within a circle, at most at a rate a second."""

    position: Position
    radius_m: float
    rate: float = math.inf


@dataclass(frozen=True, kw_only=True)
class TrafficSwarm(Flow):
    """Keeps a number of vehicles within an ellipse that moves with an entity."""

    entity: str
    count: int
    inner_radius_m: float
    half_length_m: float
    half_width_m: float
    offset_m: float
    same_way_share: float | None = None


@dataclass(frozen=True, kw_only=True)
class TrafficArea(Flow):
    """Fills a polygon with a number of vehicles. If it ``is_kept_full``, it replaces those that leave."""

    corners: tuple[Position, ...]
    count: int
    is_kept_full: bool


@dataclass(frozen=True)
class TrafficDriver:
    """What an entity's controller asks of the traffic's driver."""

    speed: float | None = None
    changes_lanes: bool = True
    place: Value = origin()
