"""The page as a reader uses it. The `page` fixture also checks the console and the requests."""

import math

import pytest

from carla_aeb_braking.evaluation.report import Outline, RecordedTick, Recording

# WebDriver's codes for keys.
TAB, ENTER, ESCAPE, END, LEFT, RIGHT, DOWN = (
    "\ue004",
    "\ue007",
    "\ue00c",
    "\ue010",
    "\ue012",
    "\ue014",
    "\ue015",
)
EGO_BLUE, PERSON_AMBER = (0x4A, 0xA8, 0xFF), (0xFF, 0xB0, 0x2E)
AVOIDABLE = {"avoidable": True, "threat_time_s": 0.5, "latest_braking_s": 1.25, "system_delay_s": 0.3}
MARKUP = "</script><img src=x onerror=alert(1)><!--<script> {{ 7*7 }} \"'&amp; #%=+ Straße 🚗"


@pytest.fixture
def campaign(make_run):
    return [
        make_run("slow", speed_kph=20, verdict="pass", collision=False),
        make_run("fast", speed_kph=100, verdict="pass", collision=False),
        make_run("fast", speed_kph=100, seed=1, reasons=["Hit a person."], **AVOIDABLE),
        make_run("parked", family="kerb", speed_kph=None, verdict="error", collision=False, playback=None),
        make_run("slow", speed_kph=20, policy="other"),
    ]


def test_totals_and_grids_put_each_run_in_its_place(page, campaign):
    page.open(campaign)
    assert "simulation" in page.one("header").text and "no type approval" in page.one("header").text
    assert page.one("#headline").text == "2 passed, 2 failed, 1 ended in an error"
    assert not page.one("#message").is_displayed()
    assert page.table("#totals tbody") == [
        ["city", "hysteresis", "", "4", "2", "1", "1", "1 (1 avoidable)", "27.4 km/h", "-1.50 m"],
        ["city", "other", "", "1", "0", "1", "0", "1", "27.4 km/h", "-1.50 m"],
    ]
    heading = ["km/h", "20", "100", "\N{EN DASH}"]
    assert page.table("figure table") == [heading, ["crossing", "✓", "✕1/2hit 27", ""], ["kerb", "", "", "!"]]
    assert page.table("figure + figure table")[1:] == [["crossing", "✕hit 27", "", ""], ["kerb", "", "", ""]]
    left, right = (figure.rect for figure in page.all("figure"))
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_ncap_colours_have_letters_and_a_broken_run_earns_no_points(page, make_run):
    scores = [("green", 1), ("yellow", 0.75), (2, 0.5), ("brown", 0.25), ("red", 0)]
    runs = [
        make_run(f"n{place}", speed_kph=place, collision=False, measures={"colour": colour, "points": points})
        for place, (colour, points) in enumerate(scores)
    ]
    page.open([*runs, make_run("broken", speed_kph=9, verdict="error", collision=False)])
    assert page.table(".grid tbody") == [["crossing", "G", "Y", "O", "B", "R", "!", "2.5 of 6"]]
    assert page.table("#totals tbody")[0][-1] == "2.5 of 6"
    page.one(".cell.orange").click()
    page.shows("n2")
    assert page.one("#verdict").text == "✕ fail orange, 0.5 points"


def test_a_cell_opens_its_worst_run_and_the_slider_moves_everything(page, campaign, crash):
    rows = crash[0]
    page.open(campaign)
    page.one(".cell.fail").click()
    page.shows("fast")
    assert page.texts("#reasons li") == ["Hit a person."]
    assert page.texts("#findings li")[1] == (
        "The contact was avoidable. The threat was in sight and on course from 0.5 s, and full braking "
        "avoids it until 1.25 s. An AEB is allowed 0.3 s to react."
    )
    assert "last chance to brake 1.25 s" in page.texts("#events button")
    assert page.one("#command").text == "carla-aeb run crossing_pedestrian"
    page.one("#copy").click()
    assert page.one("#copy").text == "Copied"
    far, cursor = page.place_of(PERSON_AMBER) - page.place_of(EGO_BLUE), page.one("#cursor").rect["x"]
    assert far[0] > 300 and far[1] > 20  # Ahead, and to the right.

    page.one("#time").click()
    middle = int(page.one("#time").get_property("value"))
    assert middle == pytest.approx(len(rows) / 2, abs=2)
    assert page.one("#clock").text == f"{rows[middle].truth.time_s:.2f} s"
    assert page.one("#cursor").rect["x"] > cursor + 100

    page.press(END)
    assert page.texts("[data-curve=ego]") == ["ego \N{EN DASH}"]
    page.press(LEFT)
    truth, status = rows[-2].truth, rows[-2].command.status
    assert page.reading("Gap", "true") == pytest.approx(truth.gap_m, abs=0.006)
    assert page.reading("Gap", "measured") == pytest.approx(status.gap_m, abs=0.006)
    assert page.reading("Speed", "ego") == pytest.approx(truth.speed_mps * 3.6, abs=0.06)
    assert page.reading("Time to collision", "true") == pytest.approx(truth.ttc_s, abs=0.006)
    slowing = (rows[-3].truth.speed_mps - truth.speed_mps) / 0.05
    assert page.reading("Deceleration", "actual") == pytest.approx(slowing, abs=0.08) and slowing > 5
    assert page.reading("Deceleration", "demanded") == pytest.approx(rows[-2].demand_mps2, abs=0.06)
    assert (page.reading("Brake", "demanded"), page.one("#decision").text) == (1, f"braking {status.reason}")
    assert 0 < (page.place_of(PERSON_AMBER) - page.place_of(EGO_BLUE))[0] < 100

    page.one("#events .state-warning").click()
    warned = next(row for row in rows if row.command.status.state == "warning")
    assert page.one("#clock").text == f"{warned.truth.time_s:.2f} s"
    page.one("#curves").click()
    assert int(page.one("#time").get_property("value")) == pytest.approx(len(rows) / 2, abs=4)


