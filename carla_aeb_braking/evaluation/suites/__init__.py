"""Test suites as data files, and the judge of their cases."""

from carla_aeb_braking.evaluation.suites.cases import Case, Suite
from carla_aeb_braking.evaluation.suites.criteria import Criteria
from carla_aeb_braking.evaluation.suites.judge import Judge, Judgement
from carla_aeb_braking.evaluation.suites.ncap import NCAP_COLOURS
from carla_aeb_braking.evaluation.suites.suite_file import BUILT_IN_SUITES, load_suite

__all__ = ["BUILT_IN_SUITES", "NCAP_COLOURS", "Case", "Criteria", "Judge", "Judgement", "Suite", "load_suite"]
