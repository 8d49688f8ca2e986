"""The benchmark runs, and Embree sees what the lidar's bytes say. No time is judged here."""

import json
import subprocess
import sys

import pytest

from carla_sensor_sim import Map, load_map

pytestmark = pytest.mark.needs("embreex")


@pytest.fixture
def benchmark(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository)
    from benchmarks.__main__ import main

    return lambda *arguments: main(list(map(str, arguments)))


def test_embree_agrees_with_the_lidar_in_town(benchmark, tmp_path):
    report = tmp_path / "figures.json"
    assert benchmark("lidar-all-points", "--map", "town", "--rounds", "1", "--json", report) == 0
    (figure,) = json.loads(report.read_text())["figures"]
    assert figure["compared"] == 8 * 64 * 1016
    assert figure["differing"] <= 1e-4 * figure["compared"]


def test_embree_agrees_with_the_depth_camera_in_town(benchmark, capsys):
    assert benchmark("depth", "--map", "town", "--rounds", "1") == 0
    assert f" of {8 * 800 * 600:,}" in capsys.readouterr().out


@pytest.mark.needs("rclpy")
def test_the_nodes_figure_finds_the_same_ticks_as_one_process(repository):
    command = [sys.executable, "-m", "benchmarks", "nodes", "--map", "straight", "--rounds", "1"]
    run = subprocess.run(command, cwd=repository, text=True, capture_output=True, timeout=600)
    assert run.returncode == 0 and "0 of 200" in run.stdout, run.stderr


def test_the_command_gives_a_misspelt_figure_the_nearest_name(repository):
    command = [sys.executable, "-m", "benchmarks", "lidr"]
    run = subprocess.run(command, cwd=repository, text=True, capture_output=True, timeout=600)
    assert (run.returncode, run.stderr) == (2, "benchmarks: no figure 'lidr'; did you mean 'lidar'?\n")


def test_embree_agrees_with_the_lidar_all_through_the_default_loop(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository)
    from benchmarks.figures.aeb_loop import FIGURES
    from benchmarks.timing import measure

    result = measure(FIGURES[1], load_map("straight"), rounds=1)
    assert result.compared > 8 * 4000
    assert result.agrees


def test_a_tiled_map_has_every_road_and_signal_again_out_of_sight(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository)
    from benchmarks.tiled_map import tiled

    town = load_map("town")
    twice = Map("twice", tiled(town, 2))
    assert len(twice.get_topology()) == 2 * len(town.get_topology())
    assert len(twice.get_all_landmarks()) == 2 * len(town.get_all_landmarks())
    far = [point for point in twice.get_spawn_points() if point.location.length() > 1000]
    assert len(far) == len(town.get_spawn_points())
