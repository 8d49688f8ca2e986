"""The one rule for an output folder: no lost file, and no old result that looks like a new one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure

from carla_aeb_braking.cli import main
from carla_sensor_sim.cli import main as carla_sim
from carla_sensor_sim.command_line.output import locked

pytestmark = [pytest.mark.needs("mcap", "rosbags"), pytest.mark.usefixtures("played_here")]

RELEASE = Path(__file__).parents[1] / "project/released/0.1.0"
SCENE = "{format: 1, duration_s: 0.3, scenery: false}"
COMMANDS = {
    "run": ["run", "scene.yaml", "--policy=hysteresis"],
    "demo": ["demo"],
    "live demo": ["demo", "--live", "--duration=0.2"],
    "replay": ["replay", str(RELEASE / "bag"), "--policy=hysteresis"],
    "campaign": ["campaign", "scene.yaml", "--policy=none", "--overwrite"],
}
NAMES = {
    "run": ["actors.csv", "plot.png", "summary.json", "trace.csv"],
    "demo": ["aeb_offline_curve.png", "aeb_offline_data.csv"],
    "live demo": ["aeb_live_curve.png", "aeb_live_data.csv", "summary.json"],
    "replay": ["plot.png", "report.html", "summary.json", "trace.csv"],
    "campaign": ["junit.xml", "report.html", "results.csv", "results.json"],
}
VARIATION = """<OpenSCENARIO><FileHeader revMajor="1" revMinor="2"/><ParameterValueDistribution>
<ScenarioFile filepath="plain.xosc"/><Deterministic>
<DeterministicSingleParameterDistribution parameterName="n">
<DistributionRange stepWidth="1"><Range lowerLimit="1" upperLimit="{}"/></DistributionRange>
</DeterministicSingleParameterDistribution></Deterministic></ParameterValueDistribution></OpenSCENARIO>"""


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir()) if path.is_file()}


def superseded(files):
    return {f"{name}.superseded": data for name, data in files.items()}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A folder for each command, with its results."""
    folder = tmp_path_factory.mktemp("written")
    (folder / "scene.yaml").write_text(SCENE)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, command in COMMANDS.items():
            assert main([*command, "--out", name]) == 0
            assert list(contents(name)) == NAMES[name]
    return folder


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scene.yaml").write_text(SCENE)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_refused_command_sets_old_results_aside_and_the_next_replaces_them(written, name):
    out = shutil.copytree(written / name, "out")
    assert main([*COMMANDS[name], "--out", out, "--params-file=absent.yaml"]) == 2
    assert contents(out) == superseded(contents(written / name))
    Path("out/notes.txt").write_text("mine")
    for _ in range(2):
        assert main([*COMMANDS[name], "--out", out]) == 0
        assert list(contents(out)) == sorted([*NAMES[name], "notes.txt"])


@pytest.mark.parametrize("mistake", [["--sed", "3"], ["--seed"], ["--policy=a", "--policy=b"]])
def test_a_command_line_that_cannot_be_parsed_is_a_refused_run(written, mistake):
    out = shutil.copytree(written / "run", "artifacts")
    with pytest.raises(SystemExit, match="0"):
        main(["run", "--help"])
    assert contents(out) == contents(written / "run")
    with pytest.raises(SystemExit, match="2"):
        main(["run", *mistake])
    assert contents(out) == superseded(contents(written / "run"))


def test_a_run_that_is_killed_leaves_no_pass(written, repository):
    out = shutil.copytree(written / "run", "out")
    Path("dies.py").write_text("import os\nos.kill(os.getpid(), 9)\n")
    command = [sys.executable, "-m", "carla_aeb_braking", "run", "--policy=dies:Policy", "--out=out"]
    assert subprocess.run(command, env=os.environ | {"PYTHONPATH": str(repository)}).returncode == -9
    assert contents(out) == superseded(contents(written / "run"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("run", "replay"),
        ("live demo", "replay"),
        ("campaign", "replay"),
        ("replay", "run"),
        ("replay", "live demo"),
        ("replay", "campaign"),
    ],
)
def test_another_commands_results_are_not_touched(written, capsys, first, second):
    out = shutil.copytree(written / first, "out")
    assert main([*COMMANDS[second], "--out", out]) == 2
    assert "so it stays" in capsys.readouterr().err
    assert contents(out) == contents(written / first)


def test_commands_whose_names_differ_share_a_folder(written):
    out = shutil.copytree(written / "campaign", "out")
    assert main([*COMMANDS["demo"], "--out", out]) == main([*COMMANDS["run"], "--out", out]) == 0
    assert contents(out).items() >= (contents(written / "campaign") | contents(written / "demo")).items()


@pytest.mark.parametrize(("name", "file"), [(name, file) for name in NAMES for file in NAMES[name]])
def test_a_users_file_under_a_results_name_stays(capsys, name, file):
    if file.endswith(".png"):
        Figure().savefig(file)
    else:
        Path(file).write_text('{"format": 1, "mine": true}')
    before = contents(".")
    assert main([*COMMANDS[name], "--out", "."]) == 2
    assert f"{file}: is not a result of" in capsys.readouterr().err
    assert contents(".") == before


