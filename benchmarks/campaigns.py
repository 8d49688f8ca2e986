"""How campaigns and drives scale: with more workers, on Dask, and at ten times the size.

It times whole commands. `workers` uses the wall clock, and so needs two idle cores.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

_CAMPAIGN = ("campaign", "r152", "--case=stationary_car-30kph", "--policy=hysteresis")
_PROGRAM = """
import json, resource, sys
from carla_aeb_braking.cli import main
status = main(sys.argv[1:])
usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(json.dumps([each for used in usages for each in (used.ru_utime + used.ru_stime, used.ru_maxrss / 977)]))
sys.exit(2 if status > 1 else 0)
"""


class Cost(NamedTuple):
    """Of one command, from its start to its last file. A Dask worker is not among its workers."""

    wall_s: float
    command_cpu_s: float
    command_mb: float
    workers_cpu_s: float
    largest_worker_mb: float
    disk_mb: float


def _measured(*arguments: str) -> tuple[Cost, bytes]:
    """And its results."""
    with tempfile.TemporaryDirectory() as out:
        command, start = [sys.executable, "-c", _PROGRAM, *arguments, f"--out={out}"], time.perf_counter()
        finished = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if finished.returncode:
            sys.exit(finished.stdout + finished.stderr)
        disk = sum(path.stat().st_size for path in Path(out).rglob("*") if path.is_file())
        results = b"".join(path.read_bytes() for path in Path(out).glob("results.json"))
        return Cost(seconds, *json.loads(finished.stdout.splitlines()[-1]), disk / 1e6), results


@contextlib.contextmanager
def _dask_workers(count: int) -> Iterator[str]:
    from distributed import LocalCluster

    warnings.filterwarnings("ignore", "Setting `dashboard`")  # No other way switches a worker's off.
    with LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        dashboard=False,
    ) as cluster:
        yield f"--scheduler={cluster.scheduler_address}"


def _compare_workers(runs: int, rounds: int) -> bool:
    """Says whether every campaign gave the same results."""
    campaign, measured = (*_CAMPAIGN, f"--seeds={runs}"), []
    for _ in range(rounds):
        local = [_measured(*campaign, f"--jobs={jobs}") for jobs in (1, 2)]
        with _dask_workers(2) as scheduler:
            measured.append((*local, _measured(*campaign, scheduler)))
    one, two, dask = (
        statistics.median(cost.wall_s for cost, _ in each) for each in zip(*measured, strict=True)
    )
    is_same = len({results for each in measured for _, results in each}) == 1
    print(f"{runs:,} runs, median of {rounds}: one worker {one:.1f} s, two {two:.1f} s, on Dask {dask:.1f} s")
    print(f"Two are {one / two:.2f} times as fast as one. Dask takes {dask / two:.2f} times as long.")
    print(f"The results {'are the same bytes' if is_same else 'DIFFER'}.")
    return is_same


def _compare_sizes(command: Sequence[str], flag: str, size: float) -> None:
    small, large = (_measured(*command, f"{flag}={each:g}")[0] for each in (size, 10 * size))
    print(f"{command[0]} {flag} {size:g} and {10 * size:g}:")
    for name, before, after in zip(Cost._fields, small, large, strict=True):
        print(f"  {name:<18} {before:8.1f} {after:8.1f} {after / before:6.2f}x")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.campaigns", description=__doc__)
    parser.add_argument("what", choices=("workers", "runs", "km"))
    parser.add_argument("--runs", type=int, default=100, help="of the campaign, or of the smaller one")
    parser.add_argument("--km", type=float, default=1.0, help="of the shorter drive")
    parser.add_argument("--rounds", type=int, default=1, choices=range(1, 10), help="of `workers`")
    options = parser.parse_args()
    if options.what == "km":
        _measured("drive", "--km=0.05")  # Fills the kernel cache.
        _compare_sizes(["drive"], "--km", options.km)
        return 0
    _measured(*_CAMPAIGN)
    if options.what == "runs":
        _compare_sizes(_CAMPAIGN, "--seeds", options.runs)
        return 0
    return int(not _compare_workers(options.runs, options.rounds))


if __name__ == "__main__":
    sys.exit(main())
