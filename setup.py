"""Builds the package, for colcon and for pip. Name, version and maintainer come from package.xml."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

# Under `colcon build --symlink-install` this file is a link, run in a folder with only part of the tree.
ROOT = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")
NAME = MANIFEST.findtext("name")
PYTHON_PACKAGES = ["carla_aeb_braking", "carla_sensor_sim"]
PACKAGE_DATA = ["*.xodr", "*.xml", "*.yaml", "*.json", "*.html", "*.js", "*.css", "*.rviz", "py.typed"]

# `ros2 run` and launch look for executables in lib/<package>, and pip's users look on PATH. ROS's build tools
# run this file as a script, which pip never does. A setup.cfg would also bind the pip of Ubuntu 22.04.
ROS_SCRIPTS = f"$base/lib/{NAME}"
ROS_OPTIONS = {"install": {"install_scripts": ROS_SCRIPTS}, "develop": {"script_dir": ROS_SCRIPTS}}


def files(folder: Path, *patterns: str) -> list[str]:
    """The matching files, relative to the folder."""
    found = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    license_files=["LICENSE", "NOTICE"],
    packages=find_packages(str(ROOT), include=[*PYTHON_PACKAGES, *(f"{top}.*" for top in PYTHON_PACKAGES)]),
    # Listed file by file: Humble's setuptools has no recursive patterns.
    package_data={
        top: files(ROOT / top, *(f"**/{pattern}" for pattern in PACKAGE_DATA)) for top in PYTHON_PACKAGES
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", "LICENSE", "NOTICE"]),
        (f"share/{NAME}/hook", ["resource/commands_on_path.dsv"]),
        (f"share/{NAME}/launch", files(ROOT, "launch/*.launch.py")),
        (f"share/{NAME}/config", files(ROOT, "config/*")),
        (f"share/{NAME}/schemas", files(ROOT, "docs/schemas/*.json")),
    ],
    options=ROS_OPTIONS if "setup.py" in sys.orig_argv else {},
    zip_safe=False,
    python_requires=">=3.10",
    # The lower bounds are what Ubuntu 22.04 (ROS 2 Humble) ships.
    install_requires=[
        "Jinja2>=3.0",
        "lxml>=4.8",
        "matplotlib>=3.5",
        "mcap>=1.2",
        "msgpack>=1.0",
        # rays/compiling.py uses its private cache classes. pip pairs 0.58.0 with a numpy that it refuses.
        "numba>=0.55,!=0.58.0,<0.69",
        "numpy>=1.21",
        "optuna>=4.0",
        "pillow>=9.0",
        "pyproj>=3.3",
        "PyYAML>=5.4",
        "rosbags~=0.11.9",  # bags/writing/writer.py uses a private attribute.
        "scipy>=1.8",
        "tqdm>=4.57",
    ],
    extras_require={
        # Community builds of ROS 2 Kilted. rclpy's version fixes that of the others, and is bounded
        # because ros/direct_executor.py uses its private wait set.
        "ros": [
            "ros-rclpy~=9.1",
            "ros-rmw-fastrtps-cpp",
            "ros-diagnostic-msgs",
            "ros-nav-msgs",
            "ros-rosgraph-msgs",
            "ros-sensor-msgs",
            "ros-std-msgs",
            "ros-std-srvs",
            "ros-visualization-msgs",
        ],
        "carla": ["carla==0.9.16"],
        "sumo": ["libsumo", "eclipse-sumo"],  # The traffic benchmark's baseline.
        "cluster": ["distributed>=2024.1"],
        # For examples/camera_policy.py and benchmarks/detectors.py.
        "detector": ["torch", "transformers", "timm"],
        # Material's plug-ins and theme are written for MkDocs 1.
        "docs": ["mkdocs~=1.6", "mkdocs-material~=9.5"],
        "gym": ["gymnasium>=1.0"],
        # colcon runs pytest only if it is named here.
        "test": ["pytest>=6.2", "pytest-xdist>=2.5", "hypothesis>=6.36", "colcon-common-extensions"],
        # The linters are held to one series, because each new one finds and formats differently.
        "dev": [
            *("ruff~=0.17.8", "mypy~=2.5.0", "types-PyYAML", "jsonschema>=4", "selenium>=4.20"),
            "pycocotools",
            "embreex",  # The benchmarks' baseline.
        ],
    },
    entry_points={
        "console_scripts": [
            "carla-aeb = carla_aeb_braking.cli:main",
            "carla-sim = carla_sensor_sim.cli:main",
            "simulation_node = carla_aeb_braking.ros.executables:simulation_node",
            "aeb_bridge_node = carla_aeb_braking.ros.executables:aeb_bridge_node",
            "aeb_controller_node = carla_aeb_braking.ros.executables:aeb_controller_node",
            "perception_node = carla_aeb_braking.ros.executables:perception_node",
        ],
    },
)
