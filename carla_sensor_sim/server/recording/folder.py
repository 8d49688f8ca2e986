"""The one folder in which clients may write and read recordings."""

from __future__ import annotations

import os
import unicodedata
from pathlib import Path
from typing import BinaryIO

from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.server.recording.log_file import LogFile
from carla_sensor_sim.server.recording.packets import has_magic


class RecordingFolder:
    """It is made when the first recording is."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"--recordings: {root} is not a folder")

    def path_of(self, name: str) -> Path:
        """Scripts give absolute paths. One that lies elsewhere is repeated under the folder."""
        if not name or any(unicodedata.category(letter) == "Cc" for letter in name):
            raise InputError(f"{quoted(name)} is not a file's name")
        given = Path(name)
        if given.is_absolute():
            given = Path(os.path.realpath(given))
            given = given.relative_to(self.root if given.is_relative_to(self.root) else given.anchor)
        path = Path(os.path.realpath(self.root / given))
        if self.root not in path.parents:
            raise InputError(f"{quoted(name)} is not inside the folder of recordings, {self.root}")
        if path.name.startswith("."):  # Programs take their settings from such files.
            raise InputError(f"{quoted(name)}: a recording cannot be a hidden file")
        return path

    def read(self, name: str) -> LogFile:
        path = self.path_of(name)
        if not path.is_file():
            raise InputError(f"File {path} not found on server")
        return LogFile(path)

    def create(self, name: str) -> tuple[Path, BinaryIO]:
        """It replaces an earlier recording, and nothing else."""
        path = self.path_of(name)
        if path.exists() and not (path.is_file() and _is_recording(path)):
            raise InputError(f"{path} exists and is not a recording, so it is kept")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path, path.open("wb")


def _is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return has_magic(file.read(32))