def test_twins_faults_and_conditions_are_shown_and_a_failed_twin_plays(page, make_run):
    recording = Recording()
    for tick, state in enumerate(["cruise", "cruise", "warning"], 1):
        recording.add(RecordedTick(tick / 10, Outline("ego", "vehicle", tick, 0, 0, 4, 2), [], 10.0, state))
    twin = {"without": ["child"], "duration_s": 4, "drew": "warning", "time_s": 0.3}
    settings = {"vehicle": "van.yaml", "environment": "fog", "errors": "harsh"}
    harmless = {"conflict": False, "measures": {"warning_count": 2, "warned_s": 1.5}, "settings": settings}
    page.open(
        [
            make_run("fooled", twin=twin, twin_playback=recording.encoded()),
            make_run("blind", degraded=["the lidar is blocked"], ground_truth_sensors=["tags"], **harmless),
        ]
    )
    assert page.texts("#conditions > span") == [
        "Vehicle: van.yaml",
        "Environment: fog",
        "Sensor errors: harsh",
    ]
    assert "gave ground truth, as no real sensor does (tags)" in page.one("#ground-truth").text
    assert page.table("#totals tbody")[0][-3:] == ["1 of 1", "2 in 1 run", "1"]
    page.one("#filter option[value=twin]").click()
    assert page.texts("#rows a") == ["fooled"]
    page.one("#filter option[value=all]").click()
    page.one("#rows a").click()
    page.shows("fooled")
    assert "without 'child'" in page.one("#findings").text
    page.one("#show-twin").click()
    page.until(lambda: page.texts("#clock, #decision") == ["0.30 s", "warning "])
    page.press("n")
    page.shows("blind")
    assert not page.one("#views").is_displayed() and page.one("#clock").text == "0.05 s"
    assert page.texts("#findings li")[1:3] == [
        "It gave 2 warnings, for 1.5 s in all.",
        "The AEB ran degraded: the lidar is blocked.",
    ]


def test_play_runs_to_the_end_and_stops(page, campaign, crash):
    page.open(campaign)
    page.one(".cell").click()
    page.shows("slow")
    page.one("#rate option[value='32']").click()
    page.one("#play").click()
    page.until(lambda: page.texts("#play, #clock") == ["Play", f"{crash[0][-1].truth.time_s:.2f} s"])


def test_the_keyboard_is_enough(page, campaign):
    page.open(campaign)
    page.press(TAB)
    page.press(RIGHT)
    page.press(ENTER)
    page.shows("fast")
    page.press(RIGHT, RIGHT)
    assert page.one("#clock").text == "0.15 s"
    page.press("n")
    page.shows("parked")
    assert page.one("#no-player").text == "No replay was recorded for this run."
    assert not page.one("#player").is_displayed()
    page.press(ESCAPE)
    page.until(lambda: page.browser.current_url == page.path.as_uri())
    page.press(DOWN)
    assert page.browser.switch_to.active_element.text == "!"


def test_a_link_finds_its_run_in_a_later_report_and_back_closes_it(page, campaign):
    page.open(campaign)
    page.one(".cell").click()
    page.shows("slow")
    page.one("#siblings a").click()
    page.until(lambda: "other" in page.one("#where").text)
    link = page.browser.current_url
    page.browser.back()
    page.until(lambda: not page.one("#run").is_displayed())

    page.open(campaign[::-1])
    page.visit(link)
    page.shows("slow")
    assert page.one("#where").text == "city · crossing · 20 km/h · other · seed 0"
    page.visit(page.path.as_uri() + "#run=%gone")
    assert "no run for the link" in page.one("#message").text


def test_the_list_starts_with_what_went_wrong_and_can_be_searched(page, campaign, make_run):
    page.open([*campaign, *(make_run("twin", verdict="pass", collision=False) for _ in range(60))])
    assert page.texts("#rows a") == ["fast", "parked", "slow"]
    page.one("#filter option[value=pass]").click()
    assert (page.one("#found").text, len(page.texts("#rows a"))) == ("62 runs", 50)
    page.one("#more").click()
    links = page.browser.execute_script("return [...document.querySelectorAll('#rows a')].map((a) => a.href)")
    assert len(set(links)) == 62
    page.one("#filter option").click()
    page.one("#search").send_keys("PERSON hit")
    assert page.texts("#rows a") == ["fast"]


