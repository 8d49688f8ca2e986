"""A user's project: a suite, a map, a rig and policies of their own, and the campaign that they give."""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.campaign.options import CampaignOptions
from carla_aeb_braking.evaluation.campaign.outcomes import Outcomes
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.runner import play_remaining
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import SystemUnderTest
from carla_aeb_braking.evaluation.campaign.worker import Deadline
from carla_aeb_braking.evaluation.campaign.worker_main import play_task
from carla_aeb_braking.evaluation.closed_loop import play
from carla_sensor_sim.road.catalog import find_map

# Only a failure waits this long. It allows for a first compile on a busy machine.
PATIENCE_S = 180
SUITE = """\
format: 1
families:
  - name: parked
    sweep: {speed_kph: [20, 30, 60], label: ["=1+1"]}
    parameters: {twin: {of: $speed_kph, up_to: {30: false, 60: true}}}
    criteria: {braking: any, twin: $twin}
    scene:
      title: $label
      map: own_map.xodr
      scenery: false
      duration_s: 1.5
      ego: {speed_kph: $speed_kph, driver: true}
      actors: [{name: "<car> & co", gap_m: 7}]
"""
RIG = """\
format: 1
sensors:
  - {role: own, blueprint: sensor.lidar.ray_cast, at: {z: 2}, attributes: {points_per_second: 2000}}
"""
POLICY = """\
import os, random, subprocess, time
from pathlib import Path

from carla_aeb_braking.policies import BRAKING, Decision, Policy, Situation
from stack.tuning import BRAKE

GATE = Path({gate!r})
instances = []


class Mine(Policy):
    '''Its brake shows up any state or randomness that one run leaves to the next.'''

    rig = "rig.yaml"

    def __init__(self, parameters):
        super().__init__(parameters)
        self.roles = set()
        instances.append(self)

    def perceive(self, observation):
        self.roles |= {{role for role, _ in observation.measurements}}
        assert self.roles == {{"own"}} or observation.time_s < 0.3  # The first scan is late.
        return Situation(1.0, observation.odometry.speed)

    def decide(self, situation):
        if situation.ego_speed_mps > 7 and (GATE / "shut").exists():
            (GATE / f"held-{{os.getpid()}}").touch()
            while (GATE / "shut").exists():
                time.sleep(0.02)
        return Decision(BRAKING, brake=BRAKE - 0.01 * len(instances) - 0.05 * random.random())


class Parent(Mine):
    def decide(self, situation):
        child = subprocess.Popen(["sleep", "600"])
        (GATE / f"held-{{child.pid}}").touch()
        (GATE / f"held-{{os.getpid()}}").touch()
        child.wait()
"""


class Project:
    CAMPAIGN = ("campaign", "suite.yaml", "--policy", "stack.policy:Mine", "--policy", "none", "--seeds", "2")

    def __init__(self, folder, gate):
        self.folder, self.gate = folder, gate
        self.processes = []
        (folder / "stack").mkdir()
        (folder / "stack/policy.py").write_text(POLICY.format(gate=str(gate)))
        (folder / "stack/tuning.py").write_text("BRAKE = 1.0\n")
        (folder / "stack/rig.yaml").write_text(RIG)
        (folder / "suite.yaml").write_text(SUITE)
        shutil.copy(find_map("straight"), folder / "own_map.xodr")

    def main(self, *arguments):
        return self.main_in(self.folder, *arguments)

    @staticmethod
    def main_in(folder, *arguments):
        """Runs a command in this process, which then forgets the folder's modules."""
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setattr(sys, "path", sys.path[:])
            try:
                return main(list(map(str, arguments)))
            finally:
                for name, module in list(sys.modules.items()):
                    if name == "stack" or str(folder) in str(getattr(module, "__dict__", {}).get("__file__")):
                        del sys.modules[name]

    def start(self, *arguments, **options):
        self.processes.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return self.processes[-1]

    def start_command(self, *arguments, **options):
        return self.start("-m", "carla_aeb_braking", *arguments, cwd=self.folder, **options)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.communicate()

    def held(self):
        return [int(path.name.removeprefix("held-")) for path in self.gate.glob("held-*")]

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert time.monotonic() < deadline, "the awaited condition never held"
            time.sleep(0.02)
        return value

    @staticmethod
    def is_running(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        return False

    @staticmethod
    def runs(out):
        return json.loads((out / "results.json").read_text())["runs"]

    @staticmethod
    def files(out):
        """All four result files, less JUnit's times."""
        files = {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()}
        assert sorted(files) == ["junit.xml", "report.html", "results.csv", "results.json"]
        return files | {"junit.xml": re.sub(rb' time="[\d.]+"', b"", files["junit.xml"])}


@dataclass(frozen=True)
class PolicyClass(SystemUnderTest):
    policy_type: type

    def play(self, stage, task, watch):
        return play(stage, task.parameters, self.policy_type)


class InProcess:
    """A campaign with this process for its only worker, which saves starting one."""

    def __init__(self, folder, policy_type, *suites, **options):
        system = PolicyClass(policy_type.__name__, "none", "", policy_type)
        self.plan = Plan(CampaignOptions(suites=tuple(map(str, suites)), **options), [system])
        folder.mkdir(exist_ok=True)
        self.store, self.played = Store(folder, self.plan, resume=True, overwrite=False), []

    def play(self, tasks):
        with tempfile.TemporaryFile() as memory:
            deadline = Deadline(memory.fileno())
        for number, task in tasks:
            self.played.append(task)
            yield number, play_task(task, deadline)

    def results(self):
        play_remaining(self.plan, self.store, self)
        return list(map(Outcomes(self.plan, self.store), range(len(self.plan))))


@pytest.fixture
def in_process(tmp_path):
    folders = (tmp_path / f"out{number}" for number in itertools.count())
    return lambda *arguments, out=None, **options: InProcess(out or next(folders), *arguments, **options)


@pytest.fixture(scope="session", autouse=True)
def children_find_this_checkout(repository):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(repository), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def gate(tmp_path_factory):
    return tmp_path_factory.mktemp("gate")


@pytest.fixture
def project(tmp_path_factory, gate):
    project = Project(tmp_path_factory.mktemp("project"), gate)
    yield project
    project.stop()
    for path in gate.iterdir():
        path.unlink()


@pytest.fixture(scope="session")
def reference(tmp_path_factory, gate):
    """The folder of the project's campaign, played by one local worker."""
    project = Project(tmp_path_factory.mktemp("reference"), gate)
    assert project.main(*project.CAMPAIGN, "--jobs", "1", "--out", "out") == 1
    return project.folder / "out"
