"""A local match that a test or a program plays step by step, with no event loop."""

from vimp_tui.harness.match import Match

__all__ = ["Match"]
