import csv
import json
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.policies.never_brakes import NeverBrakes
from carla_sensor_sim.inputs.errors import InputError

POLICY = "stack.policy:Mine"


def test_every_planned_run_has_a_verdict_in_the_plans_order(project, reference):
    runs = project.runs(reference)
    assert [(run["speed_kph"], run["policy"], run["seed"]) for run in runs] == [
        (speed, policy, seed) for speed in (20, 30, 60) for policy in (POLICY, "none") for seed in (0, 1)
    ]
    for run in runs:
        # At 0.85 g a car stops from 30 km/h in 4.2 m, and from 60 km/h in 16.7 m. The gap is 7 m.
        stops = run["policy"] == POLICY and run["speed_kph"] <= 30
        assert (run["verdict"], run["collision"], bool(run["reasons"])) == (
            "pass" if stops else "fail",
            not stops,
            not stops,
        )
        if run["policy"] == "none":
            assert run["impact_speed_kph"] == pytest.approx(run["speed_kph"], abs=0.2)
        assert run["settings"]["rig"] == ("aeb" if run["policy"] == "none" else "stack/rig.yaml")
    assert [run.get("twin", {}).get("drew") for run in runs] == [None] * 8 + ["braking"] * 2 + [None] * 2
    assert runs[0]["min_gap_m"] != runs[1]["min_gap_m"]
    document = json.loads((reference / "results.json").read_text())
    assert (document["format"], document["verdicts"]) == (1, {"pass": 4, "fail": 8, "error": 0})


def test_csv_and_junit_hold_the_same_runs_and_keep_text_as_text(project, reference):
    runs = project.runs(reference)
    with (reference / "results.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["name"], row["verdict"]) for row in rows] == [(run["name"], run["verdict"]) for run in runs]
    assert {row["values.label"] for row in rows} == {"'=1+1"}
    assert rows[-1]["collided_with"] == "<car> & co"

    [suite] = ElementTree.parse(reference / "junit.xml").getroot()
    assert [suite.get(key) for key in ("name", "tests", "failures", "errors")] == ["suite", "12", "8", "0"]
    assert [case.find("failure") is not None for case in suite] == [run["verdict"] == "fail" for run in runs]
    assert suite[-1].find("failure").get("message").startswith("Hit <car> & co at ")
    assert runs[-1]["repeat"] in suite[-1].find("failure").text


def test_the_repeat_command_repeats_its_run(project, reference):
    run = project.runs(reference)[5]
    command, *arguments = shlex.split(run["repeat"])
    assert (command, run["seed"], run["policy"]) == ("carla-aeb", 1, POLICY)
    assert project.main(*arguments) == 0
    assert project.runs(project.folder / "artifacts/repeat") == [run]


@pytest.mark.parametrize("suite", ["r152", "examples/cut_in.xosc"])
def test_conditions_reach_any_suite_and_a_worker_needs_no_file(in_process, repository, tmp_path, suite):
    (van := tmp_path / "van.yaml").write_text("{format: 1, mass_kg: 3000}")
    options = {"vehicle": str(van), "environment": "wet", "errors": "harsh", "out": tmp_path / "out"}
    if suite == "r152":
        options["case"] = ("stationary_car-60kph*",)
    else:
        suite = repository / suite
    campaign = in_process(NeverBrakes, suite, **options)
    van.write_text("{format: 1, mass_kg: 3100}")
    scene = campaign.plan.task(campaign.plan[0]).case.scene
    assert (scene.vehicle.mass_kg, scene.environment.label, scene.errors.label) == (3000, "wet", "harsh")
    campaign.store.save(campaign.plan[0], broken := RunResult.broken("not played"))
    result = campaign.plan.labelled(campaign.plan[0], broken)
    assert [result.settings[key] for key in ("vehicle", "environment", "errors")] == [
        "van.yaml",
        "wet",
        "harsh",
    ]
    assert f"--vehicle={van} --environment=wet --errors=harsh" in result.repeat
    with pytest.raises(InputError, match="the vehicle changed"):
        in_process(NeverBrakes, suite, **options)


def test_resuming_a_finished_campaign_plays_nothing_and_prints_its_table(project, reference, capsys):
    out = shutil.copytree(reference, project.folder / "out")
    assert project.main(*project.CAMPAIGN, "--out", out, "--resume") == 1
    assert (out / "junit.xml").read_bytes() == (reference / "junit.xml").read_bytes()
    lines = capsys.readouterr().out.splitlines()
    margin = min(run["margin_m"] for run in project.runs(out) if run["policy"] == POLICY)
    impact = max(run["impact_speed_kph"] for run in project.runs(out) if run["policy"] == POLICY)
    row = f"suite parked {POLICY} 4 2 - {margin:.2f} m 2, up to {impact:.1f} km/h 60 km/h: "
    assert " ".join(lines[1].split()).startswith(row)
    assert lines[4:6] == [
        "Vehicle: default. Environment: dry. Errors: typical.",
        f"{POLICY}: 2 contacts, 0 avoidable; 2 of 2 twins drew a warning or braking.",
    ]
    assert lines[-1].startswith("FAIL: 4 of 12 runs passed, 8 failed, 0 broke.")


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        (None, [], "holds a campaign's results already"),
        (None, ["--resume", "--seed", "3"], "the seeds changed"),
        (None, ["--resume", "--vehicle-preset", "carla"], "the cases changed"),
        (None, ["--resume", "--environment", "wet"], "since the environment changed"),
        (None, ["--resume", "--errors", "none"], "since the errors changed"),
        (None, ["--resume", "--twins"], "since the cases changed"),
        (("suite.yaml", "gap_m: 7", "gap_m: 8"), ["--resume"], "the cases changed"),
        (("stack/tuning.py", "1.0", "0.75"), ["--resume"], "the policies changed"),
        (("stack/rig.yaml", "z: 2", "z: 3"), ["--resume"], "the rigs changed"),
        (("own_map.xodr", "<header", "<header "), ["--resume"], "the maps changed"),
        (("out/runs/campaign-inputs.json", "{", ""), ["--resume"], "missing or damaged"),
        (None, ["--overwrite", "--case", "parkd"], "did you mean 'parked'?"),
    ],
)
def test_a_refused_campaign_loses_no_result(project, reference, capsys, edit, arguments, message):
    out = shutil.copytree(reference, project.folder / "out")
    if edit:
        path = project.folder / edit[0]
        path.write_text(path.read_text().replace(*edit[1:]))
    assert project.main(*project.CAMPAIGN, "--out", out, *arguments) == 2
    assert message in capsys.readouterr().err
    if arguments:  # It was to replace them, so they must not pass for its own.
        for name in project.files(reference):
            assert not (out / name).exists()
            (out / f"{name}.superseded").rename(out / name)
    assert project.files(out) == project.files(reference)
    assert len(list(out.glob("runs/0*.json"))) == 12


