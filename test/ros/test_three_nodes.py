import contextlib
import itertools
import json

import numpy as np
import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies.catalog import load_policy
from carla_aeb_braking.run_options import RunOptions

with contextlib.suppress(ModuleNotFoundError):
    from nav_msgs.msg import Odometry
    from rosgraph_msgs.msg import Clock
    from std_msgs.msg import Float32, Float32MultiArray, String, UInt8MultiArray

    from carla_sensor_sim.ros.lockstep_node import LATCHED

pytestmark = pytest.mark.needs("rclpy")

# Slower than the tick, and unevenly so.
SLOW_AEB_NODE = """
import sys, time
from carla_aeb_braking.runtime.supervisor import Supervisor
from carla_aeb_braking.ros.executables import aeb_controller_node
decide = Supervisor.decide
def slowly(self, situation):
    time.sleep(0.3 if situation.frame % 40 == 0 else 0.003 * (situation.frame % 7))
    return decide(self, situation)
Supervisor.decide = slowly
sys.exit(aeb_controller_node())
"""


def in_process(**chosen):
    options = RunOptions(**chosen)
    return list(play(options.stage(), options.parameters(), load_policy(options.chosen_policy())))


def folded(values):
    return [value for value, _ in itertools.groupby(values)]


@pytest.mark.parametrize(
    ("chosen", "program"),
    [
        ({"scenario": "default", "policy": "hysteresis"}, SLOW_AEB_NODE),
        ({"scenario": "cut_in", "duration": 8.5}, None),
    ],
    ids=["slow", "driver"],
)
def test_the_nodes_decide_as_the_in_process_run_does_on_every_frame(probe, nodes, chosen, program):
    nodes.configure(**chosen, seed=3, real_time_factor=0, repeat=False)
    nodes.start("simulation_node", "aeb_bridge_node", afresh=not program)
    nodes.start("aeb_controller_node", afresh=True, program=program)
    probe.until(nodes.finished)
    assert nodes.processes["simulation_node"].poll() == 0
    assert nodes.rows() == in_process(**chosen, seed=3)
    states = folded(row.command.status.state for row in nodes.rows())
    assert states == ["cruise", "warning", "braking", "recover", "cruise"]


def test_topics_show_the_four_states_and_the_services_work(probe, nodes):
    states, events = probe.listen(String, "aeb/state", latched=True), probe.listen(String, "aeb/event")
    raw, clock = probe.listen(UInt8MultiArray, "carla/hero/lidar/raw_data"), probe.listen(Clock, "clock")
    odometry, speeds = probe.listen(Odometry, "aeb/odometry"), probe.listen(Float32, "aeb/ego_speed")
    distances, ticks = (
        probe.listen(Float32, "aeb/obstacle_distance"),
        probe.listen(String, "carla/tick", latched=True),
    )
    for service in ("aeb/abort", "aeb/arm", "aeb/reset", "carla/restart"):
        probe.client(service)
    nodes.configure(real_time_factor=8).start()

    def told(messages):
        return " ".join(folded(message.data for message in messages))

    # A probe that is held up misses some of an episode, and hears it in the next.
    probe.until(lambda: "cruise warning braking recover cruise" in told(states))
    probe.until(lambda: "warn brake recover" in told(events))
    probe.until(lambda: raw and clock and odometry and any(message.data > 9 for message in speeds))
    probe.until(lambda: any(message.data < 7 for message in distances))
    layout = raw[0].layout
    assert layout.data_offset == 48
    assert [(dim.label, dim.size) for dim in layout.dim] == [
        ("header", 48),
        ("prefix", 8 + 4 * 38),
        ("records", len(raw[0].data) - 208),
    ]
    assert np.frombuffer(raw[0].data, "<u8", 1)[0] == 11
    assert {message.clock.nanosec % 50_000_000 for message in clock} == {0}
    assert (odometry[0].header.frame_id, odometry[0].child_frame_id) == ("map", "ego_vehicle")
    assert odometry[0].pose.pose.position.y < 0  # Right of the reference line, in a right-handed frame.
    assert 9 < max(message.data for message in speeds) < 12
    assert 0.3 < np.nanmin([message.data for message in distances]) < 7  # Unknown before the first scan.

    episode = int(probe.call("carla/restart").message.split()[-1])
    probe.until(lambda: ticks and json.loads(ticks[-1].data)["episode"] >= episode)
    assert probe.call("aeb/abort").success
    probe.until(lambda: any(row.truth.contact_with for row in nodes.rows()))
    aborted = list(itertools.dropwhile(lambda row: "abort" not in row.command.status.events, nodes.rows()))
    assert aborted
    assert {(row.command.status.state, row.command.controls.brake) for row in aborted} == {("cruise", 0.0)}

    assert probe.call("aeb/reset").message == "disarmed, state cruise"
    disarmed = len(nodes.rows())
    assert probe.call("aeb/arm").message == "armed, state cruise"
    probe.until(lambda: any(row.command.status.state == "braking" for row in nodes.rows()[disarmed:]))
    probe.until(lambda: {"abort", "reset", "arm"} <= {message.data for message in events})


def test_the_bridge_takes_a_bare_control_from_a_users_node(probe, nodes):
    control = probe.node.create_publisher(Float32MultiArray, "aeb/control", 10)
    state = probe.node.create_publisher(String, "aeb/state", 10)

    def answer(distance):
        state.publish(String(data="warning" if 15 < distance.data < 25 else "cruise"))
        control.publish(Float32MultiArray(data=[0.5, 0.0, 0.0] if distance.data > 15 else [0.0, 0.0, 1.0]))

    probe.node.create_subscription(Float32, "aeb/obstacle_distance", answer, 10)
    nodes.configure(real_time_factor=0, repeat=False, duration=7.5, errors="none").start(
        "simulation_node", "aeb_bridge_node"
    )
    probe.until(nodes.finished)
    rows = [row for row in nodes.rows() if row.command.status.gap_m is not None]
    assert len(nodes.rows()) - len(rows) < 8
    assert [row.command.controls.brake for row in rows] == [
        float(row.command.status.gap_m <= 15) for row in rows
    ]
    assert [row.warns for row in rows] == [15 < row.command.status.gap_m < 25 for row in rows]
    assert any(row.warns for row in rows)
    assert rows[-1].truth.speed_mps == 0
    assert rows[-1].truth.gap_m > 5


def test_the_world_starts_even_if_its_first_command_is_lost(probe, nodes):
    heard = itertools.count()
    relayed = probe.node.create_publisher(String, "relayed", LATCHED)
    probe.node.create_subscription(
        String, "carla/command", lambda command: next(heard) and relayed.publish(command), LATCHED
    )
    nodes.configure({"peer_timeout": 0.5}, policy="none", rig="none")
    nodes.remappings["simulation_node"].append("carla/command:=relayed")
    nodes.start()
    probe.until(lambda: len(nodes.rows()) >= 3)
    assert [row.command.frame for row in nodes.rows()[:3]] == [1, 2, 3]
