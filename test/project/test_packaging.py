"""package.xml, setup.py, doctor and the source agree on what the package is and needs."""

import ast
import re
import runpy
import sys
from unittest import mock

import pytest

from carla_aeb_braking.commands import doctor

PACKAGES = ("carla_sensor_sim", "carla_aeb_braking")
# Imported only by the features that need them, and so not always installed by rosdep.
ONLY_FROM_PIP = {*doctor.BAG_LIBRARIES, doctor.SEARCH_LIBRARY}
OPTIONAL = {*ONLY_FROM_PIP, "carla", "distributed", "gymnasium"}
NO_WHEEL = {"launch", "launch_ros", "ros2launch", "tf2_msgs"}
COME_WITH_OTHER_WHEELS = {"ament_index_python", "builtin_interfaces", "geometry_msgs", "rcl_interfaces"}


@pytest.fixture(scope="module")
def setup_arguments(repository):
    with mock.patch("setuptools.setup") as setup:
        runpy.run_path(str(repository / "setup.py"))
    return setup.call_args.kwargs


def names(requirements):
    return {re.match(r"[\w.-]+", requirement)[0] for requirement in requirements}


def dependencies(manifest, tag):
    """The Python libraries and the ROS packages under a tag, as module names."""
    keys = {element.text for element in manifest.iter(tag) if "condition" not in element.attrib}
    libraries = {key.removeprefix("python3-") for key in keys if key.startswith("python3-")}
    return libraries, {key for key in keys if not key.startswith("python3-")}


def test_rosdep_pip_and_doctor_name_the_same_libraries(manifest, setup_arguments):
    libraries, _ = dependencies(manifest, "exec_depend")
    assert libraries == {module.lower() for module in doctor.LIBRARIES}
    assert names(setup_arguments["install_requires"]) == {*doctor.LIBRARIES.values(), *ONLY_FROM_PIP}


def test_each_library_for_bags_has_a_rosdep_key(manifest):
    keys = [element.text.split("-") for element in manifest.findall("exec_depend[@condition]")]
    assert all(any(library in key for key in keys) for library in doctor.BAG_LIBRARIES)


def test_the_ros_extra_brings_every_ros_package_that_has_a_wheel(manifest, setup_arguments):
    _, packages = dependencies(manifest, "exec_depend")
    packages -= NO_WHEEL | COME_WITH_OTHER_WHEELS
    wheels = {"ros-" + package.replace("_", "-") for package in packages}
    assert names(setup_arguments["extras_require"]["ros"]) == wheels | {"ros-rmw-fastrtps-cpp"}
    assert packages == {"rclpy", *(module.partition(".")[0] for module in doctor.INTERFACES)}


def test_the_test_extra_brings_the_test_dependencies(manifest, setup_arguments):
    libraries, _ = dependencies(manifest, "test_depend")
    assert "pytest" in libraries
    assert libraries <= names(setup_arguments["extras_require"]["test"])


def test_all_that_the_source_imports_is_declared(manifest, source_imports):
    _, packages = dependencies(manifest, "exec_depend")
    declared = {*doctor.LIBRARIES, *packages, *OPTIONAL, *PACKAGES, *sys.stdlib_module_names}
    undeclared = {
        (module, name)
        for module, imported in source_imports.items()
        for name in imported
        if name.partition(".")[0] not in declared
    }
    assert undeclared == set()


def test_every_file_of_the_python_packages_is_installed(repository, setup_arguments):
    left_out = []
    for package in PACKAGES:
        for path in (repository / package).rglob("*"):
            if path.is_dir() or "__pycache__" in path.parts or path.name.startswith("."):
                continue
            if path.suffix == ".py":
                installed = ".".join(path.parent.relative_to(repository).parts) in setup_arguments["packages"]
            else:
                data = setup_arguments["package_data"][package]
                installed = path.relative_to(repository / package).as_posix() in data
            if not installed:
                left_out.append(str(path))
    assert left_out == []


def test_every_command_leads_to_a_function(repository, setup_arguments):
    commands = dict(entry.split(" = ") for entry in setup_arguments["entry_points"]["console_scripts"])
    assert {"carla-aeb", "carla-sim"} < set(commands)
    for target in commands.values():
        module, function = target.split(":")
        tree = ast.parse((repository / f"{module.replace('.', '/')}.py").read_text("utf-8"))
        assert function in {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}, target
