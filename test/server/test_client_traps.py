"""The habits of the official client that a server has to allow for."""

import contextlib
import dataclasses
import struct
import threading

import pytest

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server import catalogue, release
from carla_sensor_sim.server.streams import SYNCHRONOUS_BACKLOG
from carla_sensor_sim.wire.kinds import SensorKind
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.world.assets.blueprint import ActorAttribute, ActorAttributeType, ActorBlueprint

with contextlib.suppress(ModuleNotFoundError):
    import carla

pytestmark = pytest.mark.needs("carla")


def state_token(bare):
    return bare.value("get_episode_info")[1][0]


def test_the_first_measurement_survives_a_tick_straight_after_listen(session):
    blueprint = session.blueprint("sensor.other.gnss")
    for _ in range(30):
        sensor = session.world.spawn_actor(blueprint, carla.Transform())
        measurement = session.listen(sensor)
        assert session.tick() == measurement().frame
        sensor.destroy()


def test_measurements_are_kept_from_the_token_until_the_socket_connects(bare):
    token = bare.spawn("sensor.other.gnss")[5]
    bare.value("tick_cue")
    bare.ask_for(token)
    frames = [bare.value("tick_cue") for _ in range(3)]
    stream = bare.connect(token)
    assert [bare.frame(stream) for _ in frames] == frames


def test_a_client_that_joins_a_synchronous_world_is_sent_its_present_state(bare):
    frame = bare.value("tick_cue")
    car = bare.spawn("vehicle.audi.tt")
    packet = bare.message(bare.connect(state_token(bare)))
    assert struct.unpack_from("<QQ", packet) == (17, frame)
    assert struct.unpack_from("<I", packet, len(packet) - 119) == (car[0],)


def test_a_joining_client_is_answered_after_its_state_has_been_sent(bare):
    token = state_token(bare)
    bare.ask_for(token)
    bare.socket.sendall(bare.request("tick_cue"))
    present = bare.frame(bare.connect(token))
    assert bare.reply() == [None, [[1, present + 1]]]
    bare.ask_for(token)
    assert bare.value("version") == "0.9.16"  # Even if it never connects.


@pytest.mark.parametrize("step", [None, 5.0])
def test_out_of_synchronous_mode_the_world_runs_by_itself(session, step):
    session.world.apply_settings(carla.WorldSettings(fixed_delta_seconds=step or 0))
    client = session.connect()
    world = client.get_world()
    first, second = world.wait_for_tick(), world.wait_for_tick()
    assert second.frame > first.frame
    assert second.timestamp.delta_seconds == pytest.approx(step or 0.05)
    assert world.tick() > second.frame


def test_a_tick_returns_with_its_own_frame_in_the_snapshot(session):
    start = session.tick()
    for count in range(1, 20):
        assert session.tick() == session.world.get_snapshot().frame == start + count


def test_apply_settings_returns_the_present_frame(session):
    frame = session.tick()
    assert session.world.apply_settings(session.world.get_settings()) == frame


@pytest.mark.parametrize(("step", "ticks"), [(0.05, 1), (1 / 30, 2), (0.007, 2)])
def test_apply_settings_sees_its_exact_step_and_so_stops_ticking(session, step, ticks):
    frame = session.tick()
    session.world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=step))
    assert session.tick() == frame + ticks + 1


def test_each_load_is_a_new_episode_on_the_same_state_stream(bare):
    before, (token,) = bare.value("get_episode_info")
    stream = bare.connect(token)
    frame = bare.frame(stream)
    bare.call("load_new_episode", "", False, 65535)
    after, (same_token,) = bare.value("get_episode_info")
    stream.setblocking(False)
    with pytest.raises(BlockingIOError):  # A packet now can crash the client, which is subscribing anew.
        stream.recv(1)
    stream.settimeout(30)
    bare.ask_for(token)
    assert struct.unpack_from("<I", bare.message(bare.connect(token)), 80) == (0,)
    packet = bare.message(stream)
    assert after != before
    assert same_token == token
    assert struct.unpack_from("<I", packet, 80) == (1,)
    assert struct.unpack_from("<Q", packet, 48) == (after,)
    assert struct.unpack_from("<Q", packet, 8) > (frame,)


def test_a_connected_client_survives_a_load_by_another_and_forgets_its_map(session, bare):
    assert session.world.get_map().name == "Carla/Maps/straight"
    bare.call("load_new_episode", "Lane", False, 65535)
    session.tick()
    assert session.client.get_world().get_map().name == "Carla/Maps/Lane"


def test_the_calls_whose_failure_would_abort_the_client_always_succeed(bare):
    assert bare.value("query_lights_state", "127.0.0.1:2000")
    assert [bare.value("get_required_files", folder) for folder in ("", "TM")] == [[]] * 2


