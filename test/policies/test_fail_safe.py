"""The bridge and the supervisor, around a policy that is told the gap."""

import math
from dataclasses import replace

import pytest

from carla_aeb_braking.policies.contract import Decision, Situation
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.hysteresis.closing import ClosingFilter
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.runtime.arbiter import arbitrate
from carla_aeb_braking.runtime.bare_topics import BareInputs, decision_from_pedals
from carla_aeb_braking.runtime.safety_gate import SafetyGate
from carla_aeb_braking.runtime.supervisor import Supervisor
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.lockstep import Controls, EgoVehicle, Tick
from carla_sensor_sim.messages.odometry import Odometry

PARAMETERS = AebParameters()


class GapFromPosition(HysteresisPolicy):
    """The obstacle stands at x = 0."""

    longest_blind_s = math.inf

    def perceive(self, observation):
        return Situation(
            -observation.odometry.position[0], observation.odometry.speed, observation.odometry.speed
        )


class Loop:
    def __init__(self, driver=None):
        self.gate = SafetyGate(GapFromPosition, PARAMETERS)
        self.restart_aeb_node()
        self.tick = Tick(1, 0, 0.0, EgoVehicle("hero", 2.4, 2.4, 2.0, 1.5), (), driver)

    def restart_aeb_node(self):
        self.supervisor = Supervisor(GapFromPosition, PARAMETERS)

    def step(self, gap, speed=5.0, silent=False):
        frame = self.tick.frame + 1
        self.tick = replace(self.tick, frame=frame, time_s=frame / 20)
        situation = self.gate.perceive(
            self.tick, Odometry(0, (-gap, 0, 0), (0, 0, 0, 1), (speed, 0, 0), (0, 0, 0)), []
        )
        self.command = (
            self.gate.fail_safe("silent") if silent else self.gate.command(self.supervisor.decide(situation))
        )
        return self.command.controls.throttle, self.command.controls.brake


@pytest.mark.parametrize("driver", [None, Controls(throttle=0.7)])
@pytest.mark.parametrize("fault", [{"gap": math.nan}, {"gap": 50, "silent": True}])
@pytest.mark.parametrize(("gap", "brake"), [(50, 0), (15, 0.15), (5, 1)])
def test_a_fault_takes_the_throttle_off_and_holds_the_brake(driver, fault, gap, brake):
    loop = Loop(driver)
    loop.step(gap)
    assert [loop.step(**fault) for _ in range(3)] == [(0, brake)] * 3
    assert loop.command.faults


@pytest.mark.parametrize("timed_out", [True, False])
def test_a_restarted_aeb_node_cannot_lift_the_brake_before_brake_exit(timed_out):
    loop = Loop()
    for gap in (*[6] * 10, 5):
        loop.step(gap)
    loop.step(3, speed=0, silent=timed_out)
    loop.restart_aeb_node()
    assert [loop.step(gap, speed=0) for gap in (3, 12.0, 12.1)] == [(0, 1), (0, 1), (0.275, 0.15)]


def test_a_held_brake_lets_go_on_a_clear_road_however_short_valid_max_is():
    loop = Loop()
    loop.gate = SafetyGate(GapFromPosition, AebParameters(valid_max=10))
    loop.step(5), loop.step(5, silent=True)
    loop.supervisor.decide = lambda situation: replace(loop.supervisor.decision, state="cruise", brake=0.0)
    assert [loop.step(gap, speed=0)[1] for gap in [9] * 12 + [10]][-2:] == [1, 0]


def test_a_restarted_aeb_node_is_a_fault_even_if_it_is_back_in_time():
    loop = Loop()
    loop.step(50), loop.step(50)
    loop.restart_aeb_node()
    assert loop.step(50) == (0, 0)
    assert loop.command.faults == ("the AEB node has started over",)
    assert loop.step(50) == (0.55, 0)


