import struct

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carla_sensor_sim import (
    BoundingBox,
    Location,
    Rotation,
    SensorKind,
    SensorMeasurement,
    Transform,
    Vector3D,
)
from carla_sensor_sim.wire.encounters import ActorRecord, CollisionEvent, LaneInvasionEvent, ObstacleEvent
from carla_sensor_sim.wire.lidar import SEMANTIC_POINT, LidarScan, SemanticLidarScan
from carla_sensor_sim.wire.navigation import GnssFix, ImuReading
from carla_sensor_sim.wire.radar import DETECTION, RadarScan

ZEROS = "93" + "ca00000000" * 3
ROAD_HEX = "9600009300ab7374617469632e726f61649093" + ZEROS * 3 + "c40101c400"
ROAD = ActorRecord(0, 0, 0, "static.road", (), BoundingBox(), (1,))
REFERENCES = {
    SensorKind.SEMANTIC_LIDAR: (
        SemanticLidarScan(0.5, np.array([1, 0]), np.array([(1, 2, 3, 0.75, 7, 14)], SEMANTIC_POINT)),
        "0000003f0200000001000000000000000000803f00000040000040400000403f070000000e000000",
    ),
    SensorKind.HSS_LIDAR: (
        LidarScan(0.5, np.array([1, 0]), np.array([[1, 2, 3, 0.9]])),
        "0000003f0200000001000000000000000000803f00000040000040406666663f",
    ),
    SensorKind.RADAR: (
        RadarScan(np.array([(-1.5, 0.25, -0.125, 12.5)], DETECTION)),
        "0000c0bf0000803e000000be00004841",
    ),
    SensorKind.IMU: (
        ImuReading(Vector3D(1, 2, 3), Vector3D(0.5, 0.25, 0.125), 1.5),
        "9393ca3f800000ca40000000ca4040000093ca3f000000ca3e800000ca3e000000ca3fc00000",
    ),
    SensorKind.GNSS: (GnssFix(49, 8, 12.5), "93cb4048800000000000cb4020000000000000cb4029000000000000"),
    SensorKind.COLLISION: (
        CollisionEvent(ROAD, ROAD, Vector3D(1, 2, 3)),
        "93" + ROAD_HEX * 2 + "93ca3f800000ca40000000ca40400000",
    ),
    SensorKind.OBSTACLE: (ObstacleEvent(ROAD, ROAD, 1.5), "93" + ROAD_HEX * 2 + "ca3fc00000"),
}
each_kind = pytest.mark.parametrize("kind", REFERENCES, ids=lambda kind: kind.name)
PACKED = [SensorKind.IMU, SensorKind.GNSS, SensorKind.COLLISION, SensorKind.OBSTACLE]

single = st.floats(width=32, allow_nan=False)
double = st.floats(allow_nan=False)
ids = st.integers(0, 2**32 - 1)
text = st.text(st.characters(max_codepoint=0xD7FF), max_size=40)


def triples(kind):
    return st.builds(kind, single, single, single)


def scans(kind, point, dtype):
    def scan(angle, channels):
        points = np.array([point for channel in channels for point in channel], dtype)
        return kind(angle, np.array([len(channel) for channel in channels]), points)

    channels = st.lists(st.lists(point, max_size=3), min_size=1, max_size=3)
    return st.builds(scan, st.floats(0, 7, width=32), channels)


actors = st.builds(
    ActorRecord,
    ids,
    ids,
    ids,
    text,
    st.lists(st.tuples(text, st.integers(0, 5), text), max_size=2).map(tuple),
    st.builds(BoundingBox, triples(Location), triples(Vector3D), triples(Rotation)),
    st.binary(max_size=3).map(tuple),
)
RECORDS = {
    SensorKind.SEMANTIC_LIDAR: scans(SemanticLidarScan, st.tuples(*[single] * 4, ids, ids), SEMANTIC_POINT),
    SensorKind.HSS_LIDAR: scans(LidarScan, st.tuples(*[single] * 4), np.float32),
    SensorKind.RADAR: st.lists(st.tuples(*[single] * 4)).map(
        lambda rows: RadarScan(np.array(rows, DETECTION))
    ),
    SensorKind.IMU: st.builds(ImuReading, triples(Vector3D), triples(Vector3D), single),
    SensorKind.GNSS: st.builds(GnssFix, double, double, double),
    SensorKind.COLLISION: st.builds(CollisionEvent, actors, actors, triples(Vector3D)),
    SensorKind.OBSTACLE: st.builds(ObstacleEvent, actors, actors, single),
}


