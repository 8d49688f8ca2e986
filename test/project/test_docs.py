"""The manual's Python examples run, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^[ \t]*(?P<fence>`{3,})(?P<language>\w*).*\n(?P<code>(?:.*\n)*?)[ \t]*(?P=fence)", re.M)
LINK = re.compile(r"""\]\(<?([^)\s>]+)|^\[[^\]]+\]:\s+(\S+)|\b(?:src|href)="([^"]+)""", re.M)
RUNNER = """
import json, sys
for code in json.load(sys.stdin):
    exec(compile(code, sys.argv[1], "exec"))
"""


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.relative_to(ROOT).as_posix() for page in pages])


def python_blocks(page):
    """Each block is padded, so that a traceback gives the line of the page."""
    text = page.read_text("utf-8")
    return [
        "\n" * text.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"])
        for block in FENCE.finditer(text)
        if block["language"] in ("python", "py")
    ]


def run_examples(page, folder):
    """Runs the page in a process of its own, so that it can rely on nothing that a test left behind."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, "-c", RUNNER, str(page)],
        input=json.dumps(python_blocks(page)),
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path, "MPLBACKEND": "Agg"},
        capture_output=True,
        text=True,
        timeout=600,
    )


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ +(.+?) *$", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for groups in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        link = urlsplit("".join(groups))
        if link.scheme or link.netloc:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        names_heading = link.fragment and target.suffix == ".md"
        if not target.exists() or (names_heading and unquote(link.fragment) not in anchors(target)):
            broken.append(link.geturl())
    return broken


@each_page([page for page in PAGES if python_blocks(page)])
def test_examples_run(page, tmp_path):
    result = run_examples(page, tmp_path)
    assert result.returncode == 0, result.stderr


@each_page(PAGES)
def test_relative_links_resolve(page):
    assert broken_links(page) == []


def test_blocks_share_a_namespace_and_a_failure_names_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nn = 0\n```\n```sh\nls -l /\n```\n- Then:\n  ```python\n  1 / n\n  ```\n")
    error = run_examples(page, tmp_path).stderr
    assert 'page.md", line 9' in error
    assert "ZeroDivisionError" in error


def test_a_missing_file_picture_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `run` command\n[a](#the-run-command) [b](page.md#gone) ![c](gone.png) [d](page.md)\n"
        "[e](https://example.org/x) `f[0](x)`\n[g]: gone.md\n"
    )
    assert broken_links(page) == ["page.md#gone", "gone.png", "gone.md"]
