"""Recording and replay, through the official client. `log_bytes` packs CARLA's format by hand."""

import contextlib
import re
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.recording import summaries
from carla_sensor_sim.server.recording.log_file import LogFile

with contextlib.suppress(ImportError):
    import carla

STEP = 0.05


def text(value):
    return struct.pack("<H", len(value)) + value.encode()


def packet(kind, *records):
    payload = struct.pack("<H", len(records)) + b"".join(records)
    return struct.pack("<BI", kind, len(payload)) + payload


def creation(id, type_id="vehicle.audi.tt", kind=1, **attributes):
    listed = b"".join(b"\x03" + text(name) + text(value) for name, value in attributes.items())
    head = struct.pack("<IB6fI", id, kind, 0, 0, 0, 0, 0, 0, 7)
    return head + text(type_id) + struct.pack("<H", len(attributes)) + listed


def pose(id, x, yaw=0.0):
    return struct.pack("<I6f", id, 100 * x, 200, 0, 0, 0, yaw)


def log_bytes(*frames, town="straight", version=1):
    """A frame each second."""
    data = struct.pack("<H", version) + text("CARLA_RECORDER") + struct.pack("<q", 0) + text(town)
    for index, packets in enumerate(frames):
        data += struct.pack("<BIQdd", 0, 24, index + 1, 1, index) + packets + struct.pack("<BI", 1, 0)
    return data


DRIVE = (
    packet(2, creation(700, role_name="hero", colour_of_another_release="1"), creation(701))
    + packet(6, pose(700, 20, 170), pose(701, 60)),
    packet(6, pose(700, 30, -170), pose(701, 60)) + packet(19, b"bones"),
    packet(3, struct.pack("<I", 701)) + packet(6, pose(700, 40, -170)),
    packet(6, pose(700, 40, -170)),
)


@pytest.fixture
def folder(server_folder):
    (server_folder / "recordings").mkdir(exist_ok=True)
    (server_folder / "recordings" / "drive.log").write_bytes(log_bytes(*DRIVE))
    return (server_folder / "recordings").resolve()


def numbers(actor):
    transform = actor.get_transform()
    place, turn = transform.location, transform.rotation
    return [place.x, place.y, place.z, turn.pitch, turn.yaw, turn.roll]


def vehicles(session):
    return {actor.id: actor for actor in session.world.get_actors().filter("vehicle.*")}


def test_a_replay_in_a_new_world_repeats_every_pose_control_and_picture(session, folder):
    car = session.car()
    camera = session.sensor("camera.depth", car, at=(-6, 0, 3), image_size_x=32, image_size_y=24)
    picture = session.listen(camera)
    car.apply_control(carla.VehicleControl(throttle=1.0, steer=0.125))
    car.set_light_state(carla.VehicleLightState.Brake)
    assert session.client.start_recorder("run.log") == str(folder / "run.log")
    recorded = []
    for _ in range(30):
        session.tick()
        recorded.append((numbers(car), np.frombuffer(picture().raw_data, np.uint8)[::4].copy()))
    speed = car.get_velocity().length()
    session.client.stop_recorder()
    camera.stop()

    session.world = session.client.reload_world(False)
    assert "Total time recorded: 1.45" in session.client.replay_file("run.log", 0, 0, 0, True)
    session.tick()
    twin, camera = session.world.get_actor(car.id), session.world.get_actor(camera.id)
    assert (twin.type_id, camera.parent.id) == (car.type_id, car.id)
    picture = session.listen(camera)
    for place, depths in recorded[2:]:
        session.tick()
        assert numbers(twin) == pytest.approx(place, abs=1e-4)
        assert np.mean(np.frombuffer(picture().raw_data, np.uint8)[::4] == depths) > 0.99
    assert twin.get_velocity().length() == pytest.approx(speed, rel=0.1) and speed > 2
    assert (twin.get_control().steer, twin.get_light_state()) == (0.125, carla.VehicleLightState.Brake)
    session.tick()
    assert twin.get_velocity().length() < 0.05 and twin.get_control().throttle == 0


