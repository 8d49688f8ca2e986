"""Ground, clusters and tracks, from cast scans of boxes whose truth is known."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from carla_aeb_braking.perception.fusion.scans.detector import _touching
from carla_sensor_sim.wire.measurement import SensorKind

FRONT_M, CLEAR_M, GONE = 2.4, 80.0, 1000j
PERSON = {"length": 0.4, "width": 0.4, "top": 1.7}


def gap(seen):
    return seen[-1].situation.gap_m


def followed(seen):
    """The last state of the first track. A laser's arc on a roof may make others for a moment."""
    first = min(track.id for tick in seen for track in tick.situation.tracks)
    [track] = (track for track in seen[-1].situation.tracks if track.id == first)
    return track


def is_calm(seen):
    """The gap is unknown until the eighth scan, at 0.4 s."""
    expected = [(CLEAR_M if tick.time_s > 0.39 else None, "cruise") for tick in seen]
    return [(tick.situation.gap_m, tick.decision.state) for tick in seen] == expected


@pytest.mark.parametrize(
    ("ground", "car_m"),
    [
        pytest.param(lambda x: 0 * x, 30, id="level"),
        pytest.param(lambda x: 0.12 * max(x - 15, 0), 26, id="ramp"),
        pytest.param(lambda x: -0.12 * max(x - 15, 0), 30, id="descent"),
        pytest.param(lambda x: -0.25 * max(x - 12, 0), 20, id="steep descent"),
        pytest.param(lambda x: 0.1 * min(x, 40 - x), 26, id="crest"),
        pytest.param(lambda x: 0.15 * (x > 12), 20, id="kerb"),
        pytest.param(lambda x: 0.35 * max(x - 10, 0), 16, id="steepest street"),
        pytest.param(lambda x: 0.25 * max(x - 15, 0), 20, id="steep ramp"),
        pytest.param(lambda x: -0.4 * x, 20, id="on a descent"),
    ],
)
def test_no_road_is_an_obstacle_and_a_car_on_it_is(bench, ground, car_m):
    lidars = [{"upper_fov": 10, "channels": 54, "points_per_second": 345_600}]
    assert is_calm(bench.watch([], 5.0, 0.4, ground=ground, lidars=lidars))
    seen = bench.watch([bench.Box(car_m + 0.1, length=0.2)], 5.0, 0.4, ground=ground, lidars=lidars)
    assert gap(seen) == pytest.approx(car_m - 2.0 - FRONT_M, abs=0.2)


@pytest.mark.parametrize("depth", [0.8, 2.6])
def test_returns_that_a_wet_road_mirrors_neither_hide_a_car_nor_make_a_ghost(bench, depth):
    def mirrored(time_s, scan):
        return bench.with_returns(scan, [(19, y, -2 - depth, 0.5) for y in np.arange(-1, 1, 0.05)])

    seen = bench.watch([bench.Box(20.1, length=0.2)], 0.0, spoil=mirrored)
    assert gap(seen) == pytest.approx(20 - FRONT_M, abs=0.1)
    assert max(len(tick.situation.tracks) for tick in seen) == 1


@pytest.mark.parametrize(
    ("bottom", "top", "width", "is_obstacle"),
    [(1.4, 4.0, 2, True), (2.1, 4.0, 2, False), (0, 0.12, 2, False), (0, 0.5, 2, True), (0.9, 1.05, 9, True)],
    ids=["low sign", "high sign", "plank", "crate", "boom barrier"],
)
def test_only_what_the_car_fits_neither_under_nor_over_is_an_obstacle(bench, bottom, top, width, is_obstacle):
    seen = bench.watch([bench.Box(15.1, 0.2, width, top, bottom)], 0.0)
    assert gap(seen) == pytest.approx(15 - FRONT_M if is_obstacle else CLEAR_M, abs=0.1)


