"""report.html: one self-contained page with every run's verdict, curves and replay."""

from carla_aeb_braking.evaluation.report.page import write_report
from carla_aeb_braking.evaluation.report.playback import Playback
from carla_aeb_braking.evaluation.report.recording import Moment, Outline, Recording

__all__ = ["Moment", "Outline", "Playback", "Recording", "write_report"]
