"""What a user's node publishes on the topics that name no frame: controls, an acceleration, a warning."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, cast

from geometry_msgs.msg import AccelStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, Float32MultiArray, String

from carla_aeb_braking.aeb_core import WARNING
from carla_aeb_braking.ros import topics
from carla_aeb_braking.runtime.bare_topics import HeldAnswer
from carla_sensor_sim.ros.direct_executor import DirectExecutor
from carla_sensor_sim.ros.lockstep_node import STREAM

PLAIN_TYPES = {topics.CONTROL: Float32MultiArray, topics.ACCELERATION: AccelStamped, topics.WARNING: Bool}
_BEST_EFFORT = QoSProfile(depth=STREAM.depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class PlainAnswers:
    """Keeps `held` up to date, and calls ``on_answer`` with the topic of each answer.

    A command goes with the last state that was published before it. The topics race each other, so the order
    is that of their publishing and not of their callbacks.
    """

    def __init__(self, node: Node, on_answer: Callable[[str], None]) -> None:
        self._node, self._on_answer = node, on_answer
        self.held, self._state = HeldAnswer(), ""
        self._pending: deque[tuple[int, str]] = deque(maxlen=STREAM.depth)
        self._subscriptions: dict[str, Any] = {}
        self.subscribe()

    def subscribe(self) -> None:
        """As reliably as the present publishers allow."""
        callbacks: dict[str, Callable[[Any], None]] = {
            topics.WARNING: self._on_warning,
            topics.CONTROL: self._on_control,
            topics.ACCELERATION: self._on_acceleration,
            topics.STATE: self._on_state,
        }
        for topic, callback in callbacks.items():
            publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
            is_lossy = any(each.qos_profile.reliability == _BEST_EFFORT.reliability for each in publishers)
            quality, old = _BEST_EFFORT if is_lossy else STREAM, self._subscriptions.get(topic)
            if old and old.qos_profile.reliability == quality.reliability:
                continue
            if old:
                self._node.destroy_subscription(old)
            kind = PLAIN_TYPES.get(topic, String)
            self._subscriptions[topic] = self._node.create_subscription(kind, topic, callback, quality)

    def forget(self) -> None:
        """The next answer may be another node's."""
        self.held, self._state = HeldAnswer(), ""

    @property
    def _executor(self) -> DirectExecutor:
        return cast(DirectExecutor, self._node.executor)

    def _on_control(self, message: Float32MultiArray) -> None:
        self.held.pedals = tuple(message.data)
        self._on_command(topics.CONTROL)

    def _on_acceleration(self, message: AccelStamped) -> None:
        self.held.acceleration_mps2 = message.accel.linear.x
        self._on_command(topics.ACCELERATION)

    def _on_command(self, topic: str) -> None:
        command_ns = self._executor.published_ns
        for beside in (topics.STATE, topics.WARNING):
            while self._executor.deliver(self._subscriptions[beside]):
                pass
        while self._pending and self._pending[0][0] <= command_ns:
            self._state = self._pending.popleft()[1]
        self.held.is_in_warning_state = self._state == WARNING
        self._on_answer(topic)

    def _on_warning(self, message: Bool) -> None:
        self.held.warns = message.data
        self._on_answer(topics.WARNING)

    def _on_state(self, message: String) -> None:
        self._pending.append((self._executor.published_ns, message.data))
