"""A policy's own parameters on our nodes, and a user's parameters on theirs."""

import contextlib
import json

import pytest

from carla_sensor_sim import InputError

with contextlib.suppress(ModuleNotFoundError):
    import rclpy
    from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
    from rcl_interfaces.srv import GetParameters, SetParameters
    from rclpy.parameter import Parameter
    from std_msgs.msg import String

    from carla_aeb_braking.ros.campaign.user_parameters import set_user_parameters

pytestmark = pytest.mark.needs("rclpy")

POLICY = """
from dataclasses import dataclass
from carla_aeb_braking.policies import BRAKING, CRUISE, Decision, Situation
from carla_aeb_braking.policies.never_brakes import NeverBrakes
from carla_sensor_sim import Settings, setting

@dataclass(frozen=True)
class Tuning(Settings):
    gap_m: float = setting(50.0, "What it always sees.", low=0)
    label: str = "default"

class Fixed(NeverBrakes):
    rig = "none"
    tuning = Tuning()

    def __init__(self, parameters):
        super().__init__(parameters)
        self.gap_m, self.label = self.tuning.gap_m, self.tuning.label

    def perceive(self, observation):
        return Situation(self.gap_m)

    def decide(self, situation):
        reason = f"{self.label} {situation.gap_m:g}"
        return Decision(BRAKING if situation.gap_m < 5 else CRUISE, reason=reason)
"""
AEB, BRIDGE = "aeb_controller_node", "aeb_bridge_node"


def test_a_value_reaches_both_stages_and_a_change_waits_for_the_end_of_a_braking(
    probe, nodes, tmp_path, monkeypatch
):
    def change(node, name, value):
        message = Parameter(name, value=value).to_parameter_msg()
        return probe.call(f"{node}/set_parameters", SetParameters, parameters=[message]).results[0]

    def reasons():
        return [json.loads(message.data)["reason"] for message in decisions]

    def bridges_gap():
        return probe.call(f"{BRIDGE}/get_parameters", GetParameters, names=["gap_m"]).values[0].double_value

    (tmp_path / "fixed_gap.py").write_text(POLICY)
    monkeypatch.chdir(tmp_path)
    probe.client(f"{BRIDGE}/get_parameters", GetParameters)
    for node in (AEB, BRIDGE):
        probe.client(f"{node}/set_parameters", SetParameters)
    decisions = probe.listen(String, "aeb/decision", latched=True)
    nodes.configure({"gap_m": 40}, policy="fixed_gap:Fixed", set=("label=01",), duration=600).start()
    probe.until(lambda: "01 40" in reasons())
    assert bridges_gap() == 40
    assert "must be at least 0" in change(AEB, "gap_m", -1).reason
    assert f"set it on {AEB}" in change(BRIDGE, "gap_m", 3).reason
    assert change(AEB, "label", "new").successful and change(AEB, "gap_m", 3).successful
    probe.until(lambda: "new 3" in reasons())

    assert change(AEB, "label", "late").successful and change(AEB, "gap_m", 30.0).successful
    probe.until(lambda: bridges_gap() == 30)
    decisions.clear()
    probe.until(lambda: len(decisions) > 5)
    assert set(reasons()) == {"new 3"}


def test_a_users_node_gets_each_value_in_the_type_that_it_declares(probe):
    def set_values(**values):
        return set_user_parameters(probe.node, [node.get_fully_qualified_name()], values, 60)

    node = rclpy.create_node("theirs", namespace=probe.namespace)
    node.declare_parameters("", [("ttc", 1.0), ("name", "a"), ("gains", [0.5])])
    node.declare_parameter("fixed", 3, ParameterDescriptor(read_only=True))
    node.add_on_set_parameters_callback(
        lambda changes: SetParametersResult(
            successful=all(each.value != 9 for each in changes), reason="too late"
        )
    )
    probe.executor.add_node(node)
    try:
        probe.until(
            lambda: any("theirs/list" in name for name, _ in probe.node.get_service_names_and_types())
        )
        typed = {"ttc": 2.0, "name": "7", "gains": [1.0, 2.0], "fixed": 3}
        assert set_values(ttc=2, name=7, gains="[1, 2]", fixed=3) == typed
        assert [node.get_parameter(name).value for name in ("ttc", "name")] == [2.0, "7"]
        assert set_values(**{"theirs:ttc": 3, "ttc": 4}) == {"theirs:ttc": 3.0}
        for values, message in [
            ({"other:ttc": 1}, "declares the parameter 'other:ttc'"),
            ({"tcc": 1}, "declares the parameter 'tcc'; did you mean 'ttc'"),
            ({"ttc": "soon"}, "theirs: ttc: expected a finite number"),
            ({"ttc": 9}, "theirs refused ttc=9: too late"),
            ({"fixed": 4}, "theirs refused fixed=4"),
        ]:
            with pytest.raises(InputError, match=message):
                set_values(**values)
    finally:
        node.destroy_node()
