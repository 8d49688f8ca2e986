"""The policy with the errors of real sensors: in rain, with other rigs, and on a van."""

import functools
import statistics
from dataclasses import replace

import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.suites import Judge, load_suite
from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.predictive import PredictivePolicy
from carla_aeb_braking.runtime.perception_runner import PerceptionRunner
from carla_aeb_braking.runtime.stack import AebStack
from carla_sensor_sim.inputs.settings import read_settings
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.rig.rig_file import load_rig
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.scenario.episode import Episode
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.world.environment import Environment

cached_map, cached_suite = functools.cache(load_map), functools.cache(load_suite)
OWN = load_rig("predictive")
# Nothing here reverses, so the rear lidar would only cost time.
FORWARD = Rig(sensors=tuple(mount for mount in OWN.sensors if not mount.at.yaw))
NO_RADAR = Rig(sensors=FORWARD.sensors[:1])
SPINNING = {"channels": 32, "points_per_second": 600_000, "rotation_frequency": 10, "sensor_tick": 0.1}
SPINNING |= {"upper_fov": 10, "lower_fov": -30, "range": 100, "noise_stddev": 0.02}
MOUNT = {"role": "lidar", "blueprint": "sensor.lidar.ray_cast", "at": {"z": 2.0}, "attributes": SPINNING}
LINES_32 = read_settings(Rig, Value.of({"sensors": [MOUNT]}, "rig.yaml"))
TRACK = {"road": 1, "lane": -1, "s_m": 60}


def staged(rig, speed_kph, at=TRACK, **entries):
    ego = {"at": at, "speed_kph": speed_kph, "driver": True}
    entries = {"map": "track", "scenery": False, "errors": "typical", "ego": ego} | entries
    scene = read_settings(Scene, Value.of(entries, "scene.yaml"))
    return Stage(scene, cached_map(scene.map), 0, rig)


def judged(name, environment="dry"):
    """The rows of a suite's case, which must pass with no contact."""
    suite, _, name = name.partition("/")
    case = next(case for case in cached_suite(suite).cases if case.name == name)
    scene = replace(
        case.scene, errors=SensorErrors.load("typical"), environment=Environment.load(environment)
    )
    judge, stage = Judge(replace(case, scene=scene)), Stage(scene, cached_map(scene.map), 0, FORWARD)
    rows = list(play(stage, AebParameters(), PredictivePolicy))
    for row in rows:
        judge.add(row)
    assert judge.judgement().reasons == () and rows[-1].truth.contact_with is None
    return rows


@pytest.mark.parametrize(
    ("name", "environment"),
    [
        ("r152/bicycle-40kph", "dry"),
        ("everyday/offset25_driver_brakes", "dry"),
        ("everyday/ped_stops_at_kerb", "dry"),
        ("r152/stationary_car-40kph", "rain"),
        ("r152/pedestrian-42kph", "rain"),
        ("nuisance/following-50kph", "rain"),
    ],
)
def test_a_sample_of_the_suites_passes(name, environment):
    judged(name, environment)


def test_turning_across_an_oncoming_car_it_does_not_let_go_and_roll_into_it():
    events = [event for row in judged("everyday/turn_left_oncoming") for event in row.command.status.events]
    assert events.count("brake") == 1


@pytest.mark.parametrize(
    ("rig", "entries"),
    [(LINES_32, {}), (NO_RADAR, {}), (FORWARD, {"vehicle": "van"})],
    ids=["32 lines at 10 Hz", "no radar", "van"],
)
def test_it_passes_a_parked_car_and_stops_for_a_lead_that_brakes(rig, entries):
    stops = {"when": {"time_s": 1.2}, "speed": {"to_kph": 0, "rate_mps2": 6}}
    lead = {"name": "lead", "gap_m": 16, "speed_kph": 50, "events": [stops]}
    actors = [lead, {"name": "parked", "gap_m": 14, "right_m": 2.8}]
    stage = staged(rig, 50, actors=actors, duration_s=7, end_when=[{"ego_stopped_s": 0}], **entries)
    rows = list(play(stage, AebParameters(), PredictivePolicy))
    assert not any(row.demand_mps2 or row.command.faults for row in rows if row.truth.time_s <= 1.2)
    assert rows[-1].truth.speed_mps < 0.1 and 0.3 < rows[-1].truth.gap_m < 5


@pytest.mark.parametrize("right_m", [-3.4, 3.4])
def test_a_car_that_is_overtaken_in_its_spray_is_tracked_in_its_own_lane(right_m):
    car = {"name": "car", "gap_m": 10, "right_m": right_m, "speed_kph": 95}
    episode = Episode(staged(FORWARD, 105, actors=[car], environment="rain", duration_s=4))
    stack, rights = AebStack(PredictivePolicy, AebParameters()), []
    for step in episode:
        outcome = stack.step(episode.tick, step.odometry, step.measurements)
        assert not episode.answer(outcome.command).demand_mps2
        tracks = outcome.situation.tracks if outcome.situation else ()
        rights += [-track.y_m for track in tracks if track.vx_mps > 20 and 5 < track.x_m < 10]
    assert len(rights) > 20
    assert statistics.median(rights) == pytest.approx(right_m, abs=0.15)


@pytest.mark.parametrize("environment", ["dry", "wet", "rain"])
def test_the_estimated_grip_is_near_what_full_braking_gives(environment):
    episode = Episode(staged(FORWARD, 50, environment=environment, duration_s=0.5))
    stack = AebStack(PredictivePolicy, AebParameters())
    for step in episode:
        outcome = stack.step(episode.tick, step.odometry, step.measurements)
        episode.answer(outcome.command)
    grip_mps2 = min(
        9.81 * Environment.load(environment).friction, episode.tick.ego.data_sheet.max_braking_mps2
    )
    assert 0.7 * grip_mps2 < outcome.situation.grip_mps2 < 1.05 * grip_mps2


@pytest.mark.parametrize("car_m", [None, 34])
def test_on_a_bend_between_rails_the_perception_node_reports_only_what_is_in_the_lane(car_m):
    """The radius is 100 m, so a straight corridor meets the outer rail within 25 m."""
    at = {"road": 4, "lane": -1, "s_m": 630}
    actors = [{"name": "car", "at": at | {"s_m": at["s_m"] + car_m}}] if car_m else []
    episode = Episode(staged(NO_RADAR, 50, at, map="bends", actors=actors, duration_s=1.0))
    runner, stack, found, expected = PerceptionRunner(), AebStack(PredictivePolicy, AebParameters()), [], []
    for step in episode:
        observed = episode.tick, step.odometry, step.measurements
        found.append(runner.step(*observed).report.obstacle_distance_m)
        truth = episode.answer(stack.step(*observed).command).truth
        expected.append(truth.clearance_m + episode.tick.ego.front_m if car_m else None)
    assert abs(step.odometry.angular_velocity[2]) > 0.8 * 50 / 3.6 / 100
    assert found[4:] == pytest.approx(expected[4:], abs=0.7)
