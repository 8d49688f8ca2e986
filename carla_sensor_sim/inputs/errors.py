"""The error for anything that is the user's to mend."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from carla_sensor_sim.inputs.spelling import meant_by

_MOST_LISTED = 20


class InputError(ValueError):
    """Bad input. Commands print the message alone and exit with status 2."""


def located(source: str, line: int | None, element: str, cause: str) -> InputError:
    """An error that reads ``file:line: element: cause``, less the parts that are unknown."""
    place = f"{source}:{line}" if line else source
    if not element.isprintable():  # A key with a no-break space would look like the right one.
        element = repr(element)
    return InputError(": ".join(part for part in (place, element, cause) if part))


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Names the valid one that was misspelt, or else lists those that are most like it."""
    names = sorted(valid)
    if meant := meant_by(name, names):
        return f"did you mean '{meant}'?"
    if not names:
        return "there are none"
    listed = sorted(difflib.get_close_matches(name, names, n=_MOST_LISTED, cutoff=0))
    return "expected one of " + ", ".join(listed) + (", ..." if len(names) > _MOST_LISTED else "")


def quoted(text: str) -> str:
    """A user's text, short enough for one line of an error."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
