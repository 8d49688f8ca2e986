"""Being stopped from outside, with nothing left behind."""

from __future__ import annotations

import contextlib
import ctypes
import signal
import sys
from collections.abc import Iterator

_PR_SET_PDEATHSIG = 1


@contextlib.contextmanager
def stopping_as_ctrl_c(even_in_background: bool = False) -> Iterator[None]:
    """Within it, a termination or a hang-up raises KeyboardInterrupt. Under nohup a hang-up stays ignored.

    A script's background job starts with SIGINT ignored. With ``even_in_background`` it heeds that too.
    """
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    with contextlib.ExitStack() as handlers:
        for number in [*numbers, signal.SIGINT] if even_in_background else numbers:
            handlers.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def end_with_parent(number: signal.Signals) -> None:
    """This process gets that signal when its parent ends, even one that is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)
