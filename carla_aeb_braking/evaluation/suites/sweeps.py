"""The values that a swept parameter takes."""

from __future__ import annotations

import math

from carla_sensor_sim.inputs.errors import suggestion
from carla_sensor_sim.inputs.expressions import Scalar, literal
from carla_sensor_sim.inputs.names import plain_number
from carla_sensor_sim.inputs.settings import read_settings
from carla_sensor_sim.inputs.yaml_file import Value

MAX_CASES = 10_000
_MOST_WITH_REPEATS = 10 * MAX_CASES
_RANGE_KEYS = ("from", "to", "step")


def swept_values(value: Value) -> list[Scalar]:
    """Of one value, a range with both its ends, or a list of those. A repeat counts once."""
    values: dict[Scalar, None] = {}
    listed = 0
    for item in value.items() if isinstance(value.data, list) else [value]:
        found = _range(item) if isinstance(item.data, dict) else [literal(item.text())]
        values |= dict.fromkeys(map(plain_number, found))
        listed += len(found)
        if len(values) > MAX_CASES or listed > _MOST_WITH_REPEATS:
            raise value.error(f"more values than the limit of {MAX_CASES} cases")
    if not values:
        raise value.error("has no values")
    return list(values)


def _range(value: Value) -> list[Scalar]:
    entries = value.entries()
    for key, entry in entries.items():
        if key not in _RANGE_KEYS:
            raise entry.error(f"unknown key; {suggestion(key, _RANGE_KEYS)}")
    if len(entries) < len(_RANGE_KEYS):
        raise value.error("a range needs 'from', 'to' and 'step'")
    first, last, step = (read_settings(float, entries[key]) for key in _RANGE_KEYS)
    if step == 0 or (steps := (last - first) / step) < 0:
        raise value.error(f"steps of {step:g} do not lead from {first:g} to {last:g}")
    if steps >= MAX_CASES:
        raise value.error(f"more values than the limit of {MAX_CASES} cases")
    # Both guard against binary fractions: 0.3 to 0.5 by 0.1 ends on 0.5, and passes 0.4 exactly.
    return [round(first + index * step, 10) for index in range(math.floor(steps + 1e-9) + 1)]
