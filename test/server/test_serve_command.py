"""``carla-sim serve`` as a user starts it, and the long runs in small."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from carla_sensor_sim.cli import main


def test_by_default_both_ports_are_on_loopback(server):
    own = {link.readlink().name for link in Path(f"/proc/{server.process.pid}/fd").iterdir() if link.exists()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]
    assert [address.split(":")[0] for address in listening] == ["0100007F"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--port", "65535"], "--port must be from 0 to 65534"),
        (["--port", "0", "--host", ""], "--host is empty"),
        (["--port", "0", "--town", "twon"], "did you mean 'town'?"),
    ],
)
def test_bad_options_get_one_line(capsys, arguments, message):
    assert main(["serve", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--port", str(port)]) == 2
    assert f"cannot listen on '127.0.0.1', port {port}: Address already in use" in capsys.readouterr().err


def run(repository, *command):
    pytest.importorskip("carla")
    environment = os.environ | {"PYTHONPATH": str(repository)}
    return subprocess.run(
        command, cwd=repository, env=environment, text=True, capture_output=True, timeout=600
    )


def test_the_traffic_manager_keeps_its_lanes_and_stops_at_red(repository):
    isolated = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    if run(repository, "env", *isolated, "true").returncode:
        pytest.skip("the Traffic Manager listens on every interface, and no network namespace can be made")
    script = Path(__file__).with_name("autopilot_drive.py")
    result = run(repository, *isolated, sys.executable, script, "town", "12", "800")
    assert result.returncode == 0, result.stderr
    drive = json.loads(result.stdout.splitlines()[-1])
    assert (drive["cars"], drive["off_road"], drive["collisions"]) == (12, 0, [])
    assert drive["mean_metres"] > 100
    assert drive["widest_m"] < 1.2
    assert drive["waits_at_red"] >= 3
    assert drive["crossings"]["Green"] >= 3
    assert drive["crossings"]["Red"] == 0


def test_a_short_soak_is_flat(repository):
    result = run(repository, sys.executable, "-m", "benchmarks.soak", "--ticks", "400", "--reloads", "20")
    assert result.returncode == 0, result.stdout + result.stderr
