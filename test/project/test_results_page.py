"""The manual's page on results names exactly the files, keys and columns that the commands write."""

import csv
import json
import re

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.output_files import LIVE, LIVE_DEMO

# With `hysteresis`, the ego stops in time from 30 km/h and not from 60, so every measure applies to some run.
SUITE = """
format: 1
families:
  - name: parked
    sweep: {speed_kph: [30, 60], gap: 20}
    criteria: {min_demand_mps2: 5, score: ncap_2026}
    scene:
      map: track
      scenery: false
      end_when: [{ego_stopped_s: 0}]
      ego: {speed_kph: $speed_kph, driver: true}
      actors: [{name: car, gap_m: $gap}]
"""
# It ends after the warning, on a collision course.
SCENE = """
format: 1
map: track
scenery: false
duration_s: 0.6
ego: {speed_kph: 60, driver: true}
actors: [{name: car, gap_m: 20}]
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Holds a folder of results for each command."""
    folder = tmp_path_factory.mktemp("results")
    (folder / "suite.yaml").write_text(SUITE)
    (folder / "scene.yaml").write_text(SCENE)
    for status, command, *arguments in (
        (1, "run", str(folder / "scene.yaml"), f"--record={folder / 'bag'}"),
        (0, "replay", str(folder / "bag")),
        (1, "campaign", str(folder / "suite.yaml"), "--jobs=1"),
    ):
        assert main([command, *arguments, "--policy=hysteresis", f"--out={folder / command}"]) == status
    assert main(["demo", f"--out={folder / 'demo'}"]) == 0
    return folder


@pytest.fixture(scope="module")
def sections(repository):
    page = (repository / "docs" / "reference" / "results.md").read_text("utf-8")
    parts = re.split(r"^#+ (.+)\n", page, flags=re.M)
    return {heading.strip("`"): text for heading, text in zip(parts[1::2], parts[2::2], strict=True)}


def names(text):
    return re.findall(r"`([^`]+)`", text)


def table(section):
    """For each name in the first column, the names in the second."""
    rows = re.findall(r"^\| (`.+?) \| (.+) \|$", section, re.M)
    return {name: set(names(meaning)) for keys, meaning in rows for name in names(keys)}


def document(path):
    content = json.loads(path.read_text("utf-8"))
    assert content.pop("format") == 1
    return content


def header(path):
    return next(csv.reader(path.read_text("utf-8").splitlines()))


def test_files(out, sections):
    listed = table(sections["Results and exit statuses"])
    for command in ("run", "replay", "campaign", "demo"):
        assert listed[command] == {path.name + "/" * path.is_dir() for path in (out / command).iterdir()}
    assert listed["run"] | listed["live"] == set(LIVE.written)
    assert listed["demo --live"] == set(LIVE_DEMO.written)


def test_a_runs_keys_and_columns(out, sections):
    summary, listed = document(out / "run/summary.json"), table(sections["summary.json"])
    assert set(listed) == set(summary)
    assert listed["collision_course"] == set(summary["collision_course"])
    for name in ("trace.csv", "actors.csv"):
        assert set(table(sections[name])) == set(header(out / "run" / name))
    assert header(out / "replay/trace.csv") == header(out / "run/trace.csv")
    assert header(out / "demo/aeb_offline_data.csv") == header(out / "run/trace.csv")[:-1]


def test_a_campaigns_keys_and_columns(out, sections):
    results, measures = document(out / "campaign/results.json"), set(table(sections["Measures"]))
    assert names(sections["results.json"].split("|")[0]) == list(results)
    always = {*table(sections["summary.json"]), *table(sections["results.json"])}
    for run in results["runs"]:
        assert set(run) == always | ({"missed"} if run["verdict"] == "fail" else set())
    assert "missed" in table(sections["Keys that only some runs have"])
    assert measures == {name for run in results["runs"] for name in run["measures"]}
    *fixed, swept, last = names(sections["results.csv"].strip().split("\n\n")[0])
    expected = [*fixed, *sorted(measures - set(fixed)), swept.replace("NAME", "gap"), last]
    assert expected == header(out / "campaign/results.csv")


def test_a_replays_keys(out, sections):
    summary, listed = document(out / "replay/summary.json"), table(sections["A replay"])
    assert set(listed) == set(summary)
    assert listed["events"] == set(summary["events"][0])
    assert listed["recorded"] == set(summary["recorded"])
