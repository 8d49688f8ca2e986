"""A large map, made of copies of a small one."""

from __future__ import annotations

import copy
from xml.etree import ElementTree

import numpy as np

from carla_sensor_sim.road.map import Map
from carla_sensor_sim.wire.pictures import FAR_PLANE_M

_IDS = ("id", "elementId", "junction", "incomingRoad", "connectingRoad", "linkedRoad", "signalId")
_PER_ROW = 4


def tiled(road_map: Map, copies: int) -> str:
    """OpenDRIVE text. The first copy stays in place, and no camera on one copy sees another."""
    root = ElementTree.fromstring(road_map.to_opendrive())
    parts = [part for part in root if part.tag != "header"]
    pitch = float(np.ptp(road_map.mesh().triangles.reshape(-1, 3), axis=0).max()) + FAR_PLANE_M
    for number in range(1, copies):
        for part in map(copy.deepcopy, parts):
            for element in part.iter():
                _relocate(element, number, pitch)
            root.append(part)
    return ElementTree.tostring(root, encoding="unicode")


def _relocate(element: ElementTree.Element, number: int, pitch: float) -> None:
    values = element.attrib
    if element.tag in ("geometry", "positionInertial"):
        for axis, place in zip("xy", divmod(number, _PER_ROW), strict=True):
            values[axis] = repr(float(values[axis]) + place * pitch)
    for name in _IDS:
        is_of_a_lane = name == "id" and element.tag in ("lane", "predecessor", "successor")
        if values.get(name, "-1") != "-1" and not is_of_a_lane:
            values[name] = f"{number}{values[name]:0>8}"
