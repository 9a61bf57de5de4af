"""Scenarios: VIMP's own JSON format, which `vimp-sim` runs."""

from vimp_tui.recording.scenario.automatic import AutomaticExport
from vimp_tui.recording.scenario.export import Exported, export_beside

__all__ = ["AutomaticExport", "Exported", "export_beside"]
