"""True objects as a point cloud and as markers."""

import math

import numpy as np
import pytest

from carla_sensor_sim import Stage, load_scene
from carla_sensor_sim.ros_messages.objects import object_cloud, object_markers, true_objects
from carla_sensor_sim.ros_messages.point_clouds import POINT_FIELD_TYPES

SCENE = """\
format: 1
scenery: false
ego: {speed_kph: 0, size: {length_m: 4, width_m: 2, height_m: 1.5}}
actors:
  - {name: car, gap_m: 20, speed_kph: 36, size: {length_m: 5, width_m: 1.8, height_m: 1.4}}
  - {name: walker, blueprint: walker.pedestrian.0001, gap_m: 10, right_m: 3, heading_deg: -90, speed_kph: 3.6}
  - {name: bicycle, blueprint: vehicle.bh.crossbike, gap_m: 40}
"""


def test_true_objects_are_in_the_egos_frame_with_their_classes(tmp_path):
    (tmp_path / "scene.yaml").write_text(SCENE)
    stage = Stage(load_scene(tmp_path / "scene.yaml"), rig="none")
    stage.step()
    boxes = true_objects(stage.ego, stage.world.get_actors())
    cloud = object_cloud(0, boxes)
    layout = [(field["name"], POINT_FIELD_TYPES[field["datatype"]]) for field in cloud["fields"]]
    car, walker, _ = points = np.frombuffer(cloud["data"], layout)
    assert points["class_id"].tolist() == [1, 3, 2]
    shown = ("x", "y", "z", "vx", "vy", "length", "width", "height")
    centre_m = 4 / 2 + 20 + 5 / 2 + 10 * 0.05
    assert [car[name] for name in shown] == pytest.approx([centre_m, 0, 0.7, 10, 0, 5, 1.8, 1.4], abs=0.05)
    assert [walker[name] for name in ("y", "vy", "yaw")] == pytest.approx([-2.95, 1, math.pi / 2], abs=0.05)
    cubes = object_markers(0, boxes)["markers"][1:]
    assert [cube["ns"] for cube in cubes] == ["vehicle", "pedestrian", "cyclist"]
    assert cubes[1]["pose"]["position"]["y"] == pytest.approx(walker["y"])
    assert cubes[1]["pose"]["orientation"]["z"] == pytest.approx(math.sqrt(0.5), abs=0.01)
    assert object_cloud(0, [])["width"] == 0
