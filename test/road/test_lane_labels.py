import itertools

import pytest
from matplotlib.figure import Figure

from carla_sensor_sim import Location, load_map
from carla_sensor_sim.cli import main
from carla_sensor_sim.road.opendrive.lane_types import LaneType


@pytest.fixture
def labels(monkeypatch, tmp_path):
    """The labels of a picture that the command has drawn: lane ids, marks of s, and all of them."""

    def draw(*arguments):
        figures, save = [], Figure.savefig
        monkeypatch.setattr(
            Figure, "savefig", lambda *given, **more: (figures.append(given[0]), save(*given, **more))
        )
        assert main(["maps", *arguments, "--out", str(tmp_path / "map.png")]) == 0
        texts = list(figures[0].axes[0].texts)
        return (
            [t for t in texts if t.get_color() == "white"],
            [t for t in texts if t.get_style() == "italic"],
            texts,
        )

    return draw


def test_each_lane_id_stands_on_its_lane_and_no_label_hides_another(labels):
    town, (lane_ids, _, texts) = load_map("town"), labels("town")
    found = [town.get_waypoint(Location(*text.get_position(), 0.0), False) for text in lane_ids]
    assert [str(waypoint.lane_id) for waypoint in found] == [text.get_text() for text in lane_ids]
    assert {(each.road_id, each.lane_id) for each in found} == {*itertools.product(range(1, 17), (-1, 1))}
    boxes = [text.get_window_extent().padded(-1) for text in texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_one_road_has_all_its_lanes_named_and_s_marked_where_it_is(labels):
    town, (lane_ids, marks, _) = load_map("town"), labels("town", "--road", "8")
    lanes = town.network.roads[8].sections[0].lanes
    assert any(lane.type is LaneType.Sidewalk for lane in lanes)
    assert {text.get_text() for text in lane_ids} == {str(lane.id) for lane in lanes}
    assert [text.get_text() for text in marks][:2] == ["0", "5"]
    for text in marks:  # The road runs along y.
        place = town.get_waypoint_xodr(8, -1, float(text.get_text())).transform.location
        assert text.get_position()[1] == pytest.approx(place.y, abs=0.01)


def test_a_road_that_cannot_be_drawn_is_refused(capsys, tmp_path):
    assert main(["maps", "straight", "--road", "2", "--out", str(tmp_path / "map.png")]) == 2
    assert main(["maps", "straight", "--road", "1"]) == 2
    assert capsys.readouterr().err.splitlines() == [
        "carla-sim: --road: straight has no road '2' with lanes; expected one of 1",
        "carla-sim: --road needs --out, since it chooses what is drawn",
    ]
    assert not list(tmp_path.iterdir())
