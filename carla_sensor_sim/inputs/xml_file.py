"""XML as a tree whose elements know their line."""

from __future__ import annotations

import contextlib
import io
import json
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from lxml import etree

from carla_sensor_sim.inputs.errors import InputError, located, quoted
from carla_sensor_sim.inputs.files import MEBIBYTE

MAX_DEPTH = 64
MAX_ELEMENTS = 3_000_000
MAX_MEAN_ATTRIBUTES = 5
"""In a file with the most elements allowed."""
MAX_ATTRIBUTES = 1000
"""Of one element."""
MAX_TAG_BYTES = 16 * MEBIBYTE
MAX_NAMESPACE_CHARACTERS = 1000
_DECLARED_ENCODING = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_DECLARATION = re.compile(r"\A\ufeff?(<\?xml\s[^>]*>)?")
_PIECE = re.compile(r"(?s)(?:<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z)|.)[^<]*")
"""One tag, comment or declaration, and the text after it."""
_BARE_AMPERSAND = (etree.ErrorTypes.ERR_NAME_REQUIRED, etree.ErrorTypes.ERR_ENTITYREF_SEMICOL_MISSING)
_COPIED_DECLARATIONS = {
    r"<!ENTITY\s+[^\s>]+": "entities are not supported",
    r"<!ATTLIST\s+[^\s>]+(?=[^>]*[\"'])": "default attributes are not supported",
}


@dataclass(slots=True, eq=False)
class XmlElement:
    """An element, with no namespace in its tag, that names its file and line in errors."""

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


def xml_text(document: bytes | str, source: str) -> str:
    """Python decodes it, since libxml2 lacks names that Python's own writers declare, such as ``latin-1``."""
    if isinstance(document, str):
        return document
    declared = _DECLARED_ENCODING.match(document)
    # With no declaration in ASCII, the first bytes tell UTF-8 from UTF-16, as they do in JSON.
    encoding = declared[1].decode() if declared else json.detect_encoding(document)
    try:
        return document.decode(encoding)
    except (LookupError, UnicodeError) as error:
        line = document.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise located(source, line, "", f"not well-formed XML: {error}") from None


def parse_xml(document: bytes | str, source: str, max_elements: int = MAX_ELEMENTS) -> XmlElement:
    """The root element. ``source`` names the document in errors.

    What would be copied into every element that uses it is refused: entities, default attributes, and
    overlong namespaces.
    """
    # Once it is decoded, its byte order mark and the encoding that it declares are no longer true of it.
    text = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), xml_text(document, source))
    # Counting characters needs no tree. So a comment counts too, with whatever is in it.
    if text.count("<") - text.count("</") > max_elements:
        raise InputError(f"{source}: more elements than the limit of {max_elements}")
    if text.count("=") > MAX_MEAN_ATTRIBUTES * max_elements:
        raise InputError(f"{source}: more attributes than the limit of {MAX_MEAN_ATTRIBUTES * max_elements}")
    builder = _ElementBuilder(source)
    parser = etree.XMLParser(target=builder, encoding="utf-8", resolve_entities=True, huge_tree=True)
    piece = ""
    try:
        parser.feed(b"")  # lxml parses nothing of the first piece until the second comes.
        # A tag at a time, because lxml's own line is where a tag ends, and is inexact past 65,535.
        for found in _PIECE.finditer(text):
            piece = found[0]
            if len(piece) > MAX_TAG_BYTES or piece.startswith("<!"):
                _check_piece(piece, source, builder.line)
            parser.feed(piece.encode(errors="replace"))
            builder.line += piece.count("\n")
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = f"not well-formed XML: {' '.join(error.msg.split())}"
        if error.code in _BARE_AMPERSAND and "&" in piece:
            cause += " (write '&amp;' for '&')"
        raise located(source, error.lineno or 1, "", cause) from None
    return builder.document.children[0]


def root_tag(start: bytes) -> str | None:
    """From the start of a document. None if lxml cannot read that far."""
    with contextlib.suppress(etree.XMLSyntaxError):
        for _, root in etree.iterparse(io.BytesIO(start), events=("start",), resolve_entities=False):
            return str(root.tag.rpartition("}")[2])
    return None


def _check_piece(piece: str, source: str, line: int) -> None:
    if len(piece) > MAX_TAG_BYTES:
        raise InputError(f"{source}: a tag or text is over the limit of {MAX_TAG_BYTES // MEBIBYTE} MiB")
    for pattern, cause in _COPIED_DECLARATIONS.items():
        if found := re.match(pattern, piece):
            raise located(source, line, f"{found[0]}>", cause)


class _ElementBuilder:
    """A parser target of lxml's, which makes an `XmlElement` of each element."""

    def __init__(self, source: str) -> None:
        self.line = 1
        self.document = XmlElement("", {}, source, 0)
        self._open: list[tuple[XmlElement, list[str]]] = [(self.document, [])]

    def doctype(self, *_: str | None) -> None:
        """A target that takes the DOCTYPE leaves lxml with none, so no entity can expand or open a file."""

    def start_ns(self, _prefix: str, name: str) -> None:
        if len(name) > MAX_NAMESPACE_CHARACTERS:
            cause = f"longer than the limit of {MAX_NAMESPACE_CHARACTERS} characters"
            raise located(self.document.source, self.line, "xmlns", cause)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        named = {sys.intern(name): value for name, value in attributes.items()}
        element = XmlElement(sys.intern(tag.rpartition("}")[2]), named, self.document.source, self.line)
        if len(self._open) > MAX_DEPTH:
            raise element.error(f"nested deeper than the limit of {MAX_DEPTH}")
        if len(named) > MAX_ATTRIBUTES:
            raise element.error(f"has more attributes than the limit of {MAX_ATTRIBUTES}")
        self._open[-1][0].children.append(element)
        self._open.append((element, []))

    def data(self, text: str) -> None:
        self._open[-1][1].append(text)

    def end(self, _tag: str) -> None:
        element, texts = self._open.pop()
        if not (text := "".join(texts)).isspace():
            element.text = text

    def close(self) -> None:
        pass
