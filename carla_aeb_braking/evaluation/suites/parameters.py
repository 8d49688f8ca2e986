"""A suite file's parameters: those that a sweep lists or a seed draws, and putting them into its tree."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, replace

from carla_sensor_sim.inputs.distributions import Choice, Distribution, Uniform
from carla_sensor_sim.inputs.errors import suggestion
from carla_sensor_sim.inputs.expressions import ExpressionError, Scalar, literal, resolve, spelled
from carla_sensor_sim.inputs.parameters import MAX_CASES, Resolver, plain_number, stepped
from carla_sensor_sim.inputs.settings import Settings, read_settings, setting
from carla_sensor_sim.inputs.yaml_file import Value

EGO_SIZES = ("ego_length_m", "ego_width_m", "ego_wheelbase_m")
_MOST_WITH_REPEATS = 10 * MAX_CASES
_RANGE_KEYS = ("from", "to", "step")


@dataclass(frozen=True)
class Table(Settings):
    """A parameter whose value depends on the band that a number falls in."""

    of: Value = setting(MISSING, "The number to look up, such as `$speed_kph`.")
    up_to: dict[str, Value] = setting(
        MISSING,
        "Maps upper bounds to values. The result is the value of the lowest bound that `of` does not exceed.",
    )


@dataclass(frozen=True)
class Draw(Settings):
    """A parameter whose value the seed chooses."""

    draw: Value = setting(
        MISSING,
        "`{from, to}` gives any number between the two. A range `{from, to, step}` or a list, as in a sweep, "
        "gives one of its values. All are equally likely.",
        filled=True,
    )


class CaseParameters(Resolver):
    """Those that a suite declares, with one case's swept values.

    ``lot`` is a text that decides every draw, and ``ego_size`` gives one of `EGO_SIZES` by its name.
    A sweep has neither, since the list of cases is the same for every seed and vehicle.
    """

    def __init__(
        self,
        declared: Mapping[str, Value],
        swept: Mapping[str, Scalar],
        lot: str | None = None,
        ego_size: Callable[[CaseParameters, str], float] | None = None,
    ) -> None:
        super().__init__(swept)
        self._declared, self._lot, self._ego_size = declared, lot, ego_size
        self.drawn: dict[str, Scalar] = {}
        self.drawn_from: dict[str, Distribution] = {}

    def declares(self, name: str) -> bool:
        return name in self._declared or name in self._known or name in EGO_SIZES

    def substituted(self, value: Value) -> Value:
        """Whatever holds no parameter is shared with the file's tree, not copied."""
        data = value.data
        if isinstance(data, dict):
            data = {key: self.substituted(entry) for key, entry in data.items()}
        elif isinstance(data, list):
            data = [self.substituted(item) for item in data]
        elif data is not None and "$" in data:
            data = spelled(self._resolved(value))
        return value if data == value.data else replace(value, data=data)

    def _resolved(self, value: Value) -> Scalar:
        try:
            return resolve(value.text(), self.value)
        except ExpressionError as error:
            raise value.error(str(error)) from None

    def _work_out(self, name: str) -> Scalar:
        if (value := self._declared.get(name)) is None:
            if name not in EGO_SIZES:
                names = {*self._declared, *self._known, *EGO_SIZES}
                raise ExpressionError(f"no parameter '{name}'; {suggestion(name, names)}")
            if self._ego_size is None:
                raise ExpressionError(f"a sweep cannot depend on '{name}', which changes with the vehicle")
            return self._ego_size(self, name)
        if not isinstance(value.data, dict):
            return self._resolved(value)
        if "draw" in value.data or value.data.keys() & _RANGE_KEYS:
            self.drawn[name] = self._draw(name, value)
            return self.drawn[name]
        return self._resolved(self._row(value))

    def _draw(self, name: str, value: Value) -> Scalar:
        if "draw" not in value.data:
            raise value.error("a range goes in 'sweep', or inside '{draw: ...}' for the seed to choose from")
        if self._lot is None:
            raise ExpressionError(f"a sweep cannot depend on '{name}', which changes with the seed")
        choices = self.substituted(read_settings(Draw, value).draw)
        # A hash, so that a draw is the same in every release and whatever else is drawn.
        digest = hashlib.sha256(f"{self._lot}/{name}".encode()).digest()
        share = int.from_bytes(digest[:6], "big") / 2**48
        if isinstance(choices.data, dict) and "step" not in choices.data:
            first, last = _range_numbers(choices, _RANGE_KEYS[:2])
            self.drawn_from[name] = Uniform(*sorted((first, last)))
            return (1 - share) * first + share * last
        self.drawn_from[name] = Choice(tuple(swept_values(choices)))
        return self.drawn_from[name].quantile(share)

    def _row(self, value: Value) -> Value:
        table = read_settings(Table, value)
        number = read_settings(float, self.substituted(table.of))
        rows = {read_settings(float, replace(row, data=bound)): row for bound, row in table.up_to.items()}
        bounds = [bound for bound in rows if number <= bound]
        if not bounds:
            raise value.error(f"the table does not reach {number:g}")
        return rows[min(bounds)]


def swept_values(value: Value) -> list[Scalar]:
    """Of one value, a range with both its ends, or a list of those. A repeat counts once."""
    values: dict[Scalar, None] = {}
    listed = 0
    for item in value.items() if isinstance(value.data, list) else [value]:
        found = _range(item) if isinstance(item.data, dict) else [literal(item.text())]
        values |= dict.fromkeys(map(plain_number, found))
        listed += len(found)
        if len(values) > MAX_CASES or listed > _MOST_WITH_REPEATS:
            raise value.error(f"more values than the limit of {MAX_CASES} cases")
    if not values:
        raise value.error("has no values")
    return list(values)


def _range_numbers(value: Value, keys: tuple[str, ...]) -> list[float]:
    entries = value.entries()
    for key, entry in entries.items():
        if key not in _RANGE_KEYS:
            raise entry.error(f"unknown key; {suggestion(key, _RANGE_KEYS)}")
    if len(entries) < len(keys):
        raise value.error(f"a range needs {', '.join(map(repr, keys[:-1]))} and {keys[-1]!r}")
    return [read_settings(float, entries[key]) for key in keys]


def _range(value: Value) -> list[Scalar]:
    first, last, step = _range_numbers(value, _RANGE_KEYS)
    try:
        return stepped(first, last, step, "cases")
    except ExpressionError as error:
        raise value.error(str(error)) from None
