"""The benchmark runs, and Embree sees what the lidar's bytes say. No time is judged here."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("embreex")


def benchmark(repository, *arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=repository, text=True, capture_output=True, timeout=600)


def test_embree_agrees_with_the_lidar_in_town(repository, tmp_path):
    report = tmp_path / "figures.json"
    run = benchmark(repository, "lidar-all-points", "--map", "town", "--rounds", "1", "--json", report)
    assert run.returncode == 0, run.stdout + run.stderr
    (figure,) = json.loads(report.read_text())["figures"]
    assert figure["compared"] == 8 * 64 * 1016
    assert figure["differing"] <= 1e-4 * figure["compared"]


def test_embree_agrees_with_the_depth_camera_in_town(repository):
    run = benchmark(repository, "depth", "--map", "town", "--rounds", "1")
    assert run.returncode == 0, run.stdout + run.stderr
    assert f" of {8 * 800 * 600:,}" in run.stdout


def test_a_misspelt_figure_gets_the_nearest_name(repository):
    run = benchmark(repository, "lidr")
    assert (run.returncode, run.stderr) == (2, "benchmarks: no figure 'lidr'; did you mean 'lidar'?\n")
