"""The decorator for every numba kernel, and the cache of their machine code.

numba chooses the folder: NUMBA_CACHE_DIR, else ``__pycache__`` beside the source, else the user's cache
folder. The files are ours, because numba's own have two faults. A caller stays cached when a kernel or a
constant in another file changes. And processes that start together rewrite one shared index, which can leave
it pointing at the code for other argument types. numba has no public way to replace its cache, so this uses
its private classes, and setup.py bounds its version. A warm start also takes 0.1 s, where numba's takes 1 s.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import hashlib
import inspect
import linecache
import numbers
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from carla_sensor_sim.rays.first_compile import announce, await_kernel, release

_TOOLCHAIN = (sys.version, numba.__version__, np.__version__, os.environ.get("NUMBA_BOUNDSCHECK"))
# Each kernel's file and this one, as they were at import: they may be edited before the first call.
_SOURCES: dict[Callable[..., Any], bytes] = {}


def kernel(function: Callable[..., Any] | None = None, *, inner: bool = False) -> Any:
    """Compiles a function on first use. There is no fastmath, so it gives the same bits on every processor.

    ``@kernel(inner=True)`` marks one that only other kernels call, and that neither makes nor returns an
    array. It is inlined, compiles sooner, and does no reference counting. It has no entry point for Python,
    which would crash on calling it.
    """
    if function is None:
        return functools.partial(kernel, inner=inner)
    _SOURCES[function] = _digest(__file__) + _digest(inspect.getfile(function))
    options: dict[str, Any] = {"no_cpython_wrapper": inner, "forceinline": inner, "_nrt": not inner}
    options["no_cfunc_wrapper"] = True  # No kernel is passed as a function pointer.
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if inner or compiled is function:  # Cached as part of each caller, or NUMBA_DISABLE_JIT is set.
        return compiled
    try:
        compiled._cache = _KernelCache(function)
    except RuntimeError:  # numba found no folder that it can write to.
        compiled._cache = _NoCache()
    compiled.compile = functools.partial(_compile_and_release, compiled.compile, _name(function))
    return compiled


@functools.cache
def lock_folder() -> str:
    """Where the processes that share a cache keep their locks: beside the code of this folder's kernels."""
    try:
        return caching.FunctionCache(kernel).cache_path
    except RuntimeError:
        return os.devnull


def _compile_and_release(load_or_compile: Callable[[Any], Any], name: str, signature: Any) -> Any:
    try:
        return load_or_compile(signature)
    finally:
        release(name)


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__name__}"


class _NoCache(caching.NullCache):
    """Keeps nothing, and tells the user how to have the kernels kept."""

    def load_overload(self, signature: Any, context: Any) -> None:
        announce(False)


class _KernelCache(caching.FunctionCache):
    """One file for each kernel, argument types, processor and toolchain, replaced in one step."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Machine code needs only numba's allocator. Setting up the whole compiler would double the start-up.
        rtsys.initialize(context)
        load = functools.partial(self._load, self._path(signature, context.codegen()), context)
        return load() or await_kernel(_name(self._py_func), lock_folder(), load)

    def _load(self, path: Path, context: Any) -> Any:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), path.open("rb") as file:
            if pickle.load(file) == self._fingerprint:
                return self._impl.rebuild(context, pickle.load(file))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        path = self._path(signature, result.library.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(pickle.dumps(self._fingerprint) + serialize.dumps(self._impl.reduce(result)))
            draft.replace(path)
        except OSError:  # A full disk costs the next run a compilation, and this run nothing.
            with contextlib.suppress(OSError):
                draft.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = getattr(signature, "args", signature)
        variant = repr((list(map(str, arguments)), codegen.magic_tuple(), _TOOLCHAIN))
        name = f"{self._py_func.__module__}.{self._py_func.__name__}"
        return Path(self.cache_path, f"{name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc")

    @functools.cached_property
    def _fingerprint(self) -> str:
        return hashlib.sha256(b"".join(_ingredients(self._py_func, set()))).hexdigest()


def _ingredients(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """All that numba bakes into a kernel: its file, and the kernels and constants that it names."""
    value = value.py_func if is_jitted(value) else value
    if inspect.isfunction(value) and value in _SOURCES and value not in seen:
        seen.add(value)
        yield _SOURCES[value]
        names = sorted(_names(value.__code__))
        used = [value.__globals__.get(name) for name in names]
        used += [
            vars(module).get(name) for module in used if isinstance(module, ModuleType) for name in names
        ]
        for item in used:
            yield from _ingredients(item, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, numbers.Number | str | np.dtype):
        yield repr(value).encode()
    elif isinstance(value, enum.EnumMeta):
        yield repr(list(value)).encode()


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(part) for part in code.co_consts if isinstance(part, CodeType)))


def _digest(path: str) -> bytes:
    return hashlib.sha256("".join(linecache.getlines(path)).encode()).digest()
