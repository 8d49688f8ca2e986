"""``carla-aeb live`` and ``ros2 launch``, as a user runs and stops them."""

import contextlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main

with contextlib.suppress(ModuleNotFoundError):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter
    from std_msgs.msg import String

pytestmark = pytest.mark.needs("rclpy")

# For the tests that are about processes, whatever those compute.
IDLE = ("policy=none", "rig=none")


def node_processes(namespace):
    """Process ids by command line."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = path.read_bytes().decode().split("\0")
        except OSError:
            continue
        if f"__ns:=/{namespace}" in words:
            found[" ".join(words)] = int(path.parent.name)
    return found


class Started:
    def __init__(self, command, folder):
        self._log = folder / f"output_{len(list(folder.glob('output_*')))}.txt"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                ["nohup", *command], stdout=log, stderr=log, cwd=folder, start_new_session=True
            )

    def has_ended(self):
        return self.process.poll() is not None

    def output(self):
        return self._log.read_text()

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)


@pytest.fixture
def start(probe, tmp_path):
    started = []

    def start(how, *options):
        if how == "live":
            command = [sys.executable, "-m", "carla_aeb_braking", "live", "--namespace", probe.namespace]
            command += [
                "--" + option.replace("_", "-", option.split("=")[0].count("_")) for option in options
            ]
        else:
            pytest.importorskip("launch_ros")
            if not shutil.which("ros2"):
                pytest.skip("the ros2 command is not installed")
            command = [
                "ros2",
                "launch",
                "carla_aeb_braking",
                "main.launch.py",
                f"namespace:={probe.namespace}",
            ]
            command += [
                option.replace("=", ":=") if "=" in option else f"{option}:=true" for option in options
            ]
        started.append(Started(command, tmp_path))
        return started[-1]

    yield start
    for pid in [run.process.pid for run in started if not run.has_ended()] + [
        *node_processes(probe.namespace).values()
    ]:
        os.kill(pid, signal.SIGKILL)


def signal_node(namespace, name, number):
    [pid] = [pid for line, pid in node_processes(namespace).items() if name in line]
    os.kill(pid, number)


def kill_controller(namespace):
    signal_node(namespace, "aeb_controller_node", signal.SIGKILL)


def test_live_ends_with_a_verdict_and_the_files_of_the_in_process_run(probe, start, tmp_path):
    live = start("live", "gap=25", "duration=8", "real_time_factor=0", "out=live")
    probe.until(live.has_ended)
    assert live.process.returncode == 0, live.output()
    assert live.output().splitlines()[-1].startswith("PASS: no contact")
    assert live.output().splitlines()[-1].endswith("live/plot.png")
    assert all(f" {state} " in live.output() for state in ("cruise", "warning", "braking", "recover"))
    assert main(["run", "--gap=25", "--duration=8", "--out", str(tmp_path / "run")]) == 0
    for name in ("summary.json", "trace.csv", "actors.csv"):
        assert (tmp_path / "live" / name).read_text() == (tmp_path / "run" / name).read_text()


@pytest.mark.parametrize("how", ["live", "launch"])
def test_it_repeats_outlives_a_hang_up_and_a_dead_node_and_leaves_nothing_after_ctrl_c(probe, start, how):
    ticks = probe.listen(String, "carla/tick", latched=True)
    states = probe.listen(String, "aeb/state", latched=True)
    started = start(how, "real_time_factor=10", "repeat", "respawn", "policy=hysteresis")

    def until(condition):
        probe.until(lambda: started.has_ended() or condition())
        assert not started.has_ended(), started.output()

    until(lambda: ticks)
    started.process.send_signal(signal.SIGHUP)
    until(lambda: json.loads(ticks[-1].data)["episode"] > 1 and len({each.data for each in states}) >= 4)
    assert {message.data for message in states} == {"cruise", "warning", "braking", "recover"}

    kill_controller(probe.namespace)
    decisions = probe.listen(String, "aeb/decision", latched=True)  # The dead node cannot reach this one.
    until(lambda: len(decisions) > 10)

    started.press_ctrl_c()
    probe.until(started.has_ended)
    assert "Traceback" not in started.output()
    assert not node_processes(probe.namespace)


@pytest.mark.parametrize("how", ["live", "launch"])
def test_one_dead_node_ends_them_all(probe, start, how):
    decisions = probe.listen(String, "aeb/decision", latched=True)
    started = start(how, "repeat", *IDLE)
    probe.until(lambda: len(decisions) > 2)
    kill_controller(probe.namespace)
    probe.until(started.has_ended)
    assert not node_processes(probe.namespace)
    assert "aeb_controller_node" in started.output()
    assert how == "launch" or started.process.returncode == 2


@pytest.mark.parametrize("how", ["live", "launch"])
@pytest.mark.parametrize("respawn", [(), ("respawn",)])
def test_a_broken_map_is_named_and_nothing_stays_up(probe, start, tmp_path, how, respawn):
    (tmp_path / "broken.xodr").write_text('<OpenDRIVE>\n<road id="1" length="long"/></OpenDRIVE>')
    started = start(how, "town=broken.xodr", *respawn)
    probe.until(started.has_ended)
    assert started.process.returncode != 0
    assert "broken.xodr:2: <road>" in started.output()
    assert "Traceback" not in started.output()


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize(
    ("node", "fault"),
    [
        ("simulation_node", "simulation_node was frozen for 2 s"),
        ("aeb_bridge_node", "no command from the bridge"),
        ("aeb_controller_node", "no decision from the AEB node"),
    ],
)
def test_a_frozen_node_leaves_a_fault_and_no_process(probe, start, tmp_path, node, fault):
    (tmp_path / "parameters.yaml").write_text("peer_timeout: 2")
    ticks = probe.listen(String, "carla/tick", latched=True)
    service = "simulation_node/set_parameters"
    probe.client(service, SetParameters)
    # Slowly at first, so that the scene cannot end before the node is frozen.
    slowly = "duration=3", "real_time_factor=0.05"
    live = start("live", "params_file=parameters.yaml", *slowly, "out=out", *IDLE)
    probe.until(lambda: ticks and json.loads(ticks[-1].data)["frame"] > 2)
    signal_node(probe.namespace, node, signal.SIGSTOP)
    if node != "simulation_node":
        unpaced = Parameter("real_time_factor", value=0).to_parameter_msg()
        assert probe.call(service, SetParameters, parameters=[unpaced]).results[0].successful
    probe.until(live.has_ended)
    assert live.process.returncode == 2, live.output()
    assert fault in live.output().splitlines()[-1]
    summary = summary_in(tmp_path / "out")
    assert summary["verdict"] == "error"
    assert fault in "; ".join(summary["faults"])
    assert not node_processes(probe.namespace)


def test_a_node_that_freezes_before_the_first_tick_leaves_a_fault(probe, start, tmp_path):
    (tmp_path / "parameters.yaml").write_text("peer_timeout: 1")
    # Its driver waits for a fourth node, so the first tick needs all four.
    live = start("live", "scenario=red_light", "params_file=parameters.yaml", "out=out")
    probe.until(lambda: any("perception_node" in line for line in node_processes(probe.namespace)))
    signal_node(probe.namespace, "perception_node", signal.SIGSTOP)
    probe.until(live.has_ended)
    assert live.process.returncode == 2, live.output()
    assert summary_in(tmp_path / "out")["faults"] == ["perception_node was frozen for 1 s (peer_timeout)"]
    assert not node_processes(probe.namespace)


def test_ctrl_c_does_not_hide_a_fault_behind_an_earlier_pass(probe, start, tmp_path):
    (tmp_path / "scene.yaml").write_text("{format: 1, scenery: false, duration_s: 2}")
    planner = probe.node.create_publisher(String, "aeb/planner_command", 10)
    live = start("live", "scenario=scene.yaml", "repeat", "out=out", *IDLE)
    probe.until(lambda: live.output().count(" 0.05 s ") > 1 and planner.get_subscription_count())
    planner.publish(String(data="full speed"))
    probe.until(lambda: any("km/h" in line and "JSON" in line for line in live.output().splitlines()))
    live.press_ctrl_c()
    probe.until(live.has_ended)
    assert (live.process.returncode, summary_in(tmp_path / "out")["verdict"]) == (2, "error")


@pytest.mark.parametrize("how", ["live", "launch"])
def test_a_second_start_is_refused_and_a_killed_first_blocks_nothing(probe, start, tmp_path, how):
    (tmp_path / "parameters.yaml").write_text("peer_timeout: 600")
    commands = probe.listen(String, "carla/command", latched=True)
    first = start("live", "repeat", "params_file=parameters.yaml", "out=first", *IDLE)
    probe.until(lambda: commands)
    running = node_processes(probe.namespace)

    second = start(how, "gap=20")
    probe.until(second.has_ended)
    assert second.process.returncode == (2 if how == "live" else 1)
    assert f"is already running in namespace /{probe.namespace} " in second.output()
    assert f"as process {first.process.pid}." in second.output()
    heard = len(commands)
    probe.until(lambda: len(commands) > heard + 5)
    assert node_processes(probe.namespace) == running
    assert not any(json.loads(command.data)["faults"] for command in commands)

    first.process.kill()
    third = start("live", "duration=0.5", "params_file=parameters.yaml", "out=first", *IDLE)
    probe.until(third.has_ended)
    assert third.process.returncode == 0, third.output()


def test_a_node_that_was_started_alone_keeps_out_its_twin_and_live(probe, nodes, start):
    states = probe.listen(String, "aeb/state", latched=True)
    nodes.configure().start("aeb_controller_node", afresh=True)
    first = nodes.processes["aeb_controller_node"]
    probe.until(lambda: states)
    twin = subprocess.run(first.args, capture_output=True, text=True)
    live = start("live")
    probe.until(live.has_ended)
    assert (twin.returncode, live.process.returncode, first.poll()) == (2, 2, None)
    for output in (twin.stderr, live.output()):
        assert "aeb_controller_node is already running" in output
        assert f"as process {first.pid}." in output


def bound_addresses(pid):
    """Of the process's own UDP and TCP sockets, in the kernel's hexadecimal."""
    links = set()
    for path in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.add(str(path.readlink()))
    tables = (Path("/proc/net", name) for name in ("udp", "tcp", "udp6", "tcp6"))
    rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
    return {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in links}


@pytest.mark.parametrize("how", ["live", "launch"])
@pytest.mark.parametrize("localhost", [False, True])
def test_every_socket_of_every_node_is_on_loopback(probe, start, monkeypatch, dds_variables, how, localhost):
    for name in dds_variables:
        monkeypatch.delenv(name, raising=False)
    if localhost:
        monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    commands = probe.listen(String, "carla/command", latched=True)
    started = start(how, "scenario=red_light", "policy=none", "repeat")
    probe.until(lambda: len(commands) > 2)
    assert [bound_addresses(pid) for pid in node_processes(probe.namespace).values()] == [{"0100007F"}] * 4
    assert ("TF is off" in started.output()) == (importlib.util.find_spec("tf2_msgs") is None)


def test_a_campaign_over_ros_keeps_out_of_a_running_simulation(probe, nodes, tmp_path):
    ticks = probe.listen(String, "carla/tick", latched=True)
    nodes.configure(policy="none", rig="none").start("simulation_node")
    probe.until(lambda: ticks)
    options = ["--case=*-20kph*", "--policy=ros", f"--namespace={probe.namespace}", f"--out={tmp_path}/out"]
    assert main(["campaign", "r152", *options]) == 2
    assert "simulation_node is already running" in (tmp_path / "out" / "results.json").read_text()
    assert probe.node.count_publishers(f"/{probe.namespace}/carla/tick") == 1
