import json
import shlex

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.suites import load_suite
from carla_sensor_sim.cli import main as sim_main


def rear_end(x, scenario_id="CCRs", ego="Ego"):
    """At up to 50 km/h, 4 m behind a standing car, in the rain."""
    head = x.parameters(Ego_speed_kph=50).replace(
        "</ParameterDeclarations>",
        x.tag("ParameterDeclaration", name="Scenario_ID", parameterType="string", value=scenario_id)
        + "</ParameterDeclarations>",
    )
    init = x.ego("${$Ego_speed_kph / 3.6}") + x.start("Other", x.lane(-3, 28))
    init += x.tag(
        "GlobalAction/EnvironmentAction/Environment/Weather/Precipitation", precipitationType="rain"
    )
    return x.scenario(head=head, init=init, stop=x.after(1)).replace('"Ego"', f'"{ego}"')


def test_run_plays_each_combination_and_warns_once(x, write, tmp_path, capsys):
    write(rear_end(x, ego="Mine"))
    path = write(x.variation(x.sweep("Ego_speed_kph", 5, 30, 25)), "sweep.xosc")
    assert main(["run", str(path), "--ego", "Mine", "--policy", "none", "--out", str(tmp_path / "out")]) == 1
    slow, fast = (json.loads((tmp_path / f"out/sweep-{kph}kph/summary.json").read_text()) for kph in (5, 30))
    assert (slow["collision"], round(fast["impact_speed_kph"])) == (False, 30)
    assert (fast["settings"]["ego"], fast["settings"]["case"]) == ("Mine", "sweep-30kph")
    assert capsys.readouterr().err.count("warning: ") == 1


def test_record_plays_one_case_of_a_variation_into_a_bag(x, write, tmp_path, capsys):
    pytest.importorskip("rosbags")
    write(rear_end(x, ego="Mine"))
    path = write(x.variation(x.sweep("Ego_speed_kph", 5, 30, 25)), "sweep.xosc")
    command = ["record", str(path), "--ego", "Mine", "--out", str(tmp_path / "bag")]
    assert sim_main(command) == 2
    assert "choose a case" in capsys.readouterr().err
    assert sim_main([*command, "--case", "sweep-30kph"]) == 0
    assert "ended by contact with Other" in capsys.readouterr().out
    assert (tmp_path / "bag/metadata.yaml").exists()


@pytest.mark.usefixtures("played_here")
def test_a_campaign_scores_a_folder_and_each_run_can_be_repeated(x, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(rear_end(x, ego="Mine"), "my files/mine.xosc")
    write(x.variation(x.sweep("Ego_speed_kph", 2, 2, 1)), "my files/slow.xosc")
    assert (
        main(["campaign", "my files", "--ego", "Mine", "--policy", "none", "--jobs", "1", "--out", "out"])
        == 1
    )
    runs = json.loads((tmp_path / "out/results.json").read_text())["runs"]
    scores = [
        (run["family"], run["speed_kph"], run["measures"]["colour"], run["measures"]["points"])
        for run in runs
    ]
    assert scores == [("CCRs", 50, 4, 0), ("CCRs", 2, 0, 1)]
    assert main(shlex.split(runs[0]["repeat"])[1:]) == 1
    assert json.loads((tmp_path / "artifacts/repeat/results.json").read_text())["runs"] == runs[:1]


def test_standing_still_ends_a_rear_end_case_and_not_one_with_oncoming_traffic(x, write):
    endings = [load_suite(write(rear_end(x, name))).cases[0].scene.end_when for name in ("CCRb", "CCFtap")]
    assert [[trigger.ego_stopped_s for trigger in triggers] for triggers in endings] == [[0], []]


def test_the_protocols_name_for_a_scenario_sets_its_criteria(x, write):
    def criteria(scenario_id, name="mine.xosc"):
        return load_suite(write(rear_end(x, scenario_id), name)).cases[0].criteria

    names = ("CPNCO-50", "CBFA", "CPTAfs", "CMCscp", "CCFhos", "mine")
    assert [criteria(name).score for name in names] == [
        *["ncap_2026"] * 2,
        *["ncap_2026_avoidance"] * 2,
        "ncap_2026_head_on",
        None,
    ]
    assert [criteria("CBLA", name).warning_ttc_s for name in ("CBLA.xosc", "CBLA_FCW.xosc")] == [None, 1.7]
