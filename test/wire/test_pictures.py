"""Camera bytes, CARLA's colour converters, and PNG files."""

import numpy as np
import PIL.Image
import pytest

from carla_sensor_sim import ColorConverter, InputError, SensorKind, SensorMeasurement, Transform
from carla_sensor_sim.wire.images import EVENT, DvsEvents, Image, OpticalFlow

IMAGE = Image(2, 1, 90.0, np.array([[[3, 2, 1, 4], [7, 6, 5, 8]]], np.uint8))
FLOW = OpticalFlow(1, 1, 90.0, np.array([[[0.5, -0.25]]], np.float32))
EVENTS = DvsEvents(2, 1, 90.0, np.array([(1, 0, 123456789, True), (0, 0, -5, False)], EVENT))
KINDS = {Image: SensorKind.RGB, OpticalFlow: SensorKind.OPTICAL_FLOW, DvsEvents: SensorKind.DVS}


def measurement(record):
    return SensorMeasurement.of(KINDS[type(record)], 1, 0.05, Transform(), record.to_bytes())


def row_of(*pixels):
    return measurement(Image(len(pixels), 1, 90.0, np.array([[(*rgb[::-1], 255) for rgb in pixels]])))


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (IMAGE, "02000000010000000000b4420302010407060508"),
        (FLOW, "01000000010000000000b4420000003f000080be"),
        (EVENTS, "02000000010000000000b4420100000015cd5b07000000000100000000fbffffffffffffff00"),
    ],
)
def test_reference_bytes(record, expected):
    assert record.to_bytes().hex() == expected
    assert type(record).from_bytes(bytes.fromhex(expected)) == record
    for broken in (expected[:-2], expected + "00", expected[:20]):
        with pytest.raises(ValueError, match=r"truncated|oversized"):
            type(record).from_bytes(bytes.fromhex(broken))


def test_pictures_are_rgba():
    assert measurement(IMAGE).image().tolist() == [[[1, 2, 3, 4], [5, 6, 7, 8]]]
    assert measurement(EVENTS).image().tolist() == [[[255, 0, 0, 255], [0, 0, 255, 255]]]
    assert measurement(FLOW).image()[0, 0, :3].max() == 255


def test_depth_converters():
    depths = row_of((0, 0, 0), (92, 143, 2), (0, 0, 64), (255, 255, 255))  # 0, 10, 250 and 1000 m.
    assert depths.image(ColorConverter.Depth)[0, :, 1].tolist() == [0, 3, 64, 255]
    assert depths.image(ColorConverter.LogarithmicDepth)[0, :, 1].tolist() == [1, 49, 193, 255]


def test_the_cityscapes_converter_reads_the_tag_in_red():
    colours = row_of((1, 0, 0), (14, 7, 0), (24, 0, 0), (29, 0, 0)).image(ColorConverter.CityScapesPalette)
    assert colours[0, :, :3].tolist() == [[128, 64, 128], [0, 0, 142], [157, 234, 50], [180, 130, 70]]


@pytest.mark.parametrize(
    ("record", "converter"), [(FLOW, None), (EVENTS, None), *((IMAGE, each) for each in ColorConverter)]
)
def test_a_png_holds_the_picture(tmp_path, record, converter):
    path = measurement(record).save_to_disk(tmp_path / "new" / "000001", converter)
    assert path == tmp_path / "new" / "000001.png"
    with PIL.Image.open(path) as saved:
        np.testing.assert_array_equal(np.asarray(saved), measurement(record).image(converter))


def test_what_cannot_be_saved_is_refused_and_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match=r"saved as \.png"):
        measurement(IMAGE).save_to_disk(tmp_path / "picture.ply")
    with pytest.raises(InputError, match="no pixels to convert"):
        measurement(FLOW).save_to_disk(tmp_path / "flow.png", ColorConverter.Depth)
    assert not list(tmp_path.iterdir())
