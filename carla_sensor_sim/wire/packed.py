"""MessagePack, read against the shape that a record expects."""

from __future__ import annotations

from typing import Any

import msgpack
import numpy as np

VECTOR = (float, float, float)


def pack(fields: Any, single: bool = True) -> bytes:
    return bytes(msgpack.packb(fields, use_single_float=single, use_bin_type=True))


def singles(numbers: Any) -> list[float]:
    """Rounds to float32. A number too large for it becomes infinite, as in C."""
    with np.errstate(over="ignore"):
        return list(np.array(tuple(numbers), np.float64).astype(np.float32).tolist())


def unpack(raw_data: bytes, shape: Any, what: str) -> Any:
    """In ``shape`` a tuple is a fixed array, a list is any number of its one item, and a type is a value."""
    try:
        fields = msgpack.unpackb(raw_data, raw=False)
    except msgpack.ExtraData as error:
        raise ValueError(f"oversized: {len(error.extra)} bytes follow the MessagePack of {what}") from None
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        if _ends_early(raw_data):
            raise ValueError(
                f"truncated: the MessagePack of {what} needs more than {len(raw_data)} bytes"
            ) from None
        raise ValueError(f"{what} is not valid MessagePack: {str(error) or type(error).__name__}") from None
    if not _fits(fields, shape):
        raise ValueError(f"the MessagePack does not have the fields of {what}")
    return fields


def _ends_early(raw_data: bytes) -> bool:
    reader = msgpack.Unpacker(max_buffer_size=0)
    try:
        reader.feed(raw_data)
        reader.skip()
    except (ValueError, msgpack.UnpackException) as error:
        return isinstance(error, msgpack.OutOfData)
    return False


def _fits(fields: Any, shape: Any) -> bool:
    if isinstance(shape, type):
        return type(fields) is shape
    if not isinstance(fields, list):
        return False
    if isinstance(shape, list):
        return all(_fits(item, shape[0]) for item in fields)
    return len(fields) == len(shape) and all(map(_fits, fields, shape))
