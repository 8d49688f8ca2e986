"""A file that gives its ego no speed, and flags that do not apply to what is played."""

import json
import shlex
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main

QUICK = ("--policy", "none", "--out", "out")
SCENE = "format: 1\nscenery: false\nduration_s: 0.5\nego: {speed_kph: 10, driver: true}\n"


@pytest.fixture(autouse=True)
def in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scenario(x):
    """A car stands with its tail 16 m from the ego's nose."""

    def text(ego_actions="", acts=""):
        ego = x.tag("Private", x.teleport(x.lane(-3, 20)) + ego_actions, entityRef="Ego")
        return x.scenario(acts, ego + x.start("Other", x.lane(-3, 40)), stop=x.after(2))

    return text


def controller(x):
    inside = x.tag("Controller", x.tag("Properties"), name="driver")
    return x.tag("PrivateAction/ControllerAction/AssignControllerAction", inside)


def summary():
    return json.loads(Path("out/summary.json").read_text())


def runs():
    return json.loads(Path("out/results.json").read_text())["runs"]


@pytest.mark.parametrize(
    "kind", ["nothing", "a controller", "a controller from a stand", "a speed that never comes"]
)
def test_an_ego_that_is_given_no_speed_is_no_pass_until_it_gets_one(x, write, scenario, capsys, kind):
    text = {
        "nothing": scenario(),
        "a controller": scenario(controller(x)),
        "a controller from a stand": scenario(x.speed(0) + controller(x)),
        "a speed that never comes": scenario(x.speed(0), x.act(x.event(x.speed(5), x.after(9)), "Ego")),
    }[kind]
    write(text)
    assert main(["run", "mine.xosc", *QUICK]) == 2
    assert "--ego-speed" in capsys.readouterr().out and summary()["verdict"] == "error"
    assert main(["run", "mine.xosc", "--ego-speed", "54", *QUICK]) == 1
    assert summary()["impact_speed_kph"] == pytest.approx(54, abs=0.1)
    assert summary()["duration_s"] == pytest.approx(16 / 15, abs=0.05)
    assert summary()["settings"]["ego_speed"] == 54
    assert ("changes the speed that --ego-speed gives" in capsys.readouterr().err) == ("never comes" in kind)


def test_an_ego_that_is_told_to_stand_may(x, write, scenario):
    write(scenario(x.speed(0)))
    assert main(["run", "mine.xosc", *QUICK]) == 0
    write(scenario(controller(x)))
    assert main(["run", "mine.xosc", "--ego-speed", "0", *QUICK]) == 0


@pytest.mark.usefixtures("played_here")
def test_the_speed_replaces_that_of_any_scene_in_a_campaign(x, write, scenario):
    write(scenario(x.speed(5)), "mine.xml")
    write(SCENE + "actors: [{name: car, gap_m: 5}]\n", "scene.yaml")
    chosen = ["mine.xml", "scene.yaml", "--ego", "Ego", "--ego-speed", "54"]
    assert main(["campaign", *chosen, "--jobs", "1", *QUICK]) == 1
    for run in runs():
        assert (run["speed_kph"], run["impact_speed_kph"]) == (54, pytest.approx(54, abs=0.1))
        repeat = [
            word for word in shlex.split(run["repeat"])[1:] if not word.startswith(("--overwrite", "--out"))
        ]
        assert "--ego-speed=54.0" in repeat and main([*repeat, "--list"]) == 0


def test_a_file_named_xml_plays_alone_and_in_a_folder(x, write, scenario, capsys):
    write(scenario(x.speed(15)), "files/mine.XML")
    write("<package/>", "files/package.xml")
    assert main(["run", "files/mine.XML", *QUICK]) == 1
    capsys.readouterr()
    assert main(["campaign", "files", "--policy", "none", "--list"]) == 0
    assert capsys.readouterr().out == "files/mine/none/seed-0\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run scene.yaml --ego Ego", "ego is for an OpenSCENARIO file"),
        ("run scene.yaml --case one", "no case or family matches 'one'"),
        ("run mine.xosc --gap 20", "gap is for YAML scenes"),
        ("run scene.yaml --town=", "--town"),
        ("run scene.yaml --ego-speed 301", "--ego-speed: must be at most 300"),
        ("campaign scene.yaml --ego Ego", "--ego: is for OpenSCENARIO files"),
        ("campaign r152 --ego Ego", "--ego: is for OpenSCENARIO files"),
        ("campaign r152 mine.xosc --case bicycle --ego Ego", "--ego: is for OpenSCENARIO files"),
        ("campaign r152 --ego-speed 30", "--ego-speed: r152/stationary_car-10kph is laid out for 10 km/h"),
        ("campaign r152 --rig=", "--rig"),
        ("campaign r152 --timeout 20", "--timeout: is for a policy or a node of your own"),
        ("campaign r152 --policy ros --jobs 2", "--jobs: needs --ros-command with --policy ros"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(write, scenario, capsys, words, cause):
    write(SCENE, "scene.yaml")
    write(scenario())
    assert main([*words.split(), "--out", "out"]) == 2
    assert cause in capsys.readouterr().err and not Path("out").exists()


@pytest.mark.usefixtures("played_here")
def test_a_campaign_tells_of_actors_that_drive_through_each_other(write, capsys):
    write(SCENE + "actors: [{name: a, ahead_m: 40, speed_kph: 90}, {name: b, ahead_m: 50}]\n", "scene.yaml")
    assert main(["campaign", "scene.yaml", "--jobs", "1", *QUICK]) == 0
    (warning,) = runs()[0]["warnings"]
    assert warning.startswith("'a' and 'b' drive through each other") and warning in capsys.readouterr().out
    for name in ("results.csv", "junit.xml", "report.html"):
        assert warning in Path("out", name).read_text("utf-8")
