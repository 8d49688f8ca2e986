"""The cases that the original package, POMDPPlanners 0.6.0, produced, and the examples of its manual."""

import dataclasses
import importlib
import json
from pathlib import Path

import numpy as np
import pytest

from carla_aeb_braking import perception

CASES = json.loads((Path(__file__).parents[1] / "data" / "perception_vectors.json").read_text())
WIDTHS = {"points": 4, "lidar": 4, "detections": 3, "vehicle_positions": 3, "tracks": 5}


def painted(image):
    picture = np.full(image["shape"], image["fill"], np.uint8)
    for rect in image["rects"]:
        picture[rect["row_start"] : rect["row_stop"], rect["col_start"] : rect["col_stop"]] = rect["rgb"]
    return picture


def converted(value, name=""):
    if name == "observations":
        return [converted(observation) for observation in value]
    if isinstance(value, list):
        return np.array(value, float).reshape((-1, WIDTHS[name]) if name in WIDTHS else -1)
    if not isinstance(value, dict):
        return value
    if "rects" in value:
        return painted(value)
    if "class" in value:
        return getattr(perception, value["class"])(**value["init"])
    return {key: converted(item, key) for key, item in value.items()}


def run(function, kwargs):
    name, _, method = function.partition(".")
    if not method:
        return getattr(perception, name)(**kwargs)
    instance = getattr(perception, name)(**kwargs.pop("init", {}))
    if method == "process":
        steps = []
        for observation in kwargs["observations"]:
            output = instance.process(observation)
            instance = output.pipeline
            steps.append({**vars(output), "tracks": instance.tracks})
        return steps
    result = getattr(instance, method)(**kwargs)
    if function == "CarlaPerceptionPipeline.perceive":
        return {"keys": sorted(result), "agents": result["agents"]}
    return dataclasses.asdict(result) if method == "detect" else result


def assert_same(actual, expected):
    if isinstance(expected, dict):
        for key in expected:
            assert_same(actual[key], expected[key])
    elif isinstance(expected, list):
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
    else:
        assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["function"])
def test_reference_case(case):
    if case["expected"] == {"raises": "KeyError"}:
        with pytest.raises(KeyError, match="gaussian"):
            run(case["function"], converted(case["kwargs"]))
    else:
        assert_same(run(case["function"], converted(case["kwargs"])), case["expected"])


def test_the_examples_of_the_pipeline_and_its_parts():
    blank = {"lidar": np.zeros((0, 4)), "camera": np.zeros((8, 8, 3), dtype=np.uint8)}
    assert perception.CarlaPerceptionPipeline(max_tracked_agents=1).process(blank).agent_rows.shape == (1, 5)
    assert perception.LidarCameraPerceptionModel().detect(blank).vehicle_positions.shape == (0, 3)
    oracle = perception.OracleAgentPerceptionModel(max_tracked_agents=1)
    assert oracle.detect({"agents": np.array([1.0, 8.0, 0.0, 0.0, 5.0])}).vehicle_positions.shape == (1, 3)
    assert perception.AlphaBetaTracker().update(None, np.array([[8.0, 0.0, 1.0]]), dt=0.05).shape == (1, 5)


def test_the_examples_of_the_observation_models():
    np.random.seed(0)  # noqa: NPY002
    model = perception.FactoredAgentObservationModel(max_tracked_agents=1, perception_range=50.0)
    assert float(model.perceive(np.array([1.0, 10.0, 0.0, 0.0, 0.0]))[0]) == 1.0
    np.random.seed(0)  # noqa: NPY002
    assert perception.GnssObservationModel(gnss_std=1e-5).perceive(np.zeros(2)).shape == (2,)


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("carla_pipeline", "AlphaBetaTracker CarlaPerceptionPipeline Detections LidarCameraPerceptionModel"),
        ("carla_pipeline", "MotionTracker OracleAgentPerceptionModel PerceptionModel PerceptionOutput"),
        ("carla_sensors", "camera_looming_cue fuse_forward_obstacle lidar_forward_clearance"),
        ("carla_sensors", "lidar_vehicle_detections traffic_light_from_camera traffic_light_stop_distance"),
        ("carla_tracking", "update_tracks TRACK_WIDTH"),
        ("observation_model", "CarlaObservationModel"),
        ("observation_models", "FactoredAgentObservationModel GnssObservationModel"),
        ("observation_models", "available_observation_models build_observation_model"),
    ],
)
def test_the_originals_submodules_hold_the_same_names(module, names):
    submodule = importlib.import_module(f"{perception.__name__}.{module}")
    assert all(getattr(submodule, name) is getattr(perception, name) for name in names.split())
