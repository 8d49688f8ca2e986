"""What every sensor's record can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TypeVar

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
