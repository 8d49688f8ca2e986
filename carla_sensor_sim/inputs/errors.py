"""The error for anything that is the user's to mend."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. Commands print the message alone and exit with status 2."""


def located(source: str, line: int | None, element: str, cause: str) -> InputError:
    """An error that reads ``file:line: element: cause``, less the parts that are unknown."""
    place = f"{source}:{line}" if line else source
    return InputError(": ".join(part for part in (place, element, cause) if part))


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Names the nearest valid spelling, or else lists the valid ones."""
    names = sorted(valid)
    by_lower_case = {known.lower(): known for known in names}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return f"did you mean '{by_lower_case[nearest[0]]}'?"
    if not names:
        return "there are none"
    return "expected one of " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")


def quoted(text: str) -> str:
    """A user's text, short enough for one line of an error."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
