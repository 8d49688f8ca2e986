"""What a search varies: a family's sweeps and draws, and the words of ``--vary``."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from carla_sensor_sim.inputs.distributions import Choice, Distribution, LogNormal, Normal, Uniform
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.expressions import Scalar, literal, spelled
from carla_sensor_sim.inputs.parameters import plain_number

Values = dict[str, Scalar]
_FUNCTIONS = {"normal": Normal, "lognormal": LogNormal}
_DIGITS = 4
_LARGEST = 1e12
# An unbounded distribution has no ends, so these shares stand for them.
_TAIL = 1e-3
_RAREST = 1e-12


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@dataclass(frozen=True)
class Dimension:
    """One direction of a search. A share between 0 and 1 gives a place along it."""

    name: str
    distribution: Distribution
    listed: tuple[Scalar, ...] = ()
    """The values that the suite's own cases have."""
    sets: tuple[Mapping[str, Scalar], ...] = ()
    """Values that only go together. The distribution then chooses an index into them."""

    @property
    def choices(self) -> tuple[Scalar, ...]:
        """Empty unless it takes only listed values."""
        return self.distribution.values if isinstance(self.distribution, Choice) else ()

    @property
    def is_ordered(self) -> bool:
        return not self.sets and all(map(is_number, self.choices))

    @functools.cached_property
    def ends(self) -> tuple[float, float]:
        """Of an ordered one."""
        if isinstance(self.distribution, Uniform):
            return self.distribution.low, self.distribution.high
        numbers = [
            float(each) for each in self.choices or map(self.distribution.quantile, (_TAIL, 1 - _TAIL))
        ]
        return min(numbers), max(numbers)

    @property
    def decade(self) -> int:
        """The power of ten that its span is measured in."""
        return math.floor(math.log10(self.ends[1] - self.ends[0] or 1))

    def at(self, share: float, tail: float = _RAREST) -> Values:
        """``tail`` is the share that is left out at each end of a distribution that is not uniform."""
        is_uniform = isinstance(self.distribution, Uniform)
        tail = 0 if is_uniform else _RAREST if self.choices else tail
        value = self.distribution.quantile(min(max(share, tail), 1 - tail))
        if self.sets:
            return dict(self.sets[int(value)])
        if isinstance(value, float) and not self.choices:  # People read these, and type them again.
            rounded = round(value, _DIGITS - 1 - self.decade)
            value = min(max(rounded, self.ends[0]), self.ends[1]) if is_uniform else rounded
        return {self.name: plain_number(value)}

    def within_ends(self, share: float) -> Values:
        return self.at(share, _TAIL)

    def __str__(self) -> str:
        if self.sets:
            return f"{len(self.sets)} sets of {self.name}"
        if self.choices and not (self.is_ordered and len(self.choices) > 5):
            return f"{self.name} {' or '.join(map(spelled, self.choices))}"
        span = f"{self.name} {self.ends[0]:.4g} to {self.ends[1]:.4g}"
        if self.choices:
            return f"{span} in {len(self.choices)} values"
        return span if isinstance(self.distribution, Uniform) else f"{span} by its distribution"


def values_at(dimensions: Sequence[Dimension], shares: Iterable[float], has_tails: bool = False) -> Values:
    place = Dimension.at if has_tails else Dimension.within_ends
    parts = (place(each, float(share)) for each, share in zip(dimensions, shares, strict=True))
    return {name: value for part in parts for name, value in part.items()}


def read_vary(words: Sequence[str]) -> Iterator[Dimension]:
    """Raises `InputError`."""
    seen = set()
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        try:
            if not name or not text:
                raise ValueError("expected NAME=LOW..HIGH, NAME=A,B,C or NAME=normal(MEAN,DEVIATION)")
            if name in seen:
                raise ValueError(f"{quoted(name)} is given twice")
            seen.add(name)
            yield Dimension(name, _distribution(text))
        except ValueError as error:
            raise InputError(f"--vary {quoted(word)}: {error}") from None


def vary_word(name: str, value: Scalar) -> str:
    """That which `read_vary` takes for only this value."""
    is_plain = not isinstance(value, str) or re.fullmatch(r"[\w/ -]+(\.[\w/ -]+)*", value)
    return f"{name}={spelled(value)}" if is_plain else f'{name}="{value}"'


def _distribution(text: str) -> Distribution:
    if whole := re.fullmatch(r'"([^"]*)"', text):
        return Choice((whole[1],))
    if call := re.fullmatch(r"([A-Za-z]+)\s*\((.*)\)", text):
        if call[1].lower() not in _FUNCTIONS:
            raise ValueError(f"unknown distribution; {suggestion(call[1], _FUNCTIONS)}")
        if len(figures := call[2].split(",")) not in (2, 4):
            raise ValueError(f"{call[1]} takes a mean and a deviation, and then both limits or none")
        return _FUNCTIONS[call[1].lower()](*map(_number, figures))
    low, dots, high = text.partition("..")
    if dots and "/" not in text:  # A path may have two dots as well.
        first, last = _number(low), _number(high)
        return Uniform(first, last) if first != last else Choice((plain_number(first),))
    if not all(items := [item.strip() for item in text.split(",")]):
        raise ValueError("a value is blank")
    return Choice(tuple(dict.fromkeys(plain_number(literal(item)) for item in items)))


def _number(text: str) -> float:
    if not is_number(value := literal(text)) or abs(float(value)) > _LARGEST:
        raise ValueError(f"expected a number such as 12.5, not {quoted(text.strip())}")
    return float(value)
