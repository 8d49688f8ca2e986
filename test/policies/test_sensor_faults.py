"""Whole runs in which a sensor fails, under the built-in policies and a user's."""

import textwrap

import numpy as np
import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.policies import BRAKING, CRUISE, WARNING, AebParameters, Decision, Policy, Situation
from carla_aeb_braking.policies.catalog import load_policy, rig_named_by
from carla_aeb_braking.runtime.safety_gate import SafetyGate
from carla_sensor_sim.scenario.config import SceneConfig
from carla_sensor_sim.wire.lidar import LidarScan
from carla_sensor_sim.wire.measurement import SensorMeasurement

ROOF_LIDAR = "channels: 64, points_per_second: 240000, range: 100, upper_fov: 15, lower_fov: -25"
IDEAL = "dropoff_general_rate: 0, dropoff_intensity_limit: 0, dropoff_zero_intensity: 0"


class OwnPolicy(Policy):
    """As the manual's example, it reads a tick with no scan as a clear road."""

    def perceive(self, observation):
        gap, front = self.parameters.valid_max, observation.ego.front_m
        for _, measurement in observation.measurements:
            x, y, z = measurement.lidar.points[:, :3].T
            assert np.isfinite(x).all()
            gap = (x[(x > front) & (abs(y) < 1) & (z > -1.6) & (z < 0)] - front).min(initial=gap)
        return Situation(gap, observation.odometry.speed, observation.odometry.speed)

    def decide(self, situation):
        if situation.gap_m < 9:
            return Decision(BRAKING, brake=1.0)
        return Decision(WARNING if situation.gap_m < 20 else CRUISE, throttle=1.0)


POLICIES = {
    "hysteresis": load_policy("hysteresis"),
    "predictive": load_policy("predictive"),
    "own": OwnPolicy,
}


def with_points(scan, points):
    counts = np.zeros(scan.lidar.channels, np.uint32)
    counts[0] = len(points)
    return SensorMeasurement(scan.header, LidarScan(scan.lidar.horizontal_angle, counts, points).to_bytes())


def spoilt(scan, every):
    points = scan.lidar.points.copy()
    points[::every, 0] = np.nan
    return with_points(scan, points)


def masked_ahead(scan):
    points = scan.lidar.points
    return with_points(scan, points[np.abs(points[:, 1]) > 0.05 * points[:, 0]])


def within(scan, metres):
    points = scan.lidar.points
    return with_points(scan, points[np.linalg.norm(points[:, :3], axis=1) < metres])


FAILURES = {
    "silent": (lambda scan, first: None, "silent"),
    "old scan": (lambda scan, first: first, "frozen"),
    "old points": (lambda scan, first: SensorMeasurement(scan.header, first.raw_data), "frozen"),
    "empty": (lambda scan, first: with_points(scan, scan.lidar.points[:0]), "blocked"),
    "covered": (lambda scan, first: with_points(scan, scan.lidar.points * np.float32(0.002)), "blocked"),
    "masked ahead": (lambda scan, first: masked_ahead(scan), "blocked"),
    "short sight": (lambda scan, first: within(scan, 6), "blocked"),
    "half NaN": (lambda scan, first: spoilt(scan, 2), "sending points that are not finite"),
}


