"""Takes a picture of a clear noon to the weather and the lamps of a served world. Nothing casts a shadow."""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.rays.attenuation import decay
from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.raster.screen import closeness_of
from carla_sensor_sim.rays.vectors import Vector, dot, frame_of, greater, lesser, minus
from carla_sensor_sim.sensors.cameras.ground_truth import OPAQUE
from carla_sensor_sim.sensors.cameras.lamps import lit_lamps
from carla_sensor_sim.sensors.cameras.strokes import paint_strokes
from carla_sensor_sim.sensors.cameras.view import CameraView, point_at
from carla_sensor_sim.sensors.errors.lidar_echoes import extinction, flooded_share
from carla_sensor_sim.wire.labels import CityObjectLabel as Label
from carla_sensor_sim.world.environment import Environment

# The brightness that is left by a camera's exposure, by the sun's height in degrees.
_ALTITUDES, _BRIGHTNESS = (-12.0, 0.0, 15.0, 45.0), (0.1, 0.45, 0.75, 1.0)
_OVERCAST_LOSS, _WET_LOSS = 0.25, 0.35
_PAVED = (Label.Roads, Label.RoadLines, Label.Sidewalks)
_FOG = (200.0, 204.0, 208.0)
_MOST_BEAMS = 48
_STRIDE = 8  # Pixels of a row between those at which the lamps' light is worked out.
_CONE_COSINE = 0.85
_FAINTEST_BULB = 0.05


def relight(view: CameraView, street_lamps: np.ndarray, is_lit: np.ndarray, pixels: np.ndarray) -> None:
    """``is_lit`` is (S,) bool: the surfaces that shine by themselves, which only the air dims."""
    environment, eye, surfaces = view.world.environment, view.pose[:, 3], view.surfaces
    daylight, air = _daylight(environment), extinction(environment)
    bulbs, beams = lit_lamps(view.world, street_lamps)
    if daylight < 1 or not environment.is_dry_and_clear:
        away = np.linalg.norm(beams["origin"] - eye, axis=1) - beams["reach"]
        beams = beams[np.argsort(away, kind="stable")[: _MOST_BEAMS if daylight < 1 else 0]]
        wetness = 1 - _WET_LOSS * flooded_share(environment) * np.isin(surfaces.tags, _PAVED)
        looks = (np.where(is_lit, -1.0, wetness), surfaces.normals)
        picture = (view.keys, view.rays.directions, view.rays.lengths)
        weather = (daylight, air, environment.cloud_cover**2)
        _relight(surfaces.runs, looks, picture, view.pose, weather, beams, pixels.copy(), pixels)
    # Rounded, because the last bit of an exponential depends on the processor.
    clarity = np.exp(-air * np.linalg.norm(bulbs["ends"][:, 0] - eye, axis=1)).round(3)[:, None]
    bulbs["color"] = np.rint(bulbs["color"] * clarity + daylight * np.array(_FOG) * (1 - clarity))
    paint_strokes(view, bulbs[clarity[:, 0] > _FAINTEST_BULB], pixels)


def _daylight(environment: Environment) -> float:
    clear = float(np.interp(environment.sun_altitude_deg, _ALTITUDES, _BRIGHTNESS))
    return round(clear * (1 - _OVERCAST_LOSS * environment.cloud_cover**3), 3)


@kernel(inner=True)
def _lamplight(beams: np.ndarray, point: Vector, normal: Vector) -> Vector:
    red = green = blue = 0.0
    for index in range(len(beams)):
        beam = beams[index]
        ray = minus(point, (beam.origin[0], beam.origin[1], beam.origin[2]))
        squared = dot(ray, ray)
        if squared >= beam.reach * beam.reach:
            continue
        distance = math.sqrt(squared) + 1e-6
        share = (1.0 - distance / beam.reach) * (0.6 + 0.4 * greater(-dot(ray, normal) / distance, 0.0))
        axis = (beam.axis[0], beam.axis[1], beam.axis[2])
        if dot(axis, axis) > 0.0:
            share *= greater(dot(ray, axis) / distance - _CONE_COSINE, 0.0) / (1.0 - _CONE_COSINE)
        red, green, blue = (
            red + share * beam.tint[0],
            green + share * beam.tint[1],
            blue + share * beam.tint[2],
        )
    return red, green, blue


@kernel(inner=True)
def _level(noon: int, gain: float, fog: float, clarity: float) -> int:
    return int(lesser((noon & 255) * gain, 255.0) * clarity + fog * (1.0 - clarity) + 0.5)


@kernel
def _relight(
    runs: np.ndarray,
    looks: tuple[np.ndarray, np.ndarray],
    picture: tuple[np.ndarray, ...],
    pose: np.ndarray,
    weather: tuple[float, float, float],
    beams: np.ndarray,
    noon: np.ndarray,
    pixels: np.ndarray,
) -> None:
    """A surface's look is the share of light that it keeps when wet, or -1 if it is lit, and its normal."""
    (shares, normals), (keys, _, lengths), (daylight, air, greyness) = looks, picture, weather
    frame, lamps, dark = frame_of(pose), (0.0, 0.0, 0.0), 1.0 - daylight
    for run in range(len(runs)):
        start, stop, surface = np.int64(runs[run, 0]), np.int64(runs[run, 1]), runs[run, 2]
        share, normal = shares[surface], (normals[surface, 0], normals[surface, 1], normals[surface, 2])
        gains = (1.0, 1.0, 1.0) if share < 0.0 else (daylight * share, daylight * share, daylight * share)
        for pixel in range(start, stop):
            if surface > 0 and share > 0.0 and len(beams) and (pixel == start or pixel % _STRIDE == 0):
                lamps = _lamplight(beams, point_at(picture, frame, np.uint64(pixel)), normal)
                gains = (
                    share * (daylight + dark * lesser(lamps[0], 1.0)),
                    share * (daylight + dark * lesser(lamps[1], 1.0)),
                    share * (daylight + dark * lesser(lamps[2], 1.0)),
                )
            clarity = 1.0 if surface > 0 else 1.0 - greyness
            if air > 0.0:
                clarity *= decay(np.float32(air * lengths[pixel] / closeness_of(keys[pixel])))
            colour = np.int64(noon[pixel])
            pixels[pixel] = (
                OPAQUE
                | _level(colour >> 16, gains[0], _FOG[0] * daylight, clarity) << 16
                | _level(colour >> 8, gains[1], _FOG[1] * daylight, clarity) << 8
                | _level(colour, gains[2], _FOG[2] * daylight, clarity)
            )
