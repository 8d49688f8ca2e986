"""The folder of a campaign or a drive, which holds each run from the moment that it ends."""

from __future__ import annotations

import contextlib
import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Protocol

from carla_aeb_braking.evaluation.campaign.digests import library_versions, own_digest
from carla_aeb_braking.evaluation.campaign.files_read import FilesRead
from carla_aeb_braking.evaluation.campaign.plan import PlannedRun
from carla_aeb_braking.evaluation.campaign.twins import CaseResult, TwinRun
from carla_aeb_braking.evaluation.output_files import BAGS_NAME, CAMPAIGN
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.summary import Summary, Verdict
from carla_sensor_sim.bags.writing.destination import METADATA_NAME, RESERVE_NAME, make_way
from carla_sensor_sim.command_line.output import SUPERSEDED, Outputs
from carla_sensor_sim.inputs.errors import InputError

STORE_FORMAT = 1
_OWN_CODE = "the release or the code of carla_aeb_braking"
_STORED = (
    *("verdict", "reasons", "missed", "summary", "measures", "playback", "wall_time_s", "seed", "repeats"),
    "twins",
)
_RUN_FILE = re.compile(r"\d{5}-.+-seed-\d+\.(json|log)")


class HasInputs(Protocol):
    """A plan, with a digest of each thing that its results depend on."""

    @property
    def inputs(self) -> dict[str, str]: ...


class Store:
    """The runs in a folder that the command has claimed."""

    def __init__(
        self,
        folder: Path,
        plan: HasInputs,
        resume: bool,
        overwrite: bool,
        outputs: Outputs = CAMPAIGN,
        command: str = "campaign",
    ) -> None:
        self.folder, self._outputs, self._command = folder, outputs, command
        self._runs, self._bags = folder / "runs", folder / BAGS_NAME
        self._inputs_path = self._runs / "campaign-inputs.json"
        self._inputs = plan.inputs | {_OWN_CODE: own_digest(), "Python or its libraries": library_versions()}
        self._files = FilesRead({})
        self._open(resume, overwrite)

    def save(self, run: PlannedRun, result: RunResult) -> None:
        self._note_files(result)
        make_way(self.bag_path(run), overwrite=True)
        if result.log:
            self.log_path(run).write_text(result.log, encoding="utf-8")
        else:
            self.log_path(run).unlink(missing_ok=True)
        self._write_run(run, result)

    def save_twin(self, run: PlannedRun, twin: TwinRun, played: RunResult) -> None:
        """``played`` is that ``twin`` of the run, or a longer one that it shares."""
        self._note_files(played)
        result, outcome = self.kept(run), twin.after(played)
        make_way(self.bag_path(run), overwrite=True)
        if outcome.faults and played.log:
            self.log_path(run).write_text(played.log, encoding="utf-8")
        twins = tuple(outcome if other.seed == twin.seed else other for other in result.twins)
        self._write_run(run, replace(result, twins=twins))

    def load(self, run: PlannedRun) -> CaseResult | None:
        """None for a run that is yet to be played, or whose file a power cut has damaged."""
        with contextlib.suppress(FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):
            stored = json.loads(self._path(run, "json").read_bytes())
            if (stored.pop("format"), stored.pop("name")) == (STORE_FORMAT, run.name):
                stored["twins"] = tuple(TwinRun(**twin) for twin in stored.get("twins", ()))
                return CaseResult(Verdict(stored.pop("verdict")), Summary(**stored.pop("summary")), **stored)
        return None

    def kept(self, run: PlannedRun) -> CaseResult:
        if (result := self.load(run)) is None:
            raise InputError(f"{self.folder}: the file of {run.name} is gone; --resume plays it again")
        return result

    def log_path(self, run: PlannedRun) -> Path:
        return self._path(run, "log")

    def bag_path(self, run: PlannedRun) -> Path:
        return self._bags / self._path(run, "json").stem

    def has_bag(self, run: PlannedRun) -> bool:
        bag = self.bag_path(run)
        return (bag / METADATA_NAME).is_file() and not (bag / RESERVE_NAME).exists()

    def _path(self, run: PlannedRun, suffix: str) -> Path:
        words = re.sub(r"[^\w.-]+", "-", run.name.rpartition("/")[0], flags=re.ASCII)[:150]
        return self._runs / f"{run.number:05}-{words}-seed-{run.seed}.{suffix}"

    def _note_files(self, result: RunResult) -> None:
        """Before the run is written, so that none is kept without them."""
        if self._files.add(result.files_read):
            self._write_inputs()

    def _write_run(self, run: PlannedRun, result: RunResult) -> None:
        stored = {key: value for key, value in asdict(result).items() if key in _STORED}
        self._write(self._path(run, "json"), {"format": STORE_FORMAT, "name": run.name, **stored})

    def _write(self, path: Path, document: object) -> None:
        unfinished = self._runs / ".writing"
        unfinished.write_text(json.dumps(document) + "\n", encoding="utf-8")
        unfinished.replace(path)

    def _open(self, resume: bool, overwrite: bool) -> None:
        runs = [path for path in self._runs.glob("*") if _RUN_FILE.fullmatch(path.name)]
        earlier = (
            runs or self._outputs.found_in(self.folder) or self._outputs.found_in(self.folder, SUPERSEDED)
        )
        if earlier and resume:
            self._check_inputs()
            return
        if earlier and not overwrite:
            raise InputError(
                f"{self.folder}: holds a {self._command}'s results already. "
                "Go on with --resume, replace them with --overwrite, or choose another --out."
            )
        for bag in self._bags.glob("*"):
            if _RUN_FILE.fullmatch(f"{bag.name}.json"):
                make_way(bag, overwrite=True)
        self._runs.mkdir(exist_ok=True)
        for path in runs:
            path.unlink()
        self._write_inputs()

    def _write_inputs(self) -> None:
        document = {"format": STORE_FORMAT, "inputs": self._inputs, "files": self._files.digests}
        self._write(self._inputs_path, document)

    def _check_inputs(self) -> None:
        remedy = "Start again with --overwrite in place of --resume, or choose another --out."
        try:
            document = json.loads(self._inputs_path.read_bytes())
            if (version := document["format"]) == STORE_FORMAT:
                earlier, self._files = dict(document["inputs"]), FilesRead(document.get("files", {}))
        except (OSError, ValueError, TypeError, KeyError):
            raise InputError(
                f"{self._inputs_path}: missing or damaged, so nothing can be resumed. {remedy}"
            ) from None
        if version != STORE_FORMAT:
            cause = f"has format {version!r}, and this release reads {STORE_FORMAT}"
            raise InputError(f"{self._inputs_path}: {cause}. {remedy}")
        changed = [name for name, digest in self._inputs.items() if earlier.get(name) != digest]
        if _OWN_CODE in changed:  # Other code may make other digests of the same inputs.
            changed = [_OWN_CODE]
        if changed := changed or [f"{name}, which a policy read," for name in self._files.changed()[:1]]:
            raise InputError(f"{self.folder}: cannot resume, since {' and '.join(changed)} changed. {remedy}")
