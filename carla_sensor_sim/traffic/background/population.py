"""Who takes part in the traffic: their models, their habits, and where they start."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.traffic.background.network.road_network import PARKED_SIZE, RoadNetwork
from carla_sensor_sim.traffic.background.routing import MODULUS
from carla_sensor_sim.traffic.background.tables import (
    HERE,
    LARGE,
    SIDEWALK,
    SMALL,
    VEHICLE,
    WALKER,
    Record,
    Roads,
)
from carla_sensor_sim.traffic.settings import EgoInTraffic, TrafficSettings
from carla_sensor_sim.world.assets.models import MODELS, VEHICLES_0_9_16, WALKERS

PITCH = LARGE[0] + 3.0
"""Metres of lane for each vehicle at the start."""
EGO_ACCELERATION = 1.6
_START_BRAKING = 0.2  # The share of the grip with which a vehicle can stop for all that it starts behind.


class Kind(NamedTuple):
    """A kind of vehicle. Each pair is the range from which its drivers' values are drawn."""

    shapes: tuple[str, ...]
    size: tuple[float, float]
    """None of its models is longer, and a wider one is narrowed."""
    top_speed: tuple[float, float]
    max_acceleration: tuple[float, float]
    time_gap: tuple[float, float]
    bend_share: tuple[float, float]


KINDS = {
    "car": Kind(("car",), SMALL, (42.0, 55.0), (1.3, 2.2), (1.1, 1.7), (0.9, 1.15)),
    "truck": Kind(("truck", "van"), LARGE, (22.0, 25.0), (0.9, 1.3), (1.5, 2.0), (0.8, 0.95)),
    "motorcycle": Kind(("motorcycle",), SMALL, (33.0, 50.0), (2.0, 2.8), (1.0, 1.5), (1.0, 1.15)),
    "cyclist": Kind(("bicycle",), SMALL, (4.5, 6.5), (0.9, 1.3), (1.0, 1.4), (0.9, 1.1)),
}
_HABITS = {
    "speed_share": (0.85, 1.0),
    "easy_braking": (1.7, 2.4),
    "min_gap": (1.8, 2.5),
    "politeness": (0.1, 0.5),
    "spare_time": (0.5, 1.8),
    "until_choice": (2.0, 6.0),
}
PARKED_MODELS = [
    id
    for id, model in VEHICLES_0_9_16.items()
    if model.shape == "car" and model.length <= PARKED_SIZE[0] and model.width <= PARKED_SIZE[1]
]


def _models(kind: Kind) -> list[str]:
    return [
        id
        for id in VEHICLES_0_9_16
        if MODELS[id].shape in kind.shapes
        and MODELS[id].length <= kind.size[0]
        and MODELS[id].special_type != "emergency"
    ]


def _new_vehicles(count: int, random: np.random.Generator) -> np.ndarray:
    vehicles = np.zeros(count, VEHICLE)
    vehicles["row"], vehicles["random"] = -1, random.integers(1, MODULUS, count)
    for name, (low, high) in _HABITS.items():
        vehicles[name] = random.uniform(low, high, count)
    return vehicles


def share_of(count: int, share: float, random: np.random.Generator) -> np.ndarray:
    return random.permutation(count) < round(share * count)


def draw_vehicles(
    settings: TrafficSettings, network: RoadNetwork, slow_places: int, random: np.random.Generator
) -> tuple[np.ndarray, list[str], list[str]]:
    """(N,) `VEHICLE`, with the kind and the blueprint of each. The cyclists come first."""
    count = settings.vehicles
    shares = np.cumsum([settings.cyclist_share, settings.truck_share, settings.motorcycle_share])
    cyclists, trucks, motorcycles = np.diff(np.rint(shares * count), prepend=0).astype(int).tolist()
    kinds = ["cyclist"] * min(cyclists, slow_places) + ["truck"] * trucks * network.fits_trucks
    kinds += ["motorcycle"] * motorcycles
    kinds += ["car"] * (count - len(kinds))
    vehicles, blueprints = _new_vehicles(count, random), []
    vehicles["misbehaves"] = share_of(count, settings.misbehaving_share, random)
    models = {name: _models(kind) for name, kind in KINDS.items()}
    for vehicle, name in zip(vehicles, kinds, strict=True):
        blueprints.append(_draw_model(vehicle, name, models[name], random))
    return vehicles, kinds, blueprints


