"""XML as a tree whose elements know their line."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from xml.parsers import expat

from carla_sensor_sim.inputs.errors import InputError, located, quoted
from carla_sensor_sim.inputs.files import MEBIBYTE

MAX_DEPTH = 64
MAX_ELEMENTS = 3_000_000
MAX_MEAN_ATTRIBUTES = 5
"""In a file with the most elements allowed."""
MAX_TAG_BYTES = 16 * MEBIBYTE
MAX_NAMESPACE_CHARACTERS = 1000


@dataclass(slots=True, eq=False)
class XmlElement:
    tag: str
    attributes: dict[str, str]
    source: str
    line: int
    children: list[XmlElement] = field(default_factory=list)
    text: str = ""

    def error(self, cause: str) -> InputError:
        return located(self.source, self.line, f"<{self.tag}>", cause)

    def find(self, tag: str) -> XmlElement | None:
        return next((child for child in self.children if child.tag == tag), None)

    def find_all(self, path: str) -> list[XmlElement]:
        """The descendants at a path such as ``lanes/laneSection``."""
        found = [self]
        for tag in path.split("/"):
            found = [child for element in found for child in element.children if child.tag == tag]
        return found

    def require(self, tag: str) -> XmlElement:
        child = self.find(tag)
        if child is None:
            raise self.error(f"has no <{tag}>")
        return child

    def string(self, name: str, default: str | None = None) -> str:
        """An attribute. With no default, it is required."""
        value = self.attributes.get(name, default)
        if value is None:
            raise self.error(f"attribute '{name}' is missing")
        return value

    def number(self, name: str, default: float | None = None) -> float:
        """A finite number. With no default, it is required."""
        if default is not None and not self.attributes.get(name, "").strip():
            return default
        text = self.string(name)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"attribute '{name}' must be a finite number, not {quoted(text)}")
        return value

    def integer(self, name: str, default: int | None = None) -> int:
        value = self.number(name, default)
        if value != int(value):
            raise self.error(f"attribute '{name}' must be a whole number, not {value}")
        return int(value)


def parse_xml(document: bytes | str, source: str, max_elements: int = MAX_ELEMENTS) -> XmlElement:
    """The root element. ``source`` names the document in errors.

    What would be copied into every element that uses it is refused: entities, default attributes, and
    overlong namespaces.
    """
    _check_size(document, source, max_elements)
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    open_elements = [XmlElement("", {}, source, 0)]
    texts: dict[XmlElement, list[str]] = {}

    def start(name: str, attributes: dict[str, str]) -> None:
        element = XmlElement(name.rpartition(" ")[2], attributes, source, parser.CurrentLineNumber)
        if len(open_elements) > MAX_DEPTH:
            raise element.error(f"nested deeper than the limit of {MAX_DEPTH}")
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def add_text(text: str) -> None:
        if not text.isspace():
            texts.setdefault(open_elements[-1], []).append(text)

    def end(_: str) -> None:
        element = open_elements.pop()
        element.text = "".join(texts.pop(element, ()))

    def refuse_entity(name: str, *_: object) -> None:
        raise located(source, parser.CurrentLineNumber, f"<!ENTITY {name}>", "entities are not supported")

    def refuse_default(tag: str, _name: str, _kind: str, default: str | None, _required: int) -> None:
        if default is not None:
            cause = "default attributes are not supported"
            raise located(source, parser.CurrentLineNumber, f"<!ATTLIST {tag}>", cause)

    def check_namespace(_prefix: str | None, name: str | None) -> None:
        if len(name or "") > MAX_NAMESPACE_CHARACTERS:
            cause = f"longer than the limit of {MAX_NAMESPACE_CHARACTERS} characters"
            raise located(source, parser.CurrentLineNumber, "xmlns", cause)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.AttlistDeclHandler = refuse_default
    parser.StartNamespaceDeclHandler = check_namespace
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(document, True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:  # The last two: an unusable encoding.
        cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        inside = f"<{open_elements[-1].tag}>" if len(open_elements) > 1 else ""
        raise located(source, parser.CurrentLineNumber, inside, f"not well-formed XML: {cause}") from None
    return open_elements[0].children[0]


def _check_size(document: bytes | str, source: str, max_elements: int) -> None:
    """By counting characters, which needs no tree. So a comment counts too, with whatever is in it."""
    data = document.encode(errors="replace") if isinstance(document, str) else document
    # The second is an end tag in UTF-16.
    if data.count(b"<") - data.count(b"</") - data.count(b"<\0/") > max_elements:
        raise InputError(f"{source}: more elements than the limit of {max_elements}")
    if data.count(b"=") > MAX_MEAN_ATTRIBUTES * max_elements:
        raise InputError(f"{source}: more attributes than the limit of {MAX_MEAN_ATTRIBUTES * max_elements}")
    at = 0
    while at + MAX_TAG_BYTES < len(data):
        if (at := data.rfind(b"<", at + 1, at + MAX_TAG_BYTES + 1)) < 0:
            raise InputError(f"{source}: a tag or text is over the limit of {MAX_TAG_BYTES // MEBIBYTE} MiB")
