"""The lamps that are lit in a served world: how each looks, and the light that it casts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from carla_sensor_sim.world.physics.suspension import write_poses
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.visuals import STREET_LAMP_LUMENS, STROKE
from carla_sensor_sim.world.world import World

BEAM = np.dtype(
    [("origin", np.float64, 3), ("axis", np.float64, 3), ("tint", np.float64, 3), ("reach", np.float64)]
)
"""Light that is ``tint`` times the day's at first, and none at its ``reach``. With no axis it has no cone."""

_LANTERN_WIDTH, _LANTERN_REACH, _MOST_GAIN = 0.6, 22.0, 2.0
_BULB_WIDTH, _BULB_HEIGHT, _BULB_SHARE_OF_HEIGHT = 0.16, 0.75, 0.42
_BLINK_NS = 333_333_333
_WHITE, _RED, _DIM_RED, _AMBER = (255, 250, 235), (255, 36, 28), (118, 16, 14), (255, 170, 20)
_POSITION, _LOW_BEAM, _HIGH_BEAM, _BRAKE, _RIGHT, _LEFT, _REVERSE, _FOG = (1 << bit for bit in range(8))
_HEADLIGHTS = _POSITION | _LOW_BEAM | _HIGH_BEAM
# The bits that light a bulb, its place as shares of the half length and half width, and its colour.
# Of two bulbs in one place the first shows.
_BULBS = (
    *((_HEADLIGHTS, 1, side * 0.62, _WHITE) for side in (-1, 1)),
    *((_FOG, 1, side * 0.38, _WHITE) for side in (-1, 1)),
    *((_BRAKE, -1, side * 0.62, _RED) for side in (-1, 1)),
    *((_HEADLIGHTS, -1, side * 0.62, _DIM_RED) for side in (-1, 1)),
    *((_REVERSE, -1, side * 0.38, _WHITE) for side in (-1, 1)),
    *((bit, end, side * 0.86, _AMBER) for bit, side in ((_LEFT, -1), (_RIGHT, 1)) for end in (-1, 1)),
)
_BITS, _ENDS, _SIDES, _COLOURS = map(np.array, zip(*_BULBS, strict=True))
_BEAM_REACHES = {_FOG: 20.0, _LOW_BEAM: 45.0, _HIGH_BEAM: 100.0}


class LitLamps(NamedTuple):
    """Street lamps and vehicles' lamps together."""

    bulbs: np.ndarray
    """(N,) `STROKE`."""
    beams: np.ndarray
    """(M,) `BEAM`."""


def lit_lamps(world: World, street_lamps: np.ndarray) -> LitLamps:
    """``street_lamps`` is (N,) `STREET_LAMP`."""
    parts = _street_lamps(street_lamps), _vehicle_lamps(world)
    return LitLamps(*map(np.concatenate, zip(*parts, strict=True)))


def _street_lamps(lamps: np.ndarray) -> LitLamps:
    lamps = lamps[lamps["on"] & lamps["stands"] & (lamps["lumens"] > 0)]
    beams = np.zeros(len(lamps), BEAM)
    beams["origin"], beams["reach"] = lamps["location"], _LANTERN_REACH
    beams["tint"] = (
        lamps["color"] / 255 * np.minimum(lamps["lumens"] / STREET_LAMP_LUMENS, _MOST_GAIN)[:, None]
    )
    return LitLamps(_dots(lamps["location"], _LANTERN_WIDTH, lamps["color"]), beams)


def _vehicle_lamps(world: World) -> LitLamps:
    bodies = world._physics.seen_bodies
    bodies = bodies[bodies["wheeled"]]
    vehicles = world.get_actors(bodies["id"].tolist())
    states = np.array(
        [each.get_light_state() if isinstance(each, Vehicle) else 0 for each in vehicles], np.int64
    )
    if world.elapsed_ns // _BLINK_NS % 2:
        states &= ~(_LEFT | _RIGHT)
    poses = np.empty((len(bodies), 3, 4))
    write_poses(bodies, poses)
    heights = np.minimum(_BULB_SHARE_OF_HEIGHT * bodies["height"], _BULB_HEIGHT) - bodies["origin_height"]
    forward, right, up, origin = poses.transpose(2, 0, 1)
    ahead, middles = forward * bodies["half_length"][:, None], origin + up * heights[:, None]
    # A two-wheeler's lamps lie close to its middle.
    aside = right * (bodies["half_width"] * np.where(bodies["track"] > 0, 1.0, 0.3))[:, None]
    rows, bulbs = np.nonzero(states[:, None] & _BITS)
    places = middles[rows] + ahead[rows] * _ENDS[bulbs, None] + aside[rows] * _SIDES[bulbs, None]

    beams = np.zeros(len(bodies), BEAM)
    beams["origin"], beams["axis"], beams["tint"] = middles + ahead, forward, np.array(_WHITE) / 255
    for bit, reach in _BEAM_REACHES.items():
        beams["reach"][states & bit > 0] = reach
    return LitLamps(_dots(places, _BULB_WIDTH, _COLOURS[bulbs]), beams[beams["reach"] > 0])


def _dots(places: np.ndarray, width: float, colours: np.ndarray) -> np.ndarray:
    dots = np.zeros(len(places), STROKE)
    dots["ends"], dots["width"], dots["color"] = places[:, None], width, colours
    return dots