def test_the_own_body_and_points_that_are_not_finite_are_left_out(bench):
    bonnet = [(2.3, y, z, 0.9) for y in np.arange(-0.9, 0.9, 0.01) for z in (-0.6, -0.7)]
    broken = [(np.nan, 0, -1, 0.9), (10, 0, np.nan, 0.9), (np.inf, 0, -1, 0.9)]
    seen = bench.watch([bench.Box(32)], 0.0, spoil=lambda _, scan: bench.with_returns(scan, bonnet + broken))
    assert gap(seen) == pytest.approx(30 - FRONT_M, abs=0.1) and len(seen[-1].situation.tracks) == 1


@pytest.mark.parametrize(("x", "tracks"), [(10, 2), (70, 1)])
def test_a_gap_that_parts_near_objects_does_not_split_a_far_one(bench, x, tracks):
    halves = [bench.Box(complex(x, y), 0.2, 0.6) for y in (0.6, -0.6)]
    assert len(bench.watch(halves, 0.0)[-1].situation.tracks) == tracks


@pytest.mark.parametrize("heading_deg", [0, 30, -60, 90])
def test_a_track_is_the_whole_box_with_its_heading(bench, heading_deg):
    track = followed(bench.watch([bench.Box(20 + 5j, 4.4, heading_deg=heading_deg)]))
    assert complex(track.x_m, track.y_m) == pytest.approx(14 + 5j, abs=0.4)
    assert (track.length_m, track.width_m) == pytest.approx((4.4, 1.8), abs=0.6)
    assert math.sin(track.heading_rad - math.radians(heading_deg)) == pytest.approx(0, abs=0.06)
    assert (track.vx_mps, track.vy_mps, track.kind) == (0, 0, "vehicle")


def test_what_is_hidden_of_a_car_lies_behind_the_face_that_is_seen(bench):
    track = followed(bench.watch([bench.Box(32, top=2.5)]))
    assert track.x_m - track.length_m / 2 == pytest.approx(24, abs=0.15) and 3 < track.length_m < 5


@pytest.mark.parametrize(
    ("size", "velocity", "kind"),
    [
        (PERSON, 1.4j, "pedestrian"),
        ({"length": 0.5, "width": 1.8, "top": 1.7}, 4j, "cyclist"),
        ({}, 6, "vehicle"),
        ({}, -14, "vehicle"),
    ],
)
def test_a_road_user_has_its_velocity_over_the_ground(bench, size, velocity, kind):
    seen = bench.watch(lambda time_s: [bench.Box(30 - 4j + velocity * (time_s - 0.5), **size)], 5.0, 1.0)
    track = followed(seen)
    assert complex(track.vx_mps, track.vy_mps) == pytest.approx(velocity, abs=0.3) and track.kind == kind


def test_a_parked_car_that_comes_into_sight_stands(bench):
    seen = bench.watch([bench.Box(16 - 3j, 6, 2, 2.5), bench.Box(24 - 3.3j)], 10.0, 1.2)
    assert len(seen[-1].situation.tracks) >= 2
    assert {(track.vx_mps, track.vy_mps) for tick in seen for track in tick.situation.tracks} == {(0, 0)}


def test_the_piece_of_a_rail_that_is_in_range_does_not_drive_along(bench):
    seen = bench.watch([bench.Box(100 - 2j, 200, 0.1, 0.75, 0.4)], 20.0, 1.0, lidars=[{"range": 16}])
    assert is_calm(seen)
    assert not any(track.vx_mps or track.vy_mps for tick in seen for track in tick.situation.tracks)


def test_a_walker_at_the_edge_of_the_field_of_view_is_not_taken_to_come_nearer(bench):
    edge = cmath.rect(9, math.radians(40))
    seen = bench.watch(lambda time_s: [bench.Box(edge + 0.3 + 1.5 * (0.5 - time_s), **PERSON)], 0.0, 1.0)
    speeds = [track.vy_mps for tick in seen for track in tick.situation.tracks]
    assert speeds and min(speeds) > -0.5 and is_calm(seen)


