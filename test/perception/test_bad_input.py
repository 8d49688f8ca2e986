"""Broken input gives the right answer or an error that names it. It never passes for a clear road."""

import numpy as np
import pytest

from carla_aeb_braking import perception as p
from carla_sensor_sim import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAN, INF = np.nan, np.inf
CAR = np.tile([12.0, 1.0, -1.0, 0.5], (5, 1))
TRACK = [[12.0, -1.0, 0.0, 0.0, 1.0]]


def process(**observation):
    return p.CarlaPerceptionPipeline().process(observation)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("value", [NAN, INF, -INF, 3e38])
@pytest.mark.parametrize("axis", range(3))
def test_broken_points_are_left_out(axis, value, dtype):
    broken = np.tile([5.0, 0.0, -1.0, 0.5], (6, 1))
    broken[:, axis] = value
    output = process(lidar=np.concatenate((broken, CAR, broken)).astype(dtype))
    assert output.obstacle_distance == 12
    assert output.pipeline.tracks.tolist() == [[12, -1, 0, 0, 0.5]]


@pytest.mark.parametrize(
    "cloud", [CAR[:, :3], CAR.tolist(), CAR.astype(int), np.asfortranarray(CAR), CAR * [1, 1, 1, NAN]]
)
def test_only_a_points_position_matters(cloud):
    assert process(lidar=cloud).agent_rows[0].tolist() == [1, 12, -1, 0, 0]


@pytest.mark.parametrize("empty", [None, [], np.empty((0, 4)), np.empty((0, 0, 3))])
def test_empty_input_holds_nothing(empty):
    output = process(lidar=empty, camera=empty, traffic_light=empty)
    assert (output.obstacle_distance, output.agent_rows.any()) == (None, False)
    assert p.lidar_vehicle_detections(empty).shape == (0, 3)
    assert p.update_tracks(empty, empty, 0.05).shape == (0, 5)
    assert p.remove_own_returns(empty, 2, 2, 2).shape == (0, 4)


@pytest.mark.parametrize("value", [NAN, INF])
def test_a_broken_detection_or_track_leaves_the_healthy_ones_alone(value):
    tracks = p.update_tracks([[12, value, 0, 0, 1], *TRACK], [[value, -1, 1], [12, -1, 1]], 0.05)
    assert tracks.tolist() == TRACK
    assert p.update_tracks(TRACK, [[value, -1, 1]], 0.05).tolist() == [[12, -1, 0, 0, 0.75]]


@pytest.mark.parametrize("dt", [0, -0.05, NAN, INF, None, "0.05"])
def test_a_time_step_is_positive(dt):
    with pytest.raises(InputError, match="dt must be a finite number more than 0"):
        p.update_tracks(TRACK, [[12, -1, 1]], dt)
    with pytest.raises(InputError, match="dt must be"):
        p.CarlaPerceptionPipeline(dt=dt)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: process(lidar=np.full((9, 4), NAN)), "none of the lidar cloud's 9 points is finite"),
        (lambda: process(lidar=CAR.ravel()), r"lidar cloud must have the shape \(N, 4\).*not \(20,\)"),
        (lambda: process(lidar=CAR.T), r"not \(4, 5\)"),
        (lambda: process(lidar=CAR[:, :2]), r"not \(5, 2\)"),
        (lambda: process(lidar=3.0), r"not \(\)"),
        (lambda: process(lidar=CAR.tobytes()), "lidar cloud must be an array of numbers, not bytes"),
        (lambda: process(lidar=[[1, 2, 3, 4], [1, 2]]), "lidar cloud must be an array of numbers"),
        (lambda: process(lidar=CAR, lidar_height=NAN), "lidar_height"),
        (lambda: process(camera=np.zeros((8, 8))), r"camera image must have the shape.*not \(8, 8\)"),
        (lambda: process(camera=np.zeros((3, 8, 8))), r"not \(3, 8, 8\)"),
        (lambda: process(camera=np.full((8, 8, 3), NAN)), "from 0 to 255, not from nan"),
        (lambda: process(camera=np.full((8, 8, 3), 4000)), "from 0 to 255, not from 4000"),
        (lambda: process(focal_pixels=0), "focal_pixels"),
        (lambda: p.CarlaPerceptionPipeline().process([CAR]), "an observation is a dict, not list"),
        (lambda: p.CarlaPerceptionPipeline(-1), "max_tracked_agents"),
        (lambda: p.CarlaPerceptionPipeline(obstacle_detection_range=NAN), "obstacle_detection_range"),
        (lambda: p.CarlaPerceptionPipeline(tracks=CAR), r"tracks must have the shape \(N, 5\)"),
        (lambda: p.LidarCameraPerceptionModel(traffic_light_source="chanel"), "did you mean 'channel'"),
        (lambda: p.OracleAgentPerceptionModel(2).detect({"agents": np.ones(5)}), "2 slots of 5"),
        (lambda: p.OracleAgentPerceptionModel(1).detect({"agents": [1, NAN, 0, 0, 0]}), "agents holds NaN"),
        (lambda: p.lidar_forward_clearance(CAR, z_min=1, z_max=-2), "z_min must be less than z_max"),
        (lambda: p.lidar_forward_clearance(CAR, corridor_halfwidth=NAN), "corridor_halfwidth"),
        (lambda: p.lidar_vehicle_detections(CAR, cell_size=0), "cell_size"),
        (lambda: p.lidar_vehicle_detections(CAR, cell_size=1e-12), "too small"),
        (lambda: p.lidar_vehicle_detections([[9, 9, 0], [-9, -9, 0]], cell_size=1e-3), "use larger cells"),
        (lambda: p.fuse_forward_obstacle(NAN, 0.0), "lidar_clearance"),
        (lambda: p.fuse_forward_obstacle(50.0, NAN), "camera_cue"),
        (lambda: p.traffic_light_stop_distance([1, NAN]), "traffic_light holds NaN"),
        (lambda: p.traffic_light_stop_distance(np.ones((2, 2))), "traffic_light must be"),
        (lambda: p.update_tracks(TRACK, [12, -1, 1], 0.05), r"detections must have the shape \(N, 3\)"),
        (lambda: p.remove_own_returns(CAR, 2, -2.5, 2), "add up to the car's length"),
        (lambda: p.GnssObservationModel().perceive([49.0]), "gnss must be latitude"),
        (lambda: p.GnssObservationModel(0).log_probability([0, 0], [0, 0]), "gnss_std"),
        (lambda: p.FactoredAgentObservationModel(detect_prob=95), "detect_prob must be from 0 to 1"),
        (lambda: p.FactoredAgentObservationModel(1).log_probability(np.ones(5), [1]), "the observed agents"),
    ],
)
@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")
def test_the_error_names_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
