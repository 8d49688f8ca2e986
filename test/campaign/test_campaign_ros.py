"""``--policy ros`` against real nodes, on a DDS domain of their own."""

import os

import pytest

pytestmark = pytest.mark.needs("rclpy")


NAMESPACE = f"campaign_{os.getpid()}"
OVER_ROS = ("--policy", "ros", "--namespace", NAMESPACE, "--jobs", "1", "--out", "out")
# In one process, and the bridge first, so that the AEB node is never discovered alone.
BOTH_NODES = """
import threading, rclpy
from carla_aeb_braking.ros import bridge_node, controller_node

rclpy.init()
for node in (bridge_node.NODE(), controller_node.NODE()):
    threading.Thread(target=node.spin_until, args=[threading.Event()]).start()
"""
# These nodes wait with a timeout, since rclpy.spin can sleep through a SIGTERM.
# This one brakes from the fifth tick after each reset, and dies in its fourth run.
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
    if (runs, ticks) == (4, 2):
        node.destroy_node()
        rclpy.shutdown()
        os._exit(0)
    control.publish(Float32MultiArray(data=[0.0, 0.0, float(ticks >= 5)]))

node.create_service(Trigger, "aeb/reset", on_reset)
node.create_subscription(Float32, "aeb/obstacle_distance", on_distance, 10)
while rclpy.ok():
    rclpy.spin_once(node, timeout_sec=0.1)
"""
# It warns in every third tick after a reset, and tells only of changes.
WARNING_NODE = """
import rclpy
from std_msgs.msg import Float32, Float32MultiArray, String
from std_srvs.srv import Trigger

rclpy.init()
node, ticks, runs = rclpy.create_node("warning"), 0, 0
control = node.create_publisher(Float32MultiArray, "aeb/control", 10)
state = node.create_publisher(String, "aeb/state", 10)

def on_reset(request, response):
    global ticks, runs
    ticks, runs = 0, runs + 1
    state.publish(String(data="cruise"))
    return response

def on_distance(message):
    global ticks
    ticks += 1
    answers = [(control, Float32MultiArray(data=[1.0, 0.0, 0.0]))]
    if ticks % 3 != 2:  # The state goes first in the first run, which is played twice.
        answers.insert(runs > 2, (state, String(data="cruise" if ticks % 3 else "warning")))
    for publisher, answer in answers:
        publisher.publish(answer)

node.create_service(Trigger, "aeb/reset", on_reset)
node.create_subscription(Float32, "aeb/obstacle_distance", on_distance, 10)
while rclpy.ok():
    rclpy.spin_once(node, timeout_sec=0.1)
"""
GROWING_NODE = """
import json, time, rclpy
from std_msgs.msg import String

rclpy.init()
node = rclpy.create_node("growing")
decisions = node.create_publisher(String, "aeb/decision", 10)

def on_tick(message):
    tick = json.loads(message.data)
    if tick["frame"] == 2:
        command = node.create_publisher(String, "carla/command", 10)
        while not command.get_subscription_count():
            time.sleep(0.01)
    decision = {"format": 1, "state": "cruise", "episode": tick["episode"], "frame": tick["frame"]}
    decisions.publish(String(data=json.dumps(decision)))

node.create_subscription(String, "carla/tick", on_tick, 10)
while rclpy.ok():
    rclpy.spin_once(node, timeout_sec=0.1)
"""
# It never brakes, and tells the driver that there is no room.
ADVISING_NODE = """
import json, rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

rclpy.init()
node = rclpy.create_node("advising")
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
advice = node.create_publisher(String, "carla/advice", latched)
decisions = node.create_publisher(String, "aeb/decision", 10)

def on_tick(message):
    answer = {key: json.loads(message.data)[key] for key in ("format", "episode", "frame")}
    decisions.publish(String(data=json.dumps(answer | {"state": "cruise"})))
    advice.publish(String(data=json.dumps(answer | {"obstacle_distance_m": 0})))

node.create_subscription(String, "carla/tick", on_tick, 10)
while rclpy.ok():
    rclpy.spin_once(node, timeout_sec=0.1)
