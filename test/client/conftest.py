"""Our server in a process of its own, with another client's car already in its world."""

import gc
import re
import subprocess
import sys

import pytest

from carla_aeb_braking.run_options import LiveOptions

HOST = "127.0.0.1"


@pytest.fixture(scope="package")
def port():
    pytest.importorskip("carla")
    command = [sys.executable, "-m", "carla_sensor_sim.cli", "serve", "--port", "0", "--town", "straight"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r":(\d+)", process.stdout.readline())[1])
        finally:
            gc.collect()  # A client that outlives its server reconnects without pause.
            process.kill()


class Stranger:
    """Its car has the role that ours has, and stands in the lane of the first spawn point."""

    def __init__(self, port):
        import carla

        self.port = port
        self.arguments = ["--host", HOST, "--port", str(port)]
        self.client = carla.Client(HOST, port)
        self.client.set_timeout(60)
        self.world = self.client.get_world()
        if not self.world.get_map().name.endswith("straight"):
            self.world = self.client.load_world("straight")
        self.world.apply_settings(carla.WorldSettings(False, False, 0.025))
        road_map = self.world.get_map()
        self.first_point = road_map.get_spawn_points()[0]
        blueprint = self.world.get_blueprint_library().find("vehicle.tesla.model3")
        blueprint.set_attribute("role_name", "hero")
        [ahead] = road_map.get_waypoint(self.first_point.location).next(30)
        self.car = self.world.spawn_actor(blueprint, ahead.transform)
        self.world.wait_for_tick()
        self.found = self.state()

    def state(self):
        settings = self.world.get_settings()
        if not settings.synchronous_mode:
            self.world.wait_for_tick()
        actors = {actor.id: actor.type_id for actor in self.world.get_actors()}
        return settings.synchronous_mode, settings.fixed_delta_seconds, actors

    def options(self, **chosen):
        return LiveOptions(host=HOST, port=self.port, **chosen)


@pytest.fixture
def stranger(port):
    import carla

    stranger = Stranger(port)
    yield stranger
    stranger.client.apply_batch_sync([carla.command.DestroyActor(stranger.car.id)])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
