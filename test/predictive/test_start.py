"""The policy's first moments: before the first tick, and before it has fused enough scans."""

import subprocess
import sys

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.predictive import PredictivePolicy
from carla_sensor_sim import Stage, load_scene

COUNT_VARIANTS = """
import sys
from numba.extending import is_jitted
from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.predictive import PredictivePolicy
from carla_sensor_sim import Stage, load_scene

def variants():
    modules = [module for name, module in sys.modules.items() if name.startswith("carla_aeb_braking.p")]
    kernels = [each for module in modules for each in vars(module).values() if is_jitted(each)]
    return sum(len(each.signatures) for each in kernels)

PredictivePolicy.prepare()
print(variants())
list(play(Stage(load_scene(sys.argv[1]), rig="predictive"), AebParameters(), PredictivePolicy))
print(variants())
"""


def scene_file(folder, actors):
    path = folder / "scene.yaml"
    ego = "{speed_kph: 30, driver: true}"
    path.write_text(
        f"{{format: 1, scenery: false, errors: typical, duration_s: 0.7, ego: {ego}, actors: {actors}}}"
    )
    return str(path)


def gaps(path):
    rows = play(Stage(load_scene(path), rig="predictive"), AebParameters(), PredictivePolicy)
    return [row.command.status.gap_m for row in rows]


def test_no_kernel_is_left_to_compile_in_a_tick(tmp_path):
    """A bridge node that compiles in a tick is taken for dead."""
    command = [sys.executable, "-c", COUNT_VARIANTS, scene_file(tmp_path, "[{name: car, gap_m: 20}]")]
    prepared, played = map(int, subprocess.check_output(command).split())
    assert 0 < prepared == played


def test_a_lead_never_reads_as_a_clear_road(tmp_path):
    found = gaps(scene_file(tmp_path, "[{name: car, gap_m: 20, speed_kph: 30}]"))
    assert found[-1] and all(gap is None or 19 < gap < 21 for gap in found)


def test_an_empty_road_is_clear_from_the_eighth_scan(tmp_path):
    found = gaps(scene_file(tmp_path, "[]"))
    assert set(found[:8]) == {None} and set(found[10:]) == {80}


def test_a_level_laser_with_nothing_before_it_shows_a_clear_road(bench):
    level = {"channels": 1, "points_per_second": 6400, "upper_fov": 0, "lower_fov": 0}
    assert [tick.situation.gap_m for tick in bench.watch(seconds=0.45, lidars=[level])] == [None] * 7 + [
        80
    ] * 2
