"""Debugging a campaign's run: in this process, and from a bag."""

import csv
import json
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.report import read_playbacks
from carla_aeb_braking.evaluation.writers import ResultList
from carla_aeb_braking.policies.never_brakes import NeverBrakes

SCENE = "map: straight, scenery: false, rig: none, duration_s: 2, actors: [{name: car, gap_m: 12}]"
SUITE = f"""\
format: 1
families:
  - name: parked
    sweep: {{speed_kph: [5, 36]}}
    criteria: {{braking: any, max_impact_kph: 40, twin: true}}
    scene: {{{SCENE}, ego: {{speed_kph: $speed_kph, driver: true}}}}
"""
POLICIES = """\
from carla_aeb_braking.policies import WARNING, Decision, Policy, Situation

class Coasts(Policy):
    def perceive(self, observation):
        speed = observation.odometry.speed
        return Situation(10.0, speed, speed)

    def decide(self, situation):
        return Decision("cruise", throttle=1.0)

class Debugged(Coasts):
    def decide(self, situation):
        breakpoint()
        return super().decide(situation)

class BrakesInWarning(Coasts):
    def decide(self, situation):
        return Decision(WARNING, brake=1.0) if situation.time_s > 0.29 else super().decide(situation)
"""


@pytest.fixture
def small(project):
    (project.folder / "small.yaml").write_text(SUITE)
    (project.folder / "scene.yaml").write_text(
        f"{{format: 1, {SCENE}, ego: {{speed_kph: 36, driver: true}}}}"
    )
    (project.folder / "tiny.py").write_text(POLICIES)
    return project


def summary(project, out="artifacts"):
    return json.loads((project.folder / out / "summary.json").read_text())


def decisions(bag):
    from rosbags.highlevel import AnyReader

    with AnyReader([bag]) as reader:
        topics = [each for each in reader.connections if each.topic == "/aeb/state"]
        return [reader.deserialize(data, topic.msgtype).data for topic, _, data in reader.messages(topics)]


def test_the_result_is_the_campaigns(project, reference):
    played = next(run for run in project.runs(reference) if "twin" in run and run["seed"] == 1)
    flags = (f"--{key}={played[key]}" for key in ("case", "policy", "seed"))
    assert project.main("run", "suite.yaml", *flags) == int(played["verdict"] == "fail")
    assert summary(project) == {"format": 1, **played}
    assert read_playbacks(project.folder / "artifacts/report.html").items() <= (
        read_playbacks(reference / "report.html").items()
    )


def test_a_breakpoint_stops_in_this_process(small, monkeypatch):
    stops = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.append(sys._getframe(1).f_code.co_name))
    assert small.main("run", "small.yaml", "--case=parked-36kph", "--policy=tiny:Debugged") == 0
    assert set(stops) == {"decide"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "must choose one case of small.yaml, and 2 are chosen, such as parked-5kph, parked-36kph"),
        (["--case=moving"], "no case or family matches 'moving'"),
        (["--case=parked-5kph", "--gap=3"], "--gap is for a scene"),
        (["--case=parked-5kph", "--timeout=3"], "--timeout is for a suite's case with --policy ros"),
        (["--case=parked-5kph", "--set=warn_brake=0.1,0.2", "--policy=hysteresis"], "plays one value"),
        (["--out=same", "--record=same/"], "a bag needs a folder of its own"),
    ],
)
def test_a_refusal_says_what_to_do(small, capsys, flags, message):
    assert small.main("run", "small.yaml", *flags) == 2
    assert message in capsys.readouterr().err


@pytest.mark.needs("mcap", "rosbags")
def test_each_failure_gets_a_bag_of_what_failed_it(small, capsys):
    campaign = ("campaign", "small.yaml", "--case=parked-36kph", "--out=out", "--jobs=1", "--overwrite")
    assert small.main(*campaign, "--policy=tiny:BrakesInWarning", "--policy=none", "--record-failures") == 1
    (failed, passed), out = small.runs(small.folder / "out"), small.folder / "out"
    assert "bag" not in passed and list((out / "bags").iterdir()) == [out / failed["bag"]]
    assert failed["reasons"] == ["Braked at 0.30 s in the twin, which has no 'car'."]
    assert decisions(out / failed["bag"]) == ["cruise"] * 5 + ["warning"]
    printed = capsys.readouterr()
    assert "went differently" not in printed.err
    assert "1 at 36.0 km/h" in printed.out and "1 run passed with a contact" in printed.out

    flags = "--case=parked-36kph", "--policy=tiny:BrakesInWarning", "--record=bag"
    assert small.main("run", "small.yaml", *flags) == 1
    assert decisions(small.folder / "bag") == decisions(out / failed["bag"])

    Store(out, SimpleNamespace(inputs={}), resume=False, overwrite=True)
    assert not list((out / "bags").iterdir())


def test_junit_shows_a_contact_that_the_criteria_allow(small, in_process):
    results = in_process(NeverBrakes, small.folder / "small.yaml", case=("parked-36kph",)).results()
    ResultList(1, results.__getitem__).write(small.folder, "0")
    case = ElementTree.parse(small.folder / "junit.xml").find(".//testcase")
    assert (
        case.find("failure") is None and case.findtext("system-out") == "Passed with a contact at 36.0 km/h."
    )
    assert case.find(".//property[@name='contact']").get("value") == "36.0 km/h"


def test_two_runs_of_a_scene_have_sound_figures_and_are_compared(small, capsys):
    assert small.main("run", "scene.yaml", "--policy=tiny:BrakesInWarning", "--out=old") == 0
    assert (summary(small, "old")["brake_time_s"], summary(small, "old")["collision"]) == (0.3, False)
    assert small.main("run", "scene.yaml", "--policy=tiny:Coasts", "--out=new") == 1
    with (small.folder / "new/trace.csv").open() as stream:
        *_, at_contact = csv.DictReader(stream)
    assert float(at_contact["closing_mps"]) == pytest.approx(10.0, abs=0.3)
    capsys.readouterr()
    assert small.main("compare", "old", "new", "--out=both") == 1
    assert "none -> 36.0" in capsys.readouterr().out
    assert set(read_playbacks(small.folder / "both/comparison.html")) == {"scene"}
