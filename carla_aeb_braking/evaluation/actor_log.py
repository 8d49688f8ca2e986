"""actors.csv: where every actor is at every tick."""

from __future__ import annotations

import csv
import io
import shutil
import tempfile
import weakref
from pathlib import Path

import numpy as np

from carla_aeb_braking.evaluation.plain_text import csv_cell


class ActorLog:
    """Its rows wait on disk, so that a long run's memory stays flat."""

    def __init__(self) -> None:
        self._rows = tempfile.TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115
        weakref.finalize(self, self._rows.close)
        self._rows.write("time_s,name,x_m,y_m,heading_rad,speed_mps\n")
        self._names: list[str] = []
        self._templates = [""]

    def add(self, time_s: float, names: list[str], poses: list[list[float]]) -> None:
        """Takes what `EntityManager.named_poses` gives."""
        if names != self._names:
            self._names, self._templates = names, ["", *map(_template, names)]
        numbers = np.round(poses, 6).ravel() + 0.0  # Adding zero turns -0.0 into 0.0.
        self._rows.write(str(time_s).join(self._templates) % tuple(numbers.tolist()))

    def write(self, path: Path) -> None:
        self._rows.seek(0)
        with path.open("w", encoding="utf-8", newline="") as stream:
            shutil.copyfileobj(self._rows, stream)


def _template(name: str) -> str:
    """An actor's row after its time, with a place for each number."""
    row = io.StringIO()
    csv.writer(row, lineterminator="\n").writerow(["", csv_cell(name).replace("%", "%%"), *["%.6f"] * 4])
    return row.getvalue()
