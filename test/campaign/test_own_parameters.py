"""A policy's own parameters, from the command line to the results."""

import csv
import json
import shlex
import sys
from xml.etree import ElementTree

import pytest

from carla_aeb_braking.cli import build_parser, main
from carla_aeb_braking.evaluation.campaign.options import CampaignOptions
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.python_policy import PythonPolicy
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.catalog import load_policy
from carla_aeb_braking.policies.configuration import load_configuration
from carla_aeb_braking.policies.predictive import PredictivePolicy, Tuning
from carla_aeb_braking.runtime.stack import AebStack
from carla_sensor_sim import InputError
from carla_sensor_sim.command_line.flags import read_options

POLICY = """
from __future__ import annotations
from dataclasses import dataclass
from carla_aeb_braking.policies import BRAKING, CRUISE, Decision
from carla_aeb_braking.policies.never_brakes import NeverBrakes
from carla_sensor_sim import Settings, setting

@dataclass(frozen=True)
class Tuning(Settings):
    start_s: float = setting(9.0, "When it brakes.", low=0)
    brake_max: float = 1.0  # Also a name of hysteresis's, with other limits.
    label: str = "01"
    count: int | None = None
    table: tuple = (1, 2)

    def __post_init__(self):
        super().__post_init__()
        if self.count == 13:
            raise ValueError("unlucky")

class Timed(NeverBrakes):
    rig = "none"
    tuning = Tuning()

    def decide(self, situation):
        is_due = situation.time_s > self.tuning.start_s - 0.01
        return Decision(BRAKING, brake=min(self.tuning.brake_max, 1)) if is_due else Decision(CRUISE)

class Sooner(Timed):
    tuning = Tuning(start_s=0.25, count=2)
"""
TIMED = "timed_policy:Timed"
SCENE = """format: 1
scenery: false
duration_s: 3
ego: {speed_kph: 36, driver: true}
actors: [{name: a, gap_m: 20}]
"""


