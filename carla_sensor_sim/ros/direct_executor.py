"""An executor that hands a message straight to its callback.

rclpy's own makes a task of each message, and then builds its wait set twice more. For the dozen messages of a
tick, that takes longer than the simulation does: about five times as long a message as this one. rclpy has no
public wait set, so this uses its private one, and setup.py and package.xml bound its version.
"""

from __future__ import annotations

import time
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription

_EVENTS_PERIOD_S = 0.25


class DirectExecutor(SingleThreadedExecutor):
    """For nodes with no timers, whose subscriptions have plain functions of one argument.

    It waits and takes as ``rclpy.wait_for_message`` does. Services and QoS events stay with rclpy's executor.
    """

    published_ns = 0
    """When the message that was last delivered was published, by its publisher's clock."""
    _events_due = 0.0

    def deliver(self, subscription: Subscription) -> bool:
        """Hands the subscription's next message to its callback, if it has one."""
        if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
            self.published_ns = taken[1]["source_timestamp"]
            subscription.callback(taken[0])  # type: ignore[call-arg]
        return bool(taken)

    def takes_reply(self, client: Any, number: int, within_s: float) -> bool:
        """Whether the reply to the request with that number comes in time. It runs no callback."""
        context: Any = self.context.handle
        waiting: Any = rclpy_implementation.WaitSet(0, 0, 0, 1, 0, 0, context)
        waiting.add_client(client.handle)
        waiting.wait(round(within_s * 1e9))
        header, _ = client.handle.take_response(client.srv_type.Response)
        return header is not None and header.request_id.sequence_number == number

    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription) and super().can_execute(entity)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Takes one message from each subscription that has any, in the order of their making."""
        nodes = self.get_nodes()
        subscriptions = [each for node in nodes for each in node.subscriptions]
        clients = [each for node in nodes for each in node.clients]
        services = [each for node in nodes for each in node.services]
        context: Any = self.context.handle
        waiting: Any = rclpy_implementation.WaitSet(
            len(subscriptions), 0, 0, len(clients), len(services), 0, context
        )
        for subscription in subscriptions:
            waiting.add_subscription(subscription.handle)
        for client in clients:
            waiting.add_client(client.handle)
        for service in services:
            waiting.add_service(service.handle)
        longest_s = _EVENTS_PERIOD_S if timeout_sec is None else min(timeout_sec, _EVENTS_PERIOD_S)
        waiting.wait(max(round(longest_s * 1e9), 0))

        ready = waiting.get_ready_entities("subscription")
        for subscription in subscriptions:
            if subscription.handle.pointer in ready:
                self.deliver(subscription)
        is_called = waiting.get_ready_entities("service") or waiting.get_ready_entities("client")
        # An event only logs a mismatch, and DDS keeps it until it is taken.
        if is_called or time.monotonic() >= self._events_due:
            self._events_due = time.monotonic() + _EVENTS_PERIOD_S
            super().spin_once(timeout_sec=0)
