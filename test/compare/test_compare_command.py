"""``carla-aeb compare``, on the first release's results with one thing changed at a time."""

import copy
import json
import shutil
from dataclasses import make_dataclass
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.compare.definitions import criteria_digest
from carla_aeb_braking.evaluation.compare.tables import MOST_MARKDOWN_CHARACTERS

RELEASED = Path(__file__).parents[1] / "project/released/0.1.0"
FIRST = json.loads((RELEASED / "results.json").read_text())["runs"][0]
HIT = {"collision": True, "collided_with": "van", "impact_speed_kph": 20.0, "margin_m": -1.5}
FAILED = HIT | {"verdict": "fail", "reasons": ["Hit van at 20.0 km/h."]}
EARLY = {
    "verdict": "fail",
    "reasons": ["Demanded 0.90 g at 2.00 s, 3.50 s from a collision; the earliest allowed is 3 s."],
    "margin_m": 9.0,
}
QUIET = {"conflict": False, "warning_time_s": None, "brake_time_s": None}
BROKE = {"verdict": "error", "reasons": ["the policy crashed"]}
DREW = {"verdict": "fail", "twin": {"drew": "braking", "time_s": 2.0}}
REPEAT = {"verdict": "pass", "collision": False, "impact_speed_kph": 0.0}


def missed(rule, by, reason="It went wrong.", **figures):
    return {"verdict": "fail", "reasons": [reason], "missed": [{"rule": rule, "by": by}], **figures}


def weak(demand):
    return missed("weak_demand_mps2", 5 - demand)


def repeated(*margins):
    return {"repeats": [REPEAT | {"margin_m": margin} for margin in margins]}


def run(case="van", policy="mine", settings=(), **changes):
    entry = copy.deepcopy(FIRST) | {"margin_m": 1.0, "warning_time_s": 1.0, "brake_time_s": 2.0}
    entry["settings"].update(settings)
    return entry | {"name": f"suite/{case}/{policy}/seed-0", "case": case, "policy": policy} | changes


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(old, new, *flags):
    for name, runs in (("old.json", old), ("new.json", new)):
        Path(name).write_text(json.dumps({"format": 1, "runs": runs}))
    status = main(["compare", "old.json", "new.json", "--out=out", *flags])
    return status, json.loads(Path("out/comparison.json").read_text())


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ({}, {}, "same"),
        ({}, HIT, "worse"),
        ({}, HIT | {"impact_speed_kph": 0.1}, "worse"),
        (HIT, {}, "better"),
        (HIT, HIT | {"impact_speed_kph": 21.0, "margin_m": -3.0}, "same"),
        (HIT, HIT | {"impact_speed_kph": 21.1}, "worse"),
        (HIT, HIT | {"collided_with": "child"}, "worse"),
        ({}, {"margin_m": 0.75}, "same"),
        ({}, {"margin_m": 0.74}, "worse"),
        ({}, {"margin_m": 1.3}, "better"),
        ({}, {"warning_time_s": 1.1}, "same"),
        ({}, {"warning_time_s": 1.15}, "worse"),
        ({}, {"warning_time_s": None}, "worse"),
        ({}, {"warning_time_s": 0.5, "margin_m": 0.5}, "worse"),
        ({}, {"brake_time_s": 2.5}, "changed"),
        ({}, {"verdict": "fail", "reasons": ["Gave no warning."]}, "worse"),
        (FAILED, FAILED, "same"),
        (FAILED, FAILED | {"impact_speed_kph": 27.0, "reasons": ["Hit van at 27.0 km/h."]}, "worse"),
        (FAILED, FAILED | {"impact_speed_kph": 9.0, "reasons": ["Hit van at 9.0 km/h."]}, "better"),
        (FAILED, FAILED | {"reasons": [*FAILED["reasons"], "Gave no warning."]}, "worse"),
        (EARLY, {"brake_time_s": 3.0, "warning_time_s": 2.0}, "better"),
        (EARLY, EARLY | {"brake_time_s": 1.0, "margin_m": 20.0}, "worse"),
        (EARLY, HIT, "worse"),
        (weak(1.7), weak(1.5), "same"),
        (weak(1.7), weak(1.4), "worse"),
        (weak(1.7), weak(1.7) | {"margin_m": 0.1}, "worse"),
        (weak(1.7), weak(1.7) | {"reasons": ["The same in other words."]}, "same"),
        (weak(1.7), missed("warning_lead_s", 0.1), "worse"),
        (FAILED, FAILED | missed("contact", 0, FAILED["reasons"][0]), "same"),
        (missed("early_stop_m", 5, margin_m=9), {"warning_time_s": 2.0}, "better"),
        (missed("early_warning_s", 1), missed("early_warning_s", 0.5, warning_time_s=1.5), "better"),
        (missed("early_warning_s", 1), missed("early_warning_s", 1, margin_m=0.1), "worse"),
        (missed("early_warning_s", 1), {"warning_time_s": 2.0, "margin_m": 0.1}, "worse"),
        (repeated(1.0, 1.0), repeated(1.0, 0.8), "same"),
        (repeated(1.0, 1.0), repeated(1.0, 0.1), "worse"),
        (DREW, DREW | {"margin_m": 0.1}, "worse"),
        (DREW, DREW | {"twin": {"drew": "braking", "time_s": 1.0}}, "worse"),
        (DREW, {"margin_m": 0.5}, "better"),
        (QUIET, QUIET | {"warning_time_s": 1.0}, "worse"),
        (QUIET, QUIET | {"measures": {"speed_lost_kph": 40.0}}, "worse"),
        (QUIET | {"measures": {}}, QUIET | {"brake_time_s": 1.0}, "worse"),
        (QUIET, QUIET | {"brake_time_s": 1.0}, "same"),  # Its measures show that the old one braked too.
        (QUIET | {"warning_time_s": 1.0}, QUIET, "better"),
        ({"measures": {"points": 1.0}}, {"measures": {"points": 0.75}}, "worse"),
        ({"repeats": [REPEAT] * 2}, {"repeats": [REPEAT, REPEAT | HIT]}, "worse"),
        ({"repeats": [REPEAT] * 2}, {"repeats": [REPEAT, REPEAT | {"verdict": "fail"}, REPEAT]}, "worse"),
        ({"repeats": [{"verdict": "pass"}] * 2}, {"repeats": [REPEAT, REPEAT | HIT]}, "same"),
        ({"drawn": {"run_in": 1}}, {"drawn": {"run_in": 2}, "warning_time_s": 2.0}, "same"),
        ({"drawn": {"run_in": 1}}, {"drawn": {"run_in": 2}, "measures": {"warning_ttc_s": 0.5}}, "worse"),
    ],
)
def test_what_is_worse(old, new, kind):
    status, result = compare([run(**old)], [run(**new)])
    assert (status, result["counts"]) == (int(kind == "worse"), {kind: 1})


