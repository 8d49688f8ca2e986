"""Parameters that refer to each other, and sweeps over them. Suites and OpenSCENARIO share both."""

from __future__ import annotations

import abc
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from carla_sensor_sim.inputs.expressions import ExpressionError, Scalar

MAX_CHAIN = 50
MAX_CASES = 10_000
MAX_RUNS = 100_000
"""Of a campaign, and so of a variation file."""
Given = TypeVar("Given")


class Resolver(abc.ABC):
    """Works each parameter out when it is first used, so they may be declared in any order."""

    def __init__(self, known: Mapping[str, Scalar]) -> None:
        self._known = dict(known)
        self._chain: list[str] = []

    @abc.abstractmethod
    def _work_out(self, name: str) -> Scalar:
        """From its declaration, which may ask for the `value` of others."""

    def value(self, name: str) -> Scalar:
        """Raises `ExpressionError` for a circle, and for too long a chain."""
        if name not in self._known:
            if name in self._chain:
                circle = " -> ".join([*self._chain[self._chain.index(name) :], name])
                raise ExpressionError(f"parameters depend on each other: {circle}")
            if len(self._chain) == MAX_CHAIN:
                raise ExpressionError(f"a chain of parameters is longer than the limit of {MAX_CHAIN}")
            self._chain.append(name)
            self._known[name] = self._work_out(name)
            self._chain.pop()
        return self._known[name]


class ParameterSpace(Generic[Given]):
    """Every combination of one step from each axis, the last changing fastest. A step may set several."""

    def __init__(self, axes: Iterable[Sequence[Mapping[str, Given]]] = ()) -> None:
        self.axes = list(axes)
        self._count = math.prod(map(len, self.axes))

    def add(self, axis: Sequence[Mapping[str, Given]]) -> None:
        """It makes no combination, so a limit on the length can be checked first."""
        self.axes.append(axis)
        self._count *= len(axis)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[dict[str, Given]]:
        for steps in itertools.product(*self.axes):
            yield {name: given for step in steps for name, given in step.items()}


def stepped(first: float, last: float, step: float, noun: str, most: int = MAX_CASES) -> list[Scalar]:
    """A range with both its ends. Its `ExpressionError` calls the combinations by the plural ``noun``."""
    if step == 0 or (steps := (last - first) / step) < 0:
        raise ExpressionError(f"steps of {step:g} do not lead from {first:g} to {last:g}")
    if steps >= most:
        raise ExpressionError(f"more values than the limit of {most} {noun}")
    # Both guard against binary fractions: 0.3 to 0.5 by 0.1 ends on 0.5, and passes 0.4 exactly.
    return [plain_number(round(first + index * step, 10)) for index in range(math.floor(steps + 1e-9) + 1)]


def plain_number(value: Scalar) -> Scalar:
    """50.0 is 50, so that a case's name does not depend on how its sweep is written."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def safe_name(text: str) -> str:
    """For a case: letters, digits and ``_ . -``, with a letter or a digit first."""
    return re.sub(r"[^\w.-]+", "_", text, flags=re.ASCII).lstrip("_.-") or "unnamed"
