"""The address, the history, the search, the keys and the grids' axes, in Chromium."""

import itertools

import pytest

from carla_aeb_braking.evaluation.report.recording import FieldOfView, Outline, RecordedTick, Recording

TAB, ESCAPE, RIGHT = "\ue004", "\ue00c", "\ue014"
CLEAN = {"verdict": "pass", "collision": False}


@pytest.fixture
def runs(make_run):
    return [
        make_run("a", speed_kph=30, **CLEAN),
        make_run("b", speed_kph=50, reasons=["Hit target at 30.4 km/h."], impact_speed_kph=30.4),
        make_run("c", speed_kph=130, policy="other", **CLEAN),
        make_run("d", speed_kph=60, verdict="pass", collided_with="target"),
        make_run(
            "e", speed_kph=30, policy="other", collision=False, reasons=["Avoided the contact by luck."]
        ),
    ]


def filters(page):
    return [page.one(control).get_property("value") for control in ("#filter", "#policy", "#search")]


def test_the_filters_are_in_the_address_and_agree_with_the_list_after_back(page, runs):
    page.open(runs)
    page.choose("#filter", "pass")
    page.choose("#policy", "other")
    page.one("#search").send_keys("city")
    link = page.browser.current_url
    assert link.endswith("#show=pass&of=other&find=city")
    page.browser.get("about:blank")
    for come_again in (page.browser.back, page.browser.refresh, lambda: page.visit(link)):
        come_again()
        assert (filters(page), page.texts("#rows a")) == (["pass", "other", "city"], ["c"])
    page.visit(page.path.as_uri() + "#show=constructor&of=gone")
    assert (filters(page), page.texts("#rows a")) == (["attention", "", ""], ["b", "d", "e"])


def test_a_search_finds_contacts_and_speeds_and_not_their_words(page, runs):
    page.open(runs)
    for words, names in {
        "contact": "bd",
        "no contact": "ace",
        "30 km/h": "ae",
        "30.4 km/h": "b",
        "30": "ae",
        "speed_kph=130": "c",
        "30kph luck": "e",
    }.items():
        page.browser.execute_script("location.hash = new URLSearchParams({find: arguments[0]})", words)
        page.until(lambda words=words: filters(page)[2] == words)
        assert "".join(page.texts("#rows a")) == names, words


def test_a_contact_that_is_allowed_shows_everywhere(page, runs, make_run):
    repeats = [{"seed": 1, "verdict": "pass", "reasons": [], "collision": True, "impact_speed_kph": 4.0}]
    page.open([*runs[:4], make_run("again", speed_kph=70, repeats=repeats, **CLEAN)])
    assert page.one("#headline").text.startswith("4 passed (2 with contact), 1 failed")
    assert page.table("#totals tbody")[0][7:9] == ["3", "30.4 km/h"]
    assert page.texts(".cell.touched") == ["✓hit 27", "✓hit 4"]
    assert page.table("#rows")[1][::2] == [
        "✓ pass with contact",
        "hysteresis",
        "27.4 km/h",
        "Hit target at 27.4 km/h.",
    ]
    page.one(".cell.touched").click()
    page.shows("d")
    assert page.texts("#findings li")[0] == "Hit target at 27.4 km/h. The criteria allow that contact."


def test_next_keeps_to_the_filter_and_closing_leaves_no_step_behind(page, runs):
    page.open(runs)
    page.choose("#filter", "contact")
    listed = page.browser.current_url
    for close in (lambda: page.one("#close").click(), lambda: page.press(ESCAPE)):
        page.one("#rows a").click()
        page.shows("b")
        page.one("#next").click()
        page.shows("d")
        assert not page.one("#next").is_enabled() and page.one("#place").text == "2 of 2 listed"
        close()
        page.until(lambda: page.browser.current_url == listed)
    assert page.texts("#rows a") == ["b", "d"]
    page.browser.back()
    assert page.browser.current_url == "about:blank"


def test_closing_a_run_that_a_link_opened_stays_on_the_page(page, runs):
    page.open(runs)
    page.visit(page.path.as_uri() + "#run=b&suite=city&policy=hysteresis&seed=0&show=fail")
    page.shows("b")
    page.press(ESCAPE)
    page.until(lambda: page.browser.current_url == page.path.as_uri() + "#show=fail")


