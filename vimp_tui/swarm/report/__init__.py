"""Everything that a swarm shows or writes. docs/reports.md describes each."""

from vimp_tui.swarm.report.outputs import Outputs, Reports

__all__ = ["Outputs", "Reports"]
