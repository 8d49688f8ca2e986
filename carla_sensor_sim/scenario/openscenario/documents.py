"""Files, each parsed once however many runs use it, and the catalogs among them."""

from __future__ import annotations

import os
from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.files import MEBIBYTE, read_limited
from carla_sensor_sim.inputs.xml_file import XmlElement, parse_xml, root_tag
from carla_sensor_sim.scenario.openscenario.nodes import Node, nearly
from carla_sensor_sim.scenario.openscenario.parameters import Assignment, bare_name
from carla_sensor_sim.scenario.scene import is_openscenario

MAX_BYTES = 16 * MEBIBYTE
MAX_FILE_ELEMENTS = 1_000_000
NEWEST_MINOR_VERSION = 3
_ROOT_TAGS = ("OpenSCENARIO", "OpenScenario")
_START_BYTES = MEBIBYTE
# Shift_JIS has a yen sign and an overline in the places of the backslash and the tilde.
_PATH_CHARACTERS = str.maketrans("\\\N{YEN SIGN}\N{OVERLINE}", "//~")
_KINDS = (
    "Vehicle",
    "Controller",
    "Pedestrian",
    "MiscObject",
    "Environment",
    "Maneuver",
    "Trajectory",
    "Route",
)


def path_in(node: Node, attribute: str) -> str:
    """With forward slashes, even if it was written on Windows."""
    return node.text(attribute).strip().translate(_PATH_CHARACTERS)


def beside(node: Node, attribute: str) -> Path:
    return Path(node.element.source).parent / path_in(node, attribute)


def shortest(path: Path) -> Path:
    """Without its detours through ``..``, where that is the same file."""
    short = Path(os.path.normpath(path))
    return short if os.path.realpath(short) == os.path.realpath(path) else path


class Documents:
    """The files that have been parsed so far."""

    def __init__(self) -> None:
        self._roots: dict[Path, XmlElement] = {}
        self._folders: dict[Path, list[XmlElement]] = {}
        self._entries: dict[XmlElement, dict[str | None, list[XmlElement]]] = {}

    def root(self, path: Path) -> XmlElement:
        if path not in self._roots:
            root = parse_xml(read_limited(path, MAX_BYTES), str(path), MAX_FILE_ELEMENTS)
            if root.tag not in _ROOT_TAGS:
                raise root.error("is not an OpenSCENARIO file, whose root is <OpenSCENARIO>")
            header = root.require("FileHeader")
            major, minor = header.integer("revMajor"), header.integer("revMinor")
            # The catalogs of CARLA's scenario runner say 0.9, and are written as in 1.0.
            is_catalog = (major, minor) == (0, 9) and root.find("Catalog") is not None
            if not is_catalog and (major != 1 or not 0 <= minor <= NEWEST_MINOR_VERSION):
                raise header.error(
                    f"this release reads versions 1.0 to 1.{NEWEST_MINOR_VERSION}, not {major}.{minor}"
                )
            self._roots[path] = root
        return self._roots[path]

    def catalogs_in(self, folder: Path) -> list[XmlElement]:
        if folder not in self._folders:
            paths = sorted(path for path in shortest(folder).iterdir() if is_scenario_file(path))
            self._folders[folder] = [found for path in paths for found in self.root(path).find_all("Catalog")]
        return self._folders[folder]

    def entries_named(self, catalog: XmlElement, name: str) -> list[XmlElement]:
        if catalog not in self._entries:
            self._entries[catalog] = {}
            for entry in catalog.children:
                self._entries[catalog].setdefault(entry.attributes.get("name"), []).append(entry)
        return self._entries[catalog].get(name, [])


def is_scenario_file(path: Path) -> bool:
    """Of a folder's files. Hidden ones are an editor's, and one named .xml may be anything."""
    if not is_openscenario(path) or path.name.startswith(".") or not path.is_file():
        return False
    if path.suffix.lower() != ".xml":
        return True
    try:
        with path.open("rb") as stream:
            start = stream.read(_START_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    tag = root_tag(start)
    # A scenario that is broken before its root must be refused, and not passed over.
    return tag in _ROOT_TAGS if tag else b"<openscenario" in start.lower()


class Catalogs:
    """The catalog folders that a scenario names, and the entries in them."""

    def __init__(self, scenario: Node, documents: Documents) -> None:
        self._documents = documents
        self._folders = [
            (kind, directory, beside(directory, "path"))
            for locations in scenario.children("CatalogLocations")
            for kind in _KINDS
            for directory in locations.below(f"{kind}Catalog", "Directory")
        ]

    def inline_or_entry(self, parent: Node, *tags: str) -> Node:
        return self.resolved(parent.one_of(*tags, "CatalogReference"), *tags)

    def resolved(self, node: Node, *tags: str) -> Node:
        """The entry, if it is a reference to one."""
        if node.tag != "CatalogReference":
            return node
        assigned, entry = {}, self._entry(node, tags)
        declared = {
            bare_name(each.string("name"))
            for each in entry.find_all("ParameterDeclarations/ParameterDeclaration")
        }
        for assignment in node.below("ParameterAssignments", "ParameterAssignment"):
            assignment.skip("parameterRef", "value")
            element = assignment.element
            name = bare_name(element.string("parameterRef"))
            if name in declared or nearly(name, declared, 0.8):  # Its scope refuses a misspelt one.
                assigned[name] = Assignment(element.string("value"), element, node.scope)
            else:
                assignment.warn_of_each(f"ignored: the catalog's entry has no parameter {quoted(name)}")
        return node.adopt(entry, assigned)

    def _entry(self, reference: Node, tags: tuple[str, ...]) -> XmlElement:
        catalog_name, name = reference.text("catalogName"), reference.text("entryName")
        catalogs: list[XmlElement] = []
        missing: list[InputError] = []
        # Files do put one kind of catalog in another's folder, so the others are tried next.
        for kind, directory, folder in sorted(self._folders, key=lambda listed: listed[0] not in tags):
            try:
                catalogs += self._documents.catalogs_in(folder)
            except OSError as error:
                if kind in tags:
                    wanted = f"catalog {quoted(catalog_name)} of line {reference.element.line}"
                    missing.append(directory.error(f"cannot look in {folder} for {wanted}: {error.strerror}"))
            named = [catalog for catalog in catalogs if catalog.attributes.get("name") == catalog_name]
            # esmini goes by the file's name, and some of its own catalogs have another inside.
            named += [catalog for catalog in catalogs if Path(catalog.source).stem == catalog_name]
            for catalog in named:
                for entry in self._documents.entries_named(catalog, name):
                    if entry.tag in tags:
                        return entry
        if not (catalogs and named):
            known = {catalog.attributes.get("name", "") for catalog in catalogs}
            cause = (
                f"no catalog {quoted(catalog_name)} in <CatalogLocations>; {suggestion(catalog_name, known)}"
            )
            raise missing[0] if missing else reference.error(cause)
        entries = [entry for catalog in named for entry in catalog.children if entry.tag in tags]
        known = {entry.attributes.get("name", "") for entry in entries}
        wanted = f"{' or '.join(tags)} {quoted(name)}"
        raise reference.error(f"catalog {quoted(catalog_name)} has no {wanted}; {suggestion(name, known)}")
