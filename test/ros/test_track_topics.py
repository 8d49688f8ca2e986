"""A situation's tracks in standard message types."""

import struct

import pytest

from carla_aeb_braking.policies.contract import Situation, Track

pytestmark = pytest.mark.needs("rclpy")


def test_tracks_go_out_with_their_classes_unless_the_gap_is_unknown(probe):
    from sensor_msgs.msg import PointCloud2
    from visualization_msgs.msg import MarkerArray

    from carla_aeb_braking.ros.situation_publisher import SituationPublisher

    clouds, markers = probe.listen(PointCloud2, "aeb/tracks"), probe.listen(MarkerArray, "aeb/tracks/markers")
    situations = SituationPublisher(probe.node)
    track = Track(7, 20, -1.5, 0, 1.25, 0.5, 0.75, heading_rad=1.5, kind="pedestrian", existence=0.5)
    situations.publish(Situation(None, time_s=1.0), None)
    situations.publish(Situation(18.0, tracks=(track,), time_s=2.0), None)
    probe.until(lambda: clouds and markers)
    [cloud], cube = clouds, markers[0].markers[1]
    assert (cloud.header.frame_id, cloud.header.stamp.sec) == ("base_link", 2)
    assert dict(
        zip((each.name for each in cloud.fields), struct.unpack("<10f2i", cloud.data), strict=True)
    ) == {
        **{"x": 20, "y": -1.5, "z": 0, "vx": 0, "vy": 1.25, "yaw": 1.5, "length": 0.5, "width": 0.75},
        **{"height": 0, "existence": 0.5, "id": 7, "class_id": 3},
    }
    assert (cube.ns, cube.id, cube.pose.position.y, cube.scale.y) == ("pedestrian", 7, -1.5, 0.75)
