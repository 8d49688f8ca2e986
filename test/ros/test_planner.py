import contextlib
import json

import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.predictive import PredictivePolicy
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.messages.lockstep import Controls

with contextlib.suppress(ModuleNotFoundError):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import String

pytestmark = pytest.mark.needs("rclpy")


def test_the_predictive_nodes_decide_as_in_process_and_show_tracks_and_reasons(probe, nodes):
    situations = probe.listen(String, "aeb/situation", latched=True)
    diagnostics = probe.listen(DiagnosticArray, "diagnostics")
    nodes.configure(policy="predictive", gap=20.0, duration=5.0, real_time_factor=0, repeat=False).start()
    probe.until(nodes.finished)
    stage = RunOptions(policy="predictive", gap=20.0, duration=5.0).stage()
    assert nodes.rows() == list(play(stage, AebParameters(), PredictivePolicy))

    statuses = [status for message in diagnostics for status in message.status if status.message == "braking"]
    shown = {pair.key: pair.value for pair in statuses[0].values}
    assert shown["reason"].startswith(f"track {shown['target']}, standing")
    situation = next(s for s in (json.loads(m.data) for m in situations) if s["frame"] == int(shown["frame"]))
    [track] = [track for track in situation["tracks"] if track["id"] == int(shown["target"])]
    assert situation["time_s"] > 0 and track["width_m"] > 1.5


def test_a_planner_drives_is_braked_overrides_and_is_missed(probe, nodes):
    nodes.configure({"peer_timeout": 3}, policy="predictive", gap=20.0, duration=600.0)
    nodes.start("aeb_bridge_node", "aeb_controller_node")
    planner = probe.publisher(String, "aeb/planner_command")
    nodes.start("simulation_node")  # Last, so that the planner is heard before the AEB has cause to act.

    def send_until(condition, **command):
        def sent_and_seen():
            planner.publish(String(data=json.dumps({"format": 1, **command})))
            return nodes.rows() and condition(nodes.rows()[-1].command)

        probe.until(sent_and_seen)

    send_until(lambda command: command.controls == Controls(0.7), throttle=0.7)
    send_until(lambda command: command.status.reason.startswith("holding"), throttle=1.0)
    assert nodes.rows()[-1].command.controls == Controls(brake=1.0)
    send_until(
        lambda command: command.controls == Controls(0.2, reverse=True),
        throttle=0.2,
        reverse=True,
        override=True,
    )
    send_until(lambda command: any("throttle" in fault for fault in command.faults), throttle=7)
    probe.until(lambda: "no command from the planner" in nodes.rows()[-1].command.faults)
    assert nodes.rows()[-1].command.controls.throttle == 0