@pytest.fixture(autouse=True)
def project_folder(tmp_path, monkeypatch):
    (tmp_path / "timed_policy.py").write_text(POLICY)
    (tmp_path / "scene.yaml").write_text(SCENE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    sys.modules.pop("timed_policy", None)


def test_a_flag_comes_before_the_file_and_the_recorded_values_repeat_the_run(tmp_path):
    def summary(*flags):
        assert main(["run", "scene.yaml", "--params-file", "mine.yaml", "--out", "out", *flags]) == 0
        return json.loads((tmp_path / "out/summary.json").read_text())

    (tmp_path / "mine.yaml").write_text(f"policy: {TIMED}\nstart_s: 2\nbrake_max: 3\nlabel: 007")
    first = summary("--set", "start_s=0.5", "--set", "count = 4")
    recorded = first["settings"]["parameters"]
    assert first["brake_time_s"] == 0.5
    assert recorded.items() >= {"start_s": 0.5, "brake_max": 3.0, "label": "007", "count": 4}.items()
    (tmp_path / "mine.yaml").write_text(json.dumps(recorded | {"policy": TIMED}))
    assert summary() == first


def test_a_sweep_is_played_side_by_side_and_each_run_repeats_and_resumes(tmp_path, capsys):
    def runs(folder):
        return json.loads((tmp_path / folder / "results.json").read_text())["runs"]

    command = ["campaign", "scene.yaml", "--policy", TIMED, "--jobs", "1", "--out", "out", "--set", "count=3"]
    assert main([*command, "--set", "start_s=0.5,1.5"]) == 1
    labels = [f"{TIMED}[start_s=0.5]", f"{TIMED}[start_s=1.5]"]
    found = [(run["policy"], run["swept"], run["brake_time_s"], run["verdict"]) for run in runs("out")]
    assert found == [(labels[0], {"start_s": 0.5}, 0.5, "pass"), (labels[1], {"start_s": 1.5}, 1.5, "fail")]
    table = capsys.readouterr().out
    cases = ElementTree.parse(tmp_path / "out/junit.xml").iter("testcase")
    rows = csv.DictReader((tmp_path / "out/results.csv").read_text("utf-8-sig").splitlines())
    for label, case, row in zip(labels, cases, rows, strict=True):
        assert label in table and label in case.get("name") and label == row["policy"]

    assert main(shlex.split(runs("out")[1]["repeat"])[1:]) == 1
    (again,) = runs("artifacts/repeat")
    assert (again["settings"], again["impact_speed_kph"]) == (
        runs("out")[1]["settings"],
        runs("out")[1]["impact_speed_kph"],
    )
    assert main([*command, "--set", "start_s=5e-1,1.50", "--resume"]) == 1
    capsys.readouterr()
    assert main([*command[:-1], "count=4", "--set", "start_s=0.5,1.5", "--resume"]) == 2
    assert "the parameters changed" in capsys.readouterr().err


def test_each_policy_is_swept_over_what_it_reads_and_a_ros_node_gets_the_rest():
    words = ["start_s=1,2,2.0", 'label="a,b",c', "warn_enter=20,21", "gain=01,1.5,true"]
    setups = load_configuration(None, [TIMED, "hysteresis", "none", "ros"], words, may_sweep=True).setups
    assert [setup.policy + setup.suffix for setup in setups] == [
        *(f"{TIMED}[start_s={start},label={label}]" for start in (1, 2) for label in ('"a,b"', "c")),
        *("hysteresis[warn_enter=20]", "hysteresis[warn_enter=21]", "none"),
        *("ros[gain=01]", "ros[gain=1.5]", "ros[gain=true]"),
    ]
    assert [setup.parameters.tuning["gain"] for setup in setups[-3:]] == ["01", 1.5, True]
    assert load_configuration(None, [TIMED], setups[0].assigned).parameters == setups[0].parameters


def test_a_teams_own_file_goes_to_their_nodes(tmp_path, capsys):
    (tmp_path / "team.yaml").write_text("""
/**: {ros__parameters: {use_sim_time: true, peer_timeout: 9, limits: {jerk: 2.0}}}
/car/aeb: {ros__parameters: {ttc: 1.5, margin: 1, gains: [1, 2.5], frames: [a b], use_sim_time: true}}
simulation_node: {ros__parameters: {seed: 3}}
""")
    parameters = load_configuration("team.yaml", ["ros"], ["margin=2"]).parameters
    assert parameters.peer_timeout == 9
    assert parameters.tuning == {
        "limits.jerk": 2.0,
        "aeb:ttc": 1.5,
        "margin": 2,
        "aeb:gains": "[1, 2.5]",
        "aeb:frames": '["a b"]',
    }
    assert capsys.readouterr().err.count("is not applied") == 1


def test_a_run_repeats_without_the_parameters_that_a_file_has_for_another_policy(tmp_path):
    (tmp_path / "both.yaml").write_text("format: 2\nstart_s: 1\nwarn_enter: 20")
    policies = (TIMED, "hysteresis")
    options = CampaignOptions(suites=("scene.yaml",), policy=policies, params_file="both.yaml")
    plan = Plan(options, [PythonPolicy.load(policy) for policy in policies])
    for run in plan:
        words = shlex.split(plan.labelled(run, RunResult.broken("")).repeat)[1:]
        again = read_options(CampaignOptions, build_parser().parse_args(words))
        assert again.configuration.parameters == run.setup.parameters != AebParameters()


def test_values_are_laid_over_those_of_a_subclass():
    sooner = load_policy("timed_policy:Sooner")
    tuning = sooner(load_configuration(None, ["timed_policy:Sooner"], ["count=5"]).parameters).tuning
    assert (tuning.start_s, tuning.count, sooner.tuning.count) == (0.25, 5, 2)

    class Earlier(PredictivePolicy):
        tuning = Tuning(onset_mps2=4.4)

    assert Earlier(AebParameters(tuning={"hold_s": 1})).tuning == Tuning(onset_mps2=4.4, hold_s=1.0)
    with pytest.raises(InputError, match="did you mean 'hold_s'"):
        AebStack(Earlier, AebParameters(tuning={"hodl_s": 1}))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --set start_s=1,2", "--set start_s: has 2 values, and only `carla-aeb campaign` plays"),
        ("drive --set start_s=1,2", "--set start_s: has 2 values"),
        ("replay bag --set start_s=1,2", "--set start_s: has 2 values"),
        ("run --set start_s", "--set: expected KEY=VALUE, not 'start_s'"),
        ("run --set start_s=", "--set start_s: has a blank value"),
        ("campaign r152 --set start_s=1,,2", "--set start_s: has a blank value"),
        ("campaign r152 --set start_s=1,-2", "--set start_s: must be at least 0, not -2"),
        ("run --set start_s=1 --set start_s=2", "--set start_s: is given twice"),
        ("run --set strat_s=1", "--set strat_s: unknown key; did you mean 'start_s'?"),
        ("run --set table=1", "--set table: unknown key; expected one of brake_max, count"),
        ("run --set count=1.5", "--set count: expected a whole number"),
        ("run --set count=13", "--set count: refused by Tuning: unlucky"),
        ("run --set start_s=nan", "--set start_s: expected a finite number"),
        ("run --set warn_enter=20", "--set warn_enter: is not read by the policy"),
        ("run --set hold_s=1", "--set hold_s: is a parameter of the policy 'predictive', which is not"),
        ("run --set policy=none", "--set policy: is no parameter"),
        ("run --set start_armed=true --start-armed false", "--start-armed: is given by --set too"),
    ],
)
def test_a_mistake_is_refused_by_place_and_cause(capsys, line, message):
    assert main([*line.split(), "--policy", TIMED]) == 2
    assert message in capsys.readouterr().err


def test_valid_max_is_compared_only_with_the_distances_that_the_policy_reads():
    assert load_configuration(None, ["predictive"], ["valid_max=10"]).parameters.valid_max == 10
    with pytest.raises(InputError, match=r"--set valid_max: must be more than warn_exit \(24\)"):
        load_configuration(None, ["hysteresis"], ["valid_max=24"])
    with pytest.raises(InputError, match="valid_max: must be more than warn_exit"):
        AebStack(load_policy("hysteresis"), AebParameters(valid_max=24))
