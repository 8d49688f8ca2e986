"""Users' text as a terminal, an XML file, a plot or a spreadsheet can safely show it."""

from __future__ import annotations

import re
from typing import Any

# XML 1.0 cannot hold these, a terminal would obey some, and UTF-8 has no surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def csv_cell(value: object) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return round(value, 4) + 0.0
    if not isinstance(value, str):
        return value
    # A spreadsheet would run text that starts like a formula.
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)