def draw_vehicle(kind: str, random: np.random.Generator) -> tuple[np.ndarray, str]:
    """(1,) `VEHICLE` of one of `KINDS`, and its blueprint."""
    vehicles = _new_vehicles(1, random)
    return vehicles, _draw_model(vehicles[0], kind, _models(KINDS[kind]), random)


def _draw_model(vehicle: Record, name: str, models: list[str], random: np.random.Generator) -> str:
    kind, blueprint = KINDS[name], models[random.integers(len(models))]
    model = MODELS[blueprint]
    vehicle["half_length"], vehicle["half_width"] = model.length / 2, min(model.width, kind.size[1]) / 2
    vehicle["is_large"], vehicle["is_cyclist"] = name == "truck", name == "cyclist"
    for habit in ("top_speed", "max_acceleration", "time_gap", "bend_share"):
        vehicle[habit] = random.uniform(*getattr(kind, habit))
    return blueprint


def ego_vehicle(
    driver: EgoInTraffic, half_length: float, half_width: float, random: np.random.Generator
) -> np.ndarray:
    """(1,) `VEHICLE`. It counts as large, which leaves room for its errors in steering."""
    ego = _new_vehicles(1, random)
    ego["is_ego"] = ego["is_large"] = True
    ego["half_length"], ego["half_width"] = half_length, half_width
    ego["top_speed"], ego["bend_share"] = math.inf, 0.9
    ego["max_acceleration"], ego["easy_braking"] = EGO_ACCELERATION, 1.8
    ego["min_gap"], ego["politeness"], ego["spare_time"], ego["lag"] = 2.5, 0.3, 1.5, 0.3
    ego["speed_share"], ego["time_gap"], ego["reaction"] = (
        driver.speed_share,
        driver.time_gap_s,
        driver.reaction_s,
    )
    ego["lapse_rate"], ego["lapse_length"] = driver.lapses_per_hour / 3600, driver.lapse_s
    return ego


def put_on(roads: Roads, vehicle: Record, link: int, at: float, speed: float) -> None:
    """Starts a vehicle afresh, no faster than the road allows."""
    point = roads.points[roads.links[link]["first_point"] + int(at / roads.links[link]["spacing"])]
    allowed = min(point["limit"] * vehicle["speed_share"], point["bend_speed"] * 0.7, vehicle["top_speed"])
    vehicle["route"], vehicle["reservations"], vehicle["starts"] = -1, 0, 0.0
    vehicle["route"][HERE], vehicle["s"], vehicle["speed"] = link, at, min(speed, allowed)
    vehicle["aside"] = 0.65 * roads.links[link]["kerb_side"] * vehicle["is_cyclist"]
    vehicle["shift"], vehicle["shift_side"], vehicle["shift_length"], vehicle["acceleration"] = (
        0.0,
        0,
        1.0,
        0.0,
    )
    vehicle["pass_link"], vehicle["pass_offset"] = -1, 0.0
    vehicle["lead_gap"] = vehicle["obstacle_gap"] = math.inf
    vehicle["wanted_speed"], vehicle["lights"] = allowed, 0
    vehicle["is_present"], vehicle["has_left"] = True, False


def stopping_speed(gap: np.ndarray | float, grip: float) -> np.ndarray:
    """From which a vehicle can stop gently within a gap."""
    return np.sqrt(2 * _START_BRAKING * grip * np.maximum(gap, 0.0))


