"""Whatever one client does, others are served. The `server` fixture fails a test that logs a traceback."""

import contextlib
import socket
import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from carla_sensor_sim.server.calls import CALLS

NUMBERS = st.sampled_from([0, 1, -1, 0.5, 1e-30, 999.0, 1e8, 3e38, -1e300, float("inf"), float("nan")])
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | NUMBERS
    | st.integers(-(2**63), 2**64 - 1)
    | st.text(max_size=4)
    | st.binary(),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=8,
)
VECTORS = st.tuples(NUMBERS, NUMBERS, NUMBERS)
ORIGIN = [[0, 0, 0], [0, 0, 0]]
many = settings(max_examples=200, suppress_health_check=list(HealthCheck))


def test_any_arguments_get_an_answer(bare):
    @many
    @given(st.sampled_from(sorted(CALLS)), st.lists(JUNK, max_size=4))
    def attempt(name, arguments):
        error, result = bare.call(name, *arguments)
        assert error is None
        assert "the server failed" not in str(result)

    attempt()


def test_extreme_numbers_never_spoil_the_world(bare):
    car, walker = bare.spawn("vehicle.audi.tt")[0], bare.spawn("walker.pedestrian.0001", x=50)[0]
    for name in ("other.imu", "other.gnss", "other.v2x", "other.radar"):
        bare.ask_for(bare.value("spawn_actor_with_parent", [0, f"sensor.{name}", []], ORIGIN, car, 0, "")[5])
    stream = bare.connect(bare.value("get_episode_info")[1][0])
    bare.message(stream)
    physics, subjects = bare.value("get_physics_control", car), st.sampled_from([car, walker])

    def with_physics(mass, drag, friction):
        return [*physics[:11], mass, drag, *physics[13:15], [[friction, *w[1:]] for w in physics[15]], False]

    def calls(name, *arguments):
        return st.tuples(st.just(name), *arguments)

    vector_calls = ("set_actor_target_velocity", "set_actor_target_angular_velocity", "set_actor_location")

    vector_calls += tuple(f"add_actor_{name}" for name in ("impulse", "force", "angular_impulse", "torque"))

    @many
    @given(
        st.one_of(
            calls("add_actor_impulse_at_location", subjects, VECTORS, VECTORS),
            calls("set_actor_enable_gravity", subjects, st.booleans()),
            *(calls(name, subjects, VECTORS) for name in (*vector_calls, "enable_actor_constant_velocity")),
            calls("set_actor_transform", subjects, st.tuples(VECTORS, VECTORS)),
            calls("set_actor_simulate_physics", subjects, st.booleans()),
            calls("apply_control_to_vehicle", subjects, VECTORS.map(lambda v: [*v, False, False, False, 0])),
            calls("apply_ackermann_control_to_vehicle", subjects, st.tuples(*[NUMBERS] * 5)),
            calls("apply_control_to_walker", subjects, st.tuples(VECTORS, NUMBERS, st.booleans())),
            calls("apply_physics_control", subjects, st.builds(with_physics, NUMBERS, NUMBERS, NUMBERS)),
            calls("cast_ray", VECTORS, VECTORS),
            calls("project_point", VECTORS, VECTORS, NUMBERS),
        )
    )
    def attempt(call):
        assert "the server failed" not in str(bare.call(*call))
        bare.value("tick_cue")
        for motion in struct.iter_unpack("<5x15f54x", bare.message(stream)[84:]):
            assert all(abs(number) < 1e12 for number in motion)

    attempt()


def test_bytes_that_are_no_request_end_that_connection_alone(new_bare, server_log):
    bystander, stranger = new_bare(), new_bare()
    stranger.socket.sendall(b"GET / HTTP/1.1\r\n\r\n")
    with contextlib.suppress(ConnectionResetError):
        assert stranger.socket.recv(1) == b""
    assert bystander.value("version") == "0.9.16"
    assert "closed a connection" in server_log()


def test_half_a_request_and_junk_on_a_stream_hold_nobody_up(new_bare):
    stalled, other = new_bare(), new_bare()
    request = stalled.request("version")
    stalled.socket.sendall(request[:5])
    stalled.connect(b"\xff" * 4 + other.value("get_episode_info")[1][0][4:]).sendall(bytes(10**6))
    other.value("tick_cue")
    stalled.socket.sendall(request[5:])
    assert stalled.reply() == [None, [[1, "0.9.16"]]]


def test_a_client_that_reads_no_replies_is_paused_and_loses_none(new_bare):
    deaf, other = new_bare(), new_bare()
    other.call("load_new_episode", "town", False, 65535)
    count, frame = 150, other.value("tick_cue")
    deaf.socket.sendall(
        b"".join(deaf.request("get_map_data") + deaf.request("tick_cue") for _ in range(count))
    )
    for _ in range(2 * count):  # Each gives the other client a turn.
        other.value("version")
    assert other.value("tick_cue") < frame + count
    assert all(deaf.reply()[0] is None for _ in range(2 * count))
    assert other.value("tick_cue") == frame + count + 2


def test_calls_that_are_not_waited_for_run_in_order_even_if_the_client_leaves(new_bare):
    leaver, other = new_bare(), new_bare()
    leaver.socket.sendall(b"".join(leaver.request("set_imui_gravity", g, awaited=False) for g in range(5000)))
    leaver.socket.shutdown(socket.SHUT_WR)
    assert leaver.socket.recv(1) == b""
    assert other.value("get_imui_gravity") == 4999


def test_a_client_that_dies_in_synchronous_mode_leaves_a_world_that_others_can_use(new_bare):
    victim, other = new_bare(), new_bare()
    sensor = victim.spawn("sensor.camera.depth")
    victim.ask_for(sensor[5])
    stream = victim.connect(sensor[5])
    assert not victim.value("is_traffic_manager_running", 8000)
    assert victim.value("add_traffic_manager_running", ["", 0])  # As from a machine with no network.
    assert other.value("get_traffic_manager_running", 8000) == ["127.0.0.1", 8000]
    frame = victim.value("tick_cue")
    for each in (stream, victim.socket):  # A reset, as when a process dies with data unread.
        each.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        each.close()
    assert [other.value("tick_cue") for _ in range(3)] == [frame + 1, frame + 2, frame + 3]
    assert not other.value("is_traffic_manager_running", 8000)
    assert other.value("destroy_actor", sensor[0])


def test_attachments_and_chained_commands_cannot_nest_without_end(bare):
    command = []
    for _ in range(40):
        command = [[[0, [[0, "sensor.other.gnss", []], ORIGIN, [True, 0], 64, "", command]]]]
    command[0][0][1][2] = [False]
    _, [[[succeeded, first]]] = bare.call("apply_batch", command, True)
    chain = bare.value("get_actors_by_id", list(range(first, first + 40)))
    assert (succeeded, len(chain)) == (1, 17)
    _, [[_, [message]]] = bare.call(
        "spawn_actor_with_parent", [0, "sensor.other.gnss", []], ORIGIN, chain[-1][0], 0, ""
    )
    assert "nest 16 deep" in message


@pytest.mark.parametrize("name", ["get_physics_control", "get_light_boxes"])
def test_a_call_on_the_wrong_actor_says_so(bare, name):
    assert "is not a" in str(bare.call(name, 1))
    assert "no actor 999" in str(bare.call(name, 999))
