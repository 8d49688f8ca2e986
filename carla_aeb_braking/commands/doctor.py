"""``carla-aeb doctor``."""

from __future__ import annotations

import argparse

from carla_aeb_braking.doctor import run_doctor


def execute(_: argparse.Namespace) -> int:
    return run_doctor()
