"""How a command ends when it cannot do its job."""

from __future__ import annotations

import sys
from collections.abc import Callable

from carla_sensor_sim.inputs.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def exit_status_of(program: str, command: Callable[[], int]) -> int:
    """What is the user's to mend gets one line, and no traceback."""
    try:
        return command()
    except (InputError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return BAD_INPUT
    except ModuleNotFoundError as error:
        print(f"{program}: {error}. `carla-aeb doctor` says how to get it.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
