"""A user's folder with short scenes and a one-ray-a-degree laser, and searches that play in this process."""

import json
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main

FILES = {
    "parked.yaml": """\
format: 1
families:
  - name: parked
    sweep: {speed_kph: [18, 36]}
    parameters: {gap_m: 14, right_m: 0}
    criteria: {braking: any}
    scene:
      map: track
      step_s: 0.1
      scenery: false
      duration_s: 2.5
      target: car
      end_when: [{ego_stopped_s: 0}]
      ego: {speed_kph: $speed_kph, driver: true, size: {length_m: 4.8, width_m: 2, height_m: 1.5}}
      actors:
        - {name: car, gap_m: $gap_m, right_m: $right_m, size: {length_m: 4, width_m: 2, height_m: 1.5}}
        - {name: bystander, ahead_m: 30, right_m: 8}
""",
    "laser.yaml": """\
format: 1
sensors:
  - role: lidar
    blueprint: sensor.lidar.ray_cast
    at: {x: 2.45, z: 0.6}
    attributes: {channels: 1, upper_fov: 0, lower_fov: 0, horizontal_fov: 90, points_per_second: 900,
                 rotation_frequency: 10, range: 50}
""",
    "timed.py": """\
from dataclasses import dataclass

from carla_aeb_braking.policies import BRAKING, CRUISE, Decision, Policy, Situation
from carla_sensor_sim.inputs.settings import Settings, setting


@dataclass(frozen=True)
class Timing(Settings):
    at_s: float = setting(0.8, "When it brakes.", low=0)


class Timed(Policy):
    rig, tuning = "laser.yaml", Timing()

    def perceive(self, observation):
        return Situation(50.0, observation.odometry.speed)

    def decide(self, situation):
        return Decision(BRAKING, brake=1.0) if situation.time_s >= self.tuning.at_s else Decision(CRUISE)
""",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def search(folder, played_here):
    """Gives the exit status, search.json and the runs of results.json."""

    def run(*words, suite="parked.yaml", out="out", policy="timed:Timed"):
        status = main(["search", suite, "--policy", policy, "--out", out, *words])
        documents = [json.loads(Path(out, name).read_text()) for name in ("search.json", "results.json")]
        return status, documents[0], documents[1]["runs"]

    return run
