"""The cases that the original OpenHUTB/ros2 module produced."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from carla_aeb_braking import aeb_core

CASES = json.loads((Path(__file__).parents[1] / "data" / "aeb_vectors.json").read_text())


def arguments(kwargs):
    def convert(name, value):
        if name in ("p", "params") and value is not None:
            return aeb_core.AEBParams(**value)
        return bytes.fromhex(value["hex"]) if name == "raw" else value

    return {name: convert(name, value) for name, value in kwargs.items()}


def run(function, kwargs):
    if function == "AEBController":
        controller = aeb_core.AEBController(**arguments(kwargs["init"]))
        returns = [getattr(controller, call["method"])(**call.get("kwargs", {})) for call in kwargs["calls"]]
        return {
            "returns": returns,
            "state": controller.state,
            "events": controller.events,
            "history_length": len(controller.history),
        }
    result = getattr(aeb_core, function)(**arguments(kwargs))
    if function == "simulate_aeb_scenario":
        history, meta = result
        return {
            "meta": meta,
            "history_length": len(history),
            "rows_with_event": [row for row in history if row[-1]],
            "last_row": history[-1],
        }
    return dataclasses.asdict(result) if function == "AEBParams" else result


def approximately(expected):
    if isinstance(expected, dict):
        return {key: approximately(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [approximately(value) for value in expected]
    return pytest.approx(expected, abs=1e-6, rel=0) if isinstance(expected, float) else expected


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["function"])
def test_gives_the_originals_result(case):
    if case["expected"] == {"raises": "ValueError"}:
        with pytest.raises(ValueError):
            run(case["function"], case["kwargs"])
    else:
        result = json.loads(json.dumps(run(case["function"], case["kwargs"]), default=np.ndarray.tolist))
        assert result == approximately(case["expected"])