def test_the_tolerances_are_stated_and_can_be_set(capsys):
    old, new = [run("a"), run("b", **HIT)], [run("a", margin_m=0.1, warning_time_s=1.5), run("b", **HIT)]
    new[1]["impact_speed_kph"] = 25.0
    flags = ["--speed-tolerance=5", "--margin-tolerance=0.9", "--time-tolerance=0.5"]
    assert compare(old, new, *flags)[0] == 0
    assert "Tolerances: 5 km/h, 0.9 m and 0.5 s." in capsys.readouterr().out
    for flag in flags:
        assert compare(old, new, *(each for each in flags if each != flag))[0] == 1


def test_the_worst_comes_first(capsys):
    changes = {
        "wider": {"margin_m": 2.0},
        "later": {"warning_time_s": 1.5},
        "narrower": {"margin_m": 0.5},
        "failed": {"verdict": "fail"},
        "touched": FAILED | {"impact_speed_kph": 3.0},
        "crashed": HIT | {"impact_speed_kph": 27.0},
    }
    _, result = compare([*map(run, changes)], [run(case, **new) for case, new in changes.items()])
    assert [each["name"].split("/")[1] for each in result["runs"]] == list(changes)[::-1]
    row = "worse suite/crashed/mine/seed-0 pass none -> 27.0 1.00 -> -1.50 1.00"
    assert capsys.readouterr().out.splitlines()[1].split() == row.split()


@pytest.mark.parametrize(
    ("old", "new", "flags", "status", "word"),
    [
        ({}, None, [], 1, "missing"),
        ({}, None, ["--allow-missing"], 0, "missing"),
        (None, {}, [], 0, "new"),
        (None, FAILED, [], 1, "new"),
        ({}, BROKE, [], 2, "broke"),
        (BROKE, BROKE, [], 2, "broke"),
        (BROKE, FAILED, [], 1, "new"),
        (BROKE, {}, [], 0, "new"),
    ],
)
def test_no_run_is_passed_over(capsys, old, new, flags, status, word):
    sides = ([run(), *([] if side is None else [run("other", **side)])] for side in (old, new))
    assert compare(*sides, *flags)[0] == status
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == [word, "suite/other/mine/seed-0"]


