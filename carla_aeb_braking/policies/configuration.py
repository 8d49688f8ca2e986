"""Which policy runs and with what parameters, from a user's flags and parameter file."""

from __future__ import annotations

import contextlib
import itertools
import math
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from carla_aeb_braking.policies.assignments import assignment, read_assignments
from carla_aeb_braking.policies.catalog import DEFAULT_POLICY, HYSTERESIS_POLICY, ROS_POLICY, load_policy
from carla_aeb_braking.policies.parameter_file import read_parameter_file, ros_entries
from carla_aeb_braking.policies.parameters import (
    ALL_PARAMETERS,
    COMMON_PARAMETERS,
    PARAMETER_FORMAT,
    RANGING_PARAMETERS,
    AebParameters,
    changed_parameters,
    check_order,
)
from carla_aeb_braking.policies.tuning import own_parameters, own_values, tuned
from carla_sensor_sim.inputs.errors import InputError, suggestion
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.settings import SettingError, read_settings
from carla_sensor_sim.inputs.yaml_file import Value

MAX_SETUPS = 1000
_WORLD_NODES = ("simulation_node", "perception_node")


@dataclass(frozen=True)
class Setup:
    """One policy with one value for each of its parameters."""

    policy: str
    parameters: AebParameters
    values: dict[str, Scalar | None] = field(default_factory=dict)
    """All that it reads, defaults included. With ``policy``, they are a parameter file for the same run."""
    assigned: tuple[str, ...] = ()
    """The words of ``--set`` that give it, beside the parameter file."""
    filed: tuple[str, ...] = ()
    """Words of ``--set`` that stand for what it takes from that file."""
    swept: dict[str, Scalar | None] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        """After the policy's name, it tells this setup from the others of a sweep."""
        swept = ",".join(
            assignment(name, value).removesuffix(".0" * isinstance(value, float))
            for name, value in self.swept.items()
        )
        return f"[{swept}]" if swept else ""


@dataclass(frozen=True)
class Configuration:
    """The chosen policies, each with every combination of the swept values that it reads."""

    setups: tuple[Setup, ...]
    notes: tuple[str, ...] = ()
    """What the user must be told of how the input was understood."""

    @property
    def policies(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(setup.policy for setup in self.setups))

    @property
    def parameters(self) -> AebParameters:
        """For a command that plays one setup."""
        return self.setups[0].parameters


@dataclass(frozen=True)
class PolicyParameters:
    """The parameters that one policy reads."""

    policy: str
    shared: frozenset[str]
    """Those of `AebParameters`, which it or the nodes that hold it read."""
    tuning: object = None

    @classmethod
    def of(cls, policy: str) -> PolicyParameters:
        if policy == ROS_POLICY:
            return cls(policy, COMMON_PARAMETERS | RANGING_PARAMETERS)
        policy_type = load_policy(policy)
        own = own_parameters(policy_type.tuning)
        if taken := sorted(own.keys() & {*COMMON_PARAMETERS, "policy", "use_sim_time"}):
            raise InputError(f"policy '{policy}': its tuning cannot have '{taken[0]}', which the nodes read")
        shared = COMMON_PARAMETERS | ALL_PARAMETERS.intersection(policy_type.parameter_names).difference(own)
        return cls(policy, shared, policy_type.tuning)

    @property
    def names(self) -> frozenset[str]:
        return self.shared.union(own_parameters(self.tuning))

    def values(self, parameters: AebParameters) -> dict[str, Scalar | None]:
        shared = {name: value for name, value in vars(parameters).items() if name in self.shared}
        return shared | parameters.tuning | own_values(tuned(self.tuning, parameters.tuning))

    def setup(self, entries: Mapping[str, Value]) -> Setup:
        """Checks the values. Those that are not the shared ones are for its tuning, or for a user's node."""
        shared = {name: value for name, value in entries.items() if name in self.shared}
        parameters = read_settings(AebParameters, Value(shared, ""))
        try:
            check_order(parameters, self.shared)
        except SettingError as error:
            raise entries[error.name].error(error.cause) from None
        rest = {name: value for name, value in entries.items() if name not in shared}
        typed = own_values(tuned(self.tuning, rest))
        own = {name: typed[name] if name in typed else _as_typed(rest[name].text()) for name in sorted(rest)}
        parameters = replace(parameters, format=PARAMETER_FORMAT, tuning=own)  # type: ignore[arg-type]
        return Setup(self.policy, parameters, self.values(parameters))


def values_read_by(policy: str, parameters: AebParameters) -> dict[str, Scalar | None]:
    """With ``policy``, these are a parameter file that gives the same run."""
    return PolicyParameters.of(policy).values(parameters)


def policy_for(parameters: AebParameters) -> str:
    """The default, unless a value was changed that only `hysteresis` reads."""
    return HYSTERESIS_POLICY if changed_parameters(parameters) - COMMON_PARAMETERS else DEFAULT_POLICY


def not_read_by(*policies: str) -> str:
    """Why a parameter of `hysteresis` is refused."""
    names = " or ".join(f"'{policy}'" for policy in policies)
    return f"is not read by the policy {names}; remove it, or choose the policy '{HYSTERESIS_POLICY}'"


