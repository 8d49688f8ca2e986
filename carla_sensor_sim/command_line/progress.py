"""Showing how far a command has got."""

from __future__ import annotations

import sys
from typing import Any

from tqdm import tqdm

_LOG_PERIOD_S = 10.0


def progress_bar(title: str | None, total: int, unit: str, done: int = 0) -> Any:
    """A terminal gets a moving bar, and a CI log a line now and then."""
    period = 0.1 if sys.stderr.isatty() else _LOG_PERIOD_S
    return tqdm(desc=title, total=total, initial=done, unit=unit, mininterval=period, miniters=1)
