"""The kernel cache, seen from real processes."""

import os
import subprocess
import sys

import pytest

CALLEE = """
from carla_sensor_sim.rays.compiling import kernel

@kernel(inner=True)
def scaled(value):
    return value * {factor}
"""
CALLER = """
import sys
from callee import scaled
from constants import OFFSET
from carla_sensor_sim.rays.compiling import kernel

@kernel
def answer(value):
    return scaled(value) + OFFSET

print(*(answer(eval(argument)) for argument in sys.argv[1:]))
"""


@pytest.fixture
def install(tmp_path):
    folder = tmp_path / "install"
    folder.mkdir()
    (folder / "callee.py").write_text(CALLEE.format(factor=2))
    (folder / "constants.py").write_text("OFFSET = 1")
    (folder / "caller.py").write_text(CALLER)
    return folder


@pytest.fixture
def start(install, tmp_path, repository):
    def start(*arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment["PYTHONPATH"] = os.pathsep.join([str(repository), *sys.path])
        environment["HOME"] = environment["XDG_CACHE_HOME"] = str(tmp_path / "home")
        command = [sys.executable, "-B", install / "caller.py", *arguments]
        return subprocess.Popen(command, env=environment, text=True, stdout=-1, stderr=subprocess.PIPE)

    return start


def outcome(process):
    """What it printed, and how often it said that it was compiling."""
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output.strip(), errors.count("Compiling")


def test_a_change_in_another_file_compiles_the_caller_again(install, start):
    assert outcome(start("10", "0.5")) == ("21 2.0", 1)
    (install / "callee.py").write_text(CALLEE.format(factor=3))
    assert outcome(start("10")) == ("31", 1)
    (install / "constants.py").write_text("OFFSET = 2")
    assert outcome(start("10")) == ("32", 1)


def test_processes_that_start_together_leave_a_whole_cache(start):
    processes = [start(argument) for argument in ("10", "0.5", "2j")]
    assert [outcome(process)[0] for process in processes] == ["21", "2.0", "(1+4j)"]
    assert outcome(start("10", "0.5", "2j")) == ("21 2.0 (1+4j)", 0)


def test_a_read_only_install_caches_in_the_home_folder_and_mends_a_cut_file(install, start, tmp_path):
    (install / "__pycache__").touch()  # Unlike permissions, a file in the way stops root too.
    assert outcome(start("10")) == ("21", 1)
    (cached,) = (tmp_path / "home").rglob("*.nbc")
    cached.write_bytes(cached.read_bytes()[:500])
    assert outcome(start("10")) == ("21", 1)
    assert outcome(start("10")) == ("21", 0)


def test_with_nowhere_to_write_it_runs_and_says_what_to_set(install, start, tmp_path):
    (install / "__pycache__").touch()
    (tmp_path / "home").touch()
    output, errors = start("10").communicate(timeout=300)
    assert output == "21\n"
    assert "set NUMBA_CACHE_DIR" in errors
