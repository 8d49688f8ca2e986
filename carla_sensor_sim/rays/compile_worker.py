"""A process that fills the cache with the kernels that another is about to call."""

from __future__ import annotations

import contextlib
import os
import pkgutil
import queue
import sys
import threading

from carla_sensor_sim.rays.compiling import lock_folder
from carla_sensor_sim.rays.first_compile import claim
from carla_sensor_sim.rays.kernel_list import ListedKernel, called_with

_IDLE_S = 15.0


def work(core: int, cores: int) -> None:
    """Each line of its input names a kernel that the other has missed. It ends with that input, or idle."""
    missed: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(missed,), daemon=True).start()
    tried: list[ListedKernel] = []
    with contextlib.suppress(queue.Empty):
        while True:
            name = missed.get(timeout=_IDLE_S if tried else None)
            wanted = [kernel for kernel in called_with(name) if kernel not in tried]
            tried += wanted
            # Neighbours call the same inner kernels, so each process takes its own part of the list first.
            end = len(wanted) * (core + 1) // cores
            for kernel in reversed(wanted[end:] + wanted[:end]):
                _compile(kernel)
    os._exit(0)  # Python cannot end while a thread reads its input.


def _compile(kernel: ListedKernel) -> None:
    # The list may be out of date. Any other error, the process that calls the kernel meets too, and reports.
    with contextlib.suppress(Exception):
        dispatcher, signature = pkgutil.resolve_name(kernel.name), kernel.signature()
        if claim(kernel.name, lock_folder()):
            dispatcher.compile(signature)


def _listen(missed: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        missed.put(line.strip())
    os._exit(0)
