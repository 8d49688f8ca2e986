"""Which of the nodes in the ROS graph take part in the user's answer."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rclpy.node import Node, NodeNameNonExistentError
from rclpy.qos import QoSCompatibility, qos_check_compatible

OWN_NODES = ("aeb_campaign_node", "aeb_campaign_sensors")
PING_SERVICE = "get_parameter_types"
_OF_EVERY_NODE = {"/rosout", "/parameter_events"}


@dataclass(frozen=True)
class UserNode:
    """One of the user's nodes. Its name and its topics' are full ones."""

    name: str
    reads: frozenset[str]
    writes: frozenset[str]
    has_parameter_services: bool


def nodes_behind(node: Node, topics: Collection[str]) -> tuple[UserNode, ...]:
    """Those that publish any of the topics, and all that feed them. Each comes after those that feed it."""
    others = []
    for name, namespace in sorted(set(node.get_node_names_and_namespaces())):
        with contextlib.suppress(NodeNameNonExistentError):  # It has just left.
            if name not in OWN_NODES:
                others.append(_described(node, name, namespace))
    found: list[UserNode] = []

    def add_publishers(of: Collection[str]) -> None:
        while publisher := next((each for each in others if not each.writes.isdisjoint(of)), None):
            others.remove(publisher)
            add_publishers(publisher.reads)
            found.append(publisher)

    add_publishers(topics)
    return tuple(found)


def _described(node: Node, name: str, namespace: str) -> UserNode:
    reads, writes, services = (
        frozenset(topic for topic, _ in ask(name, namespace)) - _OF_EVERY_NODE
        for ask in (
            node.get_subscriber_names_and_types_by_node,
            node.get_publisher_names_and_types_by_node,
            node.get_service_names_and_types_by_node,
        )
    )
    full_name = posixpath.join(namespace, name)
    return UserNode(full_name, reads, writes, f"{full_name}/{PING_SERVICE}" in services)


def unpublished(node: Node, nodes: Sequence[UserNode]) -> list[str]:
    """The topics that the nodes read and nobody publishes."""
    return sorted({topic for each in nodes for topic in each.reads if not node.count_publishers(topic)})


def endpoint_ids(node: Node, nodes: Sequence[UserNode]) -> list[list[int]]:
    names = {each.name for each in nodes}
    return [
        publisher.endpoint_gid
        for topic in {topic for each in nodes for topic in each.writes}
        for publisher in node.get_publishers_info_by_topic(topic)
        if posixpath.join(publisher.node_namespace, publisher.node_name) in names
    ]


def mismatch(node: Node, nodes: Sequence[UserNode]) -> str | None:
    """Why one of the nodes cannot hear a topic of ours that it subscribes to, if that is so."""
    for user, topic in ((each, topic) for each in nodes for topic in sorted(each.reads)):
        ours = [each for each in node.get_publishers_info_by_topic(topic) if each.node_name in OWN_NODES]
        for theirs in node.get_subscriptions_info_by_topic(topic) if ours else ():
            if posixpath.join(theirs.node_namespace, theirs.node_name) != user.name:
                continue
            if theirs.topic_type != ours[0].topic_type:
                return f"{user.name} reads {topic} as {theirs.topic_type}, but it is {ours[0].topic_type}"
            compatibility, reason = qos_check_compatible(ours[0].qos_profile, theirs.qos_profile)
            if compatibility == QoSCompatibility.ERROR:
                cause = reason.removeprefix("ERROR: ").partition(";")[0]
                return f"{user.name} cannot hear {topic} with its quality of service: {cause}"
    return None
