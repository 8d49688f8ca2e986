"""XML as a tree whose elements know their line."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from xml.parsers import expat

from carla_sensor_sim.inputs.errors import InputError, located, quoted

MAX_DEPTH = 64
MAX_ELEMENTS = 3_000_000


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


def parse_xml(document: bytes | str, source: str) -> XmlElement:
    """The root element. ``source`` names the document in errors. Entity declarations are refused."""
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    open_elements = [XmlElement("", {}, source, 0)]
    count = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        element = XmlElement(name.rpartition(" ")[2], attributes, source, parser.CurrentLineNumber)
        count += 1
        if len(open_elements) > MAX_DEPTH:
            raise element.error(f"nested deeper than the limit of {MAX_DEPTH}")
        if count > MAX_ELEMENTS:
            raise element.error(f"more elements than the limit of {MAX_ELEMENTS}")
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def add_text(text: str) -> None:
        if not text.isspace():
            open_elements[-1].text += text

    def refuse_entity(name: str, *_: object) -> None:
        raise located(source, parser.CurrentLineNumber, f"<!ENTITY {name}>", "entities are not supported")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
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