@pytest.mark.parametrize("blindness", ["restart", "fault", "missed ticks"])
def test_a_clear_road_is_not_believed_for_half_a_second_after_perception_was_blind(blindness):
    loop = Loop()
    loop.step(5)
    loop.tick = replace(loop.tick, held_brake=1.0)
    if blindness == "restart":
        loop.gate = SafetyGate(GapFromPosition, PARAMETERS)
    elif blindness == "fault":
        loop.step(math.nan)
    else:
        loop.tick = replace(loop.tick, frame=20)
    pedals = [loop.step(80) for _ in range(12)]
    assert (pedals[:10], pedals[-1]) == ([(0, 1)] * 10, (0.55, 0))


@pytest.mark.parametrize(("service", "is_heard"), [("abort", True), ("abort", False), ("reset", True)])
def test_a_service_that_is_called_while_the_bridge_is_away_releases_a_held_brake(service, is_heard):
    loop = Loop()
    loop.step(5), loop.step(3, speed=0, silent=True)
    getattr(loop.supervisor, service)()
    loop.supervisor.fail("no input")
    if not is_heard:
        loop.supervisor.decide(Situation(3.0))
    assert loop.step(3, speed=0)[1] == (0.15 if service == "reset" else 0)


def test_abort_disarms_until_arm_and_reset_does_not_arm():
    loop = Loop()
    assert loop.step(5) == (0, 1)
    loop.supervisor.abort()
    assert loop.step(4) == (0.55, 0)
    assert loop.step(math.nan) == (0, 0)
    loop.supervisor.reset()
    assert loop.step(4) == (0.55, 0)
    loop.supervisor.arm()
    assert loop.step(4) == (0, 1)
    assert loop.command.status.events == ("arm", "brake")


def test_time_that_goes_back_clears_the_state():
    loop = Loop()
    loop.step(6), loop.step(5)
    loop.tick = replace(loop.tick, frame=0)
    assert loop.step(20) == (0.55, 0)


def test_the_arbiter_leaves_a_driver_alone_in_cruise_and_only_slows_them_otherwise():
    driver = Controls(0.2, -0.3, 0.5, reverse=True)
    assert arbitrate(driver, Decision("cruise", 0.55)) == driver
    assert arbitrate(driver, Decision("warning", 0.275, 1.0, 0.15)) == driver
    assert arbitrate(driver, Decision("braking", 0.0, 1.0, 1.0)) == Controls(0.0, -0.3, 1.0, reverse=True)


def test_a_bare_control_is_clipped_or_refused():
    decision = decision_from_pedals([2.0, -3.0, -1.0])
    assert (decision.throttle, decision.steer, decision.brake) == (1, -1, 0)
    for values in ([0.0, 0.0], [0.0, 0.0, math.nan]):
        with pytest.raises(InputError):
            decision_from_pedals(values)


def feed_bare(distances, speed):
    inputs, supervisor = BareInputs(), Supervisor(HysteresisPolicy, PARAMETERS)
    for distance in distances:
        supervisor.decide(
            inputs.situation(distance, speed, supervisor.decision.state == "braking", PARAMETERS)
        )
    return supervisor.decision.state


def test_a_bare_distance_lost_at_the_gate_holds_the_brake_and_one_lost_farther_out_does_not():
    assert feed_bare([6.5, 3.5, *[80.0] * 50], speed=5) == "braking"
    assert feed_bare([6.5, 3.5, 80.0, 13.0], speed=5) == "recover"
    assert feed_bare([6.5, 80.0, 80.0], speed=5) == "cruise"


def test_one_flicker_of_a_binned_distance_is_no_emergency():
    assert feed_bare([7.5] * 10 + [6.5] + [7.5] * 3, speed=10) == "warning"


def test_the_closing_speed_has_no_lag_while_the_ego_brakes():
    closing = ClosingFilter()
    for frame in range(20):
        time = frame * 0.05
        speed, gap = 15 - 8 * time, 30 + 4 * time - (15 * time - 4 * time**2)
        estimate = closing.update(time, speed, gap, time)
        assert estimate == (None if frame < 2 else pytest.approx(speed - 4))
