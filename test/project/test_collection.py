"""What colcon and ROS's launch_testing plug-in, which imports each test file by its bare name, ask of us."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from carla_aeb_braking.commands import doctor

# A module that is None in sys.modules cannot be imported, whether or not it is installed.
IMPORT_EACH = """
import runpy, sys

sys.modules.update(dict.fromkeys(sys.argv[1].split()))
for path in sys.argv[2:]:
    try:
        runpy.run_path(path)
    except BaseException as error:
        print(f"{path}: {error!r}")
"""
OPTIONAL = {
    *doctor.BAG_LIBRARIES,
    doctor.SEARCH_LIBRARY,
    "carla",
    "dask",
    "distributed",
    "embreex",
    "gymnasium",
    "jsonschema",
    "psutil",
    "selenium",
}


@pytest.fixture(scope="module")
def import_failures(repository, manifest):
    ros = {key.text for key in manifest.iter("exec_depend") if key.text.isidentifier()}

    def failures(paths):
        command = [sys.executable, "-c", IMPORT_EACH, " ".join(OPTIONAL | ros), *paths]
        return subprocess.check_output(command, cwd=repository, text=True).splitlines()

    return failures


def test_no_two_test_files_have_one_name(repository):
    names = Counter(path.name for path in repository.glob("test/**/test_*.py"))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_test_file_imports_with_no_optional_dependency(repository, import_failures):
    """Import such modules under ``contextlib.suppress``, and mark the tests with ``pytest.mark.needs``."""
    paths = [*repository.glob("test/**/test_*.py"), *repository.glob("test/**/conftest.py")]
    assert import_failures(paths) == []


@pytest.mark.parametrize(
    "line", ["import rclpy", "pytest.importorskip('carla')", "pytest.skip('no', allow_module_level=True)"]
)
def test_a_file_that_stops_at_import_is_found(tmp_path, import_failures, line):
    (tmp_path / "test_stops.py").write_text(f"import pytest\n{line}\n")
    assert len(import_failures([tmp_path / "test_stops.py"])) == 1


def test_a_run_that_collects_nothing_ends_with_a_status_that_colcon_fails(repository):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", __file__, "-k", "no_such_test"]
    # colcon's options would write this run over the outer one's results.
    environment = os.environ | {"PYTEST_ADDOPTS": ""}
    run = subprocess.run(command, cwd=repository, env=environment, capture_output=True, text=True)
    assert "deselected" in run.stdout
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
