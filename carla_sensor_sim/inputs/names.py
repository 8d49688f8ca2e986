"""Names for cases, made from users' text."""

from __future__ import annotations

import re

from carla_sensor_sim.inputs.expressions import Scalar


def safe_name(text: str) -> str:
    """Letters, digits and ``_ . -``, with a letter or a digit first."""
    return re.sub(r"[^\w.-]+", "_", text, flags=re.ASCII).lstrip("_.-") or "unnamed"


def plain_number(value: Scalar) -> Scalar:
    """50.0 is 50, so that a case's name does not depend on how its sweep is written."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
