"""PyYAML's errors, with what a person needs to find the fault: most are characters that no editor shows."""

from __future__ import annotations

import json
import re
import unicodedata

import yaml

from carla_sensor_sim.inputs.errors import InputError, located, quoted

# Web pages and Chinese or Japanese keyboards put these where YAML needs a space or a colon.
_LOOK_ALIKE = re.compile(r"[ -]*(?:[\w/*.]+:?)?([\u00a0\u200b\u202f\u3000\uff1a])")
_HINTS = {
    "cannot start any token": "a tab in the indentation, or a text that starts with `, @ or % unquoted",
    "mapping values are not allowed": "a key indented too far, or a text that holds ': ' and has no quotes",
    "while parsing a quoted scalar": "a backslash in double quotes starts an escape; use single quotes",
}


def syntax_error(error: yaml.MarkedYAMLError, document: bytes | str, source: str) -> InputError:
    cause = "not valid YAML: " + ", ".join(filter(None, (error.context, error.problem)))
    if error.problem_mark is None:
        return located(source, None, "", cause)
    line = error.problem_mark.line + 1
    lines = _decoded(document).splitlines()[:line]
    hint = next((f" ({hint})" for words, hint in _HINTS.items() if words in cause), "")
    filled = [(number, text) for number, text in enumerate(lines, 1) if text.partition("#")[0].strip(" ")]
    for number, text in filled[-2:]:  # The parser may only notice at the next key.
        if found := _LOOK_ALIKE.match(text):
            name = unicodedata.name(found[1]).lower()
            return located(source, number, "", f"not valid YAML: {quoted(text)} has a {name}; type it again")
    shown = f", in {quoted(lines[-1].strip(' '))}" if len(lines) == line else ""
    return located(source, line, "", cause + shown + hint)


def character_error(error: yaml.reader.ReaderError, document: bytes | str, source: str) -> InputError:
    data = document.encode(errors="replace") if isinstance(document, str) else document
    line = data.count(b"\n", 0, error.position) + 1
    if "control" in error.reason:
        return located(source, line, "", f"holds the control character U+{error.character:04X}; remove it")
    return located(source, line, f"byte {error.position}", "not UTF-8 text; save the file as UTF-8")


def _decoded(document: bytes | str) -> str:
    return (
        document if isinstance(document, str) else document.decode(json.detect_encoding(document), "replace")
    )
