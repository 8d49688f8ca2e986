import contextlib
import itertools
import math

import pytest

from carla_aeb_braking.ros.description import NodeDescription

with contextlib.suppress(ModuleNotFoundError):
    from rcl_interfaces.srv import GetParameters, SetParameters
    from rclpy.parameter import Parameter
    from std_msgs.msg import Float32, Float32MultiArray, String

pytestmark = pytest.mark.needs("rclpy")


NODE = "aeb_controller_node"


def start_with(nodes, parameters):
    """As ``ros2 run`` would, with these parameters and no others. Returns the node's log."""
    nodes.descriptions = {NODE: NodeDescription(NODE, {"peer_timeout": 600, **parameters})}
    log = nodes.folder / "log.txt"
    log.touch()
    nodes.start(NODE, log=log)
    return log


def set_parameter(probe, name, value):
    change = Parameter(name, value=value).to_parameter_msg()
    return probe.call(f"{NODE}/set_parameters", SetParameters, parameters=[change]).results[0]


@pytest.fixture
def parameters():
    return {"policy": "hysteresis"}


@pytest.fixture
def feed(probe, nodes, parameters):
    """Starts the AEB node alone. ``feed(distance)`` returns its state and pedals."""
    for service in ("aeb/arm", "aeb/abort", "aeb/reset"):
        probe.client(service)
    probe.client(f"{NODE}/set_parameters", SetParameters)
    probe.client(f"{NODE}/get_parameters", GetParameters)
    start_with(nodes, parameters)
    controls, states = (
        probe.listen(Float32MultiArray, "aeb/control"),
        probe.listen(String, "aeb/state", latched=True),
    )
    speeds = probe.publisher(Float32, "aeb/ego_speed")
    distances = probe.publisher(Float32, "aeb/obstacle_distance")
    probe.until(lambda: states and probe.node.count_publishers(f"/{probe.namespace}/aeb/control"))
    probe.call("aeb/arm")  # A round trip, after which the node has matched our subscriptions too.
    probe.until(lambda: len(states) == 2)

    def send(distance):
        controls.clear()
        states.clear()
        speeds.publish(Float32(data=10.0))
        distances.publish(Float32(data=distance))
        probe.until(lambda: controls and states)
        return states[0].data, [round(value, 3) for value in controls[0].data]

    return send


def test_two_plain_topics_are_enough(feed):
    assert feed(80.0) == ("cruise", [0.55, 0, 0])
    assert feed(17.0) == ("warning", [0.275, 0, 0.15])
    assert feed(6.5) == ("braking", [0, 0, 1])
    assert feed(math.nan) == ("braking", [0, 0, 1])
    assert feed(13.0) == ("recover", [0.25, 0, 0.25])
    assert feed(30.0) == ("cruise", [0.55, 0, 0])
    assert feed(math.inf) == ("cruise", [0, 0, 0])


def test_each_service_does_the_same_in_every_state(probe, feed):
    def call(service):
        probe.heard["aeb/state"].clear()
        probe.heard["aeb/control"].clear()
        answer = probe.call(f"aeb/{service}")
        probe.until(lambda: probe.heard["aeb/state"] and (service == "arm" or probe.heard["aeb/control"]))
        assert answer.success
        return answer.message

    ways_in = {"cruise": [80.0], "warning": [17.0], "braking": [6.5], "recover": [6.5, 13.0]}
    for (state, distances), service, faulty in itertools.product(
        ways_in.items(), ("arm", "abort", "reset"), (False, True)
    ):
        call("reset"), call("arm"), feed(80.0)
        assert [feed(distance)[0] for distance in distances + [math.nan] * faulty][-1] == state
        armed, after = service != "abort", state if service == "arm" else "cruise"
        assert call(service) == f"{'armed' if armed else 'disarmed'}, state {after}"
        held_brake = {"warning": 0.15, "braking": 1, "recover": 0.25}.get(after, 0)
        assert feed(math.nan) == (after, [0, 0, held_brake])
        feed(80.0)
        assert feed(6.5) == (("braking", [0, 0, 1]) if armed else ("cruise", [0.55, 0, 0]))


