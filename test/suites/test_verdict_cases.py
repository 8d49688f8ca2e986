"""Scenes and policies that could fool a judge, each with its right verdict."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.avoidance import assess
from carla_aeb_braking.evaluation.suites import Criteria, Judge, load_suite
from carla_aeb_braking.policies.contract import Decision
from carla_sensor_sim import Stage, load_scene
from carla_sensor_sim.inputs.errors import InputError

CASES = Path(__file__).parents[1] / "data" / "verdicts"
BRAKE, WARN = Decision("braking", brake=1.0), Decision("warning", throttle=1.0)


def case_of(file, name=None):
    return next(case for case in load_suite(CASES / f"{file}.yaml").cases if name in (None, case.name))


def from_time(*stages):
    return lambda stage, truth: next((what for at, what in stages[::-1] if truth.time_s > at - 1e-6), None)


@pytest.fixture
def assessed(run):
    def play(case, decide=lambda stage, truth: None, rig="predictive"):
        judge, played = Judge(case), run(case, decide)
        for row in played.rows:
            judge.add(row)
        assess(judge.summary, Stage(case.scene, played.stage.world.get_map(), rig=rig), 0.55)
        return judge.summary, judge.judgement()

    return play


@pytest.mark.parametrize(("file", "line"), [("blank_trigger", 4), ("empty_trigger", 6)])
def test_a_blank_trigger_is_an_error_that_names_its_line(file, line):
    with pytest.raises(InputError, match=rf"{file}\.yaml(:|, line ){line}\b"):
        load_scene(CASES / f"{file}.yaml")


def test_a_scene_that_ends_before_its_crash_is_no_pass(assessed):
    summary, judgement = assessed(case_of("ends_before_the_crash"))
    assert (judgement.verdict, summary.conflict, summary.collision) == ("fail", True, False)


def test_actors_that_overlap_are_reported(assessed):
    assert (
        "'lead' and 'stopped' drive through each other" in assessed(case_of("actors_overlap"))[0].warnings[0]
    )


def test_a_right_hook_is_avoidable_and_braking_for_it_passes(assessed):
    case = replace(case_of("right_hook"), criteria=Criteria())
    summary, judgement = assessed(case)
    assert (summary.duration_s, judgement.measures["avoidable"]) == (pytest.approx(5.3, abs=0.11), True)
    assert 2.5 < summary.threat_time_s < 4 and 4.3 <= summary.latest_braking_s < 4.6
    summary, judgement = assessed(case, from_time((4.3, BRAKE)))
    assert (judgement.reasons, summary.conflict_with, summary.avoidable) == ((), "cyclist", None)
    assert judgement.measures["braking_ttc_s"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", ["walker_darts_in", "car_swerves_in"])
def test_what_moves_in_too_late_is_unavoidable(assessed, name):
    summary, judgement = assessed(case_of("avoidable", name))
    assert judgement.measures["avoidable"] is False and summary.latest_braking_s < summary.threat_time_s
    assert "(unavoidable: a threat from " in summary.sentence()


@pytest.mark.parametrize(("at_s", "reason"), [(2.1, None), (1.2, "Stood 1"), (0.2, "from a collision")])
def test_a_stop_in_a_bend_is_judged_along_the_bend_with_no_target(run, at_s, reason):
    reasons = run(case_of("avoidable", "bend_no_target"), from_time((at_s, BRAKE))).judgement.reasons
    assert reason in reasons[0] if reason else not reasons


@pytest.mark.parametrize(("ttc_s", "is_timely"), [(4.6, True), (6.2, False)])
def test_braking_on_snow_may_begin_as_early_as_the_grip_needs(run, tmp_path, ttc_s, is_timely):
    (path := tmp_path / "snow.yaml").write_text("""format: 1
environment: snow
end_when: [{ego_stopped_s: 0}]
ego: {speed_kph: 60, driver: true}
actors: [{name: car, gap_m: 110}]""")
    # The stop takes v / (2 * 0.2 g) = 4.25 s of the time to collision.
    case = replace(load_suite(path).cases[0], criteria=Criteria())
    reasons = run(case, from_time((6.6 - ttc_s, BRAKE))).judgement.reasons
    assert any("the earliest allowed is 5.7" in reason for reason in reasons) != is_timely
    assert not any(reason.startswith("Hit") for reason in reasons)


def test_a_contact_that_only_the_policys_braking_brings_is_avoidable(assessed, tmp_path):
    (path := tmp_path / "followed.yaml").write_text("""format: 1
duration_s: 3
ego: {at: {road: 1, lane: -2, s_m: 100}, speed_kph: 50, driver: true}
actors: [{name: follower, ahead_m: -10, speed_kph: 50}]""")
    case = replace(load_suite(path).cases[0], criteria=Criteria())
    summary, judgement = assessed(case, from_time((0.5, BRAKE)))
    assert (summary.collided_with, summary.conflict, summary.avoidable) == ("follower", False, True)
    assert judgement.reasons[1].endswith("with no collision ahead.")


@pytest.mark.parametrize(("jumps_s", "avoidable"), [(0.5, False), (1.8, True)])
def test_a_second_encounter_is_assessed_by_itself(assessed, tmp_path, jumps_s, avoidable):
    (path := tmp_path / "two.yaml").write_text(f"""format: 1
