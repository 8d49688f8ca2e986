"""The policy for real speeds: it tracks objects, predicts conflicts, and brakes as late as is safe."""

from carla_aeb_braking.policies.predictive.policy import PredictivePolicy
from carla_aeb_braking.policies.predictive.tuning import Tuning

__all__ = ["PredictivePolicy", "Tuning"]
