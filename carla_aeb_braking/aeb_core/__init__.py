"""Ranging, the four-state braking machine and a point-mass demo, as pure functions on numpy."""

from carla_aeb_braking.aeb_core.depth import (
    decode_carla_depth,
    depth_min_distance,
    encode_carla_depth,
    frame_min_distance,
)
from carla_aeb_braking.aeb_core.point_mass import simulate_aeb_scenario
from carla_aeb_braking.aeb_core.ranging import estimate_closing, lidar_obstacle_distance, parse_lidar_points
from carla_aeb_braking.aeb_core.state_machine import (
    ALL_STATES,
    BRAKING,
    CRUISE,
    RECOVER,
    WARNING,
    AEBController,
    AEBParams,
    aeb_decide,
)

__all__ = [
    "ALL_STATES",
    "BRAKING",
    "CRUISE",
    "RECOVER",
    "WARNING",
    "AEBController",
    "AEBParams",
    "aeb_decide",
    "decode_carla_depth",
    "depth_min_distance",
    "encode_carla_depth",
    "estimate_closing",
    "frame_min_distance",
    "lidar_obstacle_distance",
    "parse_lidar_points",
    "simulate_aeb_scenario",
]
