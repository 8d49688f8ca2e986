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
from benchmarks.timing import Figure, Gauge, Reading, Result, measure
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.road.map import Map

FORMAT = 1
_ROW = "{:<18} {:<34} {:>8} {:>20} {:>14} {:>19} {:>5}  {}"
_READING_ROW = "{:<18} {:<48} {:>22}  {}"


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
    results: list[Result] = []
    readings: list[Reading] = []
    for figure in (entry for entry in chosen if isinstance(entry, Figure)):
        if not results:
            print(
                _ROW.format(
                    "Figure", "Work", "Ours, ms", "Baseline, ms", "Ratio", "Target", "Load", "Differing"
                )
            )
        results.append(measure(figure, road_map, options.rounds))
        print(_row(results[-1]), flush=True)
    for gauge in (entry for entry in chosen if isinstance(entry, Gauge)):
        if not readings:
            print("\n" * bool(results) + _READING_ROW.format("Reading", "Of", "Value", "Target"))
        for reading in gauge.readings(road_map):
            readings.append(reading)
            print(_reading_row(reading), flush=True)
    if options.json:
        report = {
            "format": FORMAT,
            **setup,
            "figures": list(map(dataclasses.asdict, results)),
            "readings": list(map(dataclasses.asdict, readings)),
        }
        options.json.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return 0 if all(result.agrees for result in results) else 1


def _figures(names: list[str]) -> list[Figure | Gauge]:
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
    if result.target >= 1:
        ratio, target = f"{result.speedup:.2f}x as fast", f"{result.target:g}x"
    else:
        ratio, target = f"{1 / result.speedup:.2f}x as long", f"{1 / result.target:.3g}x at most"
    return _ROW.format(
        result.name,
        result.work,
        f"{result.ours_ms:.2f}",
        f"{result.baseline} {result.baseline_ms:.2f}",
        ratio,
        f"{target} {'met' if result.speedup >= result.target else 'missed'}",
        f"{result.load_average:.1f}",
        f"{result.differing:,} of {result.compared:,}{'' if result.agrees else ': TOO MANY'}",
    )


def _reading_row(reading: Reading) -> str:
    limit = reading.limit
    target = "" if limit is None else f"{limit:g} at most {'met' if reading.value <= limit else 'missed'}"
    return _READING_ROW.format(
        reading.name, reading.work, f"{reading.value:.1f} {reading.unit}", target
    ).rstrip()


if __name__ == "__main__":
    sys.exit(main())
