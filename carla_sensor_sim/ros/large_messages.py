"""Fast DDS's own shared memory holds 0.5 MB. It drops the rest of an image, and sends it seconds later."""

from __future__ import annotations

import importlib.metadata
import os
from pathlib import Path

_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_FIRST_RCLPY_ON_FAST_DDS_3 = 9


def make_room_for_large_messages() -> None:
    """Call it in the sender, before its first node. A user's own profile stays in force."""
    if not any(os.environ.get(name) for name in _VARIABLES):
        major = int(importlib.metadata.version("rclpy").partition(".")[0])
        os.environ[_VARIABLES[major >= _FIRST_RCLPY_ON_FAST_DDS_3]] = str(Path(__file__).with_suffix(".xml"))
