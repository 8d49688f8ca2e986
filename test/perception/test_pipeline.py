"""Clustering, tracking and the pipeline, beyond the reference cases."""

import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from carla_aeb_braking.perception import (
    CarlaPerceptionPipeline,
    Detections,
    LidarCameraPerceptionModel,
    MotionTracker,
    PerceptionModel,
    camera_looming_cue,
    lidar_forward_clearance,
    lidar_vehicle_detections,
    remove_own_returns,
    traffic_light_from_camera,
    update_tracks,
)
from carla_sensor_sim import Location, Rotation, Transform


def car_at(x, right=0.0):
    return np.tile([x, right, -1.0, 1.0], (5, 1))


class Ranger(PerceptionModel):
    """Reports the observation's ``range`` as the clearance."""

    def detect(self, observation):
        return Detections(np.empty((0, 3)), observation["range"], np.zeros(2))


@given(st.integers(0, 2**32), st.sampled_from([0.3, 0.5, 1.7]), st.floats(0, 6), st.integers(1, 5))
def test_clusters_are_those_of_comparing_every_pair_of_points(seed, cell_size, max_extent, min_points):
    cloud = np.random.default_rng(seed).uniform([-9, -9, -1, 0], [9, 9, 0, 1], (int(60 / cell_size), 4))
    cloud[:, :2] *= min(1, cell_size * 1.5)
    near = cloud[np.hypot(cloud[:, 0], cloud[:, 1]) <= 8, :2]
    cells = np.floor((near + 8) / cell_size)
    count, labels = connected_components(np.abs(cells[:, None] - cells).max(axis=2) <= 1)
    expected = [
        (*group.mean(axis=0) * [1, -1], min(1, len(group) / 40))
        for group in (near[labels == label] for label in range(count))
        if len(group) >= min_points and np.ptp(group, axis=0).max() <= max_extent
    ]
    found = lidar_vehicle_detections(cloud, cell_size, -2, 1, 8, min_points, max_extent)
    assert np.ravel(sorted(found.tolist())) == pytest.approx(np.ravel(sorted(expected)))


def test_a_steady_approach_converges_on_the_true_velocity():
    pipeline = CarlaPerceptionPipeline(max_tracked_agents=1)
    for step in range(40):
        output = pipeline.process({"lidar": car_at(45 - 0.5 * step, right=4.0)})
        pipeline = output.pipeline
    assert np.abs(output.agent_rows[0]) == pytest.approx([1, 25.5, 4, np.pi, 10], abs=1e-3)
    assert output.agent_rows[0, 2] < 0


def test_a_tie_goes_to_the_first_detection():
    tracks = update_tracks([[10, 0, 0, 0, 1]], [[10, 1, 1], [10, -1, 1]], 0.05)
    assert tracks[:, [1, 4]].tolist() == [[0.5, 1.0], [-1.0, 0.5]]


def test_nothing_changes_a_pipeline():
    class InPlace(MotionTracker):
        def update(self, tracks, vehicle_positions, dt):
            tracks[:, 0] += 1
            return tracks

    tracks = np.array([[10.0, 0, 0, 0, 1]])
    pipeline = CarlaPerceptionPipeline(tracker=InPlace(), tracks=tracks)
    tracks[0, 0] = 99
    successors = [pipeline.process({}).pipeline for _ in range(2)]
    assert [each.tracks[0, 0] for each in (pipeline, *successors)] == [10, 11, 11]
    assert successors[0].tracker is pipeline.tracker
    with pytest.raises(dataclasses.FrozenInstanceError):
        pipeline.dt = 1
    with pytest.raises(ValueError, match="read-only"):
        successors[0].tracks[0, 0] = 0


def test_a_pickled_pipeline_goes_on_from_its_tracks():
    pipeline = CarlaPerceptionPipeline().process({"lidar": car_at(20)}).pipeline
    rows = pickle.loads(pickle.dumps(pipeline)).process({"lidar": car_at(19)}).agent_rows
    assert rows[0] == pytest.approx([1, 19.5, 0, np.pi, 6])


