"""However a run ends, the server is as it was found, and a stranger's car is still there."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.control import VehicleControl


def stop_a_demo_under_way(stranger, number):
    command = [sys.executable, "-m", "carla_aeb_braking", "demo", "--live", *stranger.arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo:
        try:
            while not any(
                car.get_velocity().length() > 1 for car in stranger.world.get_actors().filter("veh*")
            ):
                stranger.world.wait_for_tick()
                assert demo.poll() is None
        finally:
            demo.send_signal(number)
        errors = demo.communicate(timeout=60)[1]
    return demo.returncode, errors


def test_ctrl_c(stranger):
    assert stop_a_demo_under_way(stranger, signal.SIGINT) == (130, "")
    assert stranger.state() == stranger.found


def test_the_next_run_tidies_up_after_a_killed_one(stranger, caplog):
    stop_a_demo_under_way(stranger, signal.SIGKILL)
    is_synchronous, step, actors = stranger.state()
    assert (is_synchronous, step) == (True, 0.05)
    assert {"vehicle.audi.tt", "sensor.lidar.ray_cast"} <= set(actors.values())
    assert main(["demo", "--live", "--duration=0.1", *stranger.arguments]) == 0
    assert "removed what a killed run had left" in caplog.text
    assert stranger.state() == stranger.found


def test_a_spawn_that_fails_halfway(stranger):
    place = stranger.world.get_map().get_waypoint(stranger.car.get_location())
    at = {"road": place.road_id, "lane": place.lane_id, "s_m": place.s}
    Path("scene.yaml").write_text(json.dumps({"format": 1, "actors": [{"name": "van", "at": at}]}))
    stages = stranger.options(scenario="scene.yaml").stages()
    with pytest.raises(InputError, match="'van' cannot be spawned"), stages as new_stage:
        new_stage()
    assert stranger.state() == stranger.found


def test_a_second_ticker_ends_the_run_and_a_synchronous_world_stays_so(stranger):
    settings = stranger.world.get_settings()
    settings.synchronous_mode = True
    stranger.world.apply_settings(settings)
    with stranger.options().stages() as new_stage:
        stage = new_stage()
        stage.start()
        stranger.world.tick()
        with pytest.raises(InputError, match="another client ticked"):
            stage.step(VehicleControl())
    stranger.world.tick()
    assert stranger.state() == (True, *stranger.found[1:])


def test_a_server_that_another_client_is_ticking_is_left_alone(stranger):
    settings = stranger.world.get_settings()
    settings.synchronous_mode = True
    stranger.world.apply_settings(settings)
    done = threading.Event()

    def tick_on():
        while not done.wait(0.02):
            stranger.world.tick()

    ticker = threading.Thread(target=tick_on)
    ticker.start()
    try:
        with pytest.raises(InputError, match="is ticking"), stranger.options().stages() as new_stage:
            new_stage()
    finally:
        done.set()
        ticker.join()
    assert stranger.state() == (True, *stranger.found[1:])
