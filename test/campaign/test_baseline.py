"""A campaign that is held to earlier results. Each resumes a finished one, and so plays nothing."""

import json
import shutil
from xml.etree import ElementTree

import pytest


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
