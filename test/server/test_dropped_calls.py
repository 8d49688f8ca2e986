"""No call is dropped in silence, and none about a destroyed actor aborts the client."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from carla_sensor_sim.server.calls import CALLS

with contextlib.suppress(ModuleNotFoundError):
    import carla

pytestmark = pytest.mark.needs("carla")


def test_the_manual_lists_every_call_and_only_those_of_the_client(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "scripts")
    from reference.calls import CLIENT_CALLS

    listed = [name for names in CLIENT_CALLS.values() for name in names]
    library = Path(carla.libcarla.__file__).read_bytes()
    assert [name for name in listed if name.encode() + b"\0" not in library] == []
    assert set(CALLS) == set(listed)


def test_a_dropped_call_is_logged_once_for_each_client(session, server_log):
    car = session.car()
    for client in (session.client, session.connect()):
        for _ in range(3):
            client.get_world().get_actor(car.id).enable_carsim()
        client.get_server_version()
    assert server_log().count("enable_carsim") == 2


def test_a_refused_call_raises_with_its_cause_and_is_logged(session, server_log):
    with pytest.raises(RuntimeError, match="an actor is one rigid mesh"):
        session.car().get_component_world_transform("door")
    assert "get_actor_component_world_transform" in server_log()


def test_a_destroyed_actor_has_an_empty_box_and_takes_the_physics_switch(session, server_log):
    car = session.car()
    session.client.apply_batch_sync([carla.command.DestroyActor(car)])
    assert car.bounding_box.extent.length() == 0
    car.set_simulate_physics(True)
    assert f"no actor {car.id}" in server_log()


def test_a_strict_server_ends_at_the_first_dropped_call(session):
    from benchmarks.served import served

    with served("straight", "--strict", stderr=subprocess.PIPE) as strict:
        session.port = strict.port
        session.start()
        twice, car = [carla.command.DestroyActor(session.car(20))] * 2, session.car()
        session.client.apply_batch(twice)
        cone = carla.command.SpawnActor(session.blueprint("static.prop.trafficcone01"), session.pose(40))
        session.client.apply_batch([cone.then(carla.command.SetAutopilot(carla.command.FutureActor, False))])
        assert session.world.try_spawn_actor(session.blueprint("vehicle.audi.tt"), session.pose()) is None
        car.set_target_velocity(carla.Vector3D(x=1e6))
        assert strict.process.wait(30) == 2
        last = strict.process.stderr.read().splitlines()[-1]
    assert last.startswith("carla-sim: stopped by --strict: set_actor_target_velocity: a speed must be")


def test_the_answer_for_a_destroyed_camera_leaves_time_for_its_callback(bare):
    settings = bare.value("get_episode_settings")
    camera = bare.spawn("sensor.camera.depth", image_size_x=8, image_size_y=8)
    bare.ask_for(camera[5])
    bare.value("set_episode_settings", [False, *settings[1:]])
    bare.message(bare.connect(camera[5]))
    bare.socket.sendall(bare.request("destroy_actor", camera[0]) + bare.request("version"))
    assert [bare.reply(), bare.reply()] == [[None, [[1, "0.9.16"]]], [None, [[1, True]]]]
