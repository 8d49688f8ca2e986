"""Reading a whole file: up to a limit, or for its digest."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion

MEBIBYTE = 1 << 20


def read_limited(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{quoted(str(path))}: cannot be a file's name") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // MEBIBYTE} MiB")
    return data


def require_file(path: Path) -> None:
    """Refuses a missing file or a folder. It reads nothing, since a pipe can be read only once."""
    if not os.path.exists(path) or path.is_dir():  # noqa: PTH110 (Path.exists raises on an overlong name)
        read_limited(path, 0)


def built_in_or_beside(name: str, built_in: Path, folder: Path) -> str:
    """A name that a file in ``folder`` gives, as `built_in_or_file` takes it."""
    return name if name in _built_in(built_in) else str(folder / _expanded(name))


def built_in_or_file(name_or_path: str | Path, folder: Path, kind: str, *more_folders: Path) -> Path:
    """The YAML file of that name in one of the folders, or else the user's own file."""
    built_in = _built_in(folder, *more_folders)
    path = built_in.get(str(name_or_path), _expanded(name_or_path))
    if not path.suffix and not os.path.lexists(path):
        raise InputError(f"{path}: neither a file nor a built-in {kind}; {suggestion(path.name, built_in)}")
    return path


def _expanded(path: str | Path) -> Path:
    """No shell has expanded a ``~`` in a file, in a launch argument or after ``--flag=``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def _built_in(*folders: Path) -> dict[str, Path]:
    return {path.stem: path for folder in folders for path in folder.glob("*.yaml")}


def file_digest(path: Path) -> str:
    """Its SHA-256, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(MEBIBYTE):
            digest.update(block)
    return digest.hexdigest()
