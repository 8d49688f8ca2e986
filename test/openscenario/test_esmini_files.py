"""esmini's own scenarios and ASAM's ALKS templates, against the positions that esmini gives for them."""

import pytest

from benchmarks.esmini_files import compare, difference, names_in
from carla_sensor_sim.inputs.errors import InputError

# "Where esmini differs", in docs/reference/openscenario.md, gives the reasons. Each is the first difference.
DIFFERENT = {
    "drive_when_close": "Target at 7 s",  # It waits for an ego that is to speed up at 5 m/s2.
    "parking_demo": "Camera at 12.5 s",  # The times of a NURBS.
    "pedestrian_traj_synch": "pedestrian_adult at 1 s",  # The speeds on the way to a meeting.
    "trajectory-test": "Target at 12 s",  # The times of a NURBS.
}
WRONG = {"ltap-od-relative-speed": "road 2 is 304.194 m long, so it has no s = 455 m"}


def test_every_alks_template_agrees(outside_data):
    folder = outside_data("osc-alks")
    found = {name: compare(folder, name) for name in names_in(folder)}
    assert len(found) == 15
    assert {name: each.difference for name, each in found.items() if each.difference} == {}
    assert sum(each.poses for each in found.values()) > 900


def test_esminis_files_agree_but_for_the_known_differences(outside_data):
    folder = outside_data("osc-esmini")
    found = {name: compare(folder, name) for name in names_in(folder) if name not in WRONG}
    assert len(found) == 55
    differences = {name: each.difference.split(" is ")[0] for name, each in found.items() if each.difference}
    assert differences == DIFFERENT
    assert sum(each.poses for each in found.values()) > 2000
    for name, cause in WRONG.items():
        with pytest.raises(InputError, match=cause):
            compare(folder, name)


def test_the_comparison_finds_a_wrong_place_a_wrong_heading_and_a_missing_entity():
    row = {"name": "A", "time_s": "1", "x_m": "10", "y_m": "0", "heading_rad": "6.2", "speed_mps": "-10"}
    assert difference([11.5, 0, 0.2, 0], row) is None
    assert all(difference(ours, row) for ours in ([11.7, 0, 0, 0], [10, 0, 0.3, 0], None))
