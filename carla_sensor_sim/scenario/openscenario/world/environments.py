"""An ``<Environment>``, as changes to the world's. What it leaves out stays as it was."""

from __future__ import annotations

import math

from carla_sensor_sim.scenario.engine.actions.base import ChangeEnvironment
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.world.environment import (
    CLEAR_VISIBILITY_M,
    DRY_FRICTION,
    MAX_LUX,
    MAX_PRECIPITATION_MM_H,
)
from carla_sensor_sim.world.weather import rain_mm_h, water_under_mm

_EIGHTHS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_CLOUDS = {
    "cloudState": {"skyOff": 0.0, "free": 0.0, "cloudy": 0.5, "overcast": 1.0, "rainy": 1.0},
    "fractionalCloudCover": {f"{name}Oktas": min(count / 8, 1.0) for count, name in enumerate(_EIGHTHS)},
}
_WATER_MM = {"dry": 0.0, "moist": 0.2, "wetWithPuddles": 1.0, "lowFlooded": 5.0, "highFlooded": 10.0}
_UNSTATED_SHARE = 0.5


def read_environment(node: Node, context: Context) -> ChangeEnvironment:
    changes: dict[str, float] = {}
    if weather := node.child("Weather"):
        changes |= _weather(weather, context)
    if road := node.child("RoadCondition"):
        changes |= _road(road)
    if time := node.child("TimeOfDay"):
        time.skip_all()
        if "sun_altitude_deg" not in changes:
            time.ignore("only a <Sun> sets the light")
    return ChangeEnvironment(node.text("name", "").strip() or "custom", tuple(changes.items()))


def _weather(node: Node, context: Context) -> dict[str, float]:
    node.skip("temperature", "atmosphericPressure", "DomeImage")
    changes = {}
    for name, shares in _CLOUDS.items():
        if node.has(name):
            changes["cloud_cover"] = shares[node.choice(name, shares)]
    if sun := node.child("Sun"):
        changes |= _sun(sun, context)
    if fog := node.child("Fog"):
        changes["visibility_m"] = min(
            max(fog.number("visualRange", low=0, high=math.inf), 1.0), CLEAR_VISIBILITY_M
        )
        if box := fog.child("BoundingBox"):
            box.ignore("the fog fills the whole world")
    if precipitation := node.child("Precipitation"):
        changes |= _precipitation(precipitation)
    if wind := node.child("Wind"):
        wind.skip("direction")
        if wind.number("speed"):
            wind.ignore("wind moves nothing here")
    return changes


def _sun(node: Node, context: Context) -> dict[str, float]:
    # The file's azimuth is a compass's, and its elevation may run on past the zenith.
    yaw, altitude = math.degrees(node.number("azimuth")) - 90, math.degrees(node.number("elevation"))
    if abs(altitude := math.remainder(altitude, 360)) > 90:
        yaw, altitude = yaw + 180, math.copysign(180, altitude) - altitude
    changes = {"sun_azimuth_deg": yaw % 360, "sun_altitude_deg": altitude}
    # CARLA's scenario runner takes an intensity of 1 for full sun.
    for name, lux in (("intensity", 100_000 if context.has_carla_axes else 1), ("illuminance", 1)):
        if node.has(name):
            changes["illuminance_lux"] = min(node.number(name, low=0) * lux, MAX_LUX)
    return changes


def _precipitation(node: Node) -> dict[str, float]:
    kind = node.choice("precipitationType", ("dry", "rain", "snow"))
    of_share = rain_mm_h(min(node.number("intensity", _UNSTATED_SHARE, low=0), 1.0))
    rate = node.number("precipitationIntensity", of_share, low=0, high=MAX_PRECIPITATION_MM_H)
    if kind != "dry" and not (node.has("intensity") or node.has("precipitationIntensity")):
        node.warn(f"has no precipitationIntensity, so it is {rate:g} mm/h")
    changes = {"rain_mm_h": rate if kind == "rain" else 0.0, "snow_mm_h": rate if kind == "snow" else 0.0}
    return changes | ({"water_mm": water_under_mm(rate)} if changes["rain_mm_h"] else {})


def _road(node: Node) -> dict[str, float]:
    node.skip("Properties")
    changes = {}
    if node.has("frictionScaleFactor"):
        friction = DRY_FRICTION * node.number("frictionScaleFactor", low=0)
        changes["friction"] = min(max(friction, 0.01), 2.0)
        if changes["friction"] != friction:
            node.warn(f"frictionScaleFactor: the friction goes no further than {changes['friction']:g}")
    if node.has("wetness"):
        changes["water_mm"] = _WATER_MM[node.choice("wetness", _WATER_MM)]
    return changes
