"""What a replay keeps of the sensors and of the policy's tracks."""

import math

import numpy as np
import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.report import Playback
from carla_aeb_braking.evaluation.report.returns import BEARINGS, thin
from carla_aeb_braking.policies.contract import Decision, Policy, Situation, Track
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.stage import Stage

SCENE = """
format: 1
map: straight
scenery: false
duration_s: 0.6
errors: typical
ego: {speed_kph: 72}
actors:
  - {name: lead, gap_m: 15, speed_kph: 72}
  - {name: far, ahead_m: 120, speed_kph: 72}
"""
RIG = """
format: 1
sensors:
  - role: lidar
    blueprint: sensor.lidar.ray_cast
    at: {x: 2.5, z: 1}
    attributes: {horizontal_fov: 100, range: 40, rotation_frequency: 20}
  - role: radar
    blueprint: sensor.other.radar
    at: {x: 2.5, y: 0.5, z: 0.8, yaw: 5}
    attributes: {horizontal_fov: 30, vertical_fov: 4, range: 70}
"""
LEVEL = np.eye(4)[:3].copy(), np.array([0.0, 0.0, 1.0])


class Imagines(Policy):
    """One track on the lead, one on the car out of range, and thirty on nothing. The last is its target."""

    def perceive(self, observation):
        ghosts = [Track(10 + number, 5 + number, 40, 0, 0) for number in range(30)]
        lead = Track(1, 19.8, 0, 20, 0, 4, 2, heading_rad=0.3, kind="vehicle", existence=0.8)
        return Situation(80, tracks=(*ghosts, lead, Track(2, 120, 0, 20, 0)))

    def decide(self, situation):
        return Decision("cruise", throttle=1, target_id=39)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, decoded):
    folder = tmp_path_factory.mktemp("sensing")
    (folder / "scene.yaml").write_text(SCENE)
    (folder / "rig.yaml").write_text(RIG)
    stage = Stage(load_scene(folder / "scene.yaml"), rig=folder / "rig.yaml")
    playback = Playback(stage)
    for row in play(stage, AebParameters(), Imagines):
        playback.add(row)
    return decoded(playback.encoded())


def test_fields_of_view_are_the_rigs_in_ros_axes(recorded):
    lidar, radar = recorded["views"]
    assert (lidar[:3], lidar[7], radar[:3], radar[7]) == (
        *(["lidar", "lidar", False], 40, ["radar", "radar", False], 70),
    )
    # The mounts are true ones, which err by some tenths of a degree.
    assert np.array(lidar[3:7]) / 1000 == pytest.approx([2.5, 0, 0, math.radians(50)], abs=0.012)
    assert np.array(radar[3:7]) / 1000 == pytest.approx([2.5, -0.5, *np.radians([-5, 15])], abs=0.012)


def test_late_returns_lie_on_the_back_of_their_actor_and_none_on_the_road(recorded, summed):
    half_length = recorded["others"][0]["length"][0] / 200
    groups = [group for sample in recorded["sensed"]["returns"] for group in sample]
    assert {(kind, on) for kind, on, *_ in groups if on} == {("lidar", "lead"), ("radar", "lead")}
    for kind, on, total, along, _ in groups:
        assert on or kind == "radar"  # A radar has clutter.
        if on:  # The radar is two ticks late, in which the lead moves 2 m.
            assert min(summed(along, 10)) == pytest.approx(-half_length, abs=0.9) and total >= len(along)


def test_tracks_on_an_actor_and_the_target_outlast_the_thinning(recorded):
    tracks = {track[0]: track[1:] for track in recorded["sensed"]["tracks"][-1]}
    assert set(tracks) == {1, 39, *range(10, 15), 2} and recorded["sensed"]["target"][-1] == 39
    assert tracks[1] == ["lead", "vehicle", 198, 0, 40, 20, 200, 0, 15, 16]
    assert tracks[2][0] is None  # No sensor has had a return from that car.


def test_one_return_on_a_person_outlasts_a_wall_of_ten_thousand():
    wall = np.column_stack([np.linspace(0, 50, 10_000), np.full(10_000, -3.0), np.ones(10_000)])
    road, nonsense = wall * (1, 0, 0), [[np.nan, 0, 1], [np.inf, np.inf, np.inf]]
    points = np.array([*wall, *road, *nonsense, [40.1, -2.2, 1.0]], np.float32)
    around, within, counts = thin(points, *LEVEL, np.array([[40.0, -2.0, 0, 1, 0.3, 0.2]]), 0.25, 0.0)
    assert counts.tolist() == [1] and within[np.isfinite(within)] == pytest.approx([-0.2, -0.1], abs=1e-5)
    kept = around[np.isfinite(around[:, 0])]
    assert 8 < len(kept) <= BEARINGS and (kept[:, 1] == -3).all()


def test_a_return_that_the_egos_motion_has_smeared_stays_with_its_car():
    car, child = [20.0, -3.0, 1, 0, 2.0, 1.0], [23.2, -2.0, 1, 0, 0.2, 0.2]
    smeared = np.array([[22.8, -2.0, 1.0]], np.float32)  # From the car's front corner, 0.9 m ago.
    assert thin(smeared, *LEVEL, np.array([car, child]), 0.25, 0.9)[2].tolist() == [1, 0]
