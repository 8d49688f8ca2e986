"""A policy class as a system under test, with the user's modules that it is made of."""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import sys
import tempfile
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from carla_aeb_braking.evaluation.campaign.digests import OWN_PACKAGES, package_digest
from carla_aeb_braking.evaluation.campaign.files_read import file_watch
from carla_aeb_braking.evaluation.campaign.task import SystemUnderTest, Task, Watch
from carla_aeb_braking.policies.catalog import BUILT_IN, is_installed, load_policy, rig_named_by
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.trace import TraceRow

_NEVER_THE_USERS = ("__main__", *OWN_PACKAGES)


@dataclass(frozen=True)
class PythonPolicy(SystemUnderTest):
    """A policy whose modules travel as source: a pickled class could not be imported afresh for each run."""

    folder: Path | None = None
    """Where its imports start, unless it is an installed package."""
    sources: dict[Path, bytes] = field(default_factory=dict)
    """The modules that it imported from there."""

    @classmethod
    def load(cls, name: str) -> PythonPolicy:
        policy_type = load_policy(name)
        if name in BUILT_IN:
            return cls(name, rig_named_by(policy_type), "built in")
        module_name = name.partition(":")[0]
        path = Path(inspect.getfile(sys.modules[module_name]))
        folder = (
            None if is_installed(path) else path.parents[module_name.count(".") + (path.stem == "__init__")]
        )
        files = sorted(_modules_in(folder).values()) if folder else []
        sources = {file.relative_to(folder): file.read_bytes() for file in files if folder}
        # A package that is not installed may hold notes, logs and results, which decide nothing.
        package = package_digest(module_name.partition(".")[0], only_modules=folder is not None)
        version = hashlib.sha256(b"\0".join([package.encode(), *sources.values()])).hexdigest()
        return cls(name, rig_named_by(policy_type), version, folder, sources)

    def play(self, stage: Stage, task: Task, watch: Watch) -> Generator[TraceRow, None, None]:
        from carla_aeb_braking.evaluation.closed_loop import PolicyError, play  # Planning needs no numba.

        is_built_in = self.name in BUILT_IN
        reading = contextlib.nullcontext() if is_built_in else file_watch().watching()
        with task.recording(stage) as recorder, self._fresh_modules() as folder, reading:
            try:
                policy_type = load_policy(self.name, folder)
            except InputError as error:
                raise PolicyError(str(error)) from None
            # A built-in policy cannot hang, and a busy machine must not make it seem to.
            yield from play(
                stage,
                task.parameters,
                policy_type,
                contextlib.nullcontext if is_built_in else watch,
                recorder,
            )

    @contextlib.contextmanager
    def _fresh_modules(self) -> Iterator[Path | None]:
        """Each run imports the user's modules anew, so their globals carry nothing into the next run."""
        if self.folder is None:
            yield None
            return
        with contextlib.ExitStack() as stack:
            folder = self.folder
            if not all(_holds(folder / path, source) for path, source in self.sources.items()):
                # This is another machine, or the files were edited after the campaign began.
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="carla-aeb-policy-")))
                for path, source in self.sources.items():
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).write_bytes(source)
            search_path = sys.path[:]
            try:
                yield folder
            finally:
                own = _modules_in(folder)
                packages = {name.rsplit(".", up)[0] for name in own for up in range(1, name.count(".") + 1)}
                namespaces = {name for name in packages if not getattr(sys.modules.get(name), "__file__", 1)}
                for name in (*own, *namespaces):
                    del sys.modules[name]
                sys.path[:] = search_path


def _modules_in(folder: Path) -> dict[str, Path]:
    """The loaded modules that an import from ``folder`` finds. A virtual environment inside it has none."""
    modules = [(name, module) for name, module in list(sys.modules.items()) if inspect.ismodule(module)]
    files = {name: str(vars(module).get("__file__")) for name, module in modules}
    # A package with compiled parts can neither travel as source nor be imported twice.
    compiled = {name.partition(".")[0] for name, file in files.items() if file.endswith(".so")}
    return {
        name: Path(file)
        for name, file in files.items()
        if file.removeprefix(f"{folder}/{name.replace('.', '/')}") in (".py", "/__init__.py")
        and name.partition(".")[0] not in (*_NEVER_THE_USERS, *compiled)
    }


def _holds(path: Path, source: bytes) -> bool:
    try:
        return path.read_bytes() == source
    except OSError:
        return False