def test_thresholds_are_checked_parameters_that_take_effect_at_once(probe, feed):
    refusal = set_parameter(probe, "warn_enter", 30.0)
    assert not refusal.successful
    assert "warn_enter: must be less than warn_exit (24)" in refusal.reason
    assert not set_parameter(probe, "brake_max", "hard").successful
    assert feed(20.0)[0] == "cruise"
    assert set_parameter(probe, "warn_enter", 22).successful
    assert feed(20.0)[0] == "warning"


@pytest.mark.parametrize("parameters", [{}])
def test_the_default_policy_stops_in_time_on_the_two_plain_topics(feed):
    # 10 m/s at a wall, a distance each 0.05 s. Full braking at 8 m/s2 needs 6.25 m.
    answers = {gap / 2: feed(gap / 2) for gap in range(100, 10, -1)}
    states = [state for state, _ in itertools.groupby(state for state, _ in answers.values())]
    assert states == ["cruise", "warning", "braking"]
    assert 6.25 < max(gap for gap, (state, _) in answers.items() if state == "braking") < 20
    assert answers[5.5] == ("braking", [0, 0, 1])


def policy_and_format(probe):
    policy, version = probe.call(f"{NODE}/get_parameters", GetParameters, names=["policy", "format"]).values
    return policy.string_value, version.integer_value


# The second is how ROS reads the output of `ros2 param dump` back.
@pytest.mark.parametrize("parameters", [{}, {"policy": "predictive", "format": 2, "brake_enter": "null"}])
def test_a_parameter_that_the_policy_does_not_read_cannot_be_set(probe, feed):
    assert policy_and_format(probe) == ("predictive", 2)
    refusal = set_parameter(probe, "brake_enter", 9.0)
    assert not refusal.successful
    assert refusal.reason.startswith("brake_enter: is not read by the policy 'predictive'")
    assert set_parameter(probe, "cruise_throttle", 0.3).successful
    assert feed(80.0) == ("cruise", [0.3, 0, 0])


@pytest.mark.parametrize("parameters", [{"policy": "predictive"}, {"format": 2}])
def test_a_parameter_that_the_policy_does_not_read_stops_the_start(probe, nodes, parameters):
    log = start_with(nodes, parameters | {"brake_enter": 9.0})
    probe.until(lambda: nodes.processes[NODE].poll() is not None)
    assert nodes.processes[NODE].poll() == 2
    assert "brake_enter: is not read by the policy 'predictive'" in log.read_text()


@pytest.mark.parametrize("parameters", [{"format": 1, "brake_enter": 9.0}])
def test_thresholds_of_version_1_run_hysteresis_and_say_so(probe, nodes, feed):
    assert policy_and_format(probe) == ("hysteresis", 2)
    assert (
        "sets brake_enter and names no policy, so it runs 'hysteresis'"
        in (nodes.folder / "log.txt").read_text()
    )
    assert feed(8.5)[0] == "braking"


def test_each_change_is_logged_once(probe, nodes, feed):
    for distance in (80.0, 80.0, 17.0, 17.0, math.nan, math.nan, math.nan, 17.0, 17.0):
        feed(distance)
    for service in ("abort", "reset", "arm"):
        probe.call(f"aeb/{service}")
    set_parameter(probe, "warn_enter", 22)
    set_parameter(probe, "warn_enter", 30)
    lines = [line.partition(f"{NODE}]: ")[2] for line in (nodes.folder / "log.txt").read_text().splitlines()]
    starts = [
        "policy hysteresis: armed, state cruise",
        "aeb/arm was called: armed, state cruise",
        "state cruise -> warning",
        "fault: invalid obstacle distance",
        "fault cleared",
        "aeb/abort was called: disarmed, state cruise",
        "state warning -> cruise: aborted",
        "aeb/reset was called: disarmed, state cruise",
        "aeb/arm was called: armed, state cruise",
        "parameter warn_enter changed from 18.0 to 22.0",
        "parameter refused: ",
    ]
    assert [line[: len(start)] for line, start in zip(filter(None, lines), starts, strict=True)] == starts
