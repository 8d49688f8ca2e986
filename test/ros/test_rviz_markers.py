"""The marker topics, read by RViz's rules."""

import contextlib

import pytest

with contextlib.suppress(ModuleNotFoundError):
    from rosgraph_msgs.msg import Clock
    from visualization_msgs.msg import Marker, MarkerArray

pytestmark = pytest.mark.needs("rclpy")


def test_each_array_first_deletes_the_markers_of_every_namespace(probe, nodes):
    heard = [probe.listen(MarkerArray, topic) for topic in ("carla/markers", "perception/markers")]
    nodes.configure(perception=True).start()
    probe.until(lambda: all(heard))
    for first, *others in (arrays[-1].markers for arrays in heard):
        # RViz deletes only within the marker's namespace if it has one, and refuses a repeated name.
        assert (first.action, first.ns) == (Marker.DELETEALL, "")
        assert len({(each.ns, each.id) for each in (first, *others)}) == 1 + len(others)


def test_the_lanes_come_again_after_the_clock_has_gone_back(probe, nodes):
    lanes, clock = probe.listen(MarkerArray, "carla/lanes", latched=True), probe.listen(Clock, "clock")
    probe.client("carla/restart")
    (nodes.folder / "scene.yaml").write_text(
        "{format: 1, scenery: false, duration_s: 3600, ego: {driver: true}}"
    )
    nodes.configure(scenario=str(nodes.folder / "scene.yaml"), policy="none", rig="none").start()
    probe.until(lambda: len(lanes) == 2 and clock and clock[-1].clock.sec >= 3)
    probe.call("carla/restart")
    probe.until(lambda: len(lanes) == 4)
    assert lanes[-1] == lanes[0]
    assert lanes[-1].markers[1].points
