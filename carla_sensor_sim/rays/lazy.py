"""An attribute that is worked out on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class lazy(Generic[Result]):
    """Before Python 3.12, `functools.cached_property` stalls threads: all instances share its lock."""

    def __init__(self, method: Callable[[Any], Result]) -> None:
        self._method = method
        self.__doc__ = method.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._method.__name__] = self._method(instance)
        return value
