"""Scenarios: VIMP's own JSON format, which `vimp-sim` runs."""

from vimp_tui.scenario.export.after_recording import AutomaticExport
from vimp_tui.scenario.export.from_capture import ExportedScenario, export_beside

__all__ = ["AutomaticExport", "ExportedScenario", "export_beside"]