def conditions(name, **values):
    return {"conditions": {name: values}}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ({}, {"errors": "typical"}, "errors none -> typical"),
        ({}, {"errors": "none", "environment": "dry", "vehicle": "default"}, None),
        ({}, {"vehicle_preset": "carla"}, "vehicle_preset road -> carla"),
        ({"town": "/a/own.xodr"}, {"town": "/b/own.xodr"}, None),
        (conditions("environment", friction=0.4), conditions("environment", friction=0.9), "0.4 -> 0.9"),
        (conditions("environment", friction=0.4), conditions("environment", friction=0.4, wind=0), None),
        (conditions("vehicle", load_kg=0), conditions("vehicle", load_kg=0, mass_kg=900), "unset -> 900"),
        ({"scene_digest": "a"}, {"scene_digest": "b"}, "the scene was edited"),
        ({"criteria_digest": "a"}, {"criteria_digest": "b"}, "the criteria were changed"),
    ],
)
def test_other_conditions_fail_even_where_the_run_is_better(capsys, old, new, said):
    sides = [run(settings=old)], [run(settings=new, margin_m=2.0)]
    assert compare(*sides)[0] == int(bool(said))
    assert compare(*sides, "--allow-other-conditions")[0] == 0
    assert capsys.readouterr().out.count(said or "Other conditions") == 2 * bool(said)


def test_a_key_that_a_release_adds_leaves_a_digest_alone():
    old = make_dataclass("Rule", [("limit", float, 0.0)])
    new = make_dataclass("Rule", [("added", bool, False), ("limit", float, 0.0)])
    assert criteria_digest(old(limit=3)) == criteria_digest(new(limit=3.0)) != criteria_digest(new(True, 3.0))


def test_a_policy_with_a_new_name_takes_the_old_ones_place(capsys):
    new = run(
        policy="second", settings={"parameters": FIRST["settings"]["parameters"] | {"brake_enter": 5.0}}
    )
    assert compare([run(), run(policy="kept")], [run(policy="kept"), new | HIT])[1]["counts"] == {
        "worse": 1,
        "same": 1,
    }
    assert "Changed: policy mine -> second; brake_enter 7 -> 5." in capsys.readouterr().out


def test_a_users_text_stays_text_and_the_markdown_fits_a_comment():
    odd = {"verdict": "fail", "reasons": ["Hit <img src=x> @team #12 a|b\n# [x](y) www.example.org."]}
    cases = ["a|`b`</script>", *map(str, range(700))]
    compare([*map(run, cases)], [run(case, **odd) for case in cases])
    text = Path("out/comparison.md").read_text()
    assert r"| `` suite/a\|`b`</script>/mine/seed-0 `` |" in text
    assert r"| Hit `<img` `src=x>` `@team` `#12` `a\|b` `#` `[x](y)` `www.example.org.` |" in text
    assert len(text) < MOST_MARKDOWN_CHARACTERS + 100
    assert f"The page lists {len(cases) - text.count('**worse**')} more." in text
    assert "`b`</script>" not in Path("out/comparison.html").read_text()


@pytest.mark.parametrize("name", ["results.json", "summary.json"])
def test_the_first_releases_files_open(capsys, name):
    shutil.copy(RELEASED / name, name)
    assert main(["compare", str(RELEASED / name), "."]) == 0
    assert "PASS: 0 worse, 1 the same." in capsys.readouterr().out


def listing(*runs):
    return json.dumps({"format": 1, "runs": runs})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.txt", "", "holds no results.json or summary.json"),
        ("results.json.superseded", listing(run()), "did not finish"),
        ("results.json", listing(run())[:-9], "cannot be read as"),
        ("results.json", "[" * 100_000, "nested too deeply"),
        ("results.json", "[]", "is no result"),
        ("results.json", '{"format": 2}', "has format 2"),
        ("results.json", '{"format": 1, "km": 3}', "is a drive's result"),
        ("results.json", listing(), "at least one run"),
        ("results.json", listing(run(), run()), "twice"),
        ("results.json", listing(run(margin_m=float("nan"))), "not a finite number"),
        ("results.json", listing(run(margin_m="1")), "runs[0]: 'margin_m' cannot be \"1\""),
        ("results.json", listing(run(**missed("contact", "1"))), "missed[0] must have a 'rule' and a number"),
        ("results.json", listing(run(verdict="fine")), "must be pass, fail or error"),
        ("summary.json", (RELEASED / "summary.json").read_text(), "a scene, which is judged otherwise"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_refused(capsys, name, text, message):
    Path("new").mkdir()
    Path("new", name).write_text(text)
    assert main(["compare", str(RELEASED / "results.json"), "new"]) == 2
    assert message in capsys.readouterr().err
    assert not Path("artifacts").exists()
