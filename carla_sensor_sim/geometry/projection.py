"""From a place on a map to latitude, longitude and altitude.

PROJ is given numbers and the name of a projection, never a map's own text, so it opens no grid or other file.
"""

from __future__ import annotations

import contextlib
import functools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.errors import InputError, located, quoted

Offset = tuple[float, float, float, float]
"""x, y, z (m) and heading (rad) of an OpenDRIVE header's ``<offset>``."""

_TERM = re.compile(r"\+(\w+)(?:\s*=\s*([^\s=]*))?")
# The keys that CARLA reads for each projection, with its defaults.
_CARLA_KEYS: dict[str, dict[str, float]] = {
    "tmerc": {"lat_0": 0, "lon_0": 0, "k": 1, "x_0": 0, "y_0": 0},
    "utm": {"zone": 31},
    "merc": {},
    "lcc": {"lat_0": 0, "lat_1": -5, "lat_2": 5, "lon_0": 0, "x_0": 0, "y_0": 0},
}
_ALL_KEYS = ("lat_0", "lat_1", "lat_2", "lat_ts", "lon_0", "lonc", "alpha", "gamma", "k", "k_0", "x_0", "y_0")


class GeoLocation(NamedTuple):
    latitude: float
    """Degrees."""
    longitude: float
    altitude: float
    """Metres."""


class GeoProjection:
    """A map's ``<geoReference>`` and ``<offset>``. Errors name the map by ``source``.

    A place that the projection cannot reach has an infinite latitude and longitude.
    """

    def __init__(self, proj: str = "", offset: Offset | None = None, source: str = "") -> None:
        terms = dict(_TERM.findall(proj))
        try:
            self._carla_grid, self._true_grid = _carla_grid(terms), _true_grid(terms)
        except InputError as error:
            raise located(source, None, "header/geoReference", str(error)) from None
        self._offset = offset
        self._carla_reads_offset = terms.get("proj") == "utm"

    @staticmethod
    def of(road_map: Any) -> GeoProjection:
        """The projection of a `Map`, made once."""
        reference = road_map.geo_reference
        return _shared(reference.proj, reference.offset, road_map.network.source)

    def to_geolocation(self, location: Vector3D) -> GeoLocation:
        """As CARLA has it: latitude grows with +y, and only UTM reads the offset, which then turns y over."""
        x, y, z = _singles(*location)
        if self._offset and self._carla_reads_offset:
            east, north, up, heading = self._offset
            x, y, z = _singles(*_turned(x + east, north - y, -heading), z + up)
        return _unproject(self._carla_grid, x, y, z)

    def to_true_geolocation(self, location: Vector3D) -> GeoLocation:
        """As OpenDRIVE has it: north is -y, and the map is turned and then moved by its offset."""
        east, north, up, heading = self._offset or (0.0, 0.0, 0.0, 0.0)
        x, y = _turned(location.x, -location.y, heading)
        return _unproject(self._true_grid, x + east, y + north, location.z + up)

    def true_fix(self, fix: Any, location: Vector3D) -> GeoLocation:
        """The true place of a receiver at ``location``, with the same bias and noise as its raw ``fix``.

        Of a measurement, these are ``gnss`` and ``transform.location``.
        """
        clean, true = self.to_geolocation(location), self.to_true_geolocation(location)
        return GeoLocation(
            true.latitude + (fix.latitude - clean.latitude),
            true.longitude + (fix.longitude - clean.longitude),
            true.altitude + (fix.altitude - clean.altitude),
        )


_shared = functools.lru_cache(maxsize=32)(GeoProjection)


def _carla_grid(terms: dict[str, str]) -> Any:
    name = terms.get("proj", "")
    if name not in _CARLA_KEYS:
        return _grid("tmerc", {}, terms)
    numbers = {key: _number(terms, key, default) for key, default in _CARLA_KEYS[name].items()}
    if name == "lcc" and numbers["lat_1"] == -numbers["lat_2"]:
        raise InputError("+proj=lcc needs +lat_1 and +lat_2 that do not mirror each other about the equator")
    return _grid(name, numbers, terms, spherical=name == "merc")


def _true_grid(terms: dict[str, str]) -> Any:
    """With every key, and any projection that PROJ knows. CARLA's own towns give an origin and no name."""
    import pyproj

    name = terms.get("proj", "tmerc")
    if name == "utm":
        return _carla_grid(terms)
    if name in pyproj.get_proj_operations_map():
        # CARLA does not read these keys, so what is wrong with them must not cost a map its receiver.
        with contextlib.suppress(InputError):
            grid = _grid(name, {key: _number(terms, key, 0) for key in _ALL_KEYS if key in terms}, terms)
            if grid.crs.is_projected and grid.has_inverse:
                return grid
    return _carla_grid(terms)


def _grid(name: str, numbers: dict[str, float], terms: dict[str, str], spherical: bool = False) -> Any:
    import pyproj

    radius, flattening = _ellipsoid(terms)
    # On a perfect sphere PROJ's transverse Mercator takes an arccosine, which loses digits near the equator.
    numbers = numbers | {"a": radius, "f": 0 if spherical else flattening or 1e-10}
    text = " ".join([f"+proj={name}", *(f"+{key}={number:.17g}" for key, number in numbers.items())])
    try:
        return pyproj.Proj(text + (" +south" if name == "utm" and "south" in terms else ""))
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"PROJ refuses it: {str(error).rpartition('Error: ')[2].rstrip(')')}") from None


def _ellipsoid(terms: dict[str, str]) -> tuple[float, float]:
    """The equator's radius and the flattening: by name, then as changed by any numbers."""
    import pyproj

    known: dict[str, Any] = {name.lower(): shape for name, shape in pyproj.get_ellps_map().items()}
    shape = known.get(terms.get("ellps", terms.get("datum", "")).lower(), known["wgs84"])
    radius = _number(terms, "a", shape["a"])
    flattening = 1 / shape["rf"] if "rf" in shape else 1 - shape["b"] / shape["a"]
    if radius <= 0:
        raise InputError(f"+a must be more than 0, not {radius:g}")
    if "b" in terms:
        flattening = 1 - _number(terms, "b", radius) / radius
    flattening = _number(terms, "f", flattening)
    inverse = _number(terms, "rf", 0)
    return radius, 1 / inverse if inverse else flattening


def _number(terms: dict[str, str], key: str, default: float) -> float:
    try:
        number = float(terms.get(key, default))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"+{key} must be a finite number, not {quoted(terms[key])}")
    return number


def _unproject(grid: Any, east: float, north: float, up: float) -> GeoLocation:
    longitude, latitude = grid(east, north, inverse=True)
    # Adding zero turns -0.0 into 0.0, which has other bytes.
    return GeoLocation(latitude + 0.0, longitude + 0.0, up + 0.0)


def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    cosine, sine = math.cos(angle), math.sin(angle)
    return x * cosine - y * sine, x * sine + y * cosine


def _singles(*numbers: float) -> list[float]:
    return [float(np.float32(number)) for number in numbers]