@pytest.mark.parametrize(
    ("patterns", "speeds"),
    [([], [20, 30, 60]), (["parked"], [20, 30, 60]), (["*-60kph*", "suite/*-20*"], [20, 60])],
)
def test_cases_are_chosen_by_family_or_pattern(project, capsys, patterns, speeds):
    chosen = [f"--case={pattern}" for pattern in patterns]
    assert project.main("campaign", "suite.yaml", *chosen, "--seed", "7", "--list") == 0
    assert capsys.readouterr().out.split() == [
        f"suite/parked-{speed}kph-label__1_1/predictive/seed-7" for speed in speeds
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["r153"], "did you mean 'r152'?"),
        (["suite.yaml", "./suite.yaml"], "are both called 'suite'"),
        (["suite.yaml", "--policy", "stack.policy:Miner"], "did you mean 'Mine'?"),
        (["suite.yaml", "--rig", "gone.yaml"], "gone.yaml: cannot be read"),
        (["suite.yaml", "--vehicle", "gone.yaml"], "gone.yaml: cannot be read"),
        (["suite.yaml", "--environment", "rian"], "did you mean 'rain'?"),
        (["suite.yaml", "--seeds", "0"], "--seeds: must be at least 1"),
        (["suite.yaml", "--seeds", "50000"], "150000 runs are more than the limit"),
        (["suite.yaml", "--seed", "4294967295", "--seeds", "2"], "--seeds: the last seed"),
        (["suite.yaml", "--jobs", "two"], "--jobs: expected a finite number"),
        (["suite.yaml", "--scheduler", ""], "--scheduler: is empty"),
        (["suite.yaml", "--policy", "ros", "--namespace", "a b"], "--namespace: must be letters"),
        (["suite.yaml", "--out", "suite.yaml"], "cannot be the output folder"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(project, capsys, arguments, message):
    assert project.main("campaign", *arguments) == 2
    assert message in capsys.readouterr().err
    assert not (project.folder / "artifacts").exists()