def test_only_indices_and_sizes_that_the_client_knows_are_sent(bare):
    assert set(release.INDICES) == set(SensorKind) - {SensorKind.LANE_INVASION}
    assert set(release.INDICES.values()) == {*range(16), 20, 21} - {6, 12}
    with pytest.raises(ValueError, match="truncated"):
        SensorMeasurement.of(SensorKind.RGB, 1, 0, Transform(), struct.pack("<IIf", 2, 2, 90) + bytes(12))

    bare.call("load_new_episode", "town", False, 65535)
    for place, type_id in enumerate(("vehicle.audi.tt", "walker.pedestrian.0001", "sensor.other.imu"), 1):
        last_id = bare.spawn(type_id, x=-200 * place)[0]
    packet = bare.message(bare.connect(state_token(bare)))
    assert len(packet) == 84 + 119 * last_id
    assert [id for (id,) in struct.iter_unpack("<I115x", packet[84:])] == list(range(1, last_id + 1))


@pytest.mark.parametrize("is_late", [False, True])
def test_the_stream_of_a_destroyed_sensor_stays_open_and_silent(bare, is_late):
    sensor = bare.spawn("sensor.other.gnss")
    if not is_late:
        bare.ask_for(sensor[5])
        stream = bare.connect(sensor[5])
        assert bare.value("tick_cue") == bare.frame(stream)
    bare.value("destroy_actor", sensor[0])
    if is_late:
        stream = bare.connect(sensor[5])
    for _ in range(10):
        bare.value("tick_cue")
    stream.setblocking(False)
    with pytest.raises(BlockingIOError):  # A closed one would give b"".
        stream.recv(1)


def test_a_callback_that_blocks_does_not_stop_the_ticks(session):
    is_released = threading.Event()
    session.sensor("camera.depth", image_size_x=640, image_size_y=480).listen(lambda _: is_released.wait())
    first = session.tick()
    assert session.tick(30) == first + 30  # 37 MB, more than the sockets hold.
    is_released.set()


def test_a_reader_that_stops_loses_the_oldest_messages_and_only_whole_ones(bare, server_log):
    token = bare.spawn("sensor.camera.depth", z=5000, image_size_x=1024, image_size_y=1024)[5]
    bare.ask_for(token)
    stream = bare.connect(token)
    sent = [bare.value("tick_cue") for _ in range(32)]
    received = [bare.frame(stream)]
    while received[-1] != sent[-1]:
        received.append(bare.frame(stream))
    kept = SYNCHRONOUS_BACKLOG // 2**22 - 1
    assert received[-kept:] == sent[-kept:]
    assert received == sorted(set(received))
    assert len(received) < len(sent)
    assert server_log().count("too slowly") == 1


def test_the_bounding_box_is_the_true_one(session):
    car = session.car()
    session.tick()
    for box in (car.bounding_box, session.connect().get_world().get_actor(car.id).bounding_box):
        assert (box.extent.x, box.extent.y, box.location.z) == pytest.approx((2.396, 1.0815, 0.744), abs=1e-3)


def test_a_control_holds_although_the_client_sends_it_once(session):
    car, speeds = session.car(), []
    for _ in range(20):
        car.apply_control(carla.VehicleControl(throttle=0.5))
        session.tick()
        speeds.append(car.get_velocity().x)
    assert speeds == sorted(set(speeds))
    assert car.get_control().throttle == 0.5


def test_the_snapshot_tells_when_an_actor_came_and_went(session):
    car = session.car(30)
    assert not session.world.get_snapshot().has_actor(car.id)
    session.tick()
    assert car.get_location().x == pytest.approx(session.pose(30).location.x)
    session.client.apply_batch([carla.command.DestroyActor(car.id)])
    session.tick()
    assert not session.world.get_snapshot().has_actor(car.id)


@pytest.mark.parametrize(("kind", "text"), [("RGBColor", "1,2"), ("RGBColor", "0,0,256"), ("Bool", "1")])
def test_a_blueprint_that_would_break_the_library_is_never_sent(kind, text):
    attribute = ActorAttribute("odd", ActorAttributeType[kind], (text,))
    for each in (attribute, dataclasses.replace(attribute, is_modifiable=False)):
        with pytest.raises(InputError, match="attribute 'odd' must be"):
            catalogue.definition(1, ActorBlueprint("static.prop.odd", [each]))


def test_an_unknown_blueprint_is_an_index_error_and_an_occupied_place_a_runtime_error(session):
    with pytest.raises(IndexError):
        session.blueprint("vehicle.lincoln.mkz")
    session.car()
    with pytest.raises(RuntimeError, match="collision at spawn position"):
        session.car(1)


def test_no_file_is_served_and_no_map_name_leaves_the_map_path(bare, server_folder):
    outside = server_folder / "Outside.xodr"
    for name in ("Outside", "Outside.xodr", "../Outside", "maps/../Outside.xodr", str(outside), "Lane\0"):
        _, ((succeeded, (message,)),) = bare.call("request_file", name)
        assert not succeeded
        assert "no file" in message
        _, ((failed, (message,)),) = bare.call("load_new_episode", name, False, 65535)
        assert failed is True
        assert "no map" in message
    assert bare.value("get_map_info")[0] == "Carla/Maps/straight"
