"""The checks: rules that a healthy room keeps, tested on the events of a swarm's guests."""

from vimp_tui.checks.definitions import CHECK_NAMES, Check
from vimp_tui.checks.finding_ids import check_known_faults, finding_id
from vimp_tui.checks.guest_checks import DEATHS, GuestChecks
from vimp_tui.checks.prediction_drift import DRIFT_THRESHOLDS
from vimp_tui.checks.results import CheckResult, Finding, failed_checks, merge_results
from vimp_tui.checks.room_checks import DOWN_TICKS, RoomChecks
from vimp_tui.checks.suite import Checks
from vimp_tui.checks.user_files import UserCheck, load_checks
from vimp_tui.checks.user_view import GuestState, Room

__all__ = [
    "CHECK_NAMES",
    "DEATHS",
    "DOWN_TICKS",
    "DRIFT_THRESHOLDS",
    "Check",
    "CheckResult",
    "Checks",
    "Finding",
    "GuestChecks",
    "GuestState",
    "Room",
    "RoomChecks",
    "UserCheck",
    "check_known_faults",
    "failed_checks",
    "finding_id",
    "load_checks",
    "merge_results",
]
