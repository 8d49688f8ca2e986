"""The single-frame stage: from one observation to `Detections`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from carla_aeb_braking.perception.camera import FOCAL_PIXELS, camera_looming_cue, traffic_light_from_camera
from carla_aeb_braking.perception.carla_sensors import fuse_forward_obstacle
from carla_aeb_braking.perception.checks import (
    as_signal,
    as_slots,
    check_count,
    check_finite,
    check_not_negative,
)
from carla_aeb_braking.perception.clustering import height_band
from carla_aeb_braking.perception.lidar import (
    MAX_RANGE,
    MOUNT_HEIGHT,
    Z_MAX,
    Z_MIN,
    band_clearance,
    band_detections,
)
from carla_aeb_braking.perception.slots import present
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion

_LIGHT_SOURCES = ("camera", "channel")


@dataclass(frozen=True)
class Detections:
    """What one observation shows, before any tracking."""

    vehicle_positions: np.ndarray
    """(M, 3): rel_x, rel_y (left) and confidence."""
    forward_clearance: float
    """Metres to the obstacle ahead. With none, the model's `clear_distance`, or infinity."""
    traffic_light: np.ndarray
    """(2,): should_stop and the distance in metres."""


class PerceptionModel(ABC):
    """The stage that reads a single observation."""

    clear_distance: float = MAX_RANGE
    """The ``forward_clearance`` by which this model says that it sees nothing ahead."""

    @abstractmethod
    def detect(self, observation: Mapping[str, Any]) -> Detections:
        """Any of the observation's keys may be missing."""


class LidarCameraPerceptionModel(PerceptionModel):
    """Vehicles from the lidar, the obstacle from both sensors, and the light from the camera or its key.

    With ``traffic_light_source="channel"`` the light is read from the observation's ``traffic_light``.
    The observation's ``path_clearance``, in metres, takes the place of the lidar's straight corridor.
    """

    def __init__(self, lidar_corridor_halfwidth: float = 1.5, traffic_light_source: str = "camera") -> None:
        check_not_negative(lidar_corridor_halfwidth=lidar_corridor_halfwidth)
        if traffic_light_source not in _LIGHT_SOURCES:
            source = str(traffic_light_source)
            raise InputError(
                f"no traffic_light_source {quoted(source)}; {suggestion(source, _LIGHT_SOURCES)}"
            )
        self.lidar_corridor_halfwidth = lidar_corridor_halfwidth
        self.traffic_light_source = traffic_light_source

    def detect(self, observation: Mapping[str, Any]) -> Detections:
        x, y = _lidar_band(observation)
        if self.traffic_light_source == "channel":
            light = as_signal(observation.get("traffic_light"))
        else:
            focal_pixels = observation.get("focal_pixels", FOCAL_PIXELS)
            light = traffic_light_from_camera(observation.get("camera"), focal_pixels)
        clearance = _fused_clearance(observation, x, y, self.lidar_corridor_halfwidth)
        return Detections(band_detections(x, y), clearance, light)


class OracleAgentPerceptionModel(PerceptionModel):
    """Vehicles and the light from ground truth. The obstacle still comes from the sensors."""

    def __init__(self, max_tracked_agents: int = 5, lidar_corridor_halfwidth: float = 1.5) -> None:
        check_count(max_tracked_agents=max_tracked_agents)
        check_not_negative(lidar_corridor_halfwidth=lidar_corridor_halfwidth)
        self.max_tracked_agents = max_tracked_agents
        self.lidar_corridor_halfwidth = lidar_corridor_halfwidth

    def detect(self, observation: Mapping[str, Any]) -> Detections:
        vehicles = np.empty((0, 3))
        if (agents := observation.get("agents")) is not None:
            slots = as_slots(agents, self.max_tracked_agents)
            vehicles = slots[present(slots)][:, [1, 2, 0]]
        clearance = _fused_clearance(observation, *_lidar_band(observation), self.lidar_corridor_halfwidth)
        return Detections(vehicles, clearance, as_signal(observation.get("traffic_light")))


def _lidar_band(observation: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The band keeps its height above the road, wherever the lidar is mounted."""
    height = observation.get("lidar_height", MOUNT_HEIGHT)
    check_finite(lidar_height=height)
    shift = MOUNT_HEIGHT - height
    return height_band(observation.get("lidar"), Z_MIN + shift, Z_MAX + shift)


def _fused_clearance(observation: Mapping[str, Any], x: np.ndarray, y: np.ndarray, halfwidth: float) -> float:
    cue = camera_looming_cue(observation.get("camera"))
    clearance = observation.get("path_clearance")
    return fuse_forward_obstacle(band_clearance(x, y, halfwidth) if clearance is None else clearance, cue)
