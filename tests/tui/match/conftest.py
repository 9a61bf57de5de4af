"""Stops the match screen's timer in these tests."""

import pytest

from vimp_tui.tui.match import MatchScreen


@pytest.fixture(autouse=True)
def _no_timer(monkeypatch):
    """These tests draw by hand. Textual's pilot waits for seconds on an app that never idles."""
    monkeypatch.setattr(MatchScreen, "_tick", lambda screen: None)
