"""Times each figure beside its baseline, and prints a table.

The exit status is 1 if the two sides of a figure disagree. A missed speed target does not change it.
"""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import importlib.metadata
import json
import pkgutil
import platform
import sys
from pathlib import Path

from benchmarks import figures
from benchmarks.timing import Figure, Result, measure
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.road.map import Map

FORMAT = 1
_ROW = "{:<18} {:<32} {:>8} {:>18} {:>9} {:>11}  {}"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="the figures to run (default: all)")
    parser.add_argument("--map", help="a map's name or path (default: Town03 if it is found, else town)")
    parser.add_argument("--rounds", type=int, default=15, help="timings of each side in each view")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args(arguments)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        return _run(options)
    except (InputError, OSError) as error:
        print(f"benchmarks: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(f"benchmarks: {error}; install the baselines with: pip install '.[dev]'", file=sys.stderr)
    return 2


def _run(options: argparse.Namespace) -> int:
    chosen = _figures(options.names)
    road_map = load_map(options.map) if options.map else _default_map()
    setup = {
        "map": road_map.name,
        "triangles": len(road_map.mesh()),
        "rounds": options.rounds,
        "machine": platform.machine(),
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in ("numpy", "numba", "embreex")},
    }
    print(", ".join(f"{name} {value}" for name, value in setup.items()), end="\n\n")
    print(_ROW.format("Figure", "Work", "Ours, ms", "Baseline, ms", "Speed-up", "Target", "Differing"))
    results = []
    for figure in chosen:
        results.append(measure(figure, road_map, options.rounds))
        print(_row(results[-1]), flush=True)
    if options.json:
        report = {"format": FORMAT, **setup, "figures": list(map(dataclasses.asdict, results))}
        options.json.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return 0 if all(result.agrees for result in results) else 1


def _figures(names: list[str]) -> list[Figure]:
    modules = pkgutil.iter_modules(figures.__path__, f"{figures.__name__}.")
    known = {
        figure.name: figure for found in modules for figure in importlib.import_module(found.name).FIGURES
    }
    for name in names:
        if name not in known:
            raise InputError(f"no figure {quoted(name)}; {suggestion(name, known)}")
    return [known[name] for name in names or known]


def _default_map() -> Map:
    try:
        return load_map("Town03")
    except InputError as error:
        print(f"Using the built-in town, because: {error}", file=sys.stderr)
        return load_map("town")


def _row(result: Result) -> str:
    return _ROW.format(
        result.name,
        result.work,
        f"{result.ours_ms:.2f}",
        f"{result.baseline} {result.baseline_ms:.2f}",
        f"{result.speedup:.2f}x",
        f"{result.target:g}x {'met' if result.speedup >= result.target else 'missed'}",
        f"{result.differing:,} of {result.compared:,}{'' if result.agrees else ': TOO MANY'}",
    )


if __name__ == "__main__":
    sys.exit(main())