def test_a_replay_moves_the_recorded_actors_that_still_live_and_leaves_the_others(session):
    car = session.car()
    car.set_target_velocity(carla.Vector3D(10, 0, 0))
    session.client.start_recorder("again.log")
    session.tick(2)
    second_x = car.get_location().x
    session.tick(8)
    other = session.car(ahead=50)
    session.client.replay_file("again.log", 0, 0, 0)
    session.tick()
    assert vehicles(session).keys() == {car.id, other.id}
    assert car.get_location().x == pytest.approx(second_x, abs=1e-4)


def test_a_fall_a_walk_and_a_carried_prop_are_replayed(session):
    world, high = session.world, session.pose()
    high.location.z += 5
    car = world.spawn_actor(session.blueprint("vehicle.audi.tt"), high)
    on_the_roof = carla.Transform(carla.Location(z=1.5))
    box = world.spawn_actor(session.blueprint("static.prop.box01"), on_the_roof, car)
    walker = world.spawn_actor(session.blueprint("walker.pedestrian.0001"), session.pose(ahead=20))
    walker.apply_control(carla.WalkerControl(carla.Vector3D(0, -1, 0), 1.5))
    session.client.start_recorder("fall.log")
    session.tick(10)
    recorded = [numbers(each) for each in (car, box, walker)]
    session.world = world = session.client.reload_world(False)
    session.client.replay_file("fall.log", 0, 0, 0)
    session.tick(9)
    car, box, walker = (world.get_actor(each.id) for each in (car, box, walker))
    assert np.allclose([numbers(each) for each in (car, box, walker)], recorded, atol=1e-4)
    # The mean over the tenth tick of a free fall.
    assert car.get_velocity().z == pytest.approx(-9.81 * 9.5 * STEP, rel=0.01)
    assert (box.parent.id, walker.get_control().speed) == (car.id, 1.5)


def test_a_replay_goes_on_when_a_dead_walker_is_removed(session, folder, bare):
    walker = session.world.spawn_actor(session.blueprint("walker.pedestrian.0001"), session.pose(ahead=100))
    bare.call("set_actor_dead", walker.id)
    session.world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.5))
    session.tick(19)
    session.client.replay_file("drive.log", 0, 0, 0)
    session.tick(3)
    assert not session.world.get_actors().filter("walker.*")
    assert vehicles(session)[700].get_location().x == pytest.approx(35)


def test_start_duration_time_factor_and_following(session, folder):
    client = session.client
    client.set_replayer_time_factor(2.0)
    try:
        answer = client.replay_file("drive.log", -2.8, 0.5, 700, False, carla.Transform(carla.Location(z=9)))
        assert "Replaying from 0.2 s - 0.7 s (3 s) at 2.0x" in answer
        session.tick(2)
        hero = vehicles(session)[700]
        # 0.4 of the way, and the short way round from 170 to -170 degrees.
        assert numbers(hero) == pytest.approx([24, 2, 0, 0, 178, 0], abs=1e-4)
        assert hero.get_velocity().x == pytest.approx(20, abs=1e-3)
        assert numbers(session.world.get_spectator())[:3] == pytest.approx([24, 2, 9], abs=1e-4)
        session.tick(8)
        assert hero.get_location().x == pytest.approx(27, abs=0.01)
    finally:
        client.set_replayer_time_factor(1.0)
        client.get_server_version()


def test_a_second_replay_takes_over_the_first_ones_actors_and_stopping_can_remove_them(session, folder):
    session.client.replay_file("drive.log", 2.5, 0, 0)
    session.tick()
    assert vehicles(session).keys() == {700}
    session.client.replay_file("drive.log", 1.9, 0, 0)
    session.tick()
    assert vehicles(session).keys() == {700, 701}
    session.tick()
    assert vehicles(session).keys() == {700}
    own = session.car(ahead=80)
    session.client.stop_replayer(False)
    session.tick()
    assert vehicles(session).keys() == {own.id}


