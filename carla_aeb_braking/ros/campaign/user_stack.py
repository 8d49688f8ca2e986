"""Finding the user's nodes, and waiting until they have dealt with a message.

An ordinary node does not say when it is done. But its executor serves its parameter services only between
callbacks, so a reply to one (a ping) shows that what came before has been handled. That tells nothing of its
other threads, so where its process is on this host, those are watched too.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection
from typing import Any

from rcl_interfaces.srv import GetParameterTypes
from rclpy.node import Node

from carla_aeb_braking.evaluation.closed_loop import PolicyError
from carla_aeb_braking.ros.campaign import activity, user_graph
from carla_aeb_braking.ros.campaign.user_command import UserCommand
from carla_aeb_braking.ros.campaign.user_graph import PING_SERVICE, UserNode
from carla_sensor_sim.ros.direct_executor import DirectExecutor

_LOOK_PERIOD_S = 0.05
# A launch file's nodes appear one by one. A topic that nobody publishes yet hints at one that is to come.
_UNCHANGED_S, _UNCHANGED_WITH_UNPUBLISHED_S = 0.5, 4.0
_PING = GetParameterTypes.Request()
_PING_AGAIN_S = 0.5
_LAST_WORDS_S = 1.0
_RESTING_LOOKS, _RESTING_PERIOD_S = 7, 0.01
_SHORTEST_NAP_S, _LONGEST_NAP_S = 0.0002, 0.005


class UserStack:
    """The user's nodes that lead to the ``answers``, which are full topic names. Raises `PolicyError`."""

    def __init__(
        self, node: Node, executor: DirectExecutor, answers: Collection[str], command: UserCommand | None
    ) -> None:
        self._node, self._executor, self._answers, self._command = node, executor, answers, command
        self.timeout_s = 0.0
        self.nodes: tuple[UserNode, ...] = ()
        self.reads: frozenset[str] = frozenset()
        self._pids: set[int] = set()
        self._pings: dict[str, Any] = {}
        self._activity = activity.ThreadActivity(())

    @property
    def is_observable(self) -> bool:
        return bool(self._pids) and len(self._pings) == len(self.nodes)

    @property
    def with_parameters(self) -> list[str]:
        return [each.name for each in self.nodes if each.has_parameter_services]

    def find(self, within_s: float, expected: tuple[UserNode, ...] = ()) -> bool:
        """Waits until the nodes are the ``expected`` ones, or stop changing. False if there are none."""
        self._pids, self.nodes = set(), user_graph.nodes_behind(self._node, self._answers)
        since = time.monotonic()
        deadline = since + within_s
        while not (expected and self.nodes == expected) and (now := time.monotonic()) < deadline:
            is_fed = not user_graph.unpublished(self._node, self.nodes)
            if self.nodes and now - since >= (_UNCHANGED_S if is_fed else _UNCHANGED_WITH_UNPUBLISHED_S):
                break
            self.listen_until(lambda: False, _LOOK_PERIOD_S)
            nodes = user_graph.nodes_behind(self._node, self._answers)
            if nodes != self.nodes or self._is_starting_more():
                self.nodes, since = nodes, time.monotonic()
        self.reads = frozenset(topic for each in self.nodes for topic in each.reads)
        self._pids = self._processes()
        return bool(self.nodes)

    def newcomers(self) -> list[str]:
        known = {each.name for each in self.nodes}
        nodes = user_graph.nodes_behind(self._node, self._answers)
        if names := [each.name for each in nodes if each.name not in known]:
            self.nodes = nodes
        return names

    def connect(self) -> None:
        """Call it once our topics exist: a node that answers a later client has discovered those too."""
        for client in self._pings.values():
            self._node.destroy_client(client)
        self._pings = {
            each.name: self._node.create_client(GetParameterTypes, f"{each.name}/{PING_SERVICE}")
            for each in self.nodes
            if each.has_parameter_services and each.reads  # One that reads nothing need not be spun.
        }
        self._ping(_PING_AGAIN_S)  # DDS drops a request or a reply until both sides have found each other.
        if reason := user_graph.mismatch(self._node, self.nodes):
            raise PolicyError(reason)
        watched = self._pids | set(self._command.processes() if self._command else ())
        # With no ping's reply behind it, only our own threads show that an answer is still on its way in.
        self._activity = activity.ThreadActivity(watched if self._pings else {*watched, os.getpid()})
        for _ in range(_RESTING_LOOKS):
            time.sleep(_RESTING_PERIOD_S)
            self._activity.note_rest()

    def settle(self) -> None:
        """Returns when the nodes have handled all that was published, and their answers have been heard."""
        self._ping(self.timeout_s)
        self._await_rest()
        # The first reply may have left before a timer that the message made due.
        self._ping(self.timeout_s)
        self.take_answers()

    def settle_roughly(self) -> None:
        """Much quicker, but it may miss a callback that waits for a lock. `settle` must follow."""
        if self._pids and self._activity.wakes_at_once(self._pids):
            self._await_rest()
        else:
            self.settle()

    def _await_rest(self) -> None:
        deadline, nap_s = time.monotonic() + self.timeout_s, _SHORTEST_NAP_S
        while not self._activity.is_at_rest():
            if time.monotonic() >= deadline:
                raise PolicyError(f"the node hung: a thread was still at work after {self.timeout_s:g} s")
            time.sleep(nap_s)
            nap_s = min(1.5 * nap_s, _LONGEST_NAP_S)

    def take_answers(self) -> None:
        for subscription in self._node.subscriptions:
            while self._executor.deliver(subscription):
                pass

    def listen_until(self, condition: Callable[[], object], within_s: float) -> bool:
        deadline = time.monotonic() + within_s
        while not condition():
            self.check_alive()
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._executor.spin_once(timeout_sec=left)
        return True

    def check_alive(self) -> None:
        has_died = any(map(activity.has_ended, self._pids))
        # The command's exit status and last words say more, if it ends too.
        if ending := self._command and self._command.ending(_LAST_WORDS_S if has_died else 0.0):
            raise PolicyError(ending)
        if has_died:
            raise PolicyError("a node's process has ended")

    def _ping(self, again_after_s: float) -> None:
        for name, client in self._pings.items():
            deadline = time.monotonic() + self.timeout_s
            while not self._is_answered(client, min(again_after_s, deadline - time.monotonic())):
                if time.monotonic() >= deadline:
                    raise PolicyError(f"the node hung: {name} did not respond in {self.timeout_s:g} s")

    def _is_answered(self, client: Any, within_s: float) -> bool:
        deadline, number = time.monotonic() + within_s, client.handle.send_request(_PING)
        while not self._executor.takes_reply(client, number, _LOOK_PERIOD_S):
            self.check_alive()
            if time.monotonic() >= deadline:
                return False
        return True

    def _processes(self) -> set[int]:
        return activity.processes_behind(user_graph.endpoint_ids(self._node, self.nodes))

    def _is_starting_more(self) -> bool:
        if not (self._command and self.nodes):
            return False
        return activity.is_running(set(self._command.processes()) - self._processes())
