"""How many runs `carla-aeb search` needs to find a planted flaw, beside random sampling.

Run it with: python -m benchmarks.search [--seeds N] [--random N] [POLICY ...]
"""

from __future__ import annotations

import argparse
import contextlib
import math
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy import stats
from tqdm import tqdm

from carla_aeb_braking.evaluation.avoidance import assess
from carla_aeb_braking.evaluation.campaign.python_policy import PythonPolicy
from carla_aeb_braking.evaluation.campaign.runner import LocalWorkers
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import Task
from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.search.dimensions import values_at
from carla_aeb_braking.evaluation.search.findings import failure_of
from carla_aeb_braking.evaluation.search.options import SearchOptions
from carla_aeb_braking.evaluation.search.search import Search
from carla_aeb_braking.evaluation.search.space import spaces_of
from carla_aeb_braking.evaluation.search.trials import Trials
from carla_aeb_braking.evaluation.suites import Judge
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.policies.catalog import load_policy
from carla_sensor_sim.scenario.stage import Stage

SUITE = str(Path(__file__).with_name("search_suite.yaml"))
BUDGET = 60
# Each policy's family. The search's settings were chosen on the first three, never on the others.
FAMILIES = {
    "OverratedBrakes": "slower_car",
    "BadTableEntry": "slower_car",
    "WideCorridor": "parked_car",
    "ForgottenLag": "slower_car",
    "ClippedClosingSpeed": "slower_car",
    "SlowLeadMisjudged": "slower_car",
    "UnderratedLeadBraking": "braking_car",
    "BlindBand": "slower_car",
}


class _FoundError(Exception):
    """Ends a search at its first failure, since the rest is not measured."""


def search_of(name: str, seed: int = 0) -> Search:
    policy = f"benchmarks.search_policies:{name}"
    options = SearchOptions(
        suites=(SUITE,), case=(FAMILIES[name],), policy=(policy,), seed=seed, budget=BUDGET
    )
    return Search(options, PythonPolicy.load(policy))


def random_failures(name: str, count: int) -> int:
    """In this process and with no replay, which halves the time."""
    plan = search_of(name).plan
    [space], random, failures = spaces_of(plan, []), np.random.default_rng(0), 0
    task = plan.task(space.listed)
    road_map, policy = task.road_map.unpack(), load_policy(task.system.name)
    for shares in random.random((count, len(space.dimensions))):
        case = space.point(values_at(space.dimensions, shares), 0).case()
        judge = Judge(case)
        for row in play(Stage(case.scene, road_map, 0, task.rig), task.parameters, policy):
            judge.add(row)
        assert judge.summary.verdict is not Verdict.ERROR, judge.summary.faults
        if judge.summary.collision:
            assess(judge.summary, Stage(case.scene, road_map, 0, task.rig), task.parameters.cruise_throttle)
        failures += judge.judgement().verdict is Verdict.FAIL and judge.summary.avoidable is not False
    return failures


def runs_to_find(name: str, seed: int, workers: LocalWorkers) -> float:
    """Infinite if the budget does not suffice."""

    def until_found(tasks: Iterable[tuple[int, Task]]) -> Iterator[tuple[int, RunResult]]:
        for task in tasks:
            [(number, result)] = workers.play([task])
            assert result.verdict is not Verdict.ERROR, result.reasons
            if failure_of(result):
                raise _FoundError(number + 1)
            yield number, result

    search = search_of(name, seed)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder), search, resume=False, overwrite=False)
        try:
            search.play(Trials(search.plan, BUDGET, store, until_found, tqdm(disable=True)))
        except _FoundError as found:
            return found.args[0]
    return math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=list(FAMILIES))
    parser.add_argument("--seeds", type=int, default=10, help="searches for each flaw")
    parser.add_argument("--random", type=int, default=1500, help="random runs that measure how rare it is")
    arguments = parser.parse_args()
    with contextlib.closing(LocalWorkers(1)) as workers:
        for name in arguments.policies:
            print(name, flush=True)
            if arguments.random:
                failures = random_failures(name, arguments.random)
                low, high = stats.binomtest(failures, arguments.random).proportion_ci()
                print(
                    f"  random: {failures} of {arguments.random} fail (95% interval {low:.4f} to {high:.4f})"
                )
                if 0 < (rate := failures / arguments.random) < 1:
                    print(f"  80% of random searches end by run {math.log(0.2) / math.log1p(-rate):.0f}")
            if runs := sorted(runs_to_find(name, seed, workers) for seed in range(arguments.seeds)):
                found = sum(map(math.isfinite, runs))
                print(f"  search: {found} of {len(runs)} seeds within {BUDGET} runs: {runs}", flush=True)


if __name__ == "__main__":
    main()