@pytest.mark.parametrize("radar", [False, True])
def test_a_braking_lead_has_its_present_speed_and_deceleration(bench, radar):
    seen = bench.watch(lambda time_s: [bench.Box(22 + 12 * time_s - 2.5 * time_s**2)], 10.0, 1.0, radar=radar)
    track = followed(seen)
    assert track.vx_mps == pytest.approx(12 - 5, abs=0.3) and track.ax_mps2 == pytest.approx(-5, abs=1)
    assert gap(seen) == pytest.approx(20 + 12 - 2.5 - 10 - FRONT_M, abs=0.15)


def test_doppler_shows_braking_sooner_than_the_range_does(bench):
    def slowing(radar):
        def lead(time_s):
            return [bench.Box(32 + 12 * time_s - 3 * max(time_s - 0.8, 0) ** 2)]

        return -followed(bench.watch(lead, 10.0, 1.0, radar=radar)).ax_mps2

    assert slowing(radar=False) + 1 < slowing(radar=True) < 7


def test_existence_falls_in_space_that_is_seen_through(bench):
    seen = bench.watch(lambda time_s: [bench.Box(20 + GONE * (time_s > 0.52))], 0.0, 1.0)
    existence = [sum(track.existence for track in tick.situation.tracks) for tick in seen]
    assert existence[0] == 0 and existence[9] > 0.95 and existence[9] > existence[11]
    assert existence[9:] == sorted(existence[9:], reverse=True) and not any(existence[15:])
    assert is_calm(seen[15:])


@pytest.mark.parametrize(("scans", "brakes"), [(4, False), (5, False), (6, False), (100, True)])
def test_what_seems_to_cross_fast_for_a_few_scans_is_not_braked_for(bench, scans, brakes):
    def boxes(time_s):  # It would meet the ego's nose at 2.4 s.
        is_there = 0.51 < time_s < 0.51 + 0.05 * scans
        return [
            bench.Box(complex(2.4 * 24 + FRONT_M, 14 * (2.4 - time_s)) if is_there else GONE, heading_deg=90)
        ]

    states = {tick.decision.state for tick in bench.watch(boxes, 24.0, 1.4)}
    assert "braking" in states if brakes else states == {"cruise"}


def test_a_track_outlasts_a_time_behind_something_that_open_space_would_end(bench):
    def boxes(time_s):
        return [bench.Box(30, **PERSON), bench.Box(15 + GONE * (time_s < 0.52), top=3.0)]

    seen = bench.watch(boxes, 0.0, 0.85)
    assert seen[9].situation.tracks[0].id in {track.id for track in seen[-1].situation.tracks}


@pytest.mark.parametrize("count", [1, 6])
def test_radar_returns_where_the_lidar_sees_empty_road_never_brake(bench, count):
    def ghost(time_s, measurement):
        if measurement.kind != SensorKind.RADAR:
            return measurement
        return bench.with_returns(
            measurement, [(-15, 0.004 * n, -0.05, 25 - 15 * time_s) for n in range(count)]
        )

    seen = bench.watch([], 15.0, 1.2, radar=True, spoil=ghost)
    assert is_calm(seen) and not any(tick.situation.tracks for tick in seen)


@pytest.mark.parametrize("intensity", [0.01, 0.9])
def test_a_lone_lidar_return_never_brakes_even_if_it_keeps_its_place(bench, intensity):
    def drop(time_s, scan):
        return bench.with_returns(scan, [(20 - 15 * time_s, 0, -1, intensity)])

    assert is_calm(bench.watch([], 15.0, 1.0, spoil=drop))


