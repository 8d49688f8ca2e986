"""``carla-aeb drive`` with planted policies, whose right counts follow from their clocks."""

import json
import re
import shlex

import pytest

from carla_aeb_braking.cli import main

POLICIES = """
from carla_aeb_braking.policies import Decision
from carla_aeb_braking.policies.never_brakes import NeverBrakes

class Twice(NeverBrakes):
    def decide(self, situation):
        is_due = 3 < situation.time_s < 3.5 or 7 < situation.time_s < 7.5
        return Decision("braking", brake=0.5) if is_due else Decision("cruise")

class Always(NeverBrakes):
    def decide(self, situation):
        return Decision("braking", brake=1.0)

class Breaks(NeverBrakes):
    def decide(self, situation):
        return Decision("cruise", reason=str(1 / (situation.time_s < 4)))
"""
QUIET = ["--rig=none", "--vehicles-per-km=2", "--misbehaving-share=0"]
TWICE = [
    "drive",
    "--km=0.2",
    "--town",
    "straight",
    "bends",
    "--seed=3",
    "--policy=drive_plants:Twice",
    *QUIET,
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("drive"))
        (folder / "drive_plants.py").write_text(POLICIES)
        yield folder


@pytest.fixture(scope="module")
def twice(folder):
    assert main([*TWICE, "--jobs=2", "--out=twice"]) == 1
    return folder / "twice"


def results(path):
    return json.loads((path / "results.json").read_text())


def test_each_planted_braking_is_counted_once(twice):
    found = results(twice)
    assert found["km"] == pytest.approx(0.2, abs=0.003) and list(found["towns"]) == ["straight", "bends"]
    assert (found["false_brakings"], found["contacts"], found["avoidable_contacts"]) == (4, 0, 0)
    assert found["rates"]["false_brakings"]["per_1000_km"] == pytest.approx(4000 / found["km"])
    assert [event["name"] for event in found["events"]] == ["1-1", "1-2", "2-1", "2-2"]
    assert found["settings"]["errors"] == "typical"


def test_the_manual_names_every_key(twice, repository):
    page = (repository / "docs" / "reference" / "results.md").read_text("utf-8")
    named, found = set(re.findall(r"`(\w+)`", page.split("## A drive")[1].split("\n## ")[0])), results(twice)
    assert named >= {*found, *found["events"][0], *found["legs"][0], *found["rates"]["false_brakings"]} - {
        "format"
    }


def test_resuming_drives_only_the_lost_leg_and_gives_the_same_files(twice, played_here, capsys):
    before = [(twice / name).read_bytes() for name in ("results.json", "report.html")]
    next(twice.glob("runs/00002-*.json")).unlink()
    assert main([*TWICE, "--out=twice"]) == 2
    assert main([*TWICE, "--out=twice", "--resume", "--reaction=2"]) == 2
    assert "since the traffic changed" in capsys.readouterr().err
    assert main([*TWICE, "--out=twice", "--resume"]) == 1
    assert [leg for leg, _ in played_here] == [2]
    assert before == [(twice / name).read_bytes() for name in ("results.json", "report.html")]


def test_an_events_command_repeats_it_alone(twice, folder, played_here):
    event = results(twice)["events"][2]
    assert main(shlex.split(event["repeat"])[1:]) == 1
    assert results(folder / "artifacts" / "repeat-drive")["events"] == [event]
    assert [leg for leg, _ in played_here] == [2]


def test_no_aeb_passes_but_is_told_that_this_shows_nothing(folder, played_here, capsys):
    assert main(["drive", "--km=0.02", "--town=bends", "--policy=none", *QUIET, "--out=none"]) == 0
    printed = capsys.readouterr().out
    assert "too short to show at most 2 false brakings" in printed and "1,845 km" in printed
    assert "does not show that the AEB ever brakes" in printed


def test_holding_the_car_drives_no_km_and_fails_under_any_limit(folder, played_here):
    flags = ["--policy=drive_plants:Always", "--max-false-brakings=1e9", "--out=held"]
    assert main(["drive", "--km=1", "--town=straight", *QUIET, *flags]) == 1
    found = results(folder / "held")
    assert (
        found["km"] < 0.002 and found["false_brakings"] == 3 and found["legs"][0]["endings"] == ["held"] * 3
    )


def test_a_broken_policy_is_an_error_and_its_km_are_kept(folder, played_here):
    assert (
        main(["drive", "--km=1", "--town=bends", "--policy=drive_plants:Breaks", *QUIET, "--out=broke"]) == 2
    )
    found = results(folder / "broke")
    assert "ZeroDivisionError" in found["reasons"][0] and 0.005 < found["km"] < 0.02


def test_at_the_end_of_the_road_the_ego_starts_again(folder, played_here):
    assert main(["drive", "--km=0.5", "--town=curves", "--policy=none", *QUIET, "--out=ends"]) == 0
    [leg] = results(folder / "ends")["legs"]
    assert leg["endings"][0] == "end of road" and leg["endings"][-1] == "distance" and leg["km"] >= 0.5


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--km=0", "--km"),
        ("--km=nan", "--km"),
        ("--town=nowhere", "nowhere"),
        ("--scenario=cut_in", "cannot have 'actors'"),
        ("--event=first", "such as 3-1"),
        ("--event=99-1", "no leg 99"),
        ("--policy=hysteresis", "one policy"),
    ],
)
def test_bad_input_starts_nothing(folder, played_here, capsys, flag, cause):
    town = [] if "town" in flag else ["--town=straight"]
    assert main(["drive", "--policy=none", "--rig=none", *town, flag, "--out=bad"]) == 2
    assert cause in capsys.readouterr().err and not played_here
