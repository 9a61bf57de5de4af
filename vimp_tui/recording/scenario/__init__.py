"""Scenarios: VIMP's own JSON format, which `vimp-sim` runs."""

from vimp_tui.recording.scenario.export import Exported, export_beside

__all__ = ["Exported", "export_beside"]
