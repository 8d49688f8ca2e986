"""A comparison as a table, for a terminal and for a merge request."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carla_aeb_braking.evaluation.compare.comparison import ResultComparison, RunChange
from carla_aeb_braking.evaluation.plain_text import printable

MOST_MARKDOWN_CHARACTERS = 60_000
"""A comment on GitHub holds 65,536."""
_HEADINGS = ("Change", "Run", "Verdict", "Impact, km/h", "Margin, m", "Warning, s")
_DIGITS = (1, 2, 2)


def terminal_lines(comparison: ResultComparison) -> Iterator[str]:
    changes = _rows(comparison)
    rows = [_HEADINGS, *map(_cells, changes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells, remarks in zip(rows, [[], *map(_remarks, changes)], strict=True) if changes else ():
        columns = zip(cells, "<<<>>>", widths, strict=True)
        yield _one_line("  ".join(f"{cell:{side}{width}}" for cell, side, width in columns))
        yield from (_one_line(f"{'':{widths[0] + 4}}{remark}") for remark in remarks)
    yield from [""] if changes else []
    yield from map(_one_line, comparison.notes())


def markdown(comparison: ResultComparison) -> str:
    lines = ["## AEB comparison", "", f"**{comparison.headline()}**", ""]
    lines += [f"- Old: {_code(comparison.old.label)}. New: {_code(comparison.new.label)}."]
    lines += [f"- {_escaped(note)}" for note in comparison.notes()]
    if changes := _rows(comparison):
        lines += ["", f"| {' | '.join(_HEADINGS)} | Remarks |", "|---|---|---|--:|--:|--:|---|"]
    room = MOST_MARKDOWN_CHARACTERS - sum(len(line) + 1 for line in lines)
    for number, change in enumerate(changes):
        kind, name, *figures = _cells(change)
        remarks = "<br>".join(map(_escaped, _remarks(change)))
        cells = [kind if change.verdict == "pass" else f"**{kind}**", _code(name), *figures, remarks]
        row = f"| {' | '.join(cells)} |".replace(" -> ", "&nbsp;→&nbsp;")
        if (room := room - len(row) - 1) < 0:
            lines += ["", f"The page lists {len(changes) - number} more."]
            break
        lines.append(row)
    return "\n".join(lines).replace(" -> ", " → ") + "\n"


def _rows(comparison: ResultComparison) -> list[RunChange]:
    """The notes give other conditions once, and not for each run that is the same but for them."""
    return [change for change in comparison.listed() if change.moves or not change.conditions]


def _cells(change: RunChange) -> tuple[str, ...]:
    verdicts = [str(run.verdict) for run in (change.old, change.new) if run]
    sides = [figures for figures in change.figures() if figures]
    figures = (
        _both(["none" if side[column] is None else f"{side[column]:.{digits}f}" for side in sides])
        for column, digits in enumerate(_DIGITS)
    )
    return change.kind.value, change.run.name, _both(verdicts), *figures


def _both(values: list[str]) -> str:
    return " -> ".join(dict.fromkeys(values))


def _remarks(change: RunChange) -> list[str]:
    return [move.text for move in change.moves if not move.is_in_table]


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ").rstrip()


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return fence + padding + _one_line(text).replace("|", r"\|") + padding + fence


def _escaped(text: str) -> str:
    """A word that could be markup, a link, a mention or a reference to an issue is set as code."""
    words = _one_line(text).split(" ")
    is_plain = re.compile(r"->|(?!www\.)(?!.*://)[-+(]*[^\W_]?([^\W_]|[-.,:;/%'()]|(?<=[^\W_])_(?=[^\W_]))*")
    return " ".join(word if is_plain.fullmatch(word) else _code(word) for word in words)
