"""``--policy ros`` against real nodes, on a DDS domain of their own."""

import os

import pytest

from carla_aeb_braking.ros.description import NodeDescription
from carla_aeb_braking.ros.processes import node_command

pytest.importorskip("rclpy")

NAMESPACE = f"campaign_{os.getpid()}"
OVER_ROS = ("--policy", "ros", "--namespace", NAMESPACE, "--jobs", "1", "--out", "out")
# It brakes from the fifth tick after each reset, and dies in its third run.
BARE_NODE = """
import os, rclpy
from std_msgs.msg import Float32, Float32MultiArray
from std_srvs.srv import Trigger

rclpy.init()
node, ticks, runs = rclpy.create_node("bare"), 0, 0
control = node.create_publisher(Float32MultiArray, "aeb/control", 10)

def on_reset(request, response):
    global ticks, runs
    ticks, runs = 0, runs + 1
    return response

def on_distance(message):
    global ticks
    ticks += 1
    if (runs, ticks) == (3, 2):
        node.destroy_node()
        rclpy.shutdown()
        os._exit(0)
    control.publish(Float32MultiArray(data=[0.0, 0.0, float(ticks >= 5)]))

node.create_service(Trigger, "aeb/reset", on_reset)
node.create_subscription(Float32, "aeb/obstacle_distance", on_distance, 10)
rclpy.spin(node)
"""


@pytest.fixture(autouse=True)
def own_domain(project, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(20 + os.getpid() % 80))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    if os.environ.get("ROS_DISTRO") == "humble":
        monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    yield
    for process in project.processes:  # So that DDS tidies up.
        process.terminate()
        process.wait(30)


def start_node(project, *program):
    project.start(*program, "--ros-args", "-r", f"__ns:=/{NAMESPACE}")


def outcome(run):
    return {key: value for key, value in run.items() if key not in ("name", "policy", "settings", "repeat")}


@pytest.mark.parametrize("names", [["aeb_controller_node"], ["aeb_controller_node", "aeb_bridge_node"]])
def test_the_projects_nodes_give_the_results_of_their_policy(project, names):
    for name in names:
        project.start(*node_command(NodeDescription(name, {"peer_timeout": 600}), NAMESPACE)[1:])
    assert project.main("campaign", "suite.yaml", "--policy", "hysteresis", *OVER_ROS) == 1
    runs = project.runs(project.folder / "out")
    assert list(map(outcome, runs[1::2])) == list(map(outcome, runs[::2]))
    assert "braking" in runs[1]["states"]


def test_the_examples_pass_a_case_of_r152(project, repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "examples")
    start_node(project, repository / "examples/aeb_node.py")
    arguments = ("r152", "--case", "stationary_car-40kph", "--policy", "radar_policy:RadarPolicy")
    assert project.main("campaign", *arguments, *OVER_ROS) == 0
    assert [run["states"][:3] for run in project.runs(project.folder / "out")] == [
        ["cruise", "warning", "braking"]
    ] * 2


def test_a_bare_node_is_reset_for_each_run_and_its_death_is_an_error(project):
    start_node(project, "-c", BARE_NODE)
    assert project.main("campaign", "suite.yaml", "--seeds", "2", "--timeout", "8", *OVER_ROS) == 2
    first, second, dying, *later = project.runs(project.folder / "out")
    assert [(run["verdict"], run["brake_time_s"]) for run in (first, second)] == [("pass", 0.25)] * 2
    assert dying["reasons"] == ["the node hung: no answer on aeb/control in 8 s"]
    assert [run["reasons"][0][:23] for run in later] == ["no node answered in 8 s"] * 3
