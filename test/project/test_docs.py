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
import json, os, sys, tempfile, traceback
folder, errors = os.getcwd(), {}
for page, blocks in json.load(sys.stdin).items():
    os.chdir(tempfile.mkdtemp(dir=folder))
    names, errors[page] = {"__name__": "__main__"}, ""
    try:
        for code in blocks:
            exec(compile(code, page, "exec"), names)
    except Exception:
        errors[page] = traceback.format_exc()
print("", json.dumps(errors), sep="\\n")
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


def run_examples(pages, folder):
    """Each page's traceback, if any. A page has names and a folder of its own, in a process with no tests."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    output = subprocess.check_output(
        [sys.executable, "-c", RUNNER],
        input=json.dumps({str(page): python_blocks(page) for page in pages}),
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path, "MPLBACKEND": "Agg"},
        text=True,
        timeout=600,
    )
    return {Path(page): error for page, error in json.loads(output.splitlines()[-1]).items()}


@pytest.fixture(scope="module")
def example_errors(tmp_path_factory):
    return run_examples(PAGES, tmp_path_factory.mktemp("examples"))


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
def test_examples_run(page, example_errors):
    assert not example_errors[page], example_errors[page]


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@each_page(PAGES)
def test_relative_links_resolve(page):
    assert broken_links(page) == []


def test_blocks_share_a_namespace_and_a_failure_names_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nn = 0\n```\n```sh\nls -l /\n```\n- Then:\n  ```python\n  1 / n\n  ```\n")
    error = run_examples([page], tmp_path)[page]
    assert 'page.md", line 9' in error
    assert "ZeroDivisionError" in error


def test_a_missing_file_picture_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `run` command\n[a](#the-run-command) [b](page.md#gone) ![c](gone.png) [d](page.md)\n"
        "[e](https://example.org/x) `f[0](x)`\n[g]: gone.md\n"
    )
    assert broken_links(page) == ["page.md#gone", "gone.png", "gone.md"]
