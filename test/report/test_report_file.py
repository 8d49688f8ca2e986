"""The file, with no browser."""

import tracemalloc

import pytest
from matplotlib.figure import Figure

from carla_aeb_braking.aeb_core import AEBParams
from carla_aeb_braking.evaluation.curves import Sample, write_plot
from carla_aeb_braking.evaluation.report import read_playbacks, write_report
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


def test_the_replays_can_be_read_back_from_a_page(tmp_path):
    path, name = tmp_path / "report.html", '</script>\n{"Straße\u2028'
    assert read_playbacks(path) == {}
    played = [{"name": name, "verdict": "pass"}, {"name": "broken", "verdict": "error"}]
    write_report(played, lambda run: "1:abc" if run["name"] == name else None, path, title=name)
    assert read_playbacks(path) == {name: "1:abc"}
    path.write_bytes(b"\xff\xfe no page")
    assert read_playbacks(path) == {}


def test_the_plot_gives_speeds_as_the_page_does(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    samples = [Sample(time, "cruise", 5.0, speed, 5.0, 0, 0, None) for time, speed in enumerate([10, -1])]
    write_plot(samples, AEBParams(), "", tmp_path / "plot.png", "mine", collision=True)
    speeds = figures[0].axes[1]
    ego, closing = (line.get_ydata().tolist() for line in speeds.lines)
    assert (speeds.get_ylabel(), closing) == ("Speed (km/h)", pytest.approx([18, 18]))
    assert ego == pytest.approx([36, float("nan")], nan_ok=True)
