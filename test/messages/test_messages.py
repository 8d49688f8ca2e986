import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation as ReferenceRotation

from carla_sensor_sim import Location, Rotation, Transform, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import check_format, read_settings
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.messages import rep103
from carla_sensor_sim.messages.json_messages import from_json, to_json
from carla_sensor_sim.messages.lockstep import Command, Controls, Status
from carla_sensor_sim.messages.odometry import Odometry

MIRROR = np.diag([1, -1, 1])


@given(st.floats(-89, 89), st.floats(-179, 179), st.floats(-179, 179))
def test_a_quaternion_is_the_rotation_mirrored_in_y(pitch, yaw, roll):
    rotation = Rotation(pitch, yaw, roll)
    quaternion = rep103.rotation_to_ros(rotation)
    assert ReferenceRotation.from_quat(quaternion).as_matrix() == pytest.approx(
        MIRROR @ rotation.matrix() @ MIRROR, abs=1e-9
    )
    assert tuple(rep103.rotation_from_ros(quaternion)) == pytest.approx((pitch, yaw, roll), abs=1e-6)


def test_odometry_of_a_car_that_heads_north_and_turns_left():
    pose = Transform(Location(1, -2, 3), Rotation(yaw=-90))
    odometry = Odometry.from_carla(0, pose, Vector3D(0, -10, 0), Vector3D(0, 0, -18))
    assert odometry.position == (1, 2, 3)
    assert odometry.orientation == pytest.approx((0, 0, math.sqrt(0.5), math.sqrt(0.5)))
    assert odometry.linear_velocity == pytest.approx((10, 0, 0))
    assert odometry.angular_velocity == pytest.approx((0, 0, math.pi / 10))


@given(st.floats(0, 1), st.none() | st.floats(allow_nan=False, allow_infinity=False), st.text())
def test_a_message_comes_back_bit_for_bit(pedal, gap, text):
    command = Command(1, 2, Controls(pedal, -pedal), Status(text, gap, events=(text,)), (text,))
    assert from_json(Command, to_json(command), "topic") == command


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[" * 100_000,
        "3",
        '{"format": 2}',
        '{"format": 1, "episode": 1, "frame": 1, "controls": {"brake": NaN}}',
    ],
    ids=["empty", "deep", "number", "newer", "nan"],
)
def test_a_broken_message_names_its_topic(text):
    with pytest.raises(InputError, match=r"^carla/command: "):
        from_json(Command, text, "carla/command")


@pytest.mark.parametrize(
    "odd", [0, 1, -1, 0.5, 2.0, 2**53, 10**400, math.nan, math.inf, True, None, "1", "no", "", [], ["a"], {}]
)
def test_a_message_with_any_odd_value_reads_as_a_file_would(odd):
    def as_a_file(data):
        return read_settings(Command, check_format(Value.of(data, "topic"), "message", 1))

    def as_a_message(data):
        return from_json(Command, json.dumps(data), "topic")

    def outcome(read, data):
        try:
            return repr(read(data))
        except InputError as error:
            return str(error)

    text = to_json(Command(1, 2, Controls(brake=0.5), Status("cruise", 3.0, events=("warn",))))
    for part in (None, "controls", "status"):
        for key in (*json.loads(text).get(part, json.loads(text)), "unknown"):
            changed = json.loads(text)
            changed.get(part, changed)[key] = odd
            assert outcome(as_a_message, changed) == outcome(as_a_file, changed)
