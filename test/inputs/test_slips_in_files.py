"""The slips that people make in their files are each named, with the file and the line, before any run."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from carla_aeb_braking.aeb_core import AEBParams
from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.curves import Sample, write_csv, write_plot
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.xml_file import parse_xml
from carla_sensor_sim.road.catalog import find_map
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.config import load_scene

SCENE = "format: 1\nmap: track\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(capsys, *words):
    assert main([*words, "--out", "out"]) == 2
    assert not Path("out").exists()
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title:\xa0a\n\n# b\nstep_s: 0.1", r"s.yaml:3: not valid YAML: 'title:\xa0a' has a no-break space"),
        ("title\uff1aa\nstep_s: 0.1", "s.yaml:3: not valid YAML: 'title\uff1aa' has a fullwidth colon"),
        ("ego:\n\xa0\xa0speed_kph: 5", r"s.yaml:4: '\xa0\xa0speed_kph': unknown key"),
        ("title: Test: wet", "in 'title: Test: wet' (a key indented too far, or a text that holds ': '"),
        ("ego:\n\tdriver: true", r"in '\tdriver: true' (a tab in the indentation"),
        (r'rig: "C:\users\rig.yaml"', "use single quotes"),
        ("ego:\n  speed_kph:50", "s.yaml:3: ego: expected 'key: value' entries, not 'speed_kph:50'"),
        ("actors:\n  name: a", "s.yaml:3: actors: expected a list, as in [a, b] or with '- ' before each"),
        ("title: a\x1b", "s.yaml:3: holds the control character U+001B"),
        ("title: 5 \udcb0", "s.yaml:3: byte 30: not UTF-8 text"),
        ("errors: typicl", "built-in errors preset; did you mean 'typical'?"),
        (r'vehicle: "a\0.yaml"', r"s.yaml:3: vehicle: 'a\x00.yaml': cannot be a file's name"),
    ],
)
def test_a_slip_in_yaml_is_shown(text, message):
    Path("s.yaml").write_bytes(f"{SCENE}{text}\n".encode(errors="surrogateescape"))
    with pytest.raises(InputError) as refused:
        load_scene("s.yaml")
    assert message in str(refused.value)


@pytest.mark.parametrize("name", ["stop & go", "R&D"])
def test_a_bare_ampersand_in_xml_is_explained(name):
    with pytest.raises(InputError, match=r"^a.xosc:2: .*write '&amp;' for '&'"):
        parse_xml(f'<a>\n<b name="{name}"/></a>', "a.xosc")


def test_a_path_may_start_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("van.yaml").write_text("format: 1\nmass_kg: 2345\n")
    Path("s.yaml").write_text(f"{SCENE}vehicle: ~/van.yaml\n")
    assert load_scene("~/s.yaml").vehicle.mass_kg == 2345


@pytest.mark.parametrize("command", [["run"], ["campaign"], ["drive", "--scenario"]])
def test_a_missing_rig_is_traced_to_its_scene(command, capsys):
    Path("s.yaml").write_text(f"{SCENE}rig: gone.yaml\n")
    assert "s.yaml:3: rig: gone.yaml: cannot be read: No such file" in refusal(capsys, *command, "s.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "actors: [{name: a, gap_m: 9, blueprint: vehicle.audi.t}]",
            "s.yaml:3: actors[0].blueprint: no blueprint 'vehicle.audi.t'",
        ),
        ("errors: {faults: [{role: lidr, kind: silent}]}", "s.yaml:3: errors.faults[0]: the rig has no"),
        ("rig: r.yaml", "r.yaml:3: sensors[0]: sensor.other.radar: attribute 'range', set to '-5.0'"),
        ("familes: []", "s.yaml:2: map: unknown key; expected one of families"),
    ],
)
def test_a_campaign_that_could_only_break_does_not_start(text, message, capsys):
    radar = "{role: radar, blueprint: sensor.other.radar, attributes: {range: -5}}"
    Path("r.yaml").write_text(f"format: 1\nsensors:\n  - {radar}\n")
    Path("s.yaml").write_text(f"{SCENE}{text}\n")
    assert message in refusal(capsys, "campaign", "s.yaml")


def test_a_variation_that_names_no_scenario_file_is_refused_at_that_line():
    Path("v.xosc").write_text(
        '<OpenSCENARIO><FileHeader revMajor="1" revMinor="1"/><ParameterValueDistribution>\n'
        '<ScenarioFile filepath=""/></ParameterValueDistribution></OpenSCENARIO>'
    )
    with pytest.raises(InputError, match=r"^v.xosc:2: <ScenarioFile>: .*Is a directory"):
        load_scene("v.xosc")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (None, "carla-aeb: r.json: cannot be read: No such file or directory\n"),
        ({"format": 1, "aim": "falsify", "runs": 4}, "r.json: is a search's result"),
        ({"format": 1, "old": "a", "counts": {}, "runs": []}, "r.json: is a comparison's result"),
    ],
)
def test_compare_says_what_it_was_given_in_place_of_results(document, message, capsys):
    if document:
        Path("r.json").write_text(json.dumps(document))
    assert message in refusal(capsys, "compare", "r.json", "r.json")


def test_a_later_releases_campaign_is_not_resumed_and_stays(capsys):
    Path("s.yaml").write_text(SCENE)
    Path("out/runs").mkdir(parents=True)
    stored = [Path("out/runs", name) for name in ("campaign-inputs.json", "00000-s-seed-0.json")]
    for path in stored:
        path.write_text('{"format": 2}')
    assert main(["campaign", "s.yaml", "--resume", "--out", "out"]) == 2
    assert "campaign-inputs.json: has format 2, and this release reads 1" in capsys.readouterr().err
    assert [path.read_text() for path in stored] == ['{"format": 2}'] * 2


@pytest.mark.parametrize(("major", "minor", "is_later"), [(1, 8, False), (1, 10, True), (2, 0, True)])
def test_a_later_opendrive_is_read_with_a_warning(major, minor, is_later):
    roads = find_map("track").read_text().partition("<road ")[2]
    road_map = Map("m", f'<OpenDRIVE><header revMajor="{major}" revMinor="{minor}"/><road {roads}')
    assert [f"new in {major}.{minor}" in warning for warning in road_map.warnings] == [True] * is_later


@pytest.mark.parametrize("given", ["bag", "bag/bag.mcap"])
def test_a_later_releases_bag_is_refused(given, repository, capsys):
    metadata = shutil.copytree(repository / "test/project/released/0.1.0/bag", Path("bag")) / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("_format: '1'", "_format: '2'"))
    assert "reads its own bags up to format 1, not 2" in refusal(capsys, "replay", given)


def test_an_emoji_in_json_is_one_character():
    Path("s.json").write_text(json.dumps({"format": 1, "title": "\N{AUTOMOBILE}"}))
    assert load_scene("s.json").title == "\N{AUTOMOBILE}"


def test_a_negative_speed_limit_is_none():
    text = find_map("bends").read_text().replace('<speed max="', '<speed max="-')
    assert {waypoint.speed_limit for waypoint in Map("m", text).generate_waypoints(200)} == {None}


def test_a_policys_event_is_no_formula_in_the_trace():
    write_csv([Sample(0.0, "cruise", None, 1.0, -2.0, 0.0, 0.0, '=SUM(1,"2")')], Path("trace.csv"))
    [row] = csv.DictReader(Path("trace.csv").read_text().splitlines())
    assert (row["event"], row["closing_mps"]) == ('\'=SUM(1,"2")', "-2.0")


def test_any_title_is_plotted_without_a_warning(recwarn):
    write_plot([], AEBParams(), "行人 $x_{$ caf\udce9.yaml", Path("plot.png"), "predictive")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert not [str(each.message) for each in recwarn if "Glyph" in str(each.message)]
