"""What every sensor's record can do."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import TypeVar

import numpy as np

SameRecord = TypeVar("SameRecord", bound="Record")


class Record(ABC):
    """The decoded form of one ``raw_data``."""

    @classmethod
    @abstractmethod
    def from_bytes(cls: type[SameRecord], raw_data: bytes) -> SameRecord:
        """Decodes without copying arrays, or raises a ValueError that says what is wrong."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The ``raw_data``: the prefix, then the records."""

    @property
    def prefix_size(self) -> int:
        """The bytes at the start of ``raw_data`` that CARLA's client keeps from its users."""
        return 0


class ArrayRecord(Record):
    """Arrays have no single truth value, so these records compare by their bytes."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_bytes() == other.to_bytes()


def exact_array(records: memoryview, dtype: str, shape: tuple[int, ...], what: str) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if len(records) != size:
        cause = "truncated" if len(records) < size else "oversized"
        raise ValueError(f"{cause}: the {what} takes {size} bytes, not {len(records)}")
    return np.frombuffer(records, dtype).reshape(shape)


def whole_records(records: bytes | memoryview, dtype: np.dtype, what: str) -> np.ndarray:
    if len(records) % dtype.itemsize:
        raise ValueError(f"truncated: {what} take {dtype.itemsize} bytes each, and there are {len(records)}")
    return np.frombuffer(records, dtype)
