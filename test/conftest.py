"""Fixtures for the whole suite."""

import gc
import importlib.util
import os
import pickle
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from carla_sensor_sim.ros.dds_settings import configure_dds

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

DDS_VARIABLES = (
    *("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS"),
    *("FASTDDS_ENVIRONMENT_FILE", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE"),
    *("ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"),
)
# No test may reach a server that the shell happens to name.
for name in ("CARLA_HOST", "CARLA_PORT", "CARLA_MAP", "CARLA_EGO_BP", *DDS_VARIABLES):
    os.environ.pop(name, None)
# CARLA's client saves each navigation mesh, by default in the home folder.
_CARLA_CACHE = tempfile.TemporaryDirectory()
os.environ["CARLA_CACHE_DIR"] = _CARLA_CACHE.name
# So does the simulator with large maps. The workers of one run share the first process's folder.
if "PYTEST_XDIST_WORKER" not in os.environ:
    os.environ["XDG_CACHE_HOME"] = _CARLA_CACHE.name
# These two hold for another middleware. For Fast DDS, a profile that binds only loopback takes their place.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
# By default, OpenBLAS's threads spin for a tenth of a second after each use, on a core that a test needs.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
if importlib.util.find_spec("rclpy"):
    configure_dds()

REPOSITORY = Path(__file__).resolve().parents[1]
# Some tests import benchmarks/, which is not installed.
sys.path.append(str(REPOSITORY))

# These run first, so that the workers end together, on short files.
SLOW_FOLDERS = (
    *("project", "campaign", "ros", "commands", "drive", "traffic", "predictive", "suites"),
    *("client", "search", "scenario", "server", "rays", "policies", "report", "openscenario"),
)

# It brakes only if it reads the sensor: 1.5 m of the standard atmosphere weighs 17.8 Pa in 100,000.
BAROMETER_POLICY = """\
from acme_barometer import BAROMETER
from carla_aeb_braking.policies import BRAKING, CRUISE, Decision, Policy, Situation

class Reader(Policy):
    sensor_kinds = frozenset({BAROMETER})

    def perceive(self, observation):
        heard = [round(each.record.pascals) for _, each in observation.measurements]
        return Situation(5.0 if heard == [99982] else 50.0, observation.odometry.speed)

    def decide(self, situation):
        return Decision(BRAKING, brake=1.0) if situation.gap_m == 5.0 else Decision(CRUISE)
"""


def pytest_configure(config):
    # xdist would start with the files that have most tests, and end with one worker on a few long ones.
    config.option.loadscopereorder = False


@pytest.hookimpl(hookwrapper=True)
def pytest_collection():
    """Nearly all that this makes is kept, and searching it for garbage would take a third of the time."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def pytest_collection_modifyitems(items):
    def turn(item):
        folder = Path(item.location[0]).parent.name
        return SLOW_FOLDERS.index(folder) if folder in SLOW_FOLDERS else len(SLOW_FOLDERS)

    items.sort(key=turn)


def pytest_runtest_setup(item):
    # Test by test: ROS's launch_testing plug-in would turn a skip at import into a skip of the whole run.
    for mark in item.iter_markers("needs"):
        for module in mark.args:
            pytest.importorskip(module)


def pytest_sessionfinish(session, exitstatus):
    # colcon takes pytest's own status for this as a success.
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.USAGE_ERROR


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """What earlier files leave, such as libraries and cached maps, no later collection need walk through."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def played_here(monkeypatch):
    """Lists the number and the task of each run. They play in this process, which saves starting a worker."""
    from carla_aeb_braking.evaluation.campaign.runner import LocalWorkers
    from carla_aeb_braking.evaluation.campaign.worker import Deadline
    from carla_aeb_braking.evaluation.campaign.worker_main import play_task

    played = []

    def sent(message):
        return pickle.loads(pickle.dumps(message))

    def play(_, tasks):
        with tempfile.TemporaryFile() as shared:
            for number, task in tasks:
                played.append((number, task))
                yield number, sent(play_task(sent(task), Deadline(shared.fileno())))

    monkeypatch.setattr(LocalWorkers, "play", play)
    return played


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def dds_variables():
    """All with which a shell can configure DDS."""
    return DDS_VARIABLES


@pytest.fixture(scope="session")
def merged():
    """Gives all of a `RayScene`'s triangles as one mesh."""
    return runpy.run_path(str(REPOSITORY / "benchmarks" / "merging.py"))["merged"]


@pytest.fixture(scope="session")
def outside_data():
    """Finds a third-party file, such as ``maps/Town01.xodr``, that the project may not ship."""
    root = Path(os.environ.get("CARLA_AEB_TEST_DATA", REPOSITORY.parent / "shared" / "data"))

    def find(name):
        path = root / name
        if not path.exists():
            give_up = pytest.fail if os.environ.get("CARLA_AEB_REQUIRE_TEST_DATA") else pytest.skip
            give_up(f"{name} is third-party data: set CARLA_AEB_TEST_DATA to a folder that holds it")
        return path

    return find


@pytest.fixture(scope="session")
def sensor_package(tmp_path_factory):
    """The folder of the package that the manual describes, with a rig, a scene and a policy that use it."""
    folder = tmp_path_factory.mktemp("acme")
    page = (REPOSITORY / "docs" / "how-to" / "add-a-sensor.md").read_text("utf-8")
    for name in ("acme_barometer.py", "setup.cfg", "rig.yaml"):
        (folder / name).write_text(page.split(f'title="{name}"\n')[1].split("```")[0])
    (folder / "acme_policy.py").write_text(BAROMETER_POLICY)
    (folder / "scene.yaml").write_text("{format: 1, duration_s: 0.5, scenery: false, ego: {speed_kph: 30}}")
    build = [sys.executable, "-c", "import setuptools; setuptools.setup()", "egg_info"]
    subprocess.run(build, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def with_sensor_package(sensor_package, monkeypatch):
    """Child processes find the package. The tests' own process never does."""
    monkeypatch.setenv("PYTHONPATH", str(sensor_package), prepend=os.pathsep)
    return sensor_package
