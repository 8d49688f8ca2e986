"""The flags of ``carla-aeb doctor``."""

from __future__ import annotations

import argparse
import contextlib

SUMMARY = "say what is missing, and how to get it"
OUT = None


def add_flags(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def claim(arguments: argparse.Namespace) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()
