"""A campaign that is held to earlier results. Most resume a finished one, and so play nothing."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from carla_aeb_braking.evaluation.report import read_playbacks
from carla_aeb_braking.evaluation.writers import ResultList
from carla_aeb_braking.policies import WARNING, Decision, Policy, Situation


@pytest.fixture
def against(project, reference):
    """Lets a function edit the baseline's runs, and gives the exit status and JUnit's root."""

    def campaign(edit=lambda runs: None):
        shutil.copytree(reference, project.folder / "out")
        document = json.loads((reference / "results.json").read_text())
        edit(document["runs"])
        (project.folder / "old.json").write_text(json.dumps(document))
        status = project.main(*project.CAMPAIGN, "--resume", "--out=out", "--baseline=old.json")
        return status, ElementTree.parse(project.folder / "out/junit.xml").getroot()

    return campaign


def test_known_failures_stay_failures_but_leave_ci_green(against, project, reference):
    status, junit = against()
    failed = [run["name"] for run in project.runs(reference) if run["verdict"] == "fail"]
    assert (status, junit.get("failures"), junit.get("skipped")) == (0, "0", str(len(failed)))
    assert len(junit.findall(".//skipped")) == len(failed) > 0
    known = [run for run in project.runs(project.folder / "out") if run["baseline"] == "known failure"]
    assert [(run["name"], run["verdict"]) for run in known] == [(name, "fail") for name in failed]


def test_a_known_failure_that_hits_harder_and_a_dropped_case_are_red(against, project):
    def edit(runs):
        next(run for run in runs if run["collision"])["impact_speed_kph"] -= 2
        runs.append(runs[0] | {"name": "suite/dropped/none/seed-0", "case": "dropped"})

    status, junit = against(edit)
    worse, dropped = (failure.get("message") for failure in junit.iter("failure"))
    assert (status, junit.get("failures")) == (1, "2")
    assert (
        worse.startswith("Against the baseline: worse (impact speed") and "the campaign does not" in dropped
    )
    assert "**FAIL: 1 worse, 1 missing" in (project.folder / "out/comparison.md").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--baseline=out", "--overwrite"], "the campaign would replace out"),
        (["--baseline=none.json", "--out=new"], "none.json: cannot be read"),
        (["--margin-tolerance=1", "--out=new"], "--margin-tolerance needs --baseline"),
    ],
)
def test_a_bad_baseline_starts_nothing_and_loses_nothing(project, reference, capsys, flags, message):
    shutil.copytree(reference, project.folder / "out")
    assert project.main(*project.CAMPAIGN, "--out=out", *flags) == 2
    assert message in capsys.readouterr().err
    assert project.files(project.folder / "out") == project.files(reference)
    assert not (project.folder / "new").exists()


def test_each_reason_of_a_failure_has_a_rule(project, reference):
    failed = [run for run in project.runs(reference) if run["verdict"] == "fail"]
    assert failed and all(len(run["missed"]) == len(run["reasons"]) for run in failed)


def test_early_braking_is_worse_the_earlier_it_is(project, in_process):
    (project.folder / "far.yaml").write_text(
        "{format: 1, families: [{name: far, scene: {scenery: false, duration_s: 3, "
        "ego: {speed_kph: 18, driver: true}, actors: [{name: car, gap_m: 25}]}}]}"
    )
    for start_s in (0.5, 1.0):

        class Early(Policy):
            from_s = start_s - 0.01

            def perceive(self, observation):
                return Situation(1.0, observation.odometry.speed)

            def decide(self, situation):
                return Decision(WARNING, throttle=1.0, brake=float(situation.time_s > self.from_s))

        out = project.folder / str(start_s)
        (result,) = in_process(Early, project.folder / "far.yaml", out=out).results()
        assert f"at {start_s:.2f} s" in result.reasons[0] and result.summary.brake_time_s == start_s
        ResultList(1, [result].__getitem__).write(out, "0")
    assert project.main("compare", "0.5", "1.0") == 0
    assert project.main("compare", "1.0", "0.5") == 1
    (change,) = json.loads((project.folder / "artifacts/compare/comparison.json").read_text())["runs"]
    further = [words.partition(":")[0] for words in change["changes"] if words.startswith("further")]
    # Braking 0.5 s sooner at 5 m/s stops 2.5 m sooner.
    assert [float(words.split()[-2]) for words in further] == pytest.approx([0.5, 2.5], abs=0.06)
    # A copy of the results must not take the replay of the report that lies beside it.
    shutil.copy(project.folder / "0.5/results.json", project.folder / "1.0/old.json")
    assert project.main("compare", "1.0/old.json", "1.0") == 0
    (playback,) = read_playbacks(project.folder / "1.0/report.html").values()
    assert (project.folder / "artifacts/compare/comparison.html").read_text().count(playback) == 1