def configure(given: Value, policies: Sequence[str] = (), assignments: Sequence[str] = ()) -> Configuration:
    """``given`` maps names to a file's values. ``policies`` and the words of ``--set`` come before them."""
    # `ros2 param dump` writes null for a parameter that is not set.
    entries = {name: value for name, value in given.entries().items() if value.data is not None}
    named, assigned = entries.pop("policy", None), read_assignments(assignments)
    stated = {name: value for name, value in entries.items() if name == "format"}
    version = read_settings(AebParameters, Value(stated, "")).format if stated else None
    fixed = [name for name in entries if name in ALL_PARAMETERS - COMMON_PARAMETERS]
    notes = []
    if not policies and named:
        policies = (_checked_policy(named),)
    elif not policies and version in (None, 1) and fixed:
        policies = (HYSTERESIS_POLICY,)
        notes.append(
            f"sets {fixed[0]} and names no policy, so it runs '{HYSTERESIS_POLICY}', the default of "
            f"format 1; add 'policy: {HYSTERESIS_POLICY}' to say so"
        )
    readers = [PolicyParameters.of(policy) for policy in policies or (DEFAULT_POLICY,)]
    read = frozenset().union(*(reader.names for reader in readers))
    # Files of version 1 are copies of one that listed every default, whatever the policy.
    if version == 1 and (unread := [n for n in fixed if n not in read and _is_default(n, entries[n])]):
        entries = {name: value for name, value in entries.items() if name not in unread}
        names = " or ".join(reader.policy for reader in readers)
        notes.append(f"{', '.join(unread)}: left at the default, and not read by {names}")
    unset = {name: value for name, value in given.entries().items() if value.data is None}
    mentioned = {name: value for name, value in unset.items() if name not in (*ALL_PARAMETERS, "policy")}
    mentioned |= entries | {name: values[0] for name, values in assigned.items()}
    others = {name: value for name, value in mentioned.items() if name not in read}
    if others and all(reader.policy != ROS_POLICY for reader in readers):
        name, value = next(iter(others.items()))
        raise value.error(_why_refused(name, [reader.policy for reader in readers], read))
    setups = (
        _setups(reader, reader.names.union(others if reader.policy == ROS_POLICY else ()), entries, assigned)
        for reader in readers
    )
    return Configuration(tuple(itertools.chain(*setups)), tuple(f"{given.source}: {note}" for note in notes))


def load_configuration(
    path: str | Path | None,
    policies: Sequence[str] = (),
    assignments: Sequence[str] = (),
    may_sweep: bool = False,
) -> Configuration:
    """`configure` from a parameter file, if there is one. The notes go to standard error."""
    assigned = read_assignments(assignments)
    for name, values in assigned.items():
        if len(values) > 1 and not may_sweep:
            raise values[0].error(
                f"has {len(values)} values, and only `carla-aeb campaign` plays them side by side; "
                f"give one, as in {name}={values[0].data or 'null'}"
            )
    given, other_nodes = read_parameter_file(Path(path)) if path else (Value({}, ""), [])
    named = given.entries().get("policy")
    if ROS_POLICY in (policies or ([named.data] if named else [])):
        given = replace(given, data=_with_user_nodes(given, other_nodes, assigned))
        other_nodes = [(node, section) for node, section in other_nodes if node in _WORLD_NODES]
    configuration = configure(given, policies, assignments)
    left = [f"{path}: the section of {node} is not the AEB's, and is not applied" for node, _ in other_nodes]
    for note in (*configuration.notes, *left):
        print(f"note: {note}", file=sys.stderr)
    return configuration


def _with_user_nodes(
    given: Value, sections: list[tuple[str, Value]], assigned: Collection[str]
) -> dict[str, Value]:
    """An entry for one node alone is named ``node:name``, as on a ROS command line. ``--set`` comes first."""
    return dict(ros_entries(given)) | {
        f"{node}:{name}": value
        for node, section in sections
        for name, value in ros_entries(section)
        if node not in _WORLD_NODES and name not in assigned
    }


def _setups(
    reader: PolicyParameters,
    names: frozenset[str],
    entries: dict[str, Value],
    assigned: dict[str, list[Value]],
) -> list[Setup]:
    """One for each combination of the values that the policy reads, however each of them was spelt."""
    axes = {name: values for name, values in assigned.items() if name in names}
    if (count := math.prod(map(len, axes.values()))) > MAX_SETUPS:
        raise InputError(f"--set: {count} combinations of values are more than the limit of {MAX_SETUPS}")
    filed = [name for name in entries if name in names and name not in (*axes, "format")]
    setups = {}
    for combination in itertools.product(*axes.values()):
        chosen = entries | dict(zip(axes, combination, strict=True))
        setup = reader.setup(
            {n: value for n, value in chosen.items() if n in names and value.data is not None}
        )
        setup = replace(
            setup,
            assigned=tuple(assignment(name, setup.values.get(name)) for name in axes),
            filed=tuple(assignment(name, setup.values[name]) for name in filed),
            swept={name: setup.values.get(name) for name, values in axes.items() if len(values) > 1},
        )
        setups[setup.suffix] = setup
    return list(setups.values())


def _why_refused(name: str, policies: list[str], read: frozenset[str]) -> str:
    if name in ALL_PARAMETERS:
        return not_read_by(*policies)
    if name in PolicyParameters.of(DEFAULT_POLICY).names:
        return f"is a parameter of the policy '{DEFAULT_POLICY}', which is not chosen"
    hint = suggestion(name, {"policy", *ALL_PARAMETERS, *read})
    return f"unknown key; {hint if hint.startswith('did you') else suggestion(name, read - {'format'})}"


def _is_default(name: str, value: Value) -> bool:
    return not changed_parameters(read_settings(AebParameters, Value({name: value}, "")))


def _as_typed(text: str) -> Scalar:
    """Only a user's node knows the type of its parameter, so no conversion may lose any of the text."""
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if str(number := kind(text)) == text and math.isfinite(number):
                return number  # type: ignore[return-value]
    return {"true": True, "false": False}.get(text, text)


def _checked_policy(named: Value) -> str:
    policy = named.text()
    try:
        PolicyParameters.of(policy)
    except InputError as error:
        raise named.error(str(error)) from None
    return policy
