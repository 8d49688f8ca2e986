"""Reading a whole file, up to a limit."""

from __future__ import annotations

from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError

MEBIBYTE = 1 << 20


def read_limited(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // MEBIBYTE} MiB")
    return data
