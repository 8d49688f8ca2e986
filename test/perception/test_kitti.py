"""Real lidar frames against KITTI's labels (Geiger, Lenz and Urtasun, CVPR 2012)."""

import numpy as np
import pytest

from carla_aeb_braking.perception import (
    CarlaPerceptionPipeline,
    lidar_forward_clearance,
    lidar_vehicle_detections,
    remove_own_returns,
)

MOUNT_HEIGHT = 1.73
BAND = {"z_min": 0.4 - MOUNT_HEIGHT, "z_max": 3.4 - MOUNT_HEIGHT}
# The recording car, about its lidar. Stray returns lie up to 0.6 m outside its body.
OWN_CAR = {"front_m": 2.7, "rear_m": 2.1, "width_m": 1.82, "margin_m": 0.6}


@pytest.fixture(params=["000003", "000007"])
def frame(request, outside_data):
    """The cloud in CARLA's axes, and the (4, 2) corners of the labelled car with y to the left."""
    stem = f"lidar/kitti_{request.param}"
    cloud = np.fromfile(outside_data(f"{stem}.bin"), "<f4").reshape(-1, 4) * np.float32([1, -1, 1, 1])
    lines = outside_data(f"{stem}.calib.txt").read_text().strip().splitlines()
    calibration = {name: np.array(text.split(), float) for name, text in (line.split(":") for line in lines)}
    to_camera = calibration["R0_rect"].reshape(3, 3) @ calibration["Tr_velo_to_cam"].reshape(3, 4)
    label = outside_data(f"{stem}.label.txt").read_text().splitlines()[0].split()
    _, width, length, *base, yaw = map(float, label[8:15])
    axes = np.array([[np.cos(yaw), 0, -np.sin(yaw)], [np.sin(yaw), 0, np.cos(yaw)]])
    corners = base + np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) * [length / 2, width / 2] @ axes
    return cloud, np.linalg.solve(to_camera[:, :3], (corners - to_camera[:, 3]).T).T[:, :2]


def near_face(corners):
    return np.sort(corners[:, 0])[:2].mean()


def inside(points, corners):
    edges = corners[[1, 3]] - corners[0]
    along = (points - corners[0]) @ edges.T / np.square(edges).sum(axis=1)
    return ((along >= 0) & (along <= 1)).all(axis=1)


def test_the_clearance_is_the_labelled_near_face_once_the_own_car_is_removed(frame):
    cloud, corners = frame
    assert lidar_forward_clearance(cloud, **BAND) < 3
    clearance = lidar_forward_clearance(remove_own_returns(cloud, **OWN_CAR), **BAND)
    assert clearance == pytest.approx(near_face(corners), abs=0.5)


def test_one_detection_lies_in_the_labelled_box(frame):
    cloud, corners = frame
    detections = lidar_vehicle_detections(remove_own_returns(cloud, **OWN_CAR), **BAND)
    assert inside(detections[:, :2], corners).sum() == 1


def test_the_pipeline_takes_the_band_from_the_mount_height(frame):
    cloud, corners = frame
    observation = {"lidar": remove_own_returns(cloud, **OWN_CAR), "lidar_height": MOUNT_HEIGHT}
    output = CarlaPerceptionPipeline().process(observation)
    assert output.obstacle_distance == pytest.approx(near_face(corners), abs=0.5)
    assert inside(output.pipeline.tracks[:, :2], corners).any()
