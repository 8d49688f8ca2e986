"""Photographs the replays of a case and of a drive: ``python scripts/make_report_picture.py [FOLDER]``.

It needs Chromium and its driver.
"""

from __future__ import annotations

import argparse
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parents[1]
CASE = "run ncap --case CPNCO-40kph-location_50"
# With no AEB and a driver who is seldom looking, a contact comes soon.
DRIVE = (
    "drive --town town --policy none --rig none --km 0.8 --jobs 1 "
    "--vehicles-per-km 25 --reaction 2 --lapses-per-hour 3000"
)
# Each picture's command, the link that opens its run, the event to go to, and the element to photograph.
PICTURES = {
    "report": (CASE, ".cell", 0, "player"),
    "drive-event": (DRIVE, "#rows tr:last-child a", -1, "run"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "docs" / "images")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    sys.path.insert(0, str(ROOT))
    chromium = runpy.run_module("benchmarks.figures.report")["chromium"]
    for name, (command, link, event, element) in PICTURES.items():
        with tempfile.TemporaryDirectory() as out, chromium() as browser:
            subprocess.run(
                [sys.executable, "-m", "carla_aeb_braking", *command.split(), "--out", out], check=False
            )
            browser.get(Path(out, "report.html").as_uri())
            browser.find_element("css selector", link).click()
            buttons = WebDriverWait(browser, 30).until(
                lambda page: page.find_elements("css selector", "#events button")
            )
            buttons[event].click()
            browser.find_element("id", element).screenshot(str(folder / f"{name}.png"))
        print(folder / f"{name}.png")


if __name__ == "__main__":
    main()