@pytest.mark.parametrize("intensity", [0.01, 0.9])
def test_rain_on_a_hundredth_of_the_rays_neither_brakes_nor_hides_a_car(bench, intensity):
    draws = np.random.default_rng(0)

    def rain(time_s, scan):
        rays = draws.choice(scan.lidar.points[:, :3], len(scan.lidar) // 100)
        drops = rays * draws.uniform(0.1, 0.9, (len(rays), 1))
        return bench.with_returns(scan, np.column_stack([drops, np.full(len(drops), intensity)]))

    assert is_calm(bench.watch([], 15.0, 1.0, spoil=rain))
    assert gap(bench.watch([bench.Box(32)], spoil=rain)) == pytest.approx(24 - FRONT_M, abs=0.2)


@pytest.mark.parametrize(
    ("lidars", "step_s"),
    [
        pytest.param([{}, {"range": 20}], 0.05, id="with one of short range"),
        pytest.param([{}, {"upper_fov": -8, "lower_fov": -30}], 0.05, id="with one that looks down"),
        pytest.param(
            [{"channels": 1, "upper_fov": -2, "lower_fov": -2, "points_per_second": 8000}],
            0.05,
            id="one laser",
        ),
        pytest.param(
            [{"horizontal_fov": 360, "rotation_frequency": 10, "points_per_second": 600_000}],
            0.05,
            id="half sweeps",
        ),
        pytest.param(
            [{"horizontal_fov": 360, "rotation_frequency": 10, "points_per_second": 600_000}],
            0.01,
            id="tenths of sweeps",
        ),
    ],
)
def test_other_lidars_give_a_steady_gap(bench, lidars, step_s):
    seen = bench.watch([bench.Box(37 + 0.3j)], 15.0, 0.8, lidars=lidars, step_s=step_s)
    late = [tick for tick in seen if tick.time_s > 0.65]
    expected = [35 - FRONT_M - 15 * tick.time_s for tick in late]
    assert [tick.situation.gap_m for tick in late] == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize(
    "size",
    [{"length": 1.5, "width": 1.0, "top": 0.7}, {"width": 4.2, "top": 3.5}],
    ids=["kart", "harvester"],
)
def test_a_slow_lead_of_an_odd_size_is_braked_for(bench, size):
    seen = bench.watch(lambda time_s: [bench.Box(25 + 4 * time_s, **size)], 16.0, 1.2)
    assert gap(seen) == pytest.approx(25 - size.get("length", 4) / 2 - FRONT_M - 12 * 1.2, abs=0.7)
    assert seen[-1].decision.state == "braking"


def test_a_car_is_seen_among_more_posts_than_there_can_be_tracks(bench):
    bearings = np.radians([*range(-78, -8, 5), *range(12, 80, 5)])
    posts = [
        bench.Box(cmath.rect(8 + 1.2 * ring, bearing + 0.0072 * ring), 0.12, 0.12, 2.0)
        for ring in range(12)
        for bearing in bearings
    ]
    lidars = [{"horizontal_fov": 160, "points_per_second": 800_000, "dropoff_general_rate": 0}]
    seen = bench.watch(
        lambda time_s: [*posts, bench.Box(12 + GONE * (time_s < 0.17))], 0.0, 0.5, lidars=lidars
    )
    assert gap(seen) == pytest.approx(10 - FRONT_M, abs=0.1)


@pytest.mark.parametrize(
    "tuning",
    [
        {"manoeuvre_lasts_s": 4.0, "manoeuvre_every_s": 1.0},
        {"manoeuvre_lasts_s": 100.0, "manoeuvre_every_s": 0.51},
        {"steering_noise_mps2": 0.0, "steering_held_s": 0.0, "swerve_mps2": 0.0, "reaction_s": 0.0},
    ],
)
def test_a_tuning_at_the_ends_of_its_ranges_still_finds_a_lead(bench, tuning):
    seen = bench.watch(lambda time_s: [bench.Box(22 + 5 * time_s)], **tuning)
    assert gap(seen) == pytest.approx(20 - FRONT_M - 5 * 0.6, abs=0.2)
    assert seen[-1].situation.closing_mps == pytest.approx(5, abs=0.5)


@given(st.lists(st.tuples(st.integers(1, 12), st.integers(1, 12)), max_size=60))
def test_cells_that_touch_are_grouped_as_scipy_labels_them(cells):
    rings, sectors = np.array(cells, np.intp).reshape(-1, 2).T.copy()
    grid = np.zeros((14, 14), bool)
    grid[rings, sectors] = True
    expected = ndimage.label(grid, np.ones((3, 3)))[0][rings, sectors] - 1
    assert _touching(rings, sectors).tolist() == expected.tolist()
