"""Settings that users give by a built-in name, by a file, or as changes to either."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import built_in_or_beside, built_in_or_file
from carla_sensor_sim.inputs.settings import Settings, check_format, origin, read_settings
from carla_sensor_sim.inputs.yaml_file import Value, read_yaml

BASE_KEY = "preset"
MAX_BASES = 8
Loaded = TypeVar("Loaded", bound="Preset")


@dataclass(frozen=True)
class Preset(Settings):
    """Written as a built-in name, as a file's path, or as entries that change what `preset` names."""

    KIND: ClassVar[str]
    """What its files are called in a message."""
    BUILT_IN: ClassVar[Path]
    """The folder of the built-in ones."""
    FORMAT: ClassVar[int] = 1
    DEFAULT_LABEL: ClassVar[str] = "default"

    place: Value = origin()

    @classmethod
    def load(cls: type[Loaded], name_or_path: str | Path) -> Loaded:
        """A built-in one by its name, or a file. Raises `InputError`."""
        return read_settings(cls, Value(str(name_or_path), ""))

    @classmethod
    def expanded(cls, value: Value, depth: int = 0) -> Value:
        """All the entries that ``value`` stands for. Each keeps the file and the line that it came from."""
        if depth > MAX_BASES:
            raise value.error(f"more than {MAX_BASES} files start from one another; does one name itself?")
        if isinstance(value.data, dict):
            if BASE_KEY not in value.data:
                return value
            changes = {key: value.part(key) for key in value.data if key != BASE_KEY}
            base = value.part(BASE_KEY)
            base.text()  # Refuses anything but a name or a path.
            return _merged(cls.expanded(base, depth), dataclasses.replace(value, data=changes))
        if not (name := value.text().strip()):
            raise value.error("is blank; fill it in, or leave it out")
        try:
            path = built_in_or_beside(name, cls.BUILT_IN, Path(value.source).parent)
            document = read_yaml(built_in_or_file(path, cls.BUILT_IN, f"{cls.KIND} preset"))
        except InputError as error:
            raise value.error(str(error)) if value.source or value.path else error from None
        return cls.expanded(check_format(document, cls.KIND, cls.FORMAT), depth + 1)

    @property
    def label(self) -> str:
        """A short name for results: the built-in name or the file's, and the keys that were changed."""
        given = self.place
        if isinstance(given.data, str):
            return Path(given.data.strip()).name
        if not given.data:
            return self.DEFAULT_LABEL if self == type(self)() else "custom"
        base = Path(given.part(BASE_KEY).text()).name if BASE_KEY in given.data else self.DEFAULT_LABEL
        changed = ", ".join(key for key in given.data if key != BASE_KEY)
        return f"{base}, with its own {changed}" if changed else base

    def as_data(self) -> dict[str, Any]:
        """Every value that is set, as plain data that reads back as the same settings."""
        return _plain(self)


def _merged(base: Value, changes: Value) -> Value:
    """Entries are changed one by one at any depth. A list is replaced whole."""
    if not (isinstance(base.data, dict) and isinstance(changes.data, dict)):
        return changes
    entries = {key: base.part(key) for key in base.data}
    for key in changes.data:
        entries[key] = _merged(entries[key], changes.part(key)) if key in entries else changes.part(key)
    return dataclasses.replace(changes, data=entries)


def _plain(value: Any) -> Any:
    if isinstance(value, Value):
        return _plain(value.data)
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if "origin" not in field.metadata]
        value = {name: getattr(value, name) for name in names}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