def measurement(kind, raw_data):
    return SensorMeasurement.of(kind, 1, 0.05, Transform(), raw_data)


@each_kind
def test_a_record_has_carlas_bytes(kind):
    record, expected = REFERENCES[kind]
    assert record.to_bytes().hex() == expected
    assert measurement(kind, bytes.fromhex(expected)).record == record


@each_kind
@settings(max_examples=25)
@given(data=st.data())
def test_a_record_equals_its_round_trip(kind, data):
    record = data.draw(RECORDS[kind])
    sent = measurement(kind, record.to_bytes())
    received = SensorMeasurement.from_bytes(sent.to_bytes()).record
    assert (received, received.to_bytes()) == (record, sent.raw_data)


@each_kind
def test_bytes_cut_anywhere_are_called_truncated(kind):
    whole = bytes.fromhex(REFERENCES[kind][1])
    for size in range(kind is SensorKind.RADAR, len(whole)):  # A radar with no detection sends nothing.
        with pytest.raises(ValueError, match=r"^truncated: "):
            measurement(kind, whole[:size])


@each_kind
def test_a_changed_byte_is_decoded_or_refused_with_a_value_error(kind):
    whole, random = bytes.fromhex(REFERENCES[kind][1]), np.random.default_rng(3)
    for place in range(len(whole)):
        for value in (0xC1, 0xDD, 0x81, *random.integers(0, 256, 3)):
            try:
                record = measurement(kind, whole[:place] + bytes([value]) + whole[place + 1 :]).record
            except ValueError:
                continue
            assert type(record) is type(REFERENCES[kind][0])


@pytest.mark.parametrize("kind", PACKED)
def test_messagepack_of_another_shape_is_refused(kind):
    for raw_data, cause in [
        (bytes.fromhex(REFERENCES[kind][1]) + b"\0\0", "oversized: 2 bytes follow"),
        (msgpack.packb([1.0, 2.0, "3"]), "does not have the fields"),
        (b"\xc1", "not valid MessagePack: ."),
        (b"\x91" * 100000, "MessagePack"),
        (b"\xdd" + struct.pack(">I", 2**31 - 1), "truncated"),
    ]:
        with pytest.raises(ValueError, match=cause):
            measurement(kind, raw_data)


def test_a_lane_invasion_has_no_payload():
    assert LaneInvasionEvent.from_bytes(LaneInvasionEvent().to_bytes()) == LaneInvasionEvent()
    with pytest.raises(ValueError, match="oversized"):
        LaneInvasionEvent.from_bytes(b"\0")


@pytest.mark.parametrize(
    ("kind", "properties", "row"),
    [
        (SensorKind.HSS_LIDAR, ["float32 I"], "1.0000 2.0000 3.0000 0.9000"),
        (
            SensorKind.SEMANTIC_LIDAR,
            ["float32 CosAngle", "uint32 ObjIdx", "uint32 ObjTag"],
            "1.0000 2.0000 3.0000 0.7500 7 14",
        ),
        # 12.5 m at an azimuth of 0.25 and an altitude of -0.125.
        (SensorKind.RADAR, ["float32 Velocity"], "12.0169 3.0684 -1.5584 -1.5000"),
    ],
)
def test_a_point_cloud_saves_as_ply(tmp_path, kind, properties, row):
    path = measurement(kind, bytes.fromhex(REFERENCES[kind][1])).save_to_disk(tmp_path / "out" / "000001")
    declared = [f"property {entry}" for entry in ("float32 x", "float32 y", "float32 z", *properties)]
    assert path == tmp_path / "out" / "000001.ply"
    assert path.read_text().splitlines() == [
        "ply",
        "format ascii 1.0",
        "element vertex 1",
        *declared,
        "end_header",
        row,
    ]


def test_an_empty_cloud_saves_as_a_header(tmp_path):
    text = measurement(SensorKind.RADAR, b"").save_to_disk(tmp_path / "empty.ply").read_text()
    assert ("element vertex 0\n" in text, text.endswith("end_header\n")) == (True, True)
