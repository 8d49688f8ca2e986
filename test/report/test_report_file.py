"""The file, with no browser."""

import tracemalloc

import pytest

from carla_aeb_braking.evaluation.report import write_report
from carla_sensor_sim.inputs.errors import InputError


def runs(count):
    return ({"name": f"run-{number}", "verdict": "pass"} for number in range(count))


def test_the_same_runs_give_the_same_bytes_whatever_they_took(tmp_path):
    for name, wall_time_s in (("a", 1.0), ("b", 2.0)):
        write_report(
            (run | {"wall_time_s": wall_time_s} for run in runs(3)), lambda run: None, tmp_path / name
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "3 passed, 0 failed" in (tmp_path / "a").read_text("utf-8")


def test_memory_does_not_grow_with_the_runs(tmp_path):
    def peak(count):
        tracemalloc.start()
        try:
            write_report(runs(count), lambda run: run["name"] * 1000, tmp_path / "report.html")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(100) + 500_000 > peak(1000)
    assert (tmp_path / "report.html").stat().st_size > 6_000_000


def test_an_interruption_leaves_the_earlier_report(tmp_path):
    def interrupt(run):
        raise KeyboardInterrupt

    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_report(runs(1), interrupt, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone/report\.html: cannot be written: No such file"):
        write_report(runs(1), lambda run: None, tmp_path / "gone" / "report.html")
