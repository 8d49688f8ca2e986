"""Keeping DDS on loopback unless the user has configured it, and making room in it for images."""

from __future__ import annotations

import importlib.metadata
import os
from pathlib import Path

# Fast DDS 2 reads the first. With Fast DDS 3, ROS warns of it, and the second takes its place.
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_FIRST_RCLPY_ON_FAST_DDS_3 = 9
_PROFILES_IN_WORKING_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_NETWORK_VARIABLES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
)
_RANGE, _LOCALHOST_ONLY = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
_LOOPBACK, _LOOPBACK_LARGE, _LARGE = (
    str(Path(__file__).with_name(f"{name}.xml"))
    for name in ("loopback", "loopback_large_messages", "large_messages")
)


def configure_dds(sends_images: bool = False) -> None:
    """Call it before ``rclpy.init``. Child processes inherit the result.

    Fast DDS's own shared memory holds 0.5 MB. It drops the rest of an image, and sends it seconds later.
    """
    if not users_dds_setting():
        # With LOCALHOST, ROS adds a transport of its own, which binds every interface.
        os.environ.pop(_LOCALHOST_ONLY, None)
        os.environ[_RANGE] = "SYSTEM_DEFAULT"
        _use_profile(_LOOPBACK_LARGE if sends_images else _LOOPBACK)
    elif _users_profile():
        for name in _PROFILE_VARIABLES:
            if _is_ours(os.environ.get(name, "")):
                del os.environ[name]
    elif sends_images:
        _use_profile(_LARGE)


def keep_on_this_host() -> None:
    """Overrules a wider range of discovery. Call it before `configure_dds`."""
    os.environ.update({_RANGE: "LOCALHOST", _LOCALHOST_ONLY: "1"})


def profile_for_any_release() -> dict[str, str]:
    """The variables that give our profile to a child, which may have another release of Fast DDS."""
    ours = [path for name in _PROFILE_VARIABLES if _is_ours(path := os.environ.get(name, ""))]
    return dict.fromkeys(_PROFILE_VARIABLES, ours[0]) if ours else {}


def users_dds_setting() -> str | None:
    """The variable or file with which the user has configured DDS, if there is one."""
    named = (name for name in _NETWORK_VARIABLES if os.environ.get(name))
    return _users_profile() or next(named, None) or _users_middleware() or _users_range()


def _users_profile() -> str | None:
    named = [name for name in _PROFILE_VARIABLES if (path := os.environ.get(name)) and not _is_ours(path)]
    return next(iter([*named, *filter(os.path.isfile, _PROFILES_IN_WORKING_FOLDER)]), None)


def _users_middleware() -> str | None:
    middleware = os.environ.get("RMW_IMPLEMENTATION")
    return "RMW_IMPLEMENTATION" if middleware and not middleware.startswith("rmw_fastrtps") else None


def _users_range() -> str | None:
    no_choice = ["", "LOCALHOST"]
    if os.environ.get("ROS_DISTRO", "humble") != "humble":  # The later ones' setup.bash exports it.
        no_choice.append("SUBNET")
    if any(os.environ.get(name) in (_LOOPBACK, _LOOPBACK_LARGE) for name in _PROFILE_VARIABLES):
        no_choice.append("SYSTEM_DEFAULT")
    wants_this_host = os.environ.get(_LOCALHOST_ONLY) == "1"
    return None if wants_this_host or os.environ.get(_RANGE, "") in no_choice else _RANGE


def _is_ours(profile: str) -> bool:
    return profile in (_LOOPBACK, _LOOPBACK_LARGE, _LARGE)


def _use_profile(path: str) -> None:
    major = int(importlib.metadata.version("rclpy").partition(".")[0])
    os.environ[_PROFILE_VARIABLES[major >= _FIRST_RCLPY_ON_FAST_DDS_3]] = path
