"""Each aim, through the command line, against what geometry and kinematics give."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from scipy.stats import norm

from carla_aeb_braking.cli import main

pytestmark = pytest.mark.needs("optuna")

NEVER = ("--set", "at_s=100")
VARIATION = """\
<OpenSCENARIO><FileHeader revMajor="1" revMinor="1" date="2026-01-01T00:00:00" author="" description=""/>
<ParameterValueDistribution><ScenarioFile filepath="cut_in.xosc"/>
<Stochastic numberOfTestRuns="1" randomSeed="1"><StochasticDistribution parameterName="Ego_speed_kph">
<UniformDistribution><Range lowerLimit="60" upperLimit="131"/></UniformDistribution>
</StochasticDistribution></Stochastic></ParameterValueDistribution></OpenSCENARIO>
"""


def campaign_of_failures(*words):
    assert main(["campaign", "out/failures.yaml", "--policy", "timed:Timed", "--out", "again", *words]) == 1
    return json.loads(Path("again/results.json").read_text())["runs"]


def outcome(run):
    return run["reasons"], run["margin_m"], run["settings"]["conditions"]


def test_a_failure_is_shrunk_and_repeats_under_campaign(search, played_here):
    status, found, runs = search("--budget=12", "--seed=7", "--vary=environment.cloud_cover=0..1")
    assert status == 1
    assert len(runs) == len(played_here) <= 12
    [finding] = found["findings"]
    assert finding["kind"] == "avoidable contact after late braking"
    assert (finding["values"], finding["without"]) == ({"speed_kph": 36}, ["bystander"])
    [example] = [run for run in runs if run["name"] == finding["example"]]
    assert list(map(outcome, campaign_of_failures())) == [outcome(example)]
    assert played_here[-1][1].seed == example["seed"] != 0
    assert runs[1]["name"] in Path("out/report.html").read_text()

    main(shlex.split(runs[1]["repeat"])[1:])
    [repeated] = json.loads(Path("artifacts/repeat/results.json").read_text())["runs"]
    assert (outcome(repeated), repeated["seed"]) == (outcome(runs[1]), runs[1]["seed"])


def test_a_budget_smaller_than_the_first_round_still_shrinks(search):
    _, found, _ = search(*NEVER, "--budget=3", "--vary=speed_kph=30..36")
    assert found["findings"][0]["without"] == ["bystander"]


def test_a_contact_that_nothing_could_avoid_is_no_finding(search):
    status, found, runs = search("--budget=2", "--vary=gap_m=0.5..1")
    assert [run["avoidable"] for run in runs] == [False, False]
    assert (status, found["findings"]) == (0, [])
    assert not Path("out/failures.yaml").exists()


def test_a_rig_that_sees_nothing_does_not_pass(search):
    status, found, _ = search(*NEVER, "--budget=1", "--vary=speed_kph=36", "--rig=none")
    assert (status, found["findings"][0]["kind"]) == (1, "contact with an actor that no sensor saw")
    # At 10 m/s a stop takes about 8 m, which leaves no 0.3 s to react in, whatever the rig.
    words = ("--budget=1", "--vary=speed_kph=36", "--vary=gap_m=10", "--rig=none", "--overwrite")
    status, _, [run] = search(*NEVER, *words)
    assert (status, run["latest_braking_s"] is None) == (0, False)


def test_needless_braking_is_found_and_keeps_its_criteria(search, folder):
    suite = folder / "parked.yaml"
    suite.write_text(suite.read_text().replace("braking: any", "braking: never"))
    _, found, _ = search("--budget=1", "--vary=right_m=3..4")
    assert [finding["kind"] for finding in found["findings"]] == ["needless braking"]
    assert "no braking is called for" in campaign_of_failures()[0]["reasons"][0]


def test_resuming_and_a_cluster_give_the_results_of_one_job(search, played_here):
    words = ("--budget=10", "--vary=right_m=3..4", "--set=at_s=0")
    first = search(*words)
    sorted(Path("out/runs").glob("0*.json"))[3].unlink()
    assert search(*words, "--resume") == first
    assert len(played_here) == 11
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        assert search(*words, "--overwrite", "--scheduler", cluster.scheduler_address) == first
    assert len(played_here) == 11


def test_a_stochastic_file_is_searched_within_its_constraints(search, folder, repository):
    shutil.copy(repository / "examples/cut_in.xosc", folder)
    (folder / "fast.xosc").write_text(VARIATION)
    words = ("--budget=2", "--vary=Gap=60", "--vary=environment.friction=0.8..1")
    _, found, runs = search(*NEVER, *words, suite="fast.xosc")
    speeds = {run["values"]["Ego_speed_kph"] for run in runs}
    assert len(speeds) == 2
    assert all(60 <= speed <= 130 for speed in speeds)
    examples = [run for each in found["findings"] for run in runs if run["name"] == each["example"]]
    assert list(map(outcome, campaign_of_failures(*NEVER))) == list(map(outcome, examples))


def test_the_boundary_lies_where_the_boxes_begin_to_overlap(search):
    words = ("--aim=boundary", "--over=right_m", "--vary=right_m=1.3..4", "--vary=gap_m=1", "--budget=9")
    _, found, _ = search(*NEVER, *words)
    for boundary in found["boundaries"]:  # From 1 m, the verdict and the physical limit turn together.
        [([passing], [failing])] = boundary["crossings"]
        assert failing <= 2.0 <= passing < failing + 0.05


def test_the_rate_holds_the_closed_form(search):
    words = ("--aim=rate", "--vary=right_m=normal(2.25,0.5)", "--vary=gap_m=1", "--vary=speed_kph=36")
    _, found, _ = search(*NEVER, *words, "--budget=20")
    [rate], truth = found["rates"], norm.cdf(2.0, 2.25, 0.5)
    assert 0 < rate["low"] < truth < rate["high"]
    assert rate["high"] < 0.9
    assert rate["without_unavoidable"]["probability"] == 0


def test_a_rate_spends_its_budget_on_valid_cases_and_counts_only_those(search):
    words = ("--aim=rate", "--vary=gap_m=-3..1", "--vary=speed_kph=36", "--budget=20")
    _, found, runs = search(*NEVER, *words)
    [rate] = found["rates"]
    assert (len(runs), rate["high"]) == (20, 1)
    assert found["skipped"] > 20


def test_tuning_prefers_a_failure_to_a_broken_run_and_reports_the_broken_one(search, folder):
    policy = folder / "fragile.py"
    policy.write_text(
        (folder / "timed.py").read_text().replace("self.tuning.at_s else", "9 / self.tuning.at_s else")
    )
    words = ("--aim=tune", "--vary=at_s=0", "--case=*36kph", "--budget=2")
    status, found, _ = search(*words, policy="fragile:Timed")
    assert (status, found["best"]) == (2, {"at_s": 0.8})


def test_tuning_groups_what_still_fails_by_family(search, folder):
    suite = folder / "parked.yaml"
    suite.write_text(suite.read_text().replace("[18, 36]", "[34, 36]"))
    _, found, _ = search(*NEVER, "--aim=tune", "--vary=at_s=50", "--budget=4")
    assert [each["runs"] for each in found["findings"]] == [2]


def test_tuning_finds_values_that_pass_and_writes_them(search):
    status, found, runs = search("--aim=tune", "--vary=at_s=0..1", "--case=*36kph", "--budget=6")
    assert (status, found["candidates"][0]["failures"], len(runs)) == (0, 1, 6)
    assert found["best"]["at_s"] < (14 - 10**2 / (2 * 0.9 * 9.81)) / 10
    assert main(["campaign", "parked.yaml", "--params-file", "out/tuned.yaml", "--out", "again"]) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--vary gap=1..2", "no parameter 'gap'; did you mean 'gap_m'"),
        ("--vary gap_m", "expected NAME=LOW..HIGH"),
        ("--vary gap_m=9..2", "the lower limit, 9, is above the upper, 2"),
        ("--vary gap_m=1..x", "expected a number"),
        ("--vary gap_m=normel(1,2)", "did you mean 'normal'"),
        ("--vary gap_m=1 --vary gap_m=2", "given twice"),
        ("--vary environment.friction=0.5..3", "must be at most 2"),
        ("--vary vehicle.brakes.delay=0..1", "did you mean 'delay_s'"),
        ("--vary gap_m=20,2o", "no case to search with gap_m=2o"),
        ("--aim tune --vary format=1,2", "no parameter 'format'"),
        ("--over speed_kph", "is only for --aim boundary"),
        ("--aim boundary --over speed", "did you mean 'speed_kph'"),
        ("--aim boundary --vary gap_m=5..9 --vary right_m=0..1", "choose with --over among"),
        ("--aim rate --budget 5", "at least 20 runs"),
        ("--aim tune --vary at=0..1", "did you mean 'at_s'"),
        ("--aim tune --vary at_s=-2..-1", "must be at least 0"),
        ("--budget 0", "must be at least 1"),
    ],
)
def test_bad_input_is_named_and_plays_nothing(folder, played_here, capsys, words, message):
    assert main(["search", "parked.yaml", "--policy", "timed:Timed", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not played_here
