"""What a command shows and heeds while it works through a bag."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

if TYPE_CHECKING:
    from carla_sensor_sim.bags.recorder import Recorder

_LOG_PERIOD_S = 10.0


def progress_bar(title: str, total: int, unit: str) -> Any:
    """A terminal gets a moving bar, and a CI log a line now and then."""
    period = 0.1 if sys.stderr.isatty() else _LOG_PERIOD_S
    return tqdm(desc=title, total=total, unit=unit, mininterval=period, miniters=1)


@contextlib.contextmanager
def recording_progress(recorder: Recorder) -> Iterator[None]:
    """Within it, a termination or a hang-up is a Ctrl-C, so that the bag gets closed."""
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup it stays ignored.
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        bar = stack.enter_context(progress_bar("Recording", recorder.most_ticks, "tick"))
        recorder.after_tick = bar.update
        try:
            yield
        except KeyboardInterrupt:
            bar.write(f"Stopped. The bag keeps its {bar.n} ticks.", file=sys.stderr)
            raise
        bar.total = bar.n  # Most scenes end before their time limit.