def test_no_file_of_an_earlier_run_outlives_it():
    assert main(["demo", "--live", "--gap=32", "--duration=6", "--out=out"]) == 0
    shutil.copy("out/aeb_live_brake.png", "out/brake.png")  # As `live` names the same picture.
    assert main([*COMMANDS["run"], "--out=out"]) == 0
    assert list(contents("out")) == NAMES["run"]
    Figure().savefig("out/brake.png")
    assert main([*COMMANDS["run"], "--out=out"]) == 0
    assert list(contents("out")) == sorted(["brake.png", *NAMES["run"]])


def test_the_folders_of_a_variations_runs_go_with_it(written, repository):
    scenario = (repository / "examples/cut_in.xosc").read_text()
    declared = '<ParameterDeclarations><ParameterDeclaration name="n" parameterType="double" value="0"/>'
    Path("plain.xosc").write_text(scenario.replace("<ParameterDeclarations>", declared, 1))
    own = shutil.copytree(written / "run", "out/my own run")

    def summaries_after(count, status):
        Path("varied.xosc").write_text(VARIATION.format(count))
        assert main(["run", "varied.xosc", "--policy=none", "--duration=0.1", "--out=out"]) == status
        return [path.parent.name for path in sorted(Path("out").rglob("summary.json"))]

    assert summaries_after(3, 0) == ["my own run", "varied-n_1", "varied-n_2", "varied-n_3"]
    assert summaries_after("many", 2) == ["my own run"]
    assert summaries_after(2, 0) == ["my own run", "varied-n_1", "varied-n_2"]
    assert len(list(Path("out").iterdir())) == 3
    assert contents(own) == contents(written / "run")


def test_one_command_writes_to_a_folder_at_a_time(written, capsys):
    out = shutil.copytree(written / "run", "out")
    with locked(Path(out)):
        assert main([*COMMANDS["run"], "--out", out]) == 2
    assert "another command is writing here now" in capsys.readouterr().err
    assert contents(out) == contents(written / "run")


def test_the_first_releases_results_are_replaced():
    for name in ("summary.json", "trace.csv", "results.json"):
        shutil.copy(RELEASE / name, name)
    assert main([*COMMANDS["run"], "--out=."]) == main([*COMMANDS["campaign"], "--out=."]) == 0
    assert json.loads(Path("summary.json").read_text())["duration_s"] == 0.3
    assert json.loads(Path("results.json").read_text())["runs"][0]["policy"] == "none"


@pytest.mark.parametrize("name", ["map.png", "map.svg", "map.pdf"])
def test_a_map_replaces_only_a_map(name):
    with matplotlib.rc_context({"savefig.dpi": 50, "savefig.bbox": "tight"}):
        assert [carla_sim(["maps", "straight", "--out", name]) for _ in range(2)] == [0, 0]
    Figure().savefig(name)
    before = contents(".")
    assert carla_sim(["maps", "straight", "--out", name]) == 2
    assert contents(".") == before


@pytest.fixture(params=["carla-sim", "carla-aeb"])
def record(request):
    if request.param == "carla-sim":
        return lambda: carla_sim(["record", "scene.yaml", "--out=bag", "--overwrite"])
    return lambda: main([*COMMANDS["run"], "--record=bag", "--overwrite"])


def test_overwriting_a_bag_deletes_no_other_recording(record, capsys):
    shutil.copytree(RELEASE / "bag", "bag")
    for other in ("other.mcap", "other.db3", "bag_0.mcap", "bag.db3", "notes.txt"):
        shutil.copy("bag/bag.mcap", f"bag/{other}")
        before = contents("bag")
        assert record() == 2
        assert f"bag/{other}: is not part of" in capsys.readouterr().err
        assert contents("bag") == before
        Path("bag", other).unlink()
    assert record() == 0
    assert contents("bag")["bag.mcap"] != before["bag.mcap"]


@pytest.mark.parametrize("has_metadata", [True, False])
def test_another_recorders_bag_stays(record, has_metadata):
    shutil.copytree(RELEASE / "bag", "bag")
    metadata = Path("bag/metadata.yaml")
    metadata.write_text(metadata.read_text().replace("carla_sensor_sim_format", "vehicle"))
    if not has_metadata:
        metadata.unlink()
    before = contents("bag")
    assert record() == 2
    assert contents("bag") == before


def test_a_bag_is_replaced_once_its_recorder_is_gone_and_not_before(record):
    from carla_sensor_sim.bags.writing.writer import BagWriter

    writer = BagWriter(Path("bag"), [])
    assert record() == 2
    shutil.copytree("bag", "unclosed")
    writer.close()
    shutil.rmtree("bag")
    Path("unclosed").rename("bag")
    assert record() == 0
    assert list(contents("bag")) == ["bag.mcap", "metadata.yaml"]
