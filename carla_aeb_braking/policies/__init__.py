"""Braking policies, and the contract that they share. They see sensors and odometry, and nothing else."""

from carla_aeb_braking.aeb_core import BRAKING, CRUISE, RECOVER, WARNING
from carla_aeb_braking.policies.contract import Conflict, Decision, Observation, Policy, Situation, Track
from carla_aeb_braking.policies.parameters import AebParameters

__all__ = [
    "BRAKING",
    "CRUISE",
    "RECOVER",
    "WARNING",
    "AebParameters",
    "Conflict",
    "Decision",
    "Observation",
    "Policy",
    "Situation",
    "Track",
]
