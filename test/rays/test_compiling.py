"""The kernel cache, seen from real processes."""

import json
import os
import pkgutil
import subprocess
import sys

import pytest

from carla_aeb_braking.perception.fusion.warm_up import warm_up
from carla_sensor_sim.rays import first_compile
from carla_sensor_sim.rays.kernel_list import called_with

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
    def start(*arguments, **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment["PYTHONPATH"] = os.pathsep.join([str(repository), *sys.path])
        environment["HOME"] = environment["XDG_CACHE_HOME"] = str(tmp_path / "home")
        command = [sys.executable, "-B", install / "caller.py", *arguments]
        return subprocess.Popen(
            command, env=environment | variables, text=True, stdout=-1, stderr=subprocess.PIPE
        )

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


LISTED = """
from carla_sensor_sim.rays.compiling import kernel

@kernel
def first(value):
    return value + 1

@kernel
def second(values):
    return values[0] * 2

@kernel
def of_another_run(value):
    return value
"""
# A worker holds the lock of its core until it has been idle for a while, which is cut short here.
WAITING_CALLER = """
import fcntl, numpy
from carla_sensor_sim.rays import first_compile
from carla_sensor_sim.rays.compiling import lock_folder
from listed import kernels

first_compile._WORKER = first_compile._WORKER.replace("w.work", "w._IDLE_S = 0; w.work")
first = kernels.first(1)
with open(f"{lock_folder()}/core-1.lock", "ab") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
print(first, kernels.second(numpy.ones(1)), kernels.of_another_run(3))
print(*(len(each.stats.cache_hits) for each in (kernels.second, kernels.of_another_run)))
"""


@pytest.mark.parametrize(("cores", "loaded"), [("2", 1), ("1", 0)])
def test_another_core_compiles_what_the_same_runs_call_and_passes_over_stale_rows(
    install, start, tmp_path, cores, loaded
):
    (package := install / "listed").mkdir()
    (package / "kernels.py").write_text(LISTED)
    rows = [
        ["listed.kernels:first", ["one", "two"], ["int64"]],
        ["listed.kernels:second", ["one", "two"], [["array", "float64", 1, "C"]]],
        ["listed.kernels:second", ["one", "two"], ["int64"]],
        ["listed.kernels:deleted", ["one", "two"], ["int64"]],
        ["listed.kernels:of_another_run", ["two"], ["int64"]],
    ]
    (package / "kernels.json").write_text(json.dumps(rows))
    (install / "caller.py").write_text(WAITING_CALLER)
    process = start(NUMBA_NUM_THREADS=cores, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert outcome(process) == (f"2 2.0 3\n{loaded} 0", 1)


def test_of_processes_that_start_together_only_one_compiles_a_kernel(install, start):
    (install / "caller.py").write_text(f"{CALLER}\nprint(len(answer.stats.cache_misses))")
    processes = [start("10") for _ in range(3)]
    assert sorted(outcome(process)[0] for process in processes) == ["21\n0", "21\n0", "21\n1"]


def test_a_lock_that_is_never_released_only_delays_the_others(install, start):
    stuck = """
import fcntl
from carla_sensor_sim.rays import compiling, first_compile
first_compile._PATIENCE_S = 0.1
lock = open(f"{compiling.lock_folder()}/__main__.answer.lock", "ab")
fcntl.flock(lock, fcntl.LOCK_EX)
assert not first_compile.claim("__main__:answer", compiling.lock_folder())
"""
    (install / "caller.py").write_text(stuck + CALLER)
    assert outcome(start("10", NUMBA_CACHE_DIR=str(install / "cache"))) == ("21", 1)


@pytest.mark.parametrize(
    ("cpu", "memory", "processes"),
    [("max 100000", "max", 8), ("250000 100000", "max", 2), ("max 100000", "2000000000", 3)],
)
def test_a_containers_limits_bound_the_processes(monkeypatch, tmp_path, cpu, memory, processes):
    (tmp_path / "cpu.max").write_text(f"{cpu}\n")
    (tmp_path / "memory.max").write_text(f"{memory}\n")
    monkeypatch.setattr(first_compile, "_CONTROL_GROUP", tmp_path)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 64)
    assert first_compile._most_processes() == processes


def test_the_kernel_lists_are_current(repository, tmp_path):
    command = [sys.executable, "scripts/make_kernel_lists.py", tmp_path]
    subprocess.run(command, cwd=repository, check=True)
    written = {path.relative_to(tmp_path): path.read_text() for path in tmp_path.glob("*/*")}
    assert len(written) == 2
    stale = [name for name, text in written.items() if text != (repository / name).read_text()]
    assert not stale, "run `python scripts/make_kernel_lists.py`"


def test_a_listed_signature_is_the_one_that_numba_finds_in_a_real_call():
    warm_up()
    listed = called_with("carla_aeb_braking.perception.fusion.path.gaps:find_gaps")
    called = [row for row in listed if pkgutil.resolve_name(row.name).signatures]
    assert len(called) > 20
    for row in called:
        assert row.signature() in pkgutil.resolve_name(row.name).signatures, row.name
