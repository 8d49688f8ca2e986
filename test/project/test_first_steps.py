"""What a new user meets first, where no example of the manual runs it."""

import importlib
import re
import subprocess
import sys
from runpy import run_path

import pytest

from carla_aeb_braking.commands.live import Progress
from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.ros.description import EXECUTABLES
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.inputs.errors import InputError


def test_a_node_without_ros_says_what_is_missing(repository, tmp_path):
    command = [sys.executable, "-S", "-m", EXECUTABLES, "simulation_node"]  # -S hides all that pip installed.
    node = subprocess.run(
        command, cwd=tmp_path, env={"PYTHONPATH": str(repository)}, capture_output=True, text=True
    )
    assert node.returncode == 2
    assert node.stderr == "No module named 'rclpy'. `carla-aeb doctor` says how to get it.\n"


def test_the_sdist_holds_what_the_readme_links_to(repository):
    linked = set(re.findall(r"\]\((?!https:)([^)/#]+)", (repository / "README.md").read_text("utf-8")))
    assert "LICENSE" in linked
    assert linked <= set((repository / "MANIFEST.in").read_text("utf-8").split())


def test_the_first_run_prints_the_table_that_its_tutorial_shows(repository, capsys):
    page = (repository / "docs/tutorials/first-run.md").read_text("utf-8")
    shown = re.findall(r"^ +\d+\.\d\d s .*", page, re.M)
    options, progress = RunOptions(duration=10.5), Progress()
    for row in play(options.stage(), options.parameters()):
        progress.show(row, options.parameters().valid_max)
    assert shown
    assert [line for line in capsys.readouterr().out.splitlines() if line in shown] == shown


def test_an_open_quotation_in_a_launch_argument_is_named(repository):
    launch = pytest.importorskip("launch")
    pytest.importorskip("launch_ros")
    *arguments, nodes = run_path(str(repository / "launch/main.launch.py"))[
        "generate_launch_description"
    ]().entities
    context = launch.LaunchContext()
    context.launch_configurations.update({each.name: "" for each in arguments}, set='hold_s="1')
    with pytest.raises(InputError, match='launch argument: set: no closing quotation in hold_s="1'):
        nodes.execute(context)


@pytest.mark.parametrize(
    ("package", "name"), [("carla_aeb_braking", "carla-aeb"), ("carla_sensor_sim", "carla-sim")]
)
def test_each_command_gives_the_version_of_the_package(repository, capsys, package, name):
    version = re.search("<version>(.*)</version>", (repository / "package.xml").read_text("utf-8"))[1]
    with pytest.raises(SystemExit, match="0"):
        importlib.import_module(f"{package}.cli").main(["--version"])
    assert capsys.readouterr().out == f"{name} {version}\n"
