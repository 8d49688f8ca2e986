import csv
import json
import os

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.ros.description import describe_nodes
from carla_aeb_braking.run_options import LaunchOptions

COLUMNS = ["t", "state", "distance_m", "speed_mps", "closing_mps", "throttle", "brake", "event"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_csv(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_run_writes_a_summary_that_reproduces_it(tmp_path):
    assert main(["run", "--seed", "7", "--gap", "40", "--out", "first"]) == 0
    summary = json.loads((tmp_path / "first/summary.json").read_text())
    assert (summary["format"], summary["collision"], summary["impact_speed_kph"]) == (1, False, 0)
    assert summary["states"] == ["cruise", "warning", "braking", "recover", "cruise"]
    assert 0 < summary["warning_time_s"] < summary["brake_time_s"]
    rows = read_csv(tmp_path / "first/trace.csv")
    assert list(rows[0]) == [*COLUMNS, "true_gap_m"]
    assert float(rows[0]["true_gap_m"]) == pytest.approx(40 - (4.792 + 4.181) / 2, abs=0.01)
    assert min(float(row["true_gap_m"]) for row in rows) == pytest.approx(summary["min_gap_m"], abs=0.01)
    assert (tmp_path / "first/plot.png").read_bytes().startswith(b"\x89PNG")

    settings = summary["settings"]
    (tmp_path / "parameters.yaml").write_text(json.dumps(settings["parameters"]))
    again = [
        f"--{name.replace('_', '-')}={settings[name]}"
        for name in ("scenario", "town", "gap", "vehicle_preset")
    ]
    command = ["run", *again, f"--seed={summary['seed']}", "--params-file=parameters.yaml", "--out=second"]
    assert main(command) == 0
    assert (tmp_path / "second/trace.csv").read_bytes() == (tmp_path / "first/trace.csv").read_bytes()


def piped(text):
    """A file that can be read only once, as the shell's ``<(...)`` gives."""
    reading, writing = os.pipe()
    os.write(writing, text.encode())
    os.close(writing)
    return os.fdopen(reading)


@pytest.mark.parametrize("command", ["run", "describe_nodes"])
def test_the_scene_and_the_parameters_are_read_once(command):
    with piped("{format: 1, duration_s: 0.1, scenery: false}") as scene, piped("warn_enter: 17") as tuned:
        scene_file, params_file = f"/dev/fd/{scene.fileno()}", f"/dev/fd/{tuned.fileno()}"
        if command == "run":
            assert main(["run", scene_file, "--params-file", params_file]) == 0
        else:
            options = LaunchOptions(scenario=scene_file, params_file=params_file)
            assert (
                describe_nodes(options)[1].parameters["warn_enter"] == options.parameters().warn_enter == 17
            )


def test_a_collision_exits_with_1(tmp_path, capsys):
    assert main(["run", "--start-armed", "false", "--gap", "15"]) == 1
    summary = json.loads((tmp_path / "artifacts/summary.json").read_text())
    assert (summary["collision"], summary["min_gap_m"], summary["brake_time_s"]) == (True, 0, None)
    assert capsys.readouterr().out.startswith("FAIL: hit parked car at ")


def test_the_offline_demo_gives_the_reference_curve(tmp_path, capsys):
    assert main(["demo"]) == 0
    rows = read_csv(tmp_path / "artifacts/aeb_offline_data.csv")
    assert (list(rows[0]), len(rows)) == (COLUMNS, 247)
    assert [(row["t"], row["event"]) for row in rows if row["event"]] == [
        ("5.95", "warn"),
        ("8.3", "brake"),
        ("9.9", "recover"),
    ]
    assert "smallest gap 6.63 m" in capsys.readouterr().out


def test_the_live_demo_takes_a_gap(tmp_path):
    assert main(["demo", "--live", "--gap", "30", "--duration", "0.5"]) == 0
    assert float(read_csv(tmp_path / "artifacts/aeb_live_data.csv")[0]["true_gap_m"]) == pytest.approx(
        25.51, abs=0.01
    )
    assert (tmp_path / "artifacts/aeb_live_curve.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "defualt"], "did you mean 'default'?"),
        (["run", "missing.yaml"], "missing.yaml: cannot be read"),
        (["run", "--seed", "-1"], "--seed: must be at least 0"),
        (["run", "--duration", "nan"], "--duration: expected a finite number"),
        (["run", "--town", "nowhere"], "nowhere"),
        (["run", "--out", "taken"], "taken: cannot be the output folder"),
        (["live", "--namespace", "two words"], "--namespace: must be letters"),
        (["demo", "--town", "town"], "--town needs --live"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, capsys, arguments, message):
    (tmp_path / "taken").touch()
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
