"""The server's recorder and replayer. One of them runs at a time, and a new map ends it."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.episode import ServerEpisode
from carla_sensor_sim.server.recording.cast import ReplayCast
from carla_sensor_sim.server.recording.folder import RecordingFolder
from carla_sensor_sim.server.recording.log_file import LogFile
from carla_sensor_sim.server.recording.recorder import LogWriter
from carla_sensor_sim.server.recording.replayer import Replayer, ReplayRequest, ReplaySettings

_log = logging.getLogger(__name__)


class Recordings:
    """The replayer's settings outlast a replay, and a map."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.settings = RecordingFolder(folder), ReplaySettings()
        self._writer: LogWriter | None = None
        self._replayer: Replayer | None = None
        self._last_cast: ReplayCast | None = None

    def record(self, episode: ServerEpisode, name: str, additional_data: bool) -> Path:
        path, file = self.folder.create(name)
        self.stop_recorder()
        self.stop_replayer(keep_actors=True)
        self._writer = LogWriter(episode, file, additional_data)
        return path

    def replay(
        self, episode: ServerEpisode, log: LogFile, request: ReplayRequest, report: Callable[[str], None]
    ) -> list[str]:
        """The lines of its answer. ``report`` is told of each actor that cannot be replayed."""
        self.stop_recorder()
        self.stop_replayer(keep_actors=True)
        self._last_cast = ReplayCast(episode, report, self._last_cast)
        self._replayer = replayer = Replayer(episode, log, request, self.settings, self._last_cast)
        return [
            f"Total time recorded: {log.duration:g}",
            f"Replaying from {replayer.now_s:g} s - {replayer.end_s:g} s ({log.duration:g} s) "
            f"at {self.settings.time_factor:.1f}x",
            *["Ignoring Hero vehicle"] * self.settings.ignores_hero,
            *["Ignoring Spectator camera"] * self.settings.ignores_spectator,
        ]

    def stop_recorder(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    def stop_replayer(self, keep_actors: bool) -> None:
        replayer, self._replayer = self._replayer, None
        if replayer:
            replayer.finish()
        if self._last_cast and not keep_actors:
            self._last_cast.destroy_spawned()

    def end_episode(self) -> None:
        self.stop_recorder()
        self._replayer = self._last_cast = None

    def before_tick(self, step_s: float) -> None:
        if self._replayer and self._replayer.is_over:
            self.stop_replayer(keep_actors=True)
        elif self._replayer:
            self._replayer.advance(step_s)

    def after_tick(self) -> None:
        try:
            if self._writer:
                self._writer.write_frame()
        except (InputError, OSError) as error:  # A full disk ends the recording, and not the tick.
            _log.warning("the recording has ended: %s", error)
            self.stop_recorder()