step_s: 0.1
ego: {{speed_kph: 30, driver: true}}
actors:
  - {{name: first, blueprint: walker.pedestrian.0015, gap_m: 12, right_m: 2, heading_deg: -90, speed_kph: 5}}
  - {{name: second, blueprint: walker.pedestrian.0015, gap_m: 45, right_m: 2,
     events: [{{when: {{ttc_below_s: {jumps_s}}}, shift: {{right_m: -2, duration_s: 0.4}}}}]}}""")
    summary, _ = assessed(load_suite(path).cases[0], from_time((0.4, BRAKE), (2.5, None)))
    assert (summary.conflict_with, summary.collided_with, summary.avoidable) == ("first", "second", avoidable)
    assert summary.threat_time_s == pytest.approx(summary.duration_s - jumps_s, abs=0.15)


def test_a_policy_that_always_warns_fails_every_family_of_nuisance(cases, run):
    for case in {case.family: case for case in cases("nuisance").values()}.values():
        scene = replace(case.scene, step_s=0.1, scenery=False, duration_s=min(case.scene.duration_s, 3.5))
        reasons = run(replace(case, scene=scene), from_time((0, WARN))).judgement.reasons
        assert any(reason.startswith("Warned") for reason in reasons), case.name


def test_a_light_pedal_is_no_warning_to_the_judge_or_to_the_robot(cases, run):
    case = next(case for case in cases("fmvss127").values() if case.family == "lead_stopped_manual")
    played = run(case, from_time((1, Decision("braking", throttle=1.0, brake=0.001))))
    assert "Gave no warning." in played.judgement.reasons
    assert max(row.command.controls.brake for row in played.rows[:-1]) == pytest.approx(0.001)


def test_the_verdict_behind_a_slow_lead_does_not_depend_on_when_the_run_ends(run, tmp_path):
    (path := tmp_path / "slow.yaml").write_text("""format: 1
step_s: 0.1
ego: {speed_kph: 50, driver: true}
actors: [{name: lead, gap_m: 15, speed_kph: 20}]""")
    case = load_suite(path).cases[0]

    def verdicts(last_braking_s, *ends_s):
        def decide(stage, truth):
            is_near = truth.ttc_s is not None and truth.ttc_s < 1.5
            return BRAKE if is_near and truth.time_s < last_braking_s else None

        scenes = (replace(case.scene, duration_s=end_s) for end_s in ends_s)
        return [run(replace(case, scene=scene), decide).judgement.verdict for scene in scenes]

    assert set(verdicts(99, 4, 4.5, 5, 5.5, 6, 6.5, 7)) == {"pass"}
    assert verdicts(3, 20) == verdicts(0, 1) == ["fail"]


DEGRADED = """format: 1
duration_s: 1.5
scenery: false
rig: rig.yaml
errors: {faults: [{role: lidar, kind: silent, from_s: 0.2, for_s: 0.5}]}
environment: wet
ego: {speed_kph: 30, driver: true}
actors: [{name: car, gap_m: GAP}]
"""
RIG = """format: 1
sensors:
  - {role: lidar, blueprint: sensor.lidar.ray_cast, at: {z: 2}, attributes: {rotation_frequency: 20}}
  - {role: labels, blueprint: sensor.lidar.ray_cast_semantic, at: {z: 2}, attributes: {points_per_second: 99}}
"""


@pytest.mark.usefixtures("played_here")
def test_a_degraded_run_is_scored_and_every_result_says_how_it_was_played(tmp_path, capsys):
    (tmp_path / "rig.yaml").write_text(RIG)
    for name, gap in (("far", "90"), ("near", "3")):
        (tmp_path / f"{name}.yaml").write_text(DEGRADED.replace("GAP", gap))
    far, near, out = (str(tmp_path / name) for name in ("far.yaml", "near.yaml", "out"))
    assert main(["run", far, "--policy", "hysteresis", "--out", out + "/run"]) == 0
    assert "degraded: lidar: silent from 0.2 s" in capsys.readouterr().out
    summary = json.loads(Path(out, "run/summary.json").read_text())
    assert (summary["faults"], summary["degraded"][1]) == ([], "the lidar is silent")
    assert (summary["conflict"], summary["ground_truth_sensors"]) == (False, ["labels"])
    again = tmp_path / "again.yaml"
    again.write_text(
        json.dumps({"format": 1, "environment": summary["settings"]["conditions"]["environment"]})
    )
    assert load_scene(again).environment == load_scene(far).environment

    assert main(["campaign", far, near, "--policy", "hysteresis", "--jobs", "1", "--out", out + "/all"]) == 1
    rows = list(csv.DictReader(Path(out, "all/results.csv").read_text().splitlines()))
    assert [(row["verdict"], row["environment"], row["ground_truth_sensors"]) for row in rows] == [
        (verdict, "wet", "labels") for verdict in ("pass", "fail")
    ]
    assert all(row["degraded"] for row in rows) and float(rows[0]["margin_m"]) > 0 > float(
        rows[1]["margin_m"]
    )
    named = etree.parse(Path(out, "all/junit.xml")).iterfind(".//testsuite[1]//property")
    assert {"vehicle", "environment", "errors", "degraded", "repeat"} <= {each.get("name") for each in named}
