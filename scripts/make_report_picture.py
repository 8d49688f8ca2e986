"""Plays one case and photographs its replay: ``python scripts/make_report_picture.py [FILE]``.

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
CASE = ["ncap", "--case", "CPNCO-40kph-location_50"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=ROOT / "docs" / "images" / "report.png")
    picture = parser.parse_args().file
    sys.path.insert(0, str(ROOT))
    chromium = runpy.run_module("benchmarks.figures.report")["chromium"]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        subprocess.run(
            [sys.executable, "-m", "carla_aeb_braking", "run", *CASE, "--out", folder], check=False
        )
        browser.get(Path(folder, "report.html").as_uri())
        browser.find_element("css selector", ".cell").click()
        buttons = WebDriverWait(browser, 30).until(
            lambda _: browser.find_elements("css selector", "#events button")
        )
        buttons[0].click()
        browser.find_element("id", "player").screenshot(str(picture))
    print(picture)


if __name__ == "__main__":
    main()
