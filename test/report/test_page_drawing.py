"""What the page shows on a phone, on paper and in a replay, in Chromium."""

import contextlib
import json
import math
import zlib
from base64 import b64encode
from dataclasses import asdict

import numpy as np
import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.report import Outline, Playback, RecordedTick, Recording
from carla_aeb_braking.evaluation.report.recording import FieldOfView, Returns, Sensed
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.policies.contract import Decision, Policy, Situation, Track
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.stage import Stage

END, RIGHT = "\ue010", "\ue014"
EGO_BLUE, PERSON_AMBER, OLD_YELLOW = (0x4A, 0xA8, 0xFF), (0xFF, 0xB0, 0x2E), (0xFF, 0xE1, 0x4D)
LIDAR_GREEN, TRACK_CYAN = (0x5C, 0xE6, 0x5C), (0x00, 0xE1, 0xFF)
STICKING_OUT = """
return [...document.querySelectorAll(arguments[0])]
  .filter((node) => node.textContent)
  .filter((node) => !(node.checkVisibility() && node.getBoundingClientRect().right <= innerWidth))
  .map((node) => node.textContent)"""
NOTE_TAGS = """
const { fillText } = CanvasRenderingContext2D.prototype;
window.tags = [];
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  tags.push([text, x, y, this.measureText(text).width]);
  fillText.call(this, text, x, y);
};"""


@contextlib.contextmanager
def shown_on(page, width, media):
    send = page.browser.execute_cdp_cmd
    send("Emulation.setEmulatedMedia", {"media": media})
    send(
        "Emulation.setDeviceMetricsOverride",
        {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False},
    )
    try:
        yield
    finally:
        send("Emulation.clearDeviceMetricsOverride", {})
        send("Emulation.setEmulatedMedia", {"media": ""})


def encoded(moments, views=()):
    recording = Recording()
    for moment in moments:
        recording.add(moment)
    return recording.encoded(fields_of_view=views)


def ego_at(x, y=0.0, yaw=0.0):
    return Outline("ego", "vehicle", x, y, yaw, 4, 2)


def open_only(page, run, **options):
    page.open([run], **options)
    page.one("#rows a").click()
    page.shows(run["name"])


@pytest.fixture
def crowded(make_run):
    suite = "a_regression_suite_" + "long" * 15
    extras = {"twin": {"without": ["x"], "duration_s": 1}, "degraded": ["blind"], "measures": {"points": 0}}
    reasons = ["Hit the pedestrian at 27.4 km/h, and that is more than the criteria allow."]
    return [
        make_run(f"{suite}/case-{speed}/mine/seed-0", suite=suite, speed_kph=speed, reasons=reasons, **extras)
        for speed in range(60)
    ]


def test_a_phone_shows_every_figure_and_reason_beside_a_long_suite_name(page, crowded):
    with shown_on(page, 390, "screen"):
        page.open(crowded)
        assert len(page.texts("#totals td.figure")) == 10
        assert page.browser.execute_script(STICKING_OUT, "#totals tbody :is(th, td), #rows td") == []
        assert page.one("html").get_property("scrollWidth") <= 390


def test_print_cuts_no_column_and_no_row(page, crowded):
    page.open(crowded)
    assert len(page.texts("#rows a")) == 50
    page.browser.execute_cdp_cmd("Page.printToPDF", {"pageRanges": "1"})
    assert len(page.texts("#rows a")) == 60
    with shown_on(page, 715, "print"):  # A4, less Chromium's margins.
        assert page.browser.execute_script(STICKING_OUT, "#totals tbody td, #rows td, .grid tbody td") == []


def test_not_seen_is_told_from_seen_and_ignored(page, make_run):
    """The ego faces north, and a child walks in from the east."""
    child, north = Outline("child", "person", 3, 20, math.pi, 0.4, 0.4), math.pi / 2
    returns = [Returns("lidar", "child", 7, np.array([[0.0, 0.2]]))]
    track = Track(5, 20, -3, 0, 0, 6, 0.4, heading_rad=math.pi / 2, kind="pedestrian", existence=0.9)
    samples = [([], [], None), ([], [], None), (returns, [], None), (returns, [(track, "child")], None)]
    moments = []
    for tick, sample in enumerate([*samples, (returns, [(track, "child")], 5)]):
        y = 0 if tick else -20
        sensed = Sensed(tick, (0, y, north), *sample)
        moments.append(
            RecordedTick(tick, ego_at(0, y, north), [child], 5, "cruise", threat="child", sensed=sensed)
        )
    views = [FieldOfView("roof", "lidar", False, 0, 0, 0, 0.5, 30)]
    open_only(page, make_run("child", playback=encoded(moments, views)))
    page.choose("#zoom", "60")
    said = []
    for _ in moments:
        said.append(page.one("#awareness").text)
        page.press(RIGHT)
    assert said == [
        "out of view outside every field of view; no track",
        "no returns within the angle and range of roof, but hidden or missed; no track",
        "returns 7 lidar returns; no track",
        "tracked 7 lidar returns; track 5 (pedestrian, existence 0.9)",
        "targeted 7 lidar returns; track 5 (pedestrian, existence 0.9) is the policy's target",
    ]
    assert page.reading("Gap", "to 'child'") == 20 - 2 - 0.2
    assert page.texts("#key span") == [
        "ego",
        "person",
        "lidar view",
        "lidar return",
        "track",
        "policy's target",
    ]

    page.press("\ue012")
    per_metre, box = page.one("canvas").rect["width"] / 60, page.pixels_of(TRACK_CYAN)
    assert (box.mean(axis=0) - page.place_of(EGO_BLUE)) / per_metre == pytest.approx([20, 3], abs=0.4)
    assert np.ptp(box, axis=0) / per_metre == pytest.approx([1, 6.5], abs=0.3)  # It lies across the road.
    assert (page.place_of(LIDAR_GREEN) - page.place_of(EGO_BLUE)) / per_metre == pytest.approx(
        [19.8, 3], abs=0.4
    )
    page.one("#layers [value=tracks]").click()
    assert len(page.pixels_of(TRACK_CYAN)) == 0


