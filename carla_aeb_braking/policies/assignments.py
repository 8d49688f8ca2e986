"""The words of ``--set KEY=V[,V...]``."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable

from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.yaml_file import Value

_NOT_SET = {
    "policy": "is no parameter; choose it with --policy, which a campaign takes more than once",
    "format": "is the version of a parameter file, and no parameter",
}


def read_assignments(words: Iterable[str]) -> dict[str, list[Value]]:
    """Each name with its values. A text that holds a comma stands in double quotes."""
    assigned: dict[str, list[Value]] = {}
    for word in words:
        name, sign, text = word.partition("=")
        name = name.strip().removesuffix(":")  # ROS writes KEY:=V.
        if not sign or not name or not word.isprintable():
            raise InputError(f"--set: expected KEY=VALUE, not {quoted(word)}")
        place = Value(None, "", path=f"--set {name}")
        if name in _NOT_SET:
            raise place.error(_NOT_SET[name])
        if name in assigned:
            raise place.error(f"is given twice; to sweep it in a campaign, write {name}=A,B")
        try:
            texts = [each.strip() for each in next(csv.reader([text], skipinitialspace=True, strict=True))]
        except csv.Error as error:
            raise place.error(f"cannot be split at its commas: {error}") from None
        if not texts or not all(texts):
            raise place.error("has a blank value")
        assigned[name] = [Value(None if each == "null" else each, "", path=place.path) for each in texts]
    return assigned


def assignment(name: str, value: Scalar | None) -> str:
    """The word that `read_assignments` reads as this one value."""
    text = str(value).lower() if isinstance(value, bool) else "null" if value is None else str(value)
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow([text])
    return f"{name}={line.getvalue()}"
