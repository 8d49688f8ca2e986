"""Which kernels the usual runs call, and with which types, so that they can be compiled before the call.

Each package has a ``kernels.json``, which ``scripts/make_kernel_lists.py`` writes. It only saves time: a
kernel that it lacks or has wrong is compiled at its first call.
"""

from __future__ import annotations

import functools
import importlib
import json
import pkgutil
from pathlib import Path
from typing import Any, NamedTuple

import numba
from numba import types

LIST_NAME = "kernels.json"


class ListedKernel(NamedTuple):
    """One kernel for one set of argument types."""

    name: str
    """module:function"""
    runs: list[str]
    """Those of the sample runs that call it."""
    arguments: list[Any]

    def signature(self) -> tuple[Any, ...]:
        return tuple(map(_numba_type, self.arguments))


def called_with(name: str) -> list[ListedKernel]:
    """The kernels that every sample run with this one calls."""
    listed = _kernel_list(name.partition(":")[0].partition(".")[0])
    runs = {run for kernel in listed if kernel.name == name for run in kernel.runs}
    return [kernel for kernel in listed if runs and runs.issubset(kernel.runs)]


@functools.cache
def _kernel_list(package: str) -> list[ListedKernel]:
    paths = [Path(folder, LIST_NAME) for folder in getattr(importlib.import_module(package), "__path__", ())]
    return [ListedKernel(*row) for path in paths if path.is_file() for row in json.loads(path.read_bytes())]


def _numba_type(described: Any) -> Any:
    match described:
        case ["array", element, dimensions, layout, *flags]:
            return types.Array(_numba_type(element), dimensions, layout, readonly="readonly" in flags)
        case ["record", dtype]:
            return numba.from_dtype(pkgutil.resolve_name(dtype))
        case ["tuple", *members]:
            return types.BaseTuple.from_types([*map(_numba_type, members)])
        case [named_tuple, *members]:
            return types.BaseTuple.from_types([*map(_numba_type, members)], pkgutil.resolve_name(named_tuple))
    return getattr(types, described)
