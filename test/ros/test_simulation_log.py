"""Under ``ros2 launch`` the simulation node's log is all that tells a user how a scene went."""

import pytest

pytestmark = pytest.mark.needs("rclpy")


def test_it_logs_a_restart_and_the_outcome_of_its_last_episode(probe, nodes, tmp_path):
    (tmp_path / "scene.yaml").write_text("{format: 1, scenery: false, duration_s: 0.2}")
    nodes.configure(scenario=str(tmp_path / "scene.yaml"), policy="none", rig="none", repeat=False)
    probe.client("carla/restart")
    (log := tmp_path / "log.txt").touch()
    nodes.start("simulation_node", log=log)
    probe.call("carla/restart")
    nodes.start("aeb_bridge_node", "aeb_controller_node")
    probe.until(nodes.finished)
    assert [line.partition("]: ")[2] for line in log.read_text().splitlines()][-2:] == [
        "carla/restart was called: episode 2",
        "episode 2 ended at 0.20 s: no contact",
    ]
