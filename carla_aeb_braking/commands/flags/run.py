"""The flags of ``carla-aeb run``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import (
    add_one_scene_flags,
    claimed_beside_bag,
)
from carla_aeb_braking.evaluation import output_files

SUMMARY = "play a scene in this process, as fast as it goes"
OUT = Path("artifacts")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_one_scene_flags(parser)


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed_beside_bag(arguments, output_files.RUN)
