"""What every built-in AEB promises, with each limit tried from both sides."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from carla_aeb_braking.policies import AebParameters, Conflict, Situation
from carla_aeb_braking.policies.catalog import load_policy
from carla_aeb_braking.policies.predictive.tuning import Tuning, brake_limits
from carla_aeb_braking.runtime.arbiter import PlannerCommand
from carla_aeb_braking.runtime.safety_gate import SafetyGate
from carla_aeb_braking.runtime.supervisor import Supervisor
from carla_sensor_sim import MeshRays, StandaloneSensor
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.messages.lockstep import Controls, DataSheet, EgoVehicle, FiredSensor, Tick
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorKind

EGO = EgoVehicle("hero", 2.4, 2.4, 2.0, 1.5)
STEP = 0.05
QUAD = [(0, 1, 2), (0, 2, 3)]
FAR_AWAY = 1000.0


class Bench:
    """A car whose motion is dictated, on a flat road with a wall that can be put anywhere."""

    def __init__(self, policy, driver=None, **parameters):
        self.gate = SafetyGate(policy, AebParameters(**parameters))
        self.supervisor = Supervisor(policy, AebParameters(**parameters))
        self.rays = MeshRays()
        self.rays.add_mesh([(-200, -200, 0), (400, -200, 0), (400, 200, 0), (-200, 200, 0)], QUAD)
        self.wall = self.rays.add_mesh([(0, -1, 0), (0, 1, 0), (0, 1, 1.5), (0, -1, 1.5)], QUAD)
        self.lidar = StandaloneSensor(
            "sensor.lidar.ray_cast",
            channels=24,
            points_per_second=60_000,
            horizontal_fov=40,
            upper_fov=2,
            lower_fov=-20,
            rotation_frequency=20,
            noise_stddev=0.02,
        )
        self.tick = Tick(1, 0, 0.0, EGO, (FiredSensor("lidar", int(SensorKind.LIDAR), 1),), driver)
        self.x = 0.0

    def step(self, gap, speed, lidar="working"):
        self.tick = replace(self.tick, frame=self.tick.frame + 1, time_s=(self.tick.frame + 1) * STEP)
        self.x += speed * STEP
        self.rays.move(self.wall, Transform(Location(self.x + EGO.front_m + gap)))
        pose = Transform(Location(self.x, 0, 2))
        scan = self.lidar.measure(MeshRays() if lidar == "blocked" else self.rays, pose, STEP)
        odometry = Odometry(0, (self.x, 0, 0), (0, 0, 0, 1), (speed, 0, 0), (0, 0, 0))
        situation = self.gate.perceive(self.tick, odometry, [] if lidar == "silent" else [("lidar", scan)])
        return self.gate.command(self.supervisor.decide(situation))

    def approach(self, until=2.0, speed=8.0):
        return [
            self.step(gap, speed) for gap in np.arange(until + 40 * speed * STEP, until - 0.01, -speed * STEP)
        ]


class SafetyContract:
    name: str

    def warning_gap(self, speed):
        raise NotImplementedError

    def braking_gap(self, speed):
        raise NotImplementedError

    def bench(self, driver=None, **parameters):
        return Bench(load_policy(self.name), driver, **parameters)

    def settled_state(self, gap, speed, armed=True, ticks=30):
        supervisor = Supervisor(load_policy(self.name), AebParameters(start_armed=armed))
        for frame in range(1, ticks + 1):
            supervisor.decide(Situation(gap, speed, speed, episode=1, frame=frame, time_s=frame * STEP))
        return supervisor.decision.state

    @pytest.mark.parametrize("speed", [3, 8, 14, 22])
    def test_it_warns_and_brakes_just_inside_its_limits_and_not_just_outside(self, speed):
        limits = self.warning_gap(speed), self.braking_gap(speed)
        gaps = [limit + side for limit in limits for side in (0.01, -0.01)]
        assert [self.settled_state(gap, speed) for gap in gaps] == ["cruise", "warning", "warning", "braking"]
        assert {self.settled_state(gap, speed, armed=False) for gap in gaps} == {"cruise"}

    @pytest.mark.parametrize(("throttle", "brake"), list(itertools.product([0, 0.3, 1], [0, 1])))
    def test_it_never_adds_throttle_steers_or_takes_brake_away(self, throttle, brake):
        driver = Controls(throttle, -0.4, brake)
        commands = self.bench(driver).approach(until=3.0, speed=12.0)
        assert commands[0].controls == driver
        assert commands[-1].controls.throttle == 0 and commands[-1].controls.brake > 0.9
        for controls in (command.controls for command in commands):
            assert controls.throttle <= throttle and controls.brake >= brake and controls.steer == -0.4

    @pytest.mark.parametrize("trouble", ["silent", "blocked"])
    @pytest.mark.parametrize("braking", [False, True])
    def test_a_dead_lidar_is_a_fault_after_a_quarter_of_a_second_and_not_before(self, trouble, braking):
        bench = self.bench(Controls(0.5))
        bench.approach(until=5.0 if braking else FAR_AWAY)
        commands = [bench.step(FAR_AWAY, 0.5, trouble) for _ in range(7)]
        assert not any(command.faults for command in commands[:4])
        assert all("lidar" in command.faults[0] for command in commands[5:])
        assert commands[-1].status.gap_m is None and commands[-1].controls.throttle == 0
        assert (commands[-1].controls.brake > 0) == braking
        assert not bench.step(FAR_AWAY, 0.5).faults

    def test_the_brake_stays_on_when_the_target_is_lost_at_the_bumper(self):
        bench = self.bench(Controls(0.5))
        bench.approach(until=0.8)
        assert all(bench.step(FAR_AWAY, 0.3).controls.brake > 0 for _ in range(30))

    @pytest.mark.parametrize("override", [False, True])
    def test_only_a_deliberate_override_lifts_the_brake(self, override):
        bench = self.bench()
        bench.gate.follow(PlannerCommand(0.3, 0.1))
        assert bench.approach(until=4.0)[-1].controls.brake > 0
        bench.gate.follow(PlannerCommand(1.0, 0.1, override=override))
        command = bench.step(3.6, 8.0)
        assert (command.controls == Controls(1.0, 0.1)) == override
        assert ("override" in command.status.events) == override
        bench.gate.follow(PlannerCommand(1.0, 0.1))
        assert [bench.step(gap, 8.0) for gap in (3.2, 2.8, 2.4, 2.0)][-1].controls.brake > 0

    def test_an_override_moves_a_car_whose_lidar_is_dead_and_the_fault_still_shows(self):
        bench = self.bench()
        bench.gate.follow(PlannerCommand(0.4, override=True))
        command = [bench.step(FAR_AWAY, 2.0, "silent") for _ in range(8)][-1]
        assert command.controls == Controls(0.4) and command.faults

    def test_a_lost_planner_loses_its_throttle_and_override_and_the_aeb_goes_on(self):
        bench = self.bench()
        bench.gate.follow(PlannerCommand(0.8, 0.2, override=True))
        bench.gate.lose_planner("silent")
        commands = bench.approach(until=4.0)
        assert commands[0].controls == Controls(0.0, 0.2) and commands[0].faults == ("silent",)
        assert commands[-1].controls.brake > 0.9

    def test_abort_lifts_the_brake_until_it_is_armed_again(self):
        bench = self.bench(Controls(0.5))
        bench.approach(until=4.0)
        bench.supervisor.abort()
        assert bench.step(3.6, 8.0).controls == Controls(0.5)
        bench.supervisor.arm()
        assert [bench.step(gap, 8.0) for gap in (3.2, 2.8, 2.4, 2.0)][-1].controls.brake > 0


class TestHysteresis(SafetyContract):
    name = "hysteresis"

    def warning_gap(self, speed):
        return 18.0

    def braking_gap(self, speed):
        return 7.0


class TestPredictive(SafetyContract):
    name = "predictive"
    tuning = Tuning()
    brakes = brake_limits(tuning, DataSheet())

    def stopping_gap(self, speed, deceleration, margin):
        return (
            min(margin, 0.2 + 0.2 * speed) + self.brakes.brake_lag_s * speed + speed**2 / (2 * deceleration)
        )

    def onset_gap(self, speed):
        return self.stopping_gap(speed, self.brakes.onset_mps2, self.tuning.stop_margin_m)

    def warning_gap(self, speed):
        return min(self.onset_gap(speed) + self.tuning.warning_lead_s * speed, 2.9 * speed)

    def braking_gap(self, speed):
        return min(self.onset_gap(speed), self.tuning.earliest_ttc_s * speed)

    @pytest.mark.parametrize("speed", [8, 22])
    def test_until_the_driver_has_had_time_to_react_it_brakes_only_near_the_last_moment(self, speed):
        most = self.brakes.full_braking_mps2 * (1 - self.tuning.last_reserve)
        last = self.stopping_gap(speed, most, self.tuning.stop_margin_m / 4)
        halfway = (last + self.onset_gap(speed)) / 2
        states = [self.settled_state(gap, speed, ticks=15) for gap in (halfway, last)]
        assert states == ["warning", "braking"]

    @pytest.mark.parametrize(
        ("ticks", "probability", "state"),
        [(6, 1.0, "cruise"), (10, tuning.likely_probability, "cruise"), (10, 1.0, "braking")],
    )
    def test_a_head_on_course_must_last_and_be_more_than_likely(self, ticks, probability, state):
        supervisor = Supervisor(load_policy(self.name), AebParameters())
        head_on = (Conflict(1, "oncoming", 20.0, -15.0, probability=probability),)
        for frame in range(1, ticks + 1):
            supervisor.decide(
                Situation(20, 15, 30, episode=1, frame=frame, time_s=frame * STEP, conflicts=head_on)
            )
        assert supervisor.decision.state == state