def test_the_hero_can_be_left_out_and_the_spectator_taken_in(session, folder):
    spectator = packet(2, creation(1, "spectator", 0), creation(700, role_name="hero"), creation(701))
    (folder / "view.log").write_bytes(log_bytes(spectator + packet(6, pose(1, 5)), packet(6, pose(1, 25))))
    client = session.client
    client.set_replayer_ignore_hero(True)
    client.set_replayer_ignore_spectator(False)
    client.replay_file("view.log", 0, 0, 0)
    client.set_replayer_ignore_hero(False)
    client.set_replayer_ignore_spectator(True)
    session.tick()
    assert vehicles(session).keys() == {701}
    assert session.world.get_spectator().get_location().x == pytest.approx(6)


def test_a_replay_loads_its_map_and_sets_the_lights(session):
    client, states = session.client, carla.TrafficLightState
    session.world = client.load_world("town", False)
    light = session.world.get_actors().filter("traffic.traffic_light")[0]
    lights = session.world.get_lightmanager()
    lights.turn_on(lights.get_all_lights()[:1])
    session.tick(2)
    client.start_recorder("lights.log")
    for state in (states.Off, states.Off, states.Yellow, states.Yellow):
        light.set_state(state)
        session.tick()
    client.load_world("straight", False)
    assert "Loading map town" in client.replay_file("lights.log", 0, 0, 0)
    session.world = client.get_world()
    seen = []
    for _ in range(3):
        session.tick()
        seen.append(session.world.get_actor(light.id).state)
    assert seen == [states.Off, states.Yellow, states.Yellow]
    assert len(session.world.get_lightmanager().get_turned_on_lights()) == 1


def test_the_file_info_has_carlas_lines(session):
    hero = session.world.spawn_actor(session.blueprint("vehicle.audi.tt", role_name="hero"), session.pose())
    parked = session.car(ahead=6)
    sensor = session.sensor("other.gnss", hero)
    hero.apply_control(carla.VehicleControl(throttle=0.5))
    hero.set_target_velocity(carla.Vector3D(10, 0, 0))
    hero.set_light_state(carla.VehicleLightState(3))
    session.client.start_recorder("crash.log", True)
    session.tick(9)
    parked.destroy()
    session.tick()
    session.client.stop_recorder()
    info = session.client.show_recorder_file_info("crash.log", True)
    assert re.match(
        r"Version: 2\nMap: straight\nDate: .*\n\nFrame 1 at 0 seconds\n Create 1: spectator", info
    )
    assert info.endswith("\nFrames: 10\nDuration: 0.45 seconds\n")
    for line in (
        f" Create {sensor.id}: sensor.other.gnss (5) at (0, 0, 200)",
        "  role_name = hero",
        f" Parenting {sensor.id} with {hero.id} (parent)",
        f" Collision id 0 between {hero.id} (hero)  with {parked.id}",
        f" Destroy {parked.id}",
        f"  Id: {hero.id} Steering: 0 Throttle: 0.5 Brake: 0 Handbrake: 0 Gear: 1",
        f"  Id: {hero.id} Position LowBeam",
        f"   mass = {hero.get_physics_control().mass:g}",
    ):
        assert line in info.splitlines()
    last = re.findall(
        rf"Id: {hero.id} Location: \((.*?),.*?Id: {hero.id} linear_velocity: \((.*?),", info, re.S
    )[-1]
    assert [*map(float, last)] == pytest.approx(
        [100 * hero.get_location().x, hero.get_velocity().x], rel=1e-5
    )
    assert "Positions" not in session.client.show_recorder_file_info("crash.log", False)

    def crashes(categories):
        listed = session.client.show_recorder_collisions("crash.log", *categories)
        return [line.split()[1:] for line in listed.splitlines() if "vehicle." in line]

    one, other = [str(hero.id), hero.type_id], [str(parked.id), parked.type_id]
    assert crashes("ha")[0] == ["v", "v", *one, *other] and crashes("vh")[0] == ["v", "v", *other, *one]
    assert crashes("vw") == []


