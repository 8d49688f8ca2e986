"""Places where a car fits: by the library's rule, and by CARLA's."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.road.opendrive.cubics import SAME_S
from carla_sensor_sim.road.opendrive.lane_types import LaneType
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Lane, Network

_Place = tuple[Lane, float]

_HEIGHT = 0.5
_END_MARGIN = 5.0
_SPACING = 50.0
_TOWN_SPACING = 20.0  # CARLA's towns have a point for every 25 to 45 m of lane.
# Metres. On a lane's very start, CARLA's agents may plan from the junction behind it, and turn round.
_INSIDE = 0.05
_LEAST_WIDTH = 2.2
_ROOM = 8.7 + 3.0j  # Length and width. It holds CARLA's fire engine.
_LEVEL = 4.0  # Metres. What is further above or below is on another road.


def spawn_points(network: Network) -> list[Transform]:
    """Near the start of each driving lane outside junctions, and then further along them."""
    return _poses(_along_roads(network, _SPACING))


def lane_start_points(network: Network) -> list[Transform]:
    """CARLA's rule for a map that has no spawn points of its own: where each driving lane starts."""
    return _poses(_lane_starts(network))


def town_points(network: Network) -> list[Transform]:
    """CARLA's towns have more points than its rule gives, and scripts fill all of them at once.

    So more follow along the roads, and one that leaves no room beside an earlier one is dropped.
    """
    starts = [
        (lane, s + min(_INSIDE, lane.length / 2) * (1 if lane.forward else -1))
        for lane, s in _lane_starts(network)
        if _is_wide(lane, s)
    ]
    poses = _poses([*starts, *_along_roads(network, _TOWN_SPACING)])
    is_kept = np.ones(len(poses), bool)
    for earlier, later in sorted(_overlapping(poses).tolist()):
        is_kept[later] &= not is_kept[earlier]
    return [pose for pose, kept in zip(poses, is_kept, strict=True) if kept]


def _lane_starts(network: Network) -> list[_Place]:
    """Those in junctions come last."""
    lanes = sorted(
        network.lanes(LaneType.Driving), key=lambda lane: lane.section.road.junction_id != NO_JUNCTION
    )
    return [(lane, lane.entry_s) for lane in lanes if lane.length > SAME_S]


def _along_roads(network: Network, spacing: float) -> list[_Place]:
    places: list[tuple[int, Lane, float]] = []
    for lane in network.lanes(LaneType.Driving):
        road = lane.section.road
        if road.junction_id != NO_JUNCTION:
            continue
        passed = lane.entry_s if lane.forward else road.length - lane.entry_s
        rank = max(int((passed - _END_MARGIN) // spacing), 0)
        while (along := _END_MARGIN + rank * spacing) < passed + lane.length:
            s = along if lane.forward else road.length - along
            if passed <= along <= road.length - _END_MARGIN and _is_wide(lane, s):
                places.append((rank, lane, s))
            rank += 1
    if not places:  # A map of short or narrow pieces only.
        lanes = (lane for lane in network.lanes(LaneType.Driving) if lane.length > SAME_S)
        places = [(0, lane, lane.section.start + lane.length / 2) for lane in lanes]
    return [(lane, s) for _, lane, s in sorted(places, key=lambda place: place[0])]


def _is_wide(lane: Lane, s: float) -> bool:
    inner, outer, _ = lane.span(s)
    return abs(outer - inner) >= _LEAST_WIDTH


def _poses(places: Iterable[_Place]) -> list[Transform]:
    poses = [lane.pose(s) for lane, s in places]
    for pose in poses:
        pose.location.z += _HEIGHT
    return poses


def _overlapping(poses: list[Transform]) -> np.ndarray:
    """(N, 2): the pairs of poses whose rooms no side of either parts."""
    from scipy.spatial import cKDTree  # It is slow to import, and reading a map does not need it.

    x, y, z, yaw = np.reshape([(*pose.location, pose.rotation.yaw) for pose in poses], (-1, 4)).T
    pairs = cKDTree(np.column_stack([x, y])).query_pairs(abs(_ROOM), output_type="ndarray")
    ahead = np.exp(1j * np.radians(yaw))[pairs]
    apart, turn = np.diff((x + 1j * y)[pairs]) / ahead, ahead[:, ::-1] / ahead
    along = _ROOM.real * (1 + np.abs(turn.real)) + _ROOM.imag * np.abs(turn.imag)
    across = _ROOM.imag * (1 + np.abs(turn.real)) + _ROOM.real * np.abs(turn.imag)
    meets = (2 * np.abs(apart.real) < along) & (2 * np.abs(apart.imag) < across)
    return pairs[meets.all(axis=1) & (np.ptp(z[pairs], axis=1) < _LEVEL)]