@pytest.mark.parametrize("text", [MARKUP, "__proto__"], ids=["markup", "a name that JavaScript keeps"])
def test_users_text_stays_text(page, make_run, text):
    recording, box = Recording(), Outline(text, text, 0, 0, 0, 4, 2)
    recording.add(RecordedTick(0.0, box, [box], 1.0, text, text, contact_with=text))
    fields = dict.fromkeys(("suite", "family", "policy", "repeat", "collided_with"), text)
    values = {text: text, "ttc_s": math.inf, "gap_m": math.nan}
    run = make_run(text, **fields, reasons=[text], values=values, playback=recording.encoded())
    page.open([run, make_run("damaged", playback=text)], title=text)
    page.one(".cell").click()
    page.shows(text)
    assert page.texts("h1, #suites > :first-child :is(h2, b, tbody th), #reasons li, #command") == [text] * 6
    assert page.texts("#decision") == [f"{text} {text}"]
    assert {text, "inf", "nan"} <= set(page.texts("dd")) and page.all("img") == []
    page.browser.refresh()
    page.shows(text)
    page.one("#next").click()
    page.shows("damaged")
    assert page.one("#no-player").text.startswith("The replay cannot be shown")


def test_a_long_recorded_drive_with_no_map_and_no_truth_plays(page):
    recording = Recording()
    for tick in range(3000):
        ego = Outline("ego", "vehicle", 5e5, 5e6 + tick, math.pi / 2, 4, 2)
        tracks = [Outline("track 7", "person", ego.x - 3, ego.y + 15, 0, 1, 1)] if tick > 2990 else []
        recording.add(
            RecordedTick(tick / 10, ego, tracks, 10.0, "cruise", measured_gap_m=13 if tracks else None)
        )
    page.open([{"name": "drive", "verdict": "pass", "playback": recording.encoded()}])
    page.one(".cell").click()
    page.shows("drive")
    assert "of its 3000 ticks" in page.one("#thinned").text
    page.one("#time").send_keys(END)
    assert page.texts("[data-curve]") == [
        *("to 'track 7' 12.50", "measured 13.00", "ego 36.0", "actual 0.0", "demanded 0.00")
    ]
    ahead, right = page.place_of(PERSON_AMBER) - page.place_of(EGO_BLUE)
    assert right / ahead == pytest.approx(-3 / 15, abs=0.01)


def test_an_empty_campaign_and_runs_with_nothing_to_play(page, make_run, crash):
    page.open([])
    assert page.one("#headline").text == "0 passed, 0 failed, 0 ended in an error"
    page.open([make_run("empty", playback=Recording().encoded()), make_run("cut", playback=crash[1][:402])])
    page.one(".cell").click()
    page.shows("empty")
    assert "before its first tick" in page.one("#no-player").text
    page.press("n")
    page.shows("cut")
    assert "damaged" in page.one("#no-player").text


def test_nothing_sticks_out_of_a_phone(page, make_run):
    page.open([make_run("long" * 30, speed_kph=speed, family="wide" * 30) for speed in range(20)])
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 2, "mobile": False}
    page.one(".cell").click()
    page.shows("long" * 30)
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        # Found and measured in one step, since the resize replaces the drawing.
        width = "return document.querySelector('#curves svg').getBoundingClientRect().width"
        page.until(lambda: page.browser.execute_script(width) < 360)
        for box in (page.one("html"), page.one("#run")):
            assert box.get_property("scrollWidth") <= box.get_property("clientWidth") <= 360
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_pass_with_a_warning_is_listed_and_shows_it(page, campaign, make_run):
    warning = "'a' and 'b' drive through each other at 1.00 s"
    page.open([*campaign, make_run("ghosts", family="cut_out", verdict="pass", warnings=[warning])])
    assert page.one("#headline").text.endswith("; 1 with warnings")
    rows = page.table("#rows")
    assert (len(rows), rows[-1][1], rows[-1][-1]) == (4, "ghosts", f"Warning: {warning}.")
    page.all("#rows a")[-1].click()
    page.shows("ghosts")
    assert page.texts("#reasons li") == [f"Warning: {warning}."]


def test_a_drive_shows_its_rates_and_opens_an_event(page, make_run):
    rates = [["Event", "Count"], ["False brakings", "1"]]
    drive = {"headline": MARKUP, "table": rates, "lines": ["Too short."]}
    page.open([make_run("1-1: false braking")], drive=drive)
    assert page.texts("#headline") == [MARKUP] and page.table("#rates") == rates
    assert page.one("#found").text == "1 event" and not page.all("#totals table")
    page.one("#rows a").click()
    page.shows("1-1: false braking")
