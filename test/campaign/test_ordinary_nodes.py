"""``--policy ros`` with real nodes that know nothing of ticks, and ``--ros-command``."""

import os
import signal
import sys

import pytest

pytestmark = pytest.mark.needs("rclpy")

SCENE = """\
format: 1
scenery: false
duration_s: 0.5
ego: {speed_kph: 36, driver: true}
actors: [{name: car, gap_m: 30}]
"""
RIG = """\
format: 1
sensors:
  - {role: lidar, blueprint: sensor.lidar.ray_cast, at: {z: 2}, attributes: {points_per_second: 2000}}
  - {role: radar, blueprint: sensor.other.radar, at: {z: 2}, attributes: {points_per_second: 200}}
"""
# Its 100 Hz timer warns at its 10th call, and brakes at its 20th if it has both sensors' data of that moment.
# It publishes only those two messages, and never forgets them.
NODE = """
import os, random, sys, threading, time, rclpy
from geometry_msgs.msg import AccelStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool

rclpy.init()
kind, stamps, calls = sys.argv[1], {}, 0
node = rclpy.create_node("ordinary", parameter_overrides=[Parameter("use_sim_time", value=kind != "wall")])
demand = node.declare_parameter("demand", 1.0).value + (random.random() if kind == "random" else 0)
node.declare_parameter("valid_max", 80.0)
accelerations = node.create_publisher(AccelStamped, "aeb/acceleration", qos_profile_sensor_data)
warnings = node.create_publisher(Bool, "aeb/warning", 10)
pause = {"waiting": threading.Event().wait, "threads": time.sleep}.get(kind, lambda seconds: None)

def on_cloud(message):
    pause(0.03)
    stamps[message.header.frame_id] = Time.from_msg(message.header.stamp).nanoseconds

def on_timer():
    global calls
    calls += 1
    if calls == 10 or kind == "wall":
        warnings.publish(Bool(data=True))
    if calls == 20 and list(stamps.values()) == [node.get_clock().now().nanoseconds] * 2:
        if kind == "crashing":
            print("last words")
            os._exit(3)
        message = AccelStamped()
        message.accel.linear.x = -demand
        accelerations.publish(message)

group = ReentrantCallbackGroup() if kind == "threads" else None
for role in ("lidar", "radar"):
    topic = f"carla/{'van' if kind == 'miswired' else 'hero'}/{role}/point_cloud"
    node.create_subscription(PointCloud2, topic, on_cloud, qos_profile_sensor_data, callback_group=group)
node.create_timer(0.01, on_timer)
rclpy.spin(node, MultiThreadedExecutor(2) if group else None)
"""
CAMPAIGN = (
    "campaign",
    "scene.yaml",
    "--policy",
    "ros",
    "--rig",
    "rig.yaml",
    "--errors",
    "none",
    "--out",
    "out",
)


@pytest.fixture(autouse=True)
def files(project, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(20 + os.getpid() % 80))
    for name, text in {"scene.yaml": SCENE, "rig.yaml": RIG, "node.py": NODE}.items():
        (project.folder / name).write_text(text)


def answers(run):
    return run["warning_time_s"], run["brake_time_s"], run["measures"]["peak_demand_mps2"]


def test_a_commands_node_gives_one_result_at_any_speed_or_else_an_error_that_says_why(project):
    kinds = "crashing,waiting,threads,wall,random,miswired"
    command = ("--ros-command", f"{sys.executable} node.py {{kind}}", "--set", f"kind={kinds}")
    assert project.main(*CAMPAIGN, *command) == 2
    crashing, waiting, threads, wall, unseeded, miswired = project.runs(project.folder / "out")
    assert crashing["reasons"] == ["--ros-command exited with status 3: last words"]
    assert "no sensor's data, since nobody publishes /carla/van/lidar/" in miswired["reasons"][0]
    assert answers(waiting) == answers(threads) == pytest.approx((0.1, 0.2, 1.0))
    assert waiting["verdict"] != "error"
    assert waiting["min_gap_m"] == threads["min_gap_m"]
    assert (wall["verdict"], unseeded["verdict"]) == ("error", "error")
    assert "cannot repeat a run: it published aeb/warning while simulated time stood" in wall["reasons"][0]
    assert (
        "cannot repeat a run: given the same one twice, it answered otherwise at 0.20"
        in unseeded["reasons"][0]
    )


@pytest.mark.parametrize(
    ("end", "values", "reason"),
    [
        ("", ["demand=4", "valid_max=30", "ordinary:valid_max=70"], None),
        ("; :", ["demand=4"], "/ordinary did not start with the given demand"),
        ("", ["valid_max=30"], "--set ordinary:valid_max=VALUE"),
    ],
)
def test_a_value_reaches_the_node_or_the_run_is_an_error(project, end, values, reason):
    command = f"--ros-command={sys.executable} node.py plain{end}"
    project.main(*CAMPAIGN, command, *(f"--set={each}" for each in values))
    (run,) = project.runs(project.folder / "out")
    if reason:
        assert run["verdict"] == "error" and reason in run["reasons"][0]
    else:
        assert answers(run) == pytest.approx((0.1, 0.2, 4.0))


def test_a_node_that_cannot_forget_a_run_is_judged_on_its_first_alone(project):
    node = project.start(project.folder / "node.py", "plain", "--ros-args", "-p", "demand:=6.0")
    assert project.main(*CAMPAIGN, "--seeds", "2") == 2
    node.send_signal(signal.SIGINT)
    first, second = project.runs(project.folder / "out")
    assert answers(first) == pytest.approx((0.1, 0.2, 6.0))
    assert first["verdict"] != "error"
    assert "It may remember the last run: start it with --ros-command" in second["reasons"][0]


def test_each_job_has_a_domain_of_its_own_and_ctrl_c_leaves_no_process(project):
    # A daemon, which leaves its parent and its session, and takes no notice of Ctrl-C.
    command = f"(setsid sleep 600 & echo $ROS_DOMAIN_ID > {project.gate}/held-$!); sleep 600"
    arguments = ("--ros-command", command, "--seeds", "2", "--jobs", "2", "--timeout", "600")
    campaign = project.start_command(*CAMPAIGN, *arguments)
    project.until(lambda: len({path.read_text() for path in project.gate.iterdir()} - {""}) == 2)
    assert f"{os.environ['ROS_DOMAIN_ID']}\n" not in {path.read_text() for path in project.gate.iterdir()}
    assert all(map(project.is_running, project.held()))
    campaign.terminate()
    assert campaign.wait(60) == 130
    assert not any(map(project.is_running, project.held()))
