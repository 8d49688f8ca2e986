"""Real lidar frames against KITTI's labels (Geiger, Lenz and Urtasun, CVPR 2012)."""

import numpy as np
import pytest

from carla_aeb_braking.perception.fusion.scans.detector import ObstacleDetector
from carla_aeb_braking.perception.fusion.objects.tracker import ObjectTracker
from carla_aeb_braking.policies.predictive import Tuning
from carla_aeb_braking.policies.predictive.conflicts import find_conflicts
from carla_aeb_braking.policies.predictive.path import PathEstimator
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry

MOUNT_HEIGHT = 1.73
# The recording car, about its lidar.
EGO = EgoVehicle("kitti", 2.7, 2.1, 1.82, 1.5)


# The mean x of the two nearest corners of the labelled box, in the lidar's frame.
@pytest.mark.parametrize(("name", "near_face"), [("000003", 11.44), ("000007", 23.70)])
def test_the_labelled_car_is_the_first_object_in_the_path(outside_data, name, near_face):
    x, y, z, _ = np.fromfile(outside_data(f"lidar/kitti_{name}.bin"), "<f4").reshape(-1, 4).T
    model = ObstacleDetector((EGO.front_m, EGO.rear_m, EGO.width_m), EGO.height_m + 0.3)
    objects, tracker = model.find(x, y, z + MOUNT_HEIGHT), ObjectTracker()
    # Every cluster is confirmed by repeating the one frame, so no ghost is excused as a flicker.
    for time in (0.0, 0.1, 0.2, 0.3):
        tracker.update(objects, time, 0j, 1 + 0j)
    standing = Odometry(0, (0, 0, 0), (0, 0, 0, 1), (0, 0, 0), (0, 0, 0))
    path = PathEstimator(Tuning().side_margin_m).update(0.3, EGO, standing, 1.0)
    first = find_conflicts(tracker.tracks(0.3, 0j, 1 + 0j), path)[0]
    assert first.gap_m + EGO.front_m == pytest.approx(near_face, abs=0.5)
