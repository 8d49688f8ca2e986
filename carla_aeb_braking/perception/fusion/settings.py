"""What the AEB's perception assumes of sensors, roads and road users."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from carla_sensor_sim.inputs.settings import Settings, setting

Assumptions = Any
"""The values of `FusionSettings` as one numpy record, which kernels can read."""


@dataclass(frozen=True, kw_only=True)
class FusionSettings(Settings):
    """The parameters of detection, tracking and prediction."""

    lowest_obstacle_m: float = setting(0.2, "What is lower is driven over. Kerbs are up to 0.15 m.", above=0)
    headroom_m: float = setting(0.3, "What is this far above the roof is driven under.", low=0)
    steepest_ramp: float = setting(0.36, "Rise over run. The steepest streets have 0.35.", above=0)
    ground_drift: float = setting(
        0.008, "How far unseen ground may leave its last slope, as rise over run.", low=0
    )
    dim_intensity: float = setting(
        0.025, "A weaker return may be a drop or spray, and counts only on a solid surface.", low=0
    )
    object_gap_m: float = setting(
        0.33, "Returns twice this far apart are of two objects, such as a child and a parked car.", above=0.05
    )
    smallest_object_m2: float = setting(
        0.06, "Fewer returns than this area gives are evidence against an object.", above=0
    )
    longest_vehicle_m: float = setting(20.0, "What is longer is a rail or a wall, and stands.", above=0)
    widest_vehicle_m: float = setting(3.5, "So is what is wider.", above=0)
    range_noise_m: float = setting(0.025, "The deviation of a lidar's range.", above=0)
    doppler_noise_mps: float = setting(0.15, "The deviation of a radar's speed, with the ego's own.", above=0)
    odometry_error: float = setting(
        0.013,
        "The share of the ego's speed at which what stands may seem to move sideways. It is 3 times that "
        "along the way, since tyres slip.",
        low=0,
    )
    slowest_mps: float = setting(0.25, "What is slower stands.", low=0)
    fastest_mps: float = setting(36.0, "Three deviations of a new track's unknown speed.", above=0)
    steady_noise_m2ps3: float = setting(
        0.02, "How fast the variance of a steady object's velocity grows.", above=0
    )
    manoeuvre_mps2: float = setting(
        3.0, "The deviation of the acceleration that begins a manoeuvre.", above=0
    )
    manoeuvre_every_s: float = setting(3.0, "The mean time between a road user's manoeuvres.", above=0.5)
    manoeuvre_lasts_s: float = setting(2.0, "Their mean length.", above=0.5)
    steering_filter_s: float = setting(0.2, "The time constant that smooths the gyro.", above=0)
    steering_noise_mps2: float = setting(
        0.12, "The deviation of the sideways acceleration of a driver who keeps a lane.", low=0
    )
    steering_held_s: float = setting(
        1.5, "A driver keeps the present steering for up to this long, and then follows the road.", low=0
    )
    road_share: float = setting(0.8, "The share of futures that then follow the road.", low=0, high=1)
    swerve_share: float = setting(0.3, "The share in which a driver swerves, half each way.", low=0, high=1)
    swerve_mps2: float = setting(1.5, "The most sideways acceleration of a comfortable swerve.", low=0)
    driver_stop_share: float = setting(
        0.25, "The share in which a driver or a rider who is bound for the path tries to stop.", low=0, high=1
    )
    walker_stop_share: float = setting(0.7, "The same for a person on foot.", low=0, high=1)
    driver_stop_mps2: float = setting(4.0, "The hardest comfortable braking, as in UN R157.", above=0)
    walker_stop_s: float = setting(0.65, "The quickest comfortable stop on foot, at any pace.", above=0)
    reaction_s: float = setting(0.6, "A swerve or a stop begins within this time.", low=0)
    dry_friction: float = setting(0.9, "What the tyres are taken to have on a dry road.", above=0)
    wet_friction: float = setting(0.55, "The same on a road that the lidar sees to be wet.", above=0)
    snow_friction: float = setting(0.2, "The same while the lidar sees snow fall.", above=0)

    def assumptions(self) -> Assumptions:
        return np.array([tuple(getattr(self, name) for name in _ASSUMED.names or ())], _ASSUMED)[0]


_ASSUMED = np.dtype([(field.name, "f8") for field in fields(FusionSettings)])
