"""Start-up, the first compile, and memory. Each is measured in new processes."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from benchmarks import probes
from benchmarks.timing import Figure, Gauge, Reading, Trial
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.config import SceneConfig

_IMPORTS = "import numba, scipy.ndimage, pyproj"
_FIRST_FRAME = """
import sys
from carla_sensor_sim.scenario.config import SceneConfig
((_, scan),) = SceneConfig().stage().step().measurements
sys.stdout.buffer.write(scan.to_bytes())
"""
_LONG_RUN_TICKS = 100_000
_FLAT_WITHIN_MB = 5


def _python(program: str, bytecode: str) -> bytes:
    """Both sides keep their bytecode, as an installed package does, whatever the shell has chosen."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    return subprocess.check_output([sys.executable, "-c", program], env=environment)


def _children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _start_up(_: Map) -> Iterator[Trial]:
    ((_role, scan),) = SceneConfig().stage().step().measurements  # This fills the cache, too.
    with tempfile.TemporaryDirectory() as bytecode:
        ours, baseline = partial(_python, _FIRST_FRAME, bytecode), partial(_python, _IMPORTS, bytecode)
        baseline()
        yield Trial(ours, baseline, 1, int(ours() != scan.to_bytes()))


def _first_verdict(**environment: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        probes.probe(probes.default_run, NUMBA_CACHE_DIR=cache, **environment)
        return time.perf_counter() - start


def _first_compile(_: Map) -> Iterator[Reading]:
    shared, alone = _first_verdict(), _first_verdict(NUMBA_NUM_THREADS="1")
    work = f"a cold run: {shared:.0f} s, and {alone:.0f} s on one core"
    yield Reading("first-compile", work, 100 * shared / alone, "%")


def _memory(_: Map) -> Iterator[Reading]:
    yield Reading("memory", "carla-aeb run, at its peak", probes.probe(probes.default_run), "MB", 500)


def _long_run(_: Map) -> Iterator[Reading]:
    settled, last = probes.probe(probes.long_run, _LONG_RUN_TICKS)
    work = f"growth in {_LONG_RUN_TICKS:,} ticks, from {settled:.0f} MB"
    yield Reading("long-run", work, last - settled, "MB", _FLAT_WITHIN_MB)


FIGURES = [
    Figure("start-up", "to the first lidar frame", "imports", 1 / 2, _start_up, _children_cpu_time, 5),
    Gauge("first-compile", _first_compile),
    Gauge("memory", _memory),
    Gauge("long-run", _long_run, is_long=True),
]
