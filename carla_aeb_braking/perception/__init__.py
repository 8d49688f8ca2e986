"""Lidar clustering, camera cues, tracking and observation models, on numpy and scipy."""

from carla_aeb_braking.perception.carla_pipeline import (
    AlphaBetaTracker,
    CarlaPerceptionPipeline,
    MotionTracker,
    PerceptionOutput,
)
from carla_aeb_braking.perception.carla_sensors import (
    camera_looming_cue,
    fuse_forward_obstacle,
    lidar_forward_clearance,
    lidar_vehicle_detections,
    traffic_light_from_camera,
    traffic_light_stop_distance,
)
from carla_aeb_braking.perception.carla_tracking import TRACK_WIDTH, update_tracks
from carla_aeb_braking.perception.checks import AGENT_SLOT_WIDTH
from carla_aeb_braking.perception.ground_truth import ActorState
from carla_aeb_braking.perception.models import (
    Detections,
    LidarCameraPerceptionModel,
    OracleAgentPerceptionModel,
    PerceptionModel,
)
from carla_aeb_braking.perception.observation import observation_from_measurements
from carla_aeb_braking.perception.observation_model import CarlaObservationModel
from carla_aeb_braking.perception.observation_models import (
    FactoredAgentObservationModel,
    GnssObservationModel,
    available_observation_models,
    build_observation_model,
    register_observation_model,
)
from carla_aeb_braking.perception.self_filter import remove_own_returns

__all__ = [
    "AGENT_SLOT_WIDTH",
    "TRACK_WIDTH",
    "ActorState",
    "AlphaBetaTracker",
    "CarlaObservationModel",
    "CarlaPerceptionPipeline",
    "Detections",
    "FactoredAgentObservationModel",
    "GnssObservationModel",
    "LidarCameraPerceptionModel",
    "MotionTracker",
    "OracleAgentPerceptionModel",
    "PerceptionModel",
    "PerceptionOutput",
    "available_observation_models",
    "build_observation_model",
    "camera_looming_cue",
    "fuse_forward_obstacle",
    "lidar_forward_clearance",
    "lidar_vehicle_detections",
    "observation_from_measurements",
    "register_observation_model",
    "remove_own_returns",
    "traffic_light_from_camera",
    "traffic_light_stop_distance",
    "update_tracks",
]
