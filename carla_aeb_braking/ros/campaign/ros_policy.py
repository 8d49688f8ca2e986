"""The user's own nodes as a campaign's system under test."""

from __future__ import annotations

import atexit
import contextlib
import copy
import functools
import sys
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from carla_aeb_braking.evaluation.campaign.options import PlayingOptions
from carla_aeb_braking.evaluation.campaign.task import SystemUnderTest, Task, Watch
from carla_aeb_braking.evaluation.closed_loop import PolicyError
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_aeb_braking.policies.parameters import changed_parameters
from carla_aeb_braking.ros import topics
from carla_aeb_braking.ros.campaign.campaign_node import CampaignNode
from carla_aeb_braking.ros.campaign.ordinary_peer import CANNOT_REPEAT
from carla_aeb_braking.ros.campaign.user_command import UserCommand, outlive_commands
from carla_aeb_braking.ros.campaign.user_graph import UserNode
from carla_aeb_braking.ros.campaign.user_parameters import differing_parameters, set_user_parameters
from carla_aeb_braking.ros.description import SIMULATION_NODE
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.lockstep import Controls
from carla_sensor_sim.ros.claims import claim
from carla_sensor_sim.ros.dds_settings import configure_dds
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.trace import TraceRow

# Of a long drive, only the start is played twice.
_LONGEST_REPLAY_S = 30.0
_LONGEST_PAUSE_S = 0.02


@dataclass(frozen=True)
class RosAccess:
    """How a worker reaches the user's nodes."""

    namespace: str
    command: str | None
    lock_path: str
    must_repeat: bool


@dataclass(frozen=True, kw_only=True)
class RosPolicy(SystemUnderTest):
    """Nodes that answer on the topics under a namespace."""

    access: RosAccess

    @classmethod
    def of(cls, options: PlayingOptions) -> RosPolicy:
        if not options.ros_command and any(
            setup.parameters.tuning for setup in options.configuration.setups if setup.policy == ROS_POLICY
        ):
            cause = "a running node ignores a new value for a parameter that it reads only as it starts"
            print(f"warning: {cause}; --ros-command starts it with the value", file=sys.stderr)
        lock_path = outlive_commands() if options.ros_command else ""
        access = RosAccess(options.namespace, options.ros_command, lock_path, not options.accept_unrepeatable)
        return cls(ROS_POLICY, rig=None, version="unknown", access=access)

    def play(self, stage: Stage, task: Task, watch: Watch) -> Generator[TraceRow, None, None]:
        try:
            yield from _runs(self.access).play(stage, task)
        except InputError as error:
            raise PolicyError(str(error)) from None


@dataclass(frozen=True)
class PlayedRun:
    """A run's stage as it began, and what the car was told in each tick."""

    start: Stage
    task: Task
    answers: list[tuple[str, Controls]]


def _answer_in(row: TraceRow) -> tuple[str, Controls]:
    return row.command.status.state, row.command.controls


def _key(task: Task) -> str:
    return repr(sorted(task.parameters.tuning.items()))


