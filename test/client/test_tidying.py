"""However a run ends, the server is as it was found, and a stranger's car is still there."""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.control import VehicleControl


@contextlib.contextmanager
def meanwhile(action):
    """Repeats it until it returns True."""
    done = threading.Event()

    def repeat():
        while not (done.wait(0.02) or action() is True):
            pass

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def signal_if_a_car_moves(stranger, process_id, number):
    """Along the ground, since a car falls when it is spawned."""
    velocities = [car.get_velocity() for car in stranger.world.get_actors().filter("vehicle.*")]
    moves = any(math.hypot(velocity.x, velocity.y) > 1 for velocity in velocities)
    if moves:
        os.kill(process_id, number)
    return moves


def test_ctrl_c(stranger):
    with meanwhile(lambda: signal_if_a_car_moves(stranger, os.getpid(), signal.SIGINT)):
        assert main(["demo", "--live", *stranger.arguments]) == 130
    assert stranger.state() == stranger.found


def test_the_next_run_tidies_up_after_a_killed_one(stranger, caplog):
    command = [sys.executable, "-m", "carla_aeb_braking", "demo", "--live", *stranger.arguments]
    demo = subprocess.Popen(command)
    with meanwhile(lambda: signal_if_a_car_moves(stranger, demo.pid, signal.SIGKILL)):
        assert demo.wait() == -signal.SIGKILL
    is_synchronous, step, actors = stranger.state()
    assert (is_synchronous, step) == (True, 0.05)
    assert {"vehicle.audi.tt", "sensor.lidar.ray_cast"} <= set(actors.values())
    with stranger.options().open_stage():
        pass
    assert "removed what a killed run had left" in caplog.text
    assert stranger.state() == stranger.found


def test_a_spawn_that_fails_halfway(stranger):
    place = stranger.world.get_map().get_waypoint(stranger.car.get_location())
    at = {"road": place.road_id, "lane": place.lane_id, "s_m": place.s}
    Path("scene.yaml").write_text(json.dumps({"format": 1, "actors": [{"name": "van", "at": at}]}))
    opening = stranger.options(scenario="scene.yaml").open_stage()
    with pytest.raises(InputError, match="'van' cannot be spawned"), opening:
        pass
    assert stranger.state() == stranger.found


def test_a_second_ticker_ends_the_run_and_a_synchronous_world_stays_so(stranger):
    settings = stranger.world.get_settings()
    settings.synchronous_mode = True
    stranger.world.apply_settings(settings)
    with stranger.options().open_stage() as stage:
        stage.step()
        stranger.world.tick()
        with pytest.raises(InputError, match="another client ticked"):
            stage.step(VehicleControl())
    stranger.world.tick()
    assert stranger.state() == (True, *stranger.found[1:])


def test_a_server_that_another_client_is_ticking_is_left_alone(stranger):
    settings = stranger.world.get_settings()
    settings.synchronous_mode = True
    stranger.world.apply_settings(settings)
    opening = stranger.options().open_stage()
    with meanwhile(stranger.world.tick), pytest.raises(InputError, match="is ticking"), opening:
        pass
    assert stranger.state() == (True, *stranger.found[1:])
