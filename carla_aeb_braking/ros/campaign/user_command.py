"""``--ros-command``: starting and stopping the user's nodes, in a ROS domain that nobody else is in."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from carla_aeb_braking.ros.campaign import keeper
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.ros.claims import claim
from carla_sensor_sim.ros.dds_settings import keep_on_this_host, profile_for_any_release

# Higher domains have their ports among those that Linux hands out.
_DOMAINS = range(101, 0, -1)
_FIRST_DISCOVERY_PORT, _PORTS_PER_DOMAIN = 7410, 250
_WHEELS_MARK = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
# Fast DDS 3 says this of the variable that we set for Fast DDS 2.
_OUR_WARNING = re.compile(r"^.*FASTRTPS_DEFAULT_PROFILES_FILE value is used.*\n", re.MULTILINE)
_MAX_OUTPUT_BYTES = 1 << 16


def outlive_commands() -> str:
    """Makes this process wait, as it exits, for every `UserCommand` that is given the returned path."""
    file = tempfile.TemporaryFile()  # noqa: SIM115

    @atexit.register
    def wait() -> None:
        with file, contextlib.suppress(KeyboardInterrupt):
            fcntl.flock(file, fcntl.LOCK_EX)

    return f"/proc/{os.getpid()}/fd/{file.fileno()}"


class UserCommand:
    """The user's command. Making one moves this process to a free domain, which its nodes then share."""

    def __init__(self, text: str, lock_path: str) -> None:
        self._text = text
        self._keeper: subprocess.Popen[bytes] | None = None
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        fcntl.fcntl(self._output, fcntl.F_SETFL, os.O_APPEND)  # The mode above does not set it.
        self._held = (os.open(lock_path, os.O_RDONLY), _enter_free_domain().detach())
        fcntl.flock(self._held[0], fcntl.LOCK_SH)
        for descriptor in self._held:
            atexit.register(os.close, descriptor)
        keep_on_this_host()

    def has_place_for(self, name: str) -> bool:
        return f"{{{name}}}" in self._text

    def start(self, values: Mapping[str, object]) -> None:
        """Each value takes the place of its ``{name}``, or else is appended as a ROS parameter."""
        text, appended = self._text.strip(), []
        for name, value in values.items():
            if self.has_place_for(name):
                text = text.replace(f"{{{name}}}", shlex.quote(str(value)))
            else:
                appended += ["--ros-args", "-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", keeper.__file__, f"{text} {shlex.join(appended)}"],
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=self._output,
            pass_fds=self._held,
            env=_environment(),
            start_new_session=True,
        )

    def stop(self) -> None:
        """What the nodes print as they are stopped is dropped, since it tells nothing of a run."""
        if self._keeper:
            self._keeper.communicate()
            self._keeper = None
            self._output.truncate(0)

    def processes(self) -> list[int]:
        return keeper.descendants(self._keeper.pid) if self._keeper else []

    def ending(self, within_s: float = 0.0) -> str | None:
        """How the command has ended, if it has."""
        assert self._keeper
        try:
            status = self._keeper.wait(within_s)
        except subprocess.TimeoutExpired:
            return None
        is_signal = status - 128 in signal.valid_signals()
        how = f"crashed ({signal.strsignal(status - 128)})" if is_signal else f"exited with status {status}"
        last_lines = [line.strip() for line in self._printed().splitlines() if line.strip()][-1:]
        return ": ".join([f"--ros-command {how}", *(line[:300] for line in last_lines)])

    def pass_on_output(self) -> None:
        print(self._printed(), end="")
        self._output.truncate(0)

    def _printed(self) -> str:
        start = max(os.fstat(self._output.fileno()).st_size - _MAX_OUTPUT_BYTES, 0)
        text = os.pread(self._output.fileno(), _MAX_OUTPUT_BYTES, start).decode(errors="replace")
        return _OUR_WARNING.sub("", text)


def _enter_free_domain() -> socket.socket:
    """Raises `InputError`. The domain is ours until the socket is closed."""
    users_own = os.environ.get("ROS_DOMAIN_ID", "").strip()
    for domain in (each for each in _DOMAINS if str(each) != users_own):
        os.environ["ROS_DOMAIN_ID"] = str(domain)
        with contextlib.suppress(InputError, OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
            held = claim("", "--ros-command")
            # The first DDS program of a domain takes this port.
            probe.bind(("127.0.0.1", _FIRST_DISCOVERY_PORT + _PORTS_PER_DOMAIN * domain))
            return held
    raise InputError("--ros-command: every ROS domain of this host is in use; give fewer --jobs")


def _environment() -> dict[str, str]:
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, **profile_for_any_release()}
    if environment.pop(_WHEELS_MARK, None):  # Our wheels' libraries would break another installation of ROS.
        folders = environment.get("LD_LIBRARY_PATH", "").split(os.pathsep)
        ours = Path(sys.prefix, "lib").resolve()
        others = (each for each in folders if not Path(each).resolve().is_relative_to(ours))
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(others)
    return environment
