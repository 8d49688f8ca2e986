"""All that a bridge tells an AEB node in a tick."""

from __future__ import annotations

import math

from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.node import Node
from std_msgs.msg import Float32, String

from carla_aeb_braking.policies.contract import Situation, Track
from carla_aeb_braking.ros import topics
from carla_sensor_sim.messages.json_messages import to_json
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.ros.conversions import odometry_message
from carla_sensor_sim.ros.lockstep_node import LATCHED, STREAM
from carla_sensor_sim.ros.tick_publisher import ObjectsPublisher, Outgoing, publish_all
from carla_sensor_sim.ros_messages.objects import CLASSES, ObjectBox


def _box(track: Track) -> ObjectBox:
    """A track has no height."""
    motion = track.x_m, track.y_m, 0.0, track.vx_mps, track.vy_mps, track.heading_rad
    class_id = CLASSES.index(track.kind) if track.kind in CLASSES else 0
    return ObjectBox(*motion, track.length_m, track.width_m, 0.0, track.existence, track.id % 2**31, class_id)


class SituationPublisher:
    """Publishes a situation, and the plain topics that follow from it."""

    def __init__(self, node: Node) -> None:
        self._node = node
        # Discovery keeps this order, so no AEB node takes our distance for a bare one.
        self._situation = node.create_publisher(String, topics.SITUATION, LATCHED)
        self._speed = node.create_publisher(Float32, topics.EGO_SPEED, STREAM)
        self._distance = node.create_publisher(Float32, topics.OBSTACLE_DISTANCE, STREAM)
        self._odometry = node.create_publisher(OdometryMessage, topics.ODOMETRY, STREAM)
        self._tracks = ObjectsPublisher(node, topics.TRACKS, topics.TRACK_MARKERS)

    def publish(self, situation: Situation, odometry: Odometry | None) -> None:
        publish_all(self.messages(situation, odometry))

    def publish_plain(self, situation: Situation) -> None:
        publish_all(self._plain_messages(situation))

    def messages(self, situation: Situation, odometry: Odometry | None) -> Outgoing:
        yield from self._odometry_messages(odometry)
        if situation.gap_m is not None:  # An empty list would read as a clear road.
            time_ns = round(situation.time_s * 1e9)
            yield from self._tracks.messages(time_ns, lambda: list(map(_box, situation.tracks)))
        yield self._situation, String(data=to_json(situation))
        yield from self._plain_messages(situation)

    def motion_messages(self, odometry: Odometry | None) -> Outgoing:
        """Those that need no perception."""
        yield from self._odometry_messages(odometry)
        if odometry:
            yield self._speed, Float32(data=float(odometry.speed))

    def _odometry_messages(self, odometry: Odometry | None) -> Outgoing:
        if odometry and self._odometry.get_subscription_count():
            yield self._odometry, odometry_message(odometry)

    def _plain_messages(self, situation: Situation) -> Outgoing:
        yield self._speed, Float32(data=float(situation.ego_speed_mps))
        # REP-117: NaN is an invalid reading, which nobody can mistake for a clear road.
        yield self._distance, Float32(data=math.nan if situation.gap_m is None else float(situation.gap_m))

    def unlatch(self) -> None:
        """A node that joins from now on does not get the last situation."""
        self._node.destroy_publisher(self._situation)
        self._situation = self._node.create_publisher(String, topics.SITUATION, LATCHED)
