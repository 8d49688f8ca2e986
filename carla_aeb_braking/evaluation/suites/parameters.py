"""One case's parameters, and the putting of their values into a file's tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, replace

from carla_sensor_sim.inputs.errors import suggestion
from carla_sensor_sim.inputs.expressions import ExpressionError, Scalar, resolve, spelled
from carla_sensor_sim.inputs.settings import Settings, read_settings, setting
from carla_sensor_sim.inputs.yaml_file import Value

MAX_CHAIN = 50


@dataclass(frozen=True)
class Table(Settings):
    of: Value = setting(MISSING, "The number to look up.")
    up_to: dict[str, Value] = setting(MISSING, "Each value, by the highest number that it holds for.")


class Parameters:
    """Each is worked out when it is first used, so they may be declared in any order."""

    def __init__(self, declared: Mapping[str, Value], swept: Mapping[str, Scalar]) -> None:
        self._declared = declared
        self._known = dict(swept)
        self._chain: list[str] = []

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
            return resolve(value.text(), self._lookup)
        except ExpressionError as error:
            raise value.error(str(error)) from None

    def _lookup(self, name: str) -> Scalar:
        if name not in self._known:
            if name not in self._declared:
                names = {*self._declared, *self._known}
                raise ExpressionError(f"no parameter '{name}'; {suggestion(name, names)}")
            if name in self._chain:
                circle = " -> ".join([*self._chain[self._chain.index(name) :], name])
                raise ExpressionError(f"parameters depend on each other: {circle}")
            if len(self._chain) == MAX_CHAIN:
                raise ExpressionError(f"a chain of parameters is longer than the limit of {MAX_CHAIN}")
            self._chain.append(name)
            value = self._declared[name]
            self._known[name] = self._resolved(self._row(value) if isinstance(value.data, dict) else value)
            self._chain.pop()
        return self._known[name]

    def _row(self, value: Value) -> Value:
        table = read_settings(Table, value)
        number = read_settings(float, self.substituted(table.of))
        rows = {read_settings(float, replace(row, data=bound)): row for bound, row in table.up_to.items()}
        bounds = [bound for bound in rows if number <= bound]
        if not bounds:
            raise value.error(f"the table does not reach {number:g}")
        return rows[min(bounds)]