def test_space_and_the_arrows_drive_the_replay_after_any_click(page, make_run):
    recording, ego = Recording(), Outline("ego", "vehicle", 0, 0, 0, 4, 2)
    for hour in range(9):  # So that it cannot play to its end during the test.
        recording.add(RecordedTick(hour * 3600, ego, [], 0, "warning"))
    views = [FieldOfView("roof", "lidar", False, 0, 0, 0, 1, 30)]
    page.open([make_run("b", playback=recording.encoded(fields_of_view=views))])
    page.one("#rows a").click()
    page.shows("b")
    for control in ("#events button", "#copy", "#rate option", "#zoom option", "#layers input"):
        page.one(control).click()
        before = int(page.one("#time").get_property("value"))
        page.press(RIGHT)
        assert int(page.one("#time").get_property("value")) == before + 1, control
        page.press(" ")
        assert page.one("#play").text == "Pause", control
        page.press(" ")
        assert page.one("#play").text == "Play", control
    assert page.one("#rate").get_property("value") == "0.25" and not page.one("#layers input").is_selected()

    page.one("#time").click()
    page.press(TAB)
    page.press(RIGHT)  # Whoever has tabbed to a menu means the menu.
    assert page.one("#rate").get_property("value") == "1"


def test_any_swept_parameter_is_an_axis(page, make_run):
    page.open(
        make_run(
            f"{overlap}-{speed}-{margin}",
            **({} if overlap < 50 and margin < 2 else CLEAN),
            speed_kph=speed,
            values={"speed_kph": speed, "overlap": overlap, "same": 1},
            policy=f"mine[margin_m={margin}]",
            swept={"margin_m": margin},
        )
        for margin, speed, overlap in itertools.product((0.5, 2), (20, 40), (100, 25))
    )
    hit = "✕hit 27"
    assert page.texts("figcaption b") == ["mine[margin_m=0.5]", "mine[margin_m=2]"]
    assert page.table("figure table") == [
        *(["km/h", "20", "40"], ["crossing overlap 25", hit, hit], ["crossing overlap 100", "✓", "✓"])
    ]
    assert page.texts(".axes label:first-child option") == ["speed_kph", "overlap", "margin_m"]
    page.choose(".axes label:first-child", "margin_m")
    page.choose(".axes label:last-child", "overlap")
    page.browser.refresh()
    assert page.texts("figcaption b") == ["mine"]
    assert page.table("figure table") == [
        ["margin_m", "0.5", "2"],
        ["crossing overlap 25", "✕2/2hit 27", "✓2/2"],
        ["crossing overlap 100", "✓2/2", "✓2/2"],
    ]


def test_a_searchs_points_lie_at_their_values_and_open_their_replays(page, make_run):
    def run(name, speed, gap, **changes):
        return make_run(name, speed_kph=speed, drawn={"gap_m": gap}, **changes)

    runs = [run("far", 20, 40, **CLEAN), run("near", 60, 10), run("hopeless", 40, 0, avoidable=False)]
    curve = {"suite": "city", "family": "crossing", "x": "speed_kph", "y": "gap_m", "label": "physical limit"}
    search = {
        "headline": "One finding",
        "parameters": ["gap_m", "speed_kph"],
        "marked": {"near": "mildest failure"},
        "curves": [curve | {"paths": [[[20, 0], [60, 10]]]}],
    }
    page.open(runs, search=search)

    def middle(selector):
        box = page.one(selector).rect
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    far, near, hopeless = (middle(f"a.point.{look} circle") for look in ("pass", "fail", "unavoidable"))
    assert page.one("#headline").text == "One finding" and far[0] < near[0] and far[1] < near[1]
    assert hopeless[0] == pytest.approx((far[0] + near[0]) / 2, abs=1)
    assert (hopeless[1] - near[1]) / (hopeless[1] - far[1]) == pytest.approx(10 / 40, abs=0.01)
    assert middle(".space .limit") == pytest.approx((hopeless[0], (hopeless[1] + near[1]) / 2), abs=1)
    page.choose(".axes label:last-child", "order played")
    assert not page.all(".space .limit")
    page.one(".ring + path").click()
    page.shows("near")
