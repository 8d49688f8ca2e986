"""A sensor from a package of the user's own, through the nodes."""

import contextlib
import struct

import pytest

with contextlib.suppress(ModuleNotFoundError):
    from sensor_msgs.msg import FluidPressure
    from std_msgs.msg import String, UInt8MultiArray

pytestmark = pytest.mark.needs("rclpy")


def test_its_topics_are_published_and_the_bridge_decodes_it_for_a_policy(with_sensor_package, probe, nodes):
    raw = probe.listen(UInt8MultiArray, "carla/hero/barometer/raw_data")
    standard = probe.listen(FluidPressure, "carla/hero/barometer/pressure")
    states = probe.listen(String, "aeb/state")
    scene, rig = (str(with_sensor_package / name) for name in ("scene.yaml", "rig.yaml"))
    nodes.configure(scenario=scene, rig="aeb", policy="none")
    # Named only now, since `configure` checks them in this process, which lacks the package.
    for node in nodes.descriptions.values():
        for name, value in (("rig", rig), ("policy", "acme_policy:Reader")):
            if name in node.parameters:
                node.parameters[name] = value
    nodes.start(afresh=True)  # Only a new interpreter reads PYTHONPATH.
    probe.until(lambda: raw and standard and "braking" in [state.data for state in states])
    [pascals] = struct.unpack("<d", bytes(raw[0].data)[raw[0].layout.data_offset :])
    assert round(pascals) == round(standard[0].fluid_pressure) == 99982