class RosRuns:
    """A worker's runs. It gives each one nodes that remember nothing, and checks that they repeat."""

    def __init__(self, access: RosAccess) -> None:
        self._access = access
        self._command = UserCommand(access.command, access.lock_path) if access.command else None
        atexit.register(claim(access.namespace, SIMULATION_NODE).close)  # We publish that node's topics.
        configure_dds(sends_images=True)
        self._node: CampaignNode | None = None
        self._known: dict[str, tuple[UserNode, ...]] = {}
        self._is_gone = False
        self._started_with: str | None = None
        self._typed: dict[str, dict[str, object]] = {}
        self._repeats: dict[str, str | None] = {}
        """For each set of values that has been checked, why its runs do not repeat, or None."""
        self._patience_s: dict[str, dict[str, float]] = defaultdict(dict)
        self._unchecked: PlayedRun | None = None
        self._start_fault: str | None = None
        atexit.register(self._close)

    def play(self, stage: Stage, task: Task) -> Generator[TraceRow, None, None]:
        if self._unchecked:
            self._check(self._unchecked)
        if fault := self._start_fault or self._repeats.get(_key(task)):
            raise PolicyError(fault)
        with self._nodes_for(stage, task) as node, task.recording(stage) as recorder:
            needs_check = self._access.must_repeat and node.is_ordinary and _key(task) not in self._repeats
            played, has_acted = PlayedRun(copy.deepcopy(stage), task, []) if needs_check else None, False
            for row in node.play(stage, task.parameters, self._patience_s[_key(task)], recorder):
                if played and row.truth.time_s <= _LONGEST_REPLAY_S:
                    played.answers.append(_answer_in(row))
                    has_acted |= bool(row.intervention)
                yield row
            can_start_afresh = self._command or node.can_start_afresh
        if played and has_acted:  # Doing nothing twice proves nothing.
            # A node that cannot be made to forget was fresh for this run, which is then the one that counts.
            self._unchecked = played
            if can_start_afresh:
                self._check(played)

    def _check(self, played: PlayedRun) -> None:
        """Plays the run again at another pace, which shows up a node that reads the wall clock."""
        self._unchecked = None
        with self._nodes_for(played.start, played.task) as node:
            rows = node.play(played.start, played.task.parameters, self._patience_s[_key(played.task)])
            began = time.monotonic()
            for answer, row in zip(played.answers, rows, strict=False):
                if _answer_in(row) != answer:
                    fault = self._repeats[_key(played.task)] = self._why_it_differs(node, row.truth.time_s)
                    if not (self._command or node.can_start_afresh):
                        self._start_fault = fault
                    raise PolicyError(fault)
                time.sleep(min(time.monotonic() - began, _LONGEST_PAUSE_S))
                began = time.monotonic()
        self._repeats[_key(played.task)] = None

    def _why_it_differs(self, node: CampaignNode, time_s: float) -> str:
        difference = f"{CANNOT_REPEAT}: given the same one twice, it answered otherwise at {time_s:.2f} s."
        if not (self._command or node.can_start_afresh):
            remedy = f"start it with --ros-command, or offer the service {topics.RESET}"
            return f"{difference} It may remember the last run: {remedy}"
        kept = f"state that {topics.RESET} leaves, " if node.can_start_afresh else ""
        causes = f"{kept}the wall clock, unseeded randomness, timers that race, or lost best-effort messages"
        return f"{difference} Look for {causes}, or give --accept-unrepeatable"

    @contextlib.contextmanager
    def _nodes_for(self, stage: Stage, task: Task) -> Iterator[CampaignNode]:
        try:
            node = self._started(stage, task) if self._command else self._found(stage, task)
            self._refuse_shared_names(node, task)
            yield node
        except (PolicyError, InputError):
            self._started_with = None
            if self._node and _key(task) in self._known:  # The next run waits for a node that joined late.
                self._known[_key(task)] = max(self._known[_key(task)], self._node.stack.nodes, key=len)
            raise
        finally:
            if self._command:
                self._command.pass_on_output()

    def _found(self, stage: Stage, task: Task) -> CampaignNode:
        """Nodes that the user has started."""
        node = self._node = self._node or self._new_node()
        # Once a whole timeout has passed in vain, later runs fail at once, until a node is there again.
        within_s, self._is_gone = 0.0 if self._is_gone and not node.has_peer else task.timeout_s, True
        self._meet(node, stage, task, within_s)
        self._is_gone = False
        self._set(node, dict(task.parameters.tuning))
        return node

    def _started(self, stage: Stage, task: Task) -> CampaignNode:
        """Nodes of the user's command, which is started anew unless they can be reset."""
        assert self._command
        values: dict[str, object] = dict(task.parameters.tuning)
        node = self._node
        if node and node.can_start_afresh and _key(task) == self._started_with and not self._command.ending():
            self._meet(node, stage, task, task.timeout_s)
            return node
        placed = {name: value for name, value in values.items() if self._command.has_place_for(name)}
        others = {name: value for name, value in values.items() if name not in placed}
        if others and _key(task) not in self._typed:
            # Most nodes read a parameter only as they start, and refuse it then unless its type is right.
            self._typed[_key(task)] = self._set(self._start(stage, task, placed), others)
        node = self._start(stage, task, placed | self._typed.get(_key(task), {}))
        for name, parameter in self._differing(node, others):  # Setting it now might have no effect.
            raise PolicyError(
                f"{name} did not start with the given {parameter}. A script must pass on its arguments "
                f'with "$@"; for a launch argument, write {{{parameter}}} in --ros-command'
            )
        self._started_with = _key(task)
        return node

    def _start(self, stage: Stage, task: Task, values: dict[str, object]) -> CampaignNode:
        assert self._command
        # Ours is made anew too, since DDS would go on listing a node that has crashed.
        self._close()
        self._command.start(values)
        node = self._node = self._new_node()
        try:
            self._meet(node, stage, task, task.timeout_s)
        except PolicyError as error:
            if not (self._known or self._command.ending()):  # Each run would wait as long in vain.
                self._start_fault = str(error)
            raise
        return node

    def _meet(self, node: CampaignNode, stage: Stage, task: Task, within_s: float) -> None:
        node.stack.timeout_s = task.timeout_s
        node.meet(stage, task.parameters, within_s, self._known.get(_key(task), ()))
        self._known[_key(task)] = node.stack.nodes

    def _set(self, node: CampaignNode, values: dict[str, object]) -> dict[str, object]:
        return set_user_parameters(node, node.stack.with_parameters, values, node.stack.timeout_s)

    def _differing(self, node: CampaignNode, values: dict[str, object]) -> list[tuple[str, str]]:
        return differing_parameters(node, node.stack.with_parameters, values, node.stack.timeout_s)

    def _refuse_shared_names(self, node: CampaignNode, task: Task) -> None:
        """A value that the bridge takes does not reach a node that has a parameter of the same name."""
        given = {name: getattr(task.parameters, name) for name in changed_parameters(task.parameters)}
        for name, parameter in self._differing(node, given and given | task.parameters.tuning):
            if parameter in given:
                raise PolicyError(
                    f"{parameter} was given to the bridge, and {name} has another value for it; "
                    f"set the node's own with --set {name.rpartition('/')[2]}:{parameter}=VALUE"
                )

    def _new_node(self) -> CampaignNode:
        return CampaignNode(self._access.namespace, self._command, self._access.must_repeat)

    def _close(self) -> None:
        if self._command:
            self._command.stop()
        if self._node:
            self._node.close()
            self._node = None


_runs = functools.cache(RosRuns)
