"""What outlasts a map: the settings, the clock, the state's stream, and who runs a Traffic Manager."""

from __future__ import annotations

import asyncio
import gc
import time
from typing import NamedTuple

from carla_sensor_sim.road.map import Map
from carla_sensor_sim.server.episode import ServerEpisode
from carla_sensor_sim.server.maps import MapCatalog
from carla_sensor_sim.server.recording.recordings import Recordings
from carla_sensor_sim.server.state import NEW_LIGHTS, NEW_MAP, state_header
from carla_sensor_sim.server.streams import FREE_RUNNING_BACKLOG, SYNCHRONOUS_BACKLOG, Stream, Streams
from carla_sensor_sim.world.world import World

DEFAULT_STEP = 0.05
_RESUBSCRIBE_WITHIN = 1.0  # Seconds.
_LEAST_PAUSE = 0.002  # Seconds between free-running ticks, so that calls get through however slow those are.


class EpisodeSettings(NamedTuple):
    """In the protocol's order. Only the two modes and the step act."""

    synchronous_mode: bool = False
    no_rendering_mode: bool = False
    fixed_delta_seconds: float | None = None
    substepping: bool = True
    max_substep_delta_time: float = 0.01
    max_substeps: int = 10
    max_culling_distance: float = 0.0
    deterministic_ragdolls: bool = False
    tile_stream_distance: float = 3000.0
    actor_active_distance: float = 2000.0
    spectator_as_ego: bool = True

    @property
    def step(self) -> float:
        return self.fixed_delta_seconds or DEFAULT_STEP


class Simulation:
    """The served world, and the ticking of it."""

    def __init__(self, maps: MapCatalog, streams: Streams, recordings: Recordings) -> None:
        self.maps, self.streams, self.recordings = maps, streams, recordings
        self.settings = EpisodeSettings()
        self.traffic_managers: dict[int, tuple[str, object]] = {}
        """For each port, the address and the connection that announced it."""
        self.state_stream = streams.open("the world's state")
        self.state_stream.greeting = self._state
        # The client takes frame 0 for one that it has seen.
        self.episode = self._new_episode(1, maps.first.name, maps.first, self.settings, frame=1)
        self._step_taken = self.settings.step
        self._timer: asyncio.TimerHandle | None = None
        self._is_tick_owed = self._is_map_news = False

    @property
    def world(self) -> World:
        return self.episode.world

    def apply_settings(self, settings: EpisodeSettings) -> None:
        self.episode.set_step(settings.step)
        self.episode.set_rendering(not settings.no_rendering_mode)
        self.settings = settings
        self._schedule(0.0)
        if settings.synchronous_mode and self._is_tick_owed:
            self._tick()

    def expect_subscriber(self, stream: Stream, caller: object) -> None:
        if stream is self.state_stream and self._is_map_news:
            self._announce_map()
            self._schedule(DEFAULT_STEP)
        stream.expect(caller)

    def cue_tick(self) -> int:
        """The frame to wait for. While the world runs freely, that is simply its next."""
        frame = self.world.frame + 1
        if self.settings.synchronous_mode:
            self._tick()
        else:
            self._is_tick_owed = True
        return frame

    def load(self, name: str, reset_settings: bool) -> None:
        """An empty name reloads. A map that is refused leaves the present world as it is."""
        name, road_map = self.maps.find(name) if name else (self.episode.map_name, self.world.get_map())
        settings = EpisodeSettings() if reset_settings else self.settings
        episode = self._new_episode(self.episode.id + 1, name, road_map, settings, self.world.frame + 1)
        self.recordings.end_episode()
        self.episode.close()
        self.episode, self.settings = episode, settings
        # The client now replaces its subscription, and a packet that comes meanwhile can crash it.
        self._is_tick_owed, self._is_map_news = False, True
        self._schedule(_RESUBSCRIBE_WITHIN)
        gc.collect()  # A world is one large cycle, and its arrays do not count towards a collection.

    def forget(self, caller: object) -> None:
        """A client has gone. As in CARLA, its actors and its settings stay."""
        self.streams.forget(caller)
        self.traffic_managers = {
            port: entry for port, entry in self.traffic_managers.items() if entry[1] is not caller
        }

    @property
    def _backlog(self) -> int:
        return SYNCHRONOUS_BACKLOG if self.settings.synchronous_mode else FREE_RUNNING_BACKLOG

    def _new_episode(
        self, id: int, name: str, road_map: Map, settings: EpisodeSettings, frame: int
    ) -> ServerEpisode:
        world = World(road_map, settings.step)
        world.frame = frame
        episode = ServerEpisode(id, name, world, self.streams)
        episode.set_rendering(not settings.no_rendering_mode)
        return episode

    def _state(self, flags: int = 0) -> list[bytes]:
        header = state_header(self.world, self.episode.id, self._step_taken, time.monotonic(), flags)
        return [header, self.episode.actor_records()]

    def _announce_map(self) -> None:
        """To those who subscribed before the load, and still have the old map."""
        self._is_map_news = False
        self.state_stream.publish(self._state(NEW_MAP), self._backlog)

    def _schedule(self, delay: float) -> None:
        """The next tick, if the world runs freely."""
        if self._timer:
            self._timer.cancel()
        if not self.settings.synchronous_mode:
            self._timer = asyncio.get_running_loop().call_later(delay, self._run_freely)

    def _tick(self) -> None:
        if self._is_map_news:
            self._announce_map()
        self._is_tick_owed, self._step_taken = False, self.settings.step
        try:
            self.episode.remove_departed()  # First, since a replay holds rows of the table of bodies.
            self.recordings.before_tick(self._step_taken)
            self.episode.tick(self._backlog)
            self.recordings.after_tick()
        finally:
            if self.state_stream.is_wanted:
                flags = NEW_LIGHTS if self.episode.level.street_lights.take_news() else 0
                self.state_stream.publish(self._state(flags), self._backlog)

    def _run_freely(self) -> None:
        """In real time. A long step runs faster than that, or a new client would give up waiting for it."""
        due = time.monotonic() + min(self.settings.step, DEFAULT_STEP)
        try:
            self._tick()
        finally:
            self._schedule(max(due - time.monotonic(), _LEAST_PAUSE))