def speeds_among(points: np.ndarray, externals: np.ndarray, grip: float) -> np.ndarray:
    """(N,) m/s at which a vehicle may start at each point, or -1 in an external body's way."""
    speeds = np.full(len(points), np.inf)
    for body in externals:
        x, y, speed = points["x"] - body["x"], points["y"] - body["y"], math.hypot(body["vx"], body["vy"])
        cos, sin = (body["vx"] / speed, body["vy"] / speed) if speed else (body["cos_yaw"], body["sin_yaw"])
        ahead, aside = x * cos + y * sin, np.abs(y * cos - x * sin)
        apart = np.hypot(x, y) - math.hypot(body["half_length"], body["half_width"]) - LARGE[0] / 2 - 2.0
        in_way = (ahead > 0) & (ahead < 12.0 + speed * (2.0 + speed / grip)) & (aside < 3.0 + 0.1 * ahead)
        along = np.maximum(body["vx"] * points["cos"] + body["vy"] * points["sin"], 0.0)
        is_behind = x * points["cos"] + y * points["sin"] < 0
        safe = np.where(is_behind, np.minimum(along, apart) + stopping_speed(apart, grip), np.inf)
        speeds = np.where((apart < 0) | in_way, -1.0, np.minimum(speeds, safe))
    return speeds


def starting_places(
    roads: Roads, externals: np.ndarray, grip: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The link, the distance along it and the highest speed of each place where a vehicle can start."""
    links = roads.links
    counts = (links["length"] // PITCH * (links["is_used"] & ~links["is_movement"])).astype(np.int64)
    link = np.repeat(np.arange(len(links)), counts)
    at = (
        (np.arange(len(link)) - (counts.cumsum() - counts)[link] + 0.5) * links["length"][link] / counts[link]
    )
    points = roads.points[links["first_point"][link] + (at / links["spacing"][link]).astype(np.int64)]
    speeds = speeds_among(points, externals, grip)
    return link[speeds >= 0], at[speeds >= 0], speeds[speeds >= 0]


def settle_speeds(roads: Roads, vehicles: np.ndarray, grip: float) -> None:
    """Slows each vehicle to what the one ahead and the end of its link allow."""
    link, lead = -1, None
    for index in np.lexsort((-vehicles["s"], vehicles["route"][:, HERE])):
        vehicle = vehicles[index]
        if lead is not None and vehicle["route"][HERE] == link:
            gap = lead["s"] - lead["half_length"] - vehicle["s"] - vehicle["half_length"] - vehicle["min_gap"]
            most = min(gap / vehicle["time_gap"], math.hypot(lead["speed"], stopping_speed(gap / 2, grip)))
        else:
            link = vehicle["route"][HERE]
            left = roads.links[link]["length"] - vehicle["s"] - vehicle["half_length"] - 1.0
            has_line = roads.links[link]["first_movement"] < roads.links[link]["end_movement"]
            most = float(stopping_speed(left, grip)) if has_line else math.inf
        vehicle["speed"], lead = min(vehicle["speed"], most), vehicle


def draw_walker(roads: Roads, path: int, random: np.random.Generator) -> tuple[np.ndarray, str]:
    """(1,) `WALKER` in the middle of a footpath, and its blueprint."""
    walker, on = np.zeros(1, WALKER), roads.footpaths[path]
    blueprint = list(WALKERS)[random.integers(len(WALKERS))]
    walker["path"], walker["crossing_path"], walker["random"] = path, -1, random.integers(1, MODULUS)
    walker["x"], walker["y"] = on["x"] + on["cos"] * on["length"] / 2, on["y"] + on["sin"] * on["length"] / 2
    walker["pace"], walker["keeps_right"] = random.uniform(1.1, 1.6), random.uniform(0.7, 1.3)
    walker["radius"] = math.hypot(MODELS[blueprint].length, MODELS[blueprint].width) / 2
    walker["yaw"] = math.atan2(on["sin"], on["cos"])
    walker["vx"], walker["vy"] = walker["pace"] * on["cos"], walker["pace"] * on["sin"]
    return walker, blueprint


def sidewalk_places(roads: Roads) -> np.ndarray:
    """The footpaths on which a walker can start, in one of their two directions."""
    paths = roads.footpaths
    return np.flatnonzero((paths["kind"] == SIDEWALK) & paths["is_forward"] & (paths["length"] > 1.2))
