"""Real runs, and a real browser to look at them."""

import base64
import contextlib
import io
import itertools
import json
import os
import zlib
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.report import Playback, write_report
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.stage import Stage, map_for


@pytest.fixture(scope="session")
def decoded():
    def decode(text):
        version, packed = text.split(":")
        assert version == "1"
        return json.loads(zlib.decompress(base64.b64decode(packed)))

    return decode


@pytest.fixture(scope="session")
def summed():
    return lambda steps, scale: [whole / scale for whole in itertools.accumulate(steps)]


@pytest.fixture(scope="session")
def played():
    """Plays a built-in scene, and gives its rows and its playback."""

    def play_scene(name, speed_kph, town=None):
        scene = load_scene(name)
        stage = Stage(replace(scene, ego=replace(scene.ego, speed_kph=speed_kph)), map_for(scene, town))
        playback, rows = Playback(stage), []
        for row in play(stage, AebParameters(), HysteresisPolicy):
            playback.add(row)
            rows.append(row)
        return rows, playback.encoded()

    return play_scene


@pytest.fixture(scope="session")
def crash(played):
    """The fixed thresholds are too late for a pedestrian at 50 km/h."""
    return played("crossing_pedestrian", 50)


@pytest.fixture(scope="session")
def make_run(crash):
    summary = Summary()
    for row in crash[0]:
        summary.add(row)
    usual = asdict(summary) | {
        "verdict": "fail",
        "margin_m": -1.5,
        "impact_speed_kph": 27.4,
        "suite": "city",
        "family": "crossing",
        "speed_kph": 50,
        "values": {},
        "policy": "hysteresis",
        "seed": 0,
        "reasons": [],
        "measures": {},
        "repeat": "carla-aeb run crossing_pedestrian",
        "playback": crash[1],
    }
    return lambda name, **changes: usual | {"name": name, "case": name} | changes


@pytest.fixture(scope="session")
def browser(repository):
    with contextlib.ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(repository)
            from benchmarks.figures.report import chromium
        try:
            session = stack.enter_context(chromium())
        except (FileNotFoundError, ModuleNotFoundError) as error:
            give_up = pytest.fail if os.environ.get("CARLA_AEB_REQUIRE_BROWSER") else pytest.skip
            give_up(f"the report is tested in Chromium, through Selenium: {error}")
        yield session


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def open(self, runs, **options):
        write_report(runs, lambda run: run.get("playback"), self.path, **options)
        self.visit(self.path.as_uri())

    def visit(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def table(self, selector):
        script = "return [...arguments[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.browser.execute_script(script, self.one(selector))

    def reading(self, panel, curve):
        """A curve's value at the cursor, or None."""
        (text,) = self.texts(f'[data-panel^="{panel}"][data-curve="{curve}"]')
        return None if text.endswith("\N{EN DASH}") else float(text.split()[-1])

    def pixels_of(self, colour):
        """(N, 2) columns and rows of what the view from above has in a colour."""
        address = self.browser.execute_script("return arguments[0].toDataURL()", self.one("canvas"))
        picture = np.array(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))).convert("RGB"))
        return np.argwhere((picture == colour).all(axis=2))[:, ::-1]

    def place_of(self, colour):
        return self.pixels_of(colour).mean(axis=0)

    def choose(self, selector, value):
        self.one(f"{selector} option[value='{value}']").click()

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 30, poll_frequency=0.02).until(lambda _: condition())

    def shows(self, name):
        self.until(lambda: self.texts("#run[open][aria-busy=false] #name") == [name])


@pytest.fixture
def page(browser, tmp_path):
    """Whatever the test does, the console must stay clean and nothing but the file may be asked for."""
    browser.get("about:blank")
    browser.get_log("performance")
    page = Page(browser, tmp_path / "report.html")
    yield page
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert asked - {"about:blank", "data:,"} == {page.path.as_uri()}