@pytest.fixture
def drive(tmp_path, monkeypatch):
    def run(
        policy, failure=None, role="lidar", gap=25, speed=30, after="warning", lidar=None, seconds=4, car=""
    ):
        """The sensor works for three ticks at least, and fails for good after the state ``after``."""
        scene = f"""
            format: 1
            map: straight
            duration_s: {seconds}
            scenery: false
            ego: {{at: {{road: 1, lane: -1, s_m: 20}}, speed_kph: {speed}, driver: true}}
            actors: {f"[{{name: car, gap_m: {gap}, {car}}}]" if gap else "[]"}
        """
        (tmp_path / "scene.yaml").write_text(textwrap.dedent(scene))
        rig = rig_named_by(POLICIES[policy]) or "aeb"
        if lidar:
            rig = str(tmp_path / "rig.yaml")
            (tmp_path / "rig.yaml").write_text(
                "format: 1\nsensors:\n- role: lidar\n  blueprint: sensor.lidar.ray_cast\n  at: {z: 2.0}\n"
                f"  attributes: {{{ROOF_LIDAR}, {lidar}}}"
            )
        rows, first, summary, perceive = [], [], Summary(), SafetyGate.perceive

        def failing(bridge, tick, odometry, measurements):
            passed = []
            for name, measurement in measurements:
                if failure and name == role and after in summary.states and len(rows) > 2:
                    first.append(first[0] if first else measurement)
                    measurement = failure(measurement, first[0])
                passed += [(name, measurement)] * (measurement is not None)
            return perceive(bridge, tick, odometry, passed)

        monkeypatch.setattr(SafetyGate, "perceive", failing)
        stage = SceneConfig(scenario=str(tmp_path / "scene.yaml"), rig=rig).stage()
        for row in play(stage, AebParameters(), POLICIES[policy]):
            summary.add(row)
            rows.append(row)
        return summary, rows

    return run


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("failure", FAILURES)
def test_a_lidar_that_fails_on_an_open_road_is_a_fault_and_never_a_clear_road(drive, policy, failure):
    spoil, word = FAILURES[failure]
    summary, rows = drive(policy, spoil, gap=None, after="cruise", seconds=0.8)
    assert summary.faults == [f"the lidar is {word}"]
    assert rows[-1].command.status.gap_m is None and rows[-1].command.controls.throttle == 0
    assert summary.states == ["cruise"]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("failure", ["silent", "old points", "covered"])
def test_a_known_obstacle_is_still_braked_for_when_the_lidar_fails_in_a_warning(drive, policy, failure):
    summary, rows = drive(policy, FAILURES[failure][0])
    assert summary.faults and "braking" in summary.states
    assert not summary.collision and rows[-1].command.controls.brake > 0


@pytest.mark.parametrize(("role", "after"), [("lidar", "warning"), ("radar", "warning"), ("radar", "cruise")])
def test_predictive_stops_from_a_high_speed_with_a_sensor_lost(drive, role, after):
    summary, _ = drive("predictive", FAILURES["silent"][0], role, gap=70, speed=70, after=after, seconds=5.5)
    assert summary.faults == [f"the {role} is silent"]
    assert not summary.collision and summary.states[-1] == "braking"


@pytest.mark.parametrize("policy", POLICIES)
def test_a_few_bad_points_are_dropped_and_are_no_fault(drive, policy):
    summary, _ = drive(policy, lambda scan, first: spoilt(scan, 1000), after="cruise")
    assert not summary.faults and not summary.collision and "braking" in summary.states


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(
    "lidar", [f"rotation_frequency: 20, {IDEAL}", "rotation_frequency: 10", "rotation_frequency: 7"]
)
def test_a_sound_lidar_on_a_featureless_road_is_no_fault(drive, policy, lidar):
    summary, rows = drive(policy, gap=None, speed=50, lidar=lidar, seconds=1.5)
    assert not summary.faults
    assert {row.command.status.gap_m for row in rows[7:]} == {80.0}


def test_a_users_policy_may_have_a_slow_lidar(drive):
    summary, _ = drive("own", gap=None, lidar="rotation_frequency: 2, sensor_tick: 0.5", seconds=2.5)
    assert not summary.faults


@pytest.mark.parametrize("hertz", [10, 15, 30])
def test_the_gap_is_steady_when_a_scan_is_not_one_sweep(drive, hertz):
    lidar = f"rotation_frequency: {hertz}, noise_stddev: 0.02"
    summary, rows = drive("predictive", gap=15, speed=0, lidar=lidar, seconds=2.5)
    assert not summary.faults
    assert [row.command.status.gap_m for row in rows[12:]] == pytest.approx([15.0] * len(rows[12:]), abs=0.1)


@pytest.mark.parametrize(("speed", "gap", "rate"), [(50, 20, 8), (50, 14, 4), (80, 30, 6)])
def test_a_braking_lead_is_not_hit_when_the_lidar_is_lost_in_the_warning(drive, speed, gap, rate):
    car = f"speed_kph: {speed}, events: [{{when: {{time_s: 1}}, speed: {{to_kph: 0, rate_mps2: {rate}}}}}]"
    summary, rows = drive("predictive", FAILURES["silent"][0], gap=gap, speed=speed, seconds=6, car=car)
    assert summary.faults and not summary.collision and rows[-1].truth.speed_mps < 0.1
