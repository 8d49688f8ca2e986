"""What recording a replay adds to a run.

Run as a program, it times Chromium opening a report. That is another process's time, so it is no `Figure`.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.timing import Figure, Trial
from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.report import Playback, write_report
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.stage import Stage

if TYPE_CHECKING:
    from selenium.webdriver import Chrome

_ROUNDS = 5
_QUIET_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-dev-shm-usage"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_MS_UNTIL_PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def _run(road_map: Map, recorded: bool) -> tuple[Summary, str | None]:
    stage, summary = Stage(load_scene("default"), road_map), Summary()
    playback = Playback(stage) if recorded else None
    for row in play(stage, AebParameters(), HysteresisPolicy):
        summary.add(row)
        if playback:
            playback.add(row)
    return summary, playback.encoded() if playback else None


def _trials(road_map: Map) -> Iterator[Trial]:
    ours, baseline = partial(_run, road_map, True), partial(_run, road_map, False)
    yield Trial(ours, baseline, compared=1, differing=int(ours()[0] != baseline()[0]))


FIGURES = [Figure("report-recording", "the default scene, recorded", "no replay", 0.9, _trials)]


@contextlib.contextmanager
def chromium() -> Iterator[Chrome]:
    """Raises `FileNotFoundError` if the browser or its driver is not on the path."""
    from selenium import webdriver

    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver:
        raise FileNotFoundError("needs chromium and chromedriver; on Debian: apt install chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in (*_QUIET_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    # The ROS 2 wheels put their own libraries on this path.
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    with webdriver.Chrome(options, webdriver.ChromeService(driver, env=environment)) as session:
        session.set_window_size(1440, 1000)
        yield session


def _copies(summary: Summary, count: int) -> Iterator[dict[str, Any]]:
    """Each in a cell of its own, which is the most that the page can have to lay out."""
    for number in range(count):
        yield asdict(summary) | {
            "name": f"run-{number}",
            "verdict": ("pass", "fail")[number % 3 == 0],
            "suite": f"suite {number // 500}",
            "family": f"family {number // 20}",
            "policy": f"policy {number // 10 % 2}",
            "speed_kph": 10 + number % 10 * 10,
            "reasons": [summary.sentence()],
        }


def _opening(browser: Chrome, path: Path) -> tuple[float, float]:
    """Seconds until the whole page is painted: on the clock, and of the CPU in the page's process."""

    def cpu_s() -> float:
        metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

    browser.switch_to.new_window("tab")
    browser.execute_cdp_cmd("Performance.enable", {})
    browser.get(path.as_uri())
    times = browser.execute_async_script(_MS_UNTIL_PAINTED) / 1000, cpu_s()
    browser.close()
    browser.switch_to.window(browser.window_handles[0])
    return times


def main() -> None:
    summary, playback = _run(load_map("town"), recorded=True)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        version, load = browser.capabilities["browserVersion"], os.getloadavg()[0]
        print(f"Chromium {version}, median of {_ROUNDS}, load average {load:.1f}")
        for count in (10, 400, 1000):
            path = Path(folder, f"{count}.html")
            write_report(_copies(summary, count), lambda run: playback, path)
            rounds = [_opening(browser, path) for _ in range(_ROUNDS)]
            clock, cpu = map(statistics.median, zip(*rounds, strict=True))
            size = path.stat().st_size / 1e6
            print(f"{count:>5,} runs, {size:.1f} MB: painted after {clock:.2f} s, with {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