def test_blocked_actors_are_listed_with_their_start_and_duration(session, folder):
    def blocked(seconds, centimetres):
        listed = session.client.show_recorder_actors_blocked("drive.log", seconds, centimetres)
        return [line.split() for line in listed.splitlines() if "vehicle." in line]

    assert sorted(blocked(1, 10)) == [
        ["0", "701", "vehicle.audi.tt", "1"],
        ["2", "700", "vehicle.audi.tt", "1"],
    ]
    assert blocked(2, 10) == []
    assert blocked(2, 2500) == [["0", "700", "vehicle.audi.tt", "3"]]


def test_a_name_cannot_reach_outside_the_folder(session, folder, server_folder):
    outside = server_folder / "outside.log"
    outside.write_bytes(before := log_bytes(*DRIVE))
    (folder / "link.log").symlink_to(outside)
    (folder / "notes.txt").write_text("mine")
    for name in ("../outside.log", "link.log", "a/../../outside.log", "", "a\nb", ".profile", "notes.txt"):
        with pytest.raises(RuntimeError, match=r"not inside|not a file's name|hidden|not a recording"):
            session.client.start_recorder(name)
        assert "Frames" not in session.client.show_recorder_file_info(name, False)
    assert "not found on server" in session.client.show_recorder_file_info(str(outside), False)
    assert session.client.start_recorder(str(outside)) == f"{folder}{outside.resolve()}"
    session.tick()
    assert "Frames: 1\n" in session.client.show_recorder_file_info(str(outside), False)
    assert session.client.start_recorder(str(folder / "own.log")) == str(folder / "own.log")
    assert (outside.read_bytes(), (folder / "notes.txt").read_text()) == (before, "mine")


def test_a_bad_file_is_named_with_its_fault_and_changes_nothing(session, folder, server_log):
    for data, fault in (
        (b"PK", "not a CARLA recording"),
        (log_bytes(DRIVE[0], town="town")[:-5], "it has no whole frame"),
        (log_bytes(*DRIVE, version=3), "its version is 3"),
        (log_bytes(*DRIVE, packet(6, pose(700, float("nan")))), "frame 5: poses: a number is not finite"),
        (log_bytes(*DRIVE, packet(6, b"short")), "frame 5: poses: it is shorter than its contents"),
    ):
        (folder / "bad.log").write_bytes(data)
        assert f"{folder / 'bad.log'}: {fault}" in session.client.replay_file("bad.log", 0, 0, 0)
        assert fault in server_log()
    (folder / "bad.log").write_bytes(log_bytes(*DRIVE, town="Atlantis"))
    with pytest.raises(RuntimeError, match="no map 'Atlantis'"):
        session.client.replay_file("bad.log", 0, 0, 0)
    session.tick()
    assert not vehicles(session)


def test_an_unknown_blueprint_is_logged_and_the_rest_is_replayed(session, folder, server_log):
    (folder / "new.log").write_bytes(
        log_bytes(packet(2, creation(8, "vehicle.of.tomorrow"), creation(900)), b"")
    )
    session.client.replay_file("new.log", 0, 0, 0)
    session.tick()
    assert vehicles(session).keys() == {900}
    assert "leaves out 'vehicle.of.tomorrow'" in server_log()


def test_a_file_that_was_cut_short_ends_with_its_last_whole_frame(tmp_path):
    (tmp_path / "cut.log").write_bytes(log_bytes(*DRIVE)[:-9])
    assert LogFile(tmp_path / "cut.log").times == [0, 1, 2]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(0, len(log_bytes(*DRIVE)) - 1), st.integers(0, 255), max_size=4))
def test_damage_is_refused_or_read_and_raises_nothing_else(tmp_path_factory, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.log"
    path.write_bytes(bytes(damage.get(place, byte) for place, byte in enumerate(log_bytes(*DRIVE))))
    try:
        log = LogFile(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return
    texts = (
        summaries.file_info(log, True),
        summaries.collisions(log, "a", "a"),
        summaries.blocked_actors(log, 1, 1),
    )
    assert all(each.endswith(" seconds\n") for each in texts)
