"""Files that a release read still open whole, and results keep every key that it wrote."""

import json
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.suites import load_suite

RELEASE = Path(__file__).parent / "released" / "0.1.0"

IDEAL_SENSORS = ["--errors", "none"]  # The changelog's step for the results of that release.


def read(path):
    return json.loads(path.read_text("utf-8"))


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    entries = value.items() if isinstance(value, dict) else ()
    return {path} | {key for name, item in entries for key in keys_of(item, f"{path}/{name}")}


def test_a_scene_with_its_rig_and_parameters_plays(tmp_path):
    arguments = [str(RELEASE / "scene.yaml"), "--params-file", str(RELEASE / "parameters.yaml")]
    assert main(["run", *arguments, *IDEAL_SENSORS, "--out", str(tmp_path)]) == 1
    summary = read(tmp_path / "summary.json")
    assert (summary["faults"], summary["collision_course"]["with"]) == ([], "van")  # It ends 1.4 s short.
    assert keys_of(read(RELEASE / "summary.json")) <= keys_of(summary)
    assert (summary["states"], summary["settings"]["parameters"]["warn_enter"]) == (["warning"], 15)
    # 12 m, less 0.25 s at 5 m/s, less the van's 0.15 s of braking at 4 m/s2.
    assert summary["min_gap_m"] == pytest.approx(12 - 1.25 - 0.045, abs=0.03)
    columns = (RELEASE / "trace.csv").read_text("utf-8").splitlines()[0]
    assert (tmp_path / "trace.csv").read_text("utf-8").startswith(columns)


@pytest.mark.usefixtures("played_here")
def test_a_suite_expands_and_its_results_keep_their_keys(tmp_path):
    cases = load_suite(RELEASE / "suite.yaml").cases
    assert [case.scene.actors[0].gap_m for case in cases] == pytest.approx([10, 20, 15, 30])
    released = read(RELEASE / "results.json")
    chosen = ["--case", released["runs"][0]["case"], "--jobs", "1", "--policy", released["runs"][0]["policy"]]
    assert (
        main(["campaign", str(RELEASE / "suite.yaml"), *chosen, *IDEAL_SENSORS, "--out", str(tmp_path)]) == 0
    )
    assert keys_of(released) <= keys_of(read(tmp_path / "results.json"))


def test_a_bag_replays_to_its_recorded_decisions(tmp_path, capsys):
    pytest.importorskip("rosbags")
    arguments = [str(RELEASE / "bag"), "--params-file", str(RELEASE / "parameters.yaml")]
    assert main(["replay", *arguments, "--out", str(tmp_path)]) == 0
    assert "the recorded one on all 5 frames" in capsys.readouterr().out
