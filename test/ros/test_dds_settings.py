"""Who decides how far DDS reaches, and that a second terminal needs no setting."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from carla_sensor_sim.ros import dds_settings
from carla_sensor_sim.ros.dds_settings import configure_dds, users_dds_setting

pytestmark = pytest.mark.needs("rclpy")

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
# As on a real host, there is an address beside loopback. Its cable ends inside the namespace.
PRIVATE_NETWORK = """
ip link set lo up && ip link add near type veth peer name far && ip address add 192.0.2.1/24 dev near &&
ip link set near up && ip link set far up && exec "$@"
"""


@pytest.fixture
def environment(monkeypatch, tmp_path, dds_variables):
    others = (*dds_variables, "ROS_DISTRO", "RMW_IMPLEMENTATION")
    monkeypatch.setattr(
        os, "environ", {name: text for name, text in os.environ.items() if name not in others}
    )
    monkeypatch.chdir(tmp_path)
    return os.environ


def profiles(environment):
    return [Path(path).name for name, path in environment.items() if name.endswith("_PROFILES_FILE")]


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"ROS_DISTRO": "jazzy", RANGE: "SUBNET"},
        {"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "0"},
        {RANGE: "LOCALHOST"},
        {"ROS_LOCALHOST_ONLY": "1"},
        {"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp", "ROS_STATIC_PEERS": ""},
    ],
)
def test_what_ros_sets_by_itself_and_a_wish_for_this_host_get_loopback(environment, variables):
    environment.update(variables)
    configure_dds()
    assert (profiles(environment), environment[RANGE]) == (["loopback.xml"], "SYSTEM_DEFAULT")
    configure_dds(sends_images=True)  # As in a child process.
    assert (profiles(environment), users_dds_setting()) == (["loopback_large_messages.xml"], None)


@pytest.mark.parametrize(
    ("name", "text", "profile"),
    [
        (RANGE, "SUBNET", "large_messages.xml"),
        (RANGE, "SYSTEM_DEFAULT", "large_messages.xml"),
        ("ROS_STATIC_PEERS", "localhost", "large_messages.xml"),
        ("ROS_DISCOVERY_SERVER", "127.0.0.1:11811", "large_messages.xml"),
        ("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp", "large_messages.xml"),
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml", "mine.xml"),
        ("FASTDDS_DEFAULT_PROFILES_FILE", "mine.xml", "mine.xml"),
    ],
)
def test_a_users_own_setting_stays_in_force(environment, name, text, profile):
    environment[name] = text
    before = dict(environment)
    configure_dds()
    assert environment == before
    configure_dds(sends_images=True)
    assert (profiles(environment), environment[name], users_dds_setting()) == ([profile], text, name)


def test_a_profile_in_the_working_folder_stays_in_force(environment, dds_variables):
    Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    configure_dds(sends_images=True)
    assert not environment.keys() & dds_variables


def test_the_two_loopback_profiles_differ_only_in_their_memory():
    small, large = (
        Path(dds_settings.__file__).with_name(name).read_text().splitlines()[2:]
        for name in ("loopback.xml", "loopback_large_messages.xml")
    )
    assert small == [line for line in large if "segment_size" not in line and "BufferSize" not in line]


def test_a_second_terminal_with_no_settings_hears_states_and_large_images(environment, tmp_path):
    isolated = ("env", "unshare", "-rn", "sh", "-c", PRIVATE_NETWORK, "sh")
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("DDS's defaults announce on every interface, and no network namespace can be made")
    camera = {"role": "rgb", "blueprint": "sensor.camera.rgb", "attributes": {"sensor_tick": 0.25}}
    (tmp_path / "rig.yaml").write_text(json.dumps({"format": 1, "sensors": [camera]}))
    program = Path(__file__).with_name("second_terminal.py")
    options = ["--rig=rig.yaml", "--policy=hysteresis"]
    result = subprocess.run(
        [*isolated, sys.executable, program, *options], env=environment, capture_output=True, timeout=300
    )
    heard = json.loads(result.stdout)
    assert len(heard["state"]) >= 5, result.stderr
    assert heard["image"][:5] == [800 * 600 * 4] * 5
