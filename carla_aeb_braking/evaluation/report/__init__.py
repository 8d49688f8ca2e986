"""report.html: one self-contained page with every run's verdict, curves and replay."""

from carla_aeb_braking.evaluation.report.page import read_playbacks, write_report
from carla_aeb_braking.evaluation.report.playback import Playback
from carla_aeb_braking.evaluation.report.recording import Outline, RecordedTick, Recording

__all__ = ["Outline", "Playback", "RecordedTick", "Recording", "read_playbacks", "write_report"]
