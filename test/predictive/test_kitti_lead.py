"""Real lidar frames against KITTI's labels (Geiger, Lenz and Urtasun, CVPR 2012)."""

import numpy as np
import pytest

from carla_aeb_braking.policies import AebParameters, Observation
from carla_aeb_braking.policies.predictive import PredictivePolicy
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.lidar import LidarScan
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement

MOUNT = Transform(Location(0.0, 0.0, 1.73))
# The recording car, about its lidar.
EGO = EgoVehicle("kitti", 2.7, 2.1, 1.82, 1.5)
STANDING = Odometry(0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


# The mean x of the two nearest corners of the labelled box, in the lidar's frame.
@pytest.mark.parametrize(("name", "near_face"), [("000003", 11.44), ("000007", 23.70)])
def test_the_labelled_car_is_the_first_object_in_the_path(outside_data, name, near_face):
    points = np.fromfile(outside_data(f"lidar/kitti_{name}.bin"), "<f4").reshape(-1, 4) * [1, -1, 1, 1]
    raw_data = LidarScan(0.0, np.array([len(points)]), points).to_bytes()
    policy = PredictivePolicy(AebParameters())
    # Every cluster is confirmed by repeating the one frame, so no ghost is excused as a flicker.
    for frame in range(1, 11):
        scan = SensorMeasurement.of(SensorKind.LIDAR, frame, frame / 10, MOUNT, raw_data)
        situation = policy.perceive(Observation(frame / 10, EGO, STANDING, [("lidar", scan)]))
    assert situation.gap_m + EGO.front_m == pytest.approx(near_face, abs=0.5)
