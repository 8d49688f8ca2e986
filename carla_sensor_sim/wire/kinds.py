"""Which sensor a measurement came from."""

from enum import IntEnum


class SensorKind(IntEnum):
    """Places in CARLA's sensor registry at commit 1360bb9. The gaps are entries that are not offered."""

    COLLISION = 0
    DEPTH = 1
    NORMALS = 2
    DVS = 3
    GNSS = 4
    IMU = 5
    LANE_INVASION = 6
    OBSTACLE = 7
    OPTICAL_FLOW = 8
    RADAR = 9
    SEMANTIC_LIDAR = 10
    LIDAR = 11
    RGB = 13
    SEMANTIC_SEGMENTATION = 14
    INSTANCE_SEGMENTATION = 15
    RGB_FISHEYE = 17
    DEPTH_FISHEYE = 18
    INSTANCE_SEGMENTATION_FISHEYE = 19
    SEMANTIC_SEGMENTATION_FISHEYE = 20
    HSS_LIDAR = 23
    V2X = 24
    V2X_CUSTOM = 25
