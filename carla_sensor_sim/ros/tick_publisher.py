"""All that a world says in a tick: raw bytes always, and the standard messages while someone listens."""

from __future__ import annotations

import functools
import importlib.util
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.node import Node
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String, UInt8MultiArray

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.json_messages import to_json
from carla_sensor_sim.messages.lockstep import TICK_TOPIC, odometry_topic, raw_topic, sensor_topic
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.ros.conversions import message_class, odometry_message, raw_message, ros_message
from carla_sensor_sim.ros.lockstep_node import LATCHED, MEASUREMENTS, STREAM
from carla_sensor_sim.ros_messages import frames, markers, objects
from carla_sensor_sim.ros_messages.fields import Fields, stamp
from carla_sensor_sim.ros_messages.standard import standard_topics
from carla_sensor_sim.scenario.episode import Episode
from carla_sensor_sim.scenario.stage import Stage

HAS_TF = importlib.util.find_spec("tf2_msgs") is not None  # It has no wheel.
# RViz hears the clock on another thread, and may reset itself just after it has drawn the lanes.
_AGAIN_AFTER_S = 1.0
_MARKER_ARRAY = "visualization_msgs/MarkerArray"
Outgoing = Iterator[tuple[Publisher, Any]]
"""Messages in the order of their sending, each with its publisher."""


def publish_all(messages: Outgoing) -> None:
    for publisher, message in messages:
        publisher.publish(message)


def _if_heard(publisher: Publisher, build: Callable[[], Fields]) -> Outgoing:
    if publisher.get_subscription_count():
        yield publisher, ros_message(build())


class ObjectsPublisher:
    """A list of objects, as a point cloud and as markers."""

    def __init__(self, node: Node, cloud_topic: str, markers_topic: str) -> None:
        self._cloud = node.create_publisher(message_class("sensor_msgs/PointCloud2"), cloud_topic, STREAM)
        self._markers = node.create_publisher(message_class(_MARKER_ARRAY), markers_topic, STREAM)

    def messages(self, time_ns: int, boxes: Callable[[], list[objects.ObjectBox]]) -> Outgoing:
        yield from _if_heard(self._cloud, lambda: objects.object_cloud(time_ns, boxes()))
        yield from _if_heard(self._markers, lambda: objects.object_markers(time_ns, boxes()))


class LanesPublisher:
    """Sends the lanes twice in each episode, since RViz drops every marker when the clock goes back."""

    def __init__(self, node: Node, road_map: Map) -> None:
        self._publisher = node.create_publisher(message_class(_MARKER_ARRAY), markers.LANES_TOPIC, LATCHED)
        self._message = functools.cache(lambda: ros_message(markers.lane_markers(road_map)))
        self._episode: int | None = None
        self._again_at = math.inf

    def publish_if_due(self, episode: int) -> None:
        is_new = episode != self._episode
        if (is_new or time.monotonic() >= self._again_at) and self._publisher.get_subscription_count():
            self._publisher.publish(self._message())
            self._episode = episode
            self._again_at = time.monotonic() + _AGAIN_AFTER_S if is_new else math.inf


class TickPublisher:
    """Publishes every episode of a stage's rig and map. ``send`` takes a radio's role and text."""

    def __init__(self, node: Node, stage: Stage, send: Callable[[str, str], None]) -> None:
        self._node, self._send = node, send
        rig, road_map = stage.sensors.rig, stage.world.get_map()
        self._clock = node.create_publisher(Clock, "clock", STREAM)
        self._odometry = node.create_publisher(OdometryMessage, odometry_topic(rig.ego_role), MEASUREMENTS)
        self._raw, self._standard = {}, {}
        for mount in rig.sensors:
            parent = "" if mount.fixed else rig.ego_role
            self._raw[mount.role] = node.create_publisher(
                UInt8MultiArray, raw_topic(parent, mount.role), MEASUREMENTS
            )
            self._standard[mount.role] = [
                (node.create_publisher(message_class(topic.type_name), topic.name, STREAM), topic.build)
                for topic in standard_topics(rig, mount, road_map)
            ]
            if mount.blueprint == "sensor.other.v2x_custom":
                on_send = functools.partial(self._on_send, mount.role)
                node.create_subscription(String, sensor_topic(parent, mount.role) + "/send", on_send, STREAM)
        self._markers = node.create_publisher(message_class(_MARKER_ARRAY), markers.MARKERS_TOPIC, STREAM)
        self._objects = ObjectsPublisher(node, objects.OBJECTS_TOPIC, objects.OBJECT_MARKERS_TOPIC)
        self._lanes = LanesPublisher(node, road_map)
        self._tf = None
        if HAS_TF:
            tf_message = message_class("tf2_msgs/TFMessage")
            self._tf = node.create_publisher(tf_message, "tf", STREAM)
            node.create_publisher(tf_message, "tf_static", LATCHED).publish(
                ros_message(frames.static_transforms(rig))
            )
        self._tick = node.create_publisher(String, TICK_TOPIC, LATCHED)

    def publish(self, episode: Episode) -> None:
        publish_all(self.clock_messages([episode.stage.world.elapsed_ns]))
        publish_all(self.messages(episode))

    def clock_messages(self, times_ns: Iterable[int]) -> Outgoing:
        return ((self._clock, Clock(clock=ros_message(stamp(time_ns)))) for time_ns in times_ns)

    def messages(self, episode: Episode) -> Outgoing:
        """All but the clock."""
        step, world = episode.step, episode.stage.world
        if step.odometry:
            yield self._odometry, odometry_message(step.odometry)
            if self._tf:
                yield from _if_heard(self._tf, functools.partial(frames.ego_transform, step.odometry))
        for role, measurement in step.measurements:
            yield self._raw[role], raw_message(measurement)
            for publisher, build in self._standard[role]:
                yield from _if_heard(publisher, functools.partial(build, measurement))
        yield from _if_heard(
            self._markers, lambda: markers.actor_markers(world.elapsed_ns, world.get_actors())
        )
        yield from self._objects.messages(
            world.elapsed_ns, lambda: objects.true_objects(episode.stage.ego, world.get_actors())
        )
        self._lanes.publish_if_due(episode.number)
        yield self._tick, String(data=to_json(episode.tick))

    def _on_send(self, role: str, message: String) -> None:
        try:
            self._send(role, message.data)
        except InputError as error:
            self._node.get_logger().error(f"{role}/send: {error}")