"""


@pytest.fixture(autouse=True)
def own_domain(project, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(20 + os.getpid() % 80))
    yield
    for process in project.processes:  # So that DDS tidies up.
        process.terminate()
        process.wait(30)


def start_node(project, *program):
    project.start(*program, "--ros-args", "-r", f"__ns:=/{NAMESPACE}", "-p", "peer_timeout:=600")


def outcome(run):
    return {key: value for key, value in run.items() if key not in ("name", "policy", "settings", "repeat")}


def test_the_projects_bridge_and_aeb_node_give_the_results_of_their_policy(project):
    start_node(project, "-c", BOTH_NODES, "--ros-args", "-p", "policy:=hysteresis")
    assert project.main("campaign", "suite.yaml", "--policy", "hysteresis", *OVER_ROS) == 1
    runs = project.runs(project.folder / "out")
    assert list(map(outcome, runs[1::2])) == list(map(outcome, runs[::2]))
    assert "braking" in runs[1]["states"]


def test_the_examples_pass_a_case_of_fmvss127_and_its_twin(project, repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "examples")
    start_node(project, repository / "examples/aeb_node.py")
    arguments = ("fmvss127", "--case", "lead_stopped-40kph", "--policy", "radar_policy:RadarPolicy")
    assert project.main("campaign", *arguments, *OVER_ROS) == 0
    assert [(run["states"][:3], run["twin"]["drew"]) for run in project.runs(project.folder / "out")] == [
        (["cruise", "warning", "braking"], None)
    ] * 2


def test_the_driver_follows_the_projects_perception_or_else_the_advice_of_a_node(project):
    suite = project.folder / "suite.yaml"
    suite.write_text(suite.read_text().replace("driver: true", "driver: true, stop_short_m: 5"))

    def runs(node, *policies):
        start_node(project, "-c", node)
        project.main("campaign", "suite.yaml", "--case", "*-20kph*", *policies, *OVER_ROS)
        project.processes[-1].terminate()
        project.processes[-1].wait(30)
        return project.runs((project.folder / "out").rename(project.folder / f"out{len(policies)}"))

    silent_node = ADVISING_NODE.replace("carla/advice", "elsewhere")
    in_process, unadvised = runs(silent_node, "--policy", "none", "--rig", "aeb")
    [advised] = runs(ADVISING_NODE)
    assert not in_process["collision"]
    assert unadvised["min_gap_m"] == in_process["min_gap_m"] < advised["min_gap_m"]


def test_a_bridge_that_joins_during_a_run_is_an_error_and_no_wrong_result(project):
    start_node(project, "-c", GROWING_NODE)
    assert project.main("campaign", "suite.yaml", "--case", "*-20kph*", *OVER_ROS) == 2
    [run] = project.runs(project.folder / "out")
    assert run["reasons"] == ["another node began to publish carla/command during the run"]


def test_resuming_asks_the_node_again_since_it_may_have_changed(project):
    command = ("campaign", "suite.yaml", "--case", "*-20kph*", "--resume", *OVER_ROS)
    for node, status in ((BARE_NODE, 0), (BARE_NODE.replace("ticks >= 5", "False"), 1)):
        start_node(project, "-c", node)
        assert project.main(*command) == status
        project.processes[-1].terminate()
        project.processes[-1].wait(30)


def test_a_bare_nodes_warning_counts_from_its_next_control(project):
    start_node(project, "-c", WARNING_NODE)
    project.main("campaign", "suite.yaml", "--case", "*-20kph*", "--seeds", "2", *OVER_ROS)
    for run, first in zip(project.runs(project.folder / "out"), (3, 4), strict=True):
        count = len(range(first, round(run["duration_s"] / 0.05), 3))
        assert (run["warning_time_s"], run["measures"]["warning_count"]) == (
            pytest.approx(first * 0.05),
            count,
        )
        assert run["measures"]["warned_s"] == pytest.approx(count * 0.05)


def test_a_bare_node_is_reset_for_each_run_and_its_death_is_an_error(project):
    start_node(project, "-c", BARE_NODE)
    assert project.main("campaign", "suite.yaml", "--seeds", "2", "--timeout", "8", *OVER_ROS) == 2
    first, second, dying, *later = project.runs(project.folder / "out")
    assert [(run["verdict"], run["brake_time_s"]) for run in (first, second)] == [("pass", 0.25)] * 2
    assert dying["reasons"] == ["a node's process has ended"]
    assert [run["reasons"][0][:23] for run in later] == ["no node answered in 8 s"] * 3
