"""Which world is chosen, and what is refused before any server is changed."""

import socket
from pathlib import Path

import pytest

from carla_aeb_braking.cli import main
from carla_sensor_sim.client.address import Server
from carla_sensor_sim.client.config import WorldConfig


@pytest.fixture
def own_socket():
    """Bound and not listening, so its port is closed and stays so."""
    pytest.importorskip("carla")
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def test_with_no_host_the_world_is_embedded(monkeypatch):
    monkeypatch.setenv("CARLA_PORT", "3000")
    monkeypatch.setenv("CARLA_MAP", "Town01")
    assert WorldConfig().server() is None
    monkeypatch.setenv("CARLA_HOST", " ")
    assert WorldConfig().server() is None


def test_an_option_overrides_its_variable(monkeypatch):
    for name, text in {"HOST": "localhost ", "PORT": "3000", "MAP": "Town01", "EGO_BP": "vehicle.x"}.items():
        monkeypatch.setenv(f"CARLA_{name}", text)
    assert WorldConfig().server() == Server("localhost", 3000, "Town01", "vehicle.x")
    chosen = WorldConfig(host="127.0.0.1", port=4000, town="Town02")
    assert chosen.server() == Server("127.0.0.1", 4000, "Town02", "vehicle.x")
    assert WorldConfig(host="").server() is None


def test_run_stays_embedded_whatever_the_environment_says(monkeypatch, own_socket):
    monkeypatch.setenv("CARLA_HOST", "127.0.0.1")
    monkeypatch.setenv("CARLA_PORT", str(own_socket.getsockname()[1]))
    assert main(["run", "--duration=0.1"]) == 0


@pytest.mark.parametrize(("command", "listens"), [(["demo", "--live"], False), (["live"], True)])
def test_a_closed_port_or_a_silent_listener_is_named(own_socket, capsys, command, listens):
    if listens:
        own_socket.listen()
    port = own_socket.getsockname()[1]
    assert main([*command, "--host=127.0.0.1", f"--port={port}"]) == 2
    assert f"no CARLA server answered at 127.0.0.1:{port}" in capsys.readouterr().err
    assert not Path("artifacts").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rig=all"], "sensor.other.v2x cannot be played on a CARLA server"),
        (["--rig=slow.yaml"], "slow.yaml:2: sensors[0].attributes.sensor_tick: cannot be more than the step"),
        (["sized.yaml"], "sized.yaml:2: ego.size: cannot be played on a CARLA server"),
        (["--vehicle-preset=carla"], "vehicle_preset cannot be chosen on a CARLA server"),
        (["--ego-blueprint=vehicle.tesla.model4"], "did you mean 'vehicle.tesla.model3'?"),
        (["--host=127.0.0.1:1"], "with no port"),
        (["--host="], "port is for a CARLA server, and no host is given"),
        (["--port=70000"], "--port: must be at most 65535"),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(own_socket, capsys, arguments, message):
    Path("sized.yaml").write_text("format: 1\nego: {size: {length_m: 4, width_m: 2, height_m: 1}}")
    Path("slow.yaml").write_text(
        "format: 1\nsensors: [{role: imu, blueprint: sensor.other.imu, attributes: {sensor_tick: 0.1}}]"
    )
    assert main(["live", "--host=127.0.0.1", f"--port={own_socket.getsockname()[1]}", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_hiding_from_sensors_is_refused_by_name(own_socket, capsys, outside_data):
    scenario = outside_data("osc-esmini/xosc/cut-in_visibility.xosc")
    assert main(["live", str(scenario), "--host=127.0.0.1", f"--port={own_socket.getsockname()[1]}"]) == 2
    assert "cannot be played on a CARLA server, whose sensors see every actor" in capsys.readouterr().err