def test_a_clear_road_is_no_obstacle_however_long_the_range():
    pipeline = CarlaPerceptionPipeline(obstacle_detection_range=80)
    output = pipeline.process({"lidar": np.empty((0, 4)), "camera": np.full((8, 8, 3), 128, np.uint8)})
    assert output.obstacle_distance is None
    assert not output.agent_rows.any()
    assert pipeline.process({"lidar": car_at(45)}).obstacle_distance == 45


def test_what_really_lies_past_50_m_is_reported():
    by_channel = LidarCameraPerceptionModel(traffic_light_source="channel")
    pipeline = CarlaPerceptionPipeline(perception=by_channel, obstacle_detection_range=80)
    assert pipeline.process({"traffic_light": [1, 60]}).obstacle_distance == 60
    pipeline = CarlaPerceptionPipeline(perception=Ranger(), obstacle_detection_range=80)
    assert [pipeline.process({"range": r}).obstacle_distance for r in (50, 60, np.inf)] == [None, 60, None]


def test_a_models_broken_clearance_is_no_clear_road():
    with pytest.raises(ValueError, match="forward_clearance"):
        CarlaPerceptionPipeline(perception=Ranger()).process({"range": np.nan})


def test_the_clearance_never_passes_its_clear_value():
    assert lidar_forward_clearance(car_at(70)) == 50


def test_an_obstacle_is_reported_with_no_slot_to_put_it_in():
    output = CarlaPerceptionPipeline(max_tracked_agents=0).process({"lidar": car_at(12)})
    assert (output.agent_rows.shape, output.obstacle_distance) == ((0, 5), 12)


@pytest.mark.parametrize(
    "written",
    [
        lambda rgb: rgb,
        lambda rgb: rgb.tolist(),
        lambda rgb: rgb.astype(np.float32),
        lambda rgb: rgb / 255,
        lambda rgb: rgb / 250,
        lambda rgb: np.dstack((rgb, np.full(rgb.shape[:2], 255, np.uint8))),
    ],
    ids=["uint8", "lists", "floats to 255", "floats to 1", "floats just past 1", "RGBA"],
)
def test_a_picture_reads_the_same_however_it_is_written(written):
    picture = np.full((20, 20, 3), 255, np.uint8)
    picture[15:] = 0
    picture[2:6, 8:12] = 230, 20, 20
    assert camera_looming_cue(written(picture)) == 0.5
    assert traffic_light_from_camera(written(picture)).tolist() == [1, 15]


def test_the_observations_focal_length_sets_the_lights_distance():
    picture = np.full((20, 20, 3), 128, np.uint8)
    picture[2:6, 8:12] = 230, 20, 20
    output = CarlaPerceptionPipeline().process({"camera": picture, "focal_pixels": 64})
    assert output.obstacle_distance == pytest.approx(64 * 0.3 / 4)


def test_the_self_filter_keeps_all_outside_the_outline_and_its_margin():
    own = [[2.09, 0, -1, 1], [-1.59, 0, -1, 1], [0, 1.09, -1, 1], [0, -1.09, 0.2, 1]]
    others = [[2.11, 0, -1, 1], [-1.61, 0, -1, 1], [0, 1.11, -1, 1], [0, -1.11, -1, 1]]
    broken = [[np.inf, 0, 0, 1], [9, 0, np.nan, 1]]
    assert remove_own_returns(own + others + broken, 2.0, 1.5, 2.0).tolist() == others


def test_the_self_filter_follows_the_mount():
    facing_back = Transform(Location(x=-1.0, z=2.0), Rotation(yaw=180))
    kept = remove_own_returns(
        [[0.5, 0, -1], [0.7, 0, -1], [-3, 0, -1], [-3.2, 0, -1]], 2, 1.5, 2, facing_back
    )
    assert kept[:, 0].tolist() == [0.7, -3.2]