def test_a_pedestrian_among_parked_cars_keeps_a_label_of_its_own(page, make_run):
    cars = [Outline(f"parked car {row}", "vehicle", 40 + 5 * row, -3, 0, 4.4, 1.8) for row in range(6)]
    others = [*cars, Outline("pedestrian", "person", 57.5, -3, math.pi / 2, 0.4, 0.5)]
    moments = [RecordedTick(tick, ego_at(0), others, 10, "cruise") for tick in range(2)]
    open_only(page, make_run("parked", playback=encoded(moments)))
    page.browser.execute_script(NOTE_TAGS)
    page.press(RIGHT)
    tags = {text: place for text, *place in page.browser.execute_script("return tags")}
    (x, y, width), (column, row) = tags.pop("pedestrian"), page.place_of(PERSON_AMBER)
    assert x < column < x + width and abs(y - row) < 30 and "parked car 0" in tags
    assert all(abs(y - top) >= 16 or left > x + width or left + wide < x for left, top, wide in tags.values())


def test_a_comparison_overlays_an_old_run_that_stopped_on_a_new_one_that_hit(page, make_run):
    def approach(places, hit):
        wall = [Outline("lead", "vehicle", 14, 0, 0, 4, 2)]
        return encoded(
            RecordedTick(tick, ego_at(x), wall, speed, "braking", contact_with=hit if x == 10 else None)
            for tick, (x, speed) in enumerate(places)
        )

    stopping = approach([(0, 5), (3, 2), (4, 1), (5, 0)], None)
    old = make_run("case", verdict="pass", collision=False, impact_speed_kph=0, playback=stopping)
    new = make_run("case", playback=approach([(0, 5), (5, 5), (10, -1)], "lead"))
    comparison = {"headline": "1 worse", "old": "main", "new": "branch", "lines": []}
    open_only(page, new | {"old": old, "change": "worse", "changes": ["It hits."]}, comparison=comparison)
    assert page.table("#rows") == [
        ["worse", "case", "pass → fail", "0", "none → 27.4 km/h", "-1.50 m", "It hits."]
    ]
    assert "0 km/h → 27.4 km/h" in page.texts("#facts dd")
    page.choose("#zoom", "60")
    page.press(RIGHT)
    assert (page.reading("Speed", "ego"), page.reading("Speed", "old")) == (18, 7.2)
    page.one("#time").send_keys(END)
    assert (page.one("#clock").text, page.reading("Speed", "ego")) == ("3.00 s", None)
    behind = (page.place_of(EGO_BLUE) - page.place_of(OLD_YELLOW)) / (page.one("canvas").rect["width"] / 60)
    assert behind == pytest.approx([5, 0], abs=0.5)


def test_a_replay_of_an_earlier_release_plays(page, make_run, crash, decoded):
    newer = ("ttc_s", "demand_mps2", "threat", "views", "sensed")
    document = {key: value for key, value in decoded(crash[1]).items() if key not in newer}
    packed = b64encode(zlib.compress(json.dumps(document).encode())).decode()
    open_only(page, make_run("old", playback=f"1:{packed}"))
    assert page.reading("Gap", "to 'pedestrian'") > 30 and page.reading("Speed", "ego") == 50
    assert not page.one("#layers label").is_displayed() and page.one("#awareness").text == ""


def test_the_tick_of_contact_shows_no_rebound(page, make_run, crash):
    open_only(page, make_run("crash"))
    page.one("#time").send_keys(END)
    assert "closing at" in page.one("#decision").text and "closing at -" not in page.one("#decision").text
    assert (page.reading("Speed", "ego"), page.reading("Deceleration", "actual")) == (None, None)
    assert page.reading("Time to collision", "true") == 0


class BrakesWhileItWarns(Policy):
    """Far too early, and never in the state `braking`."""

    def perceive(self, observation):
        return Situation(50)

    def decide(self, situation):
        return Decision("warning", brake=0.6) if situation.time_s > 0.49 else Decision("cruise")


def test_a_run_that_brakes_early_has_a_brake_time(page, make_run):
    stage, summary = Stage(load_scene("crossing_pedestrian"), rig="none"), Summary()
    playback = Playback(stage)
    for row in play(stage, AebParameters(), BrakesWhileItWarns):
        summary.add(row)
        playback.add(row)
    open_only(page, make_run("early", **asdict(summary), playback=playback.encoded()))
    assert dict(zip(page.texts("dt"), page.texts("dd"), strict=True))["brake time"] == "0.5 s"
    assert "brakes 0.50 s" in page.texts("#events button")
