"""Shortens the warm-up of every swarm that a test runs in its own process."""

import pytest

from vimp_tui.swarm import coordinator


@pytest.fixture(autouse=True)
def _short_warm_up(monkeypatch):
    monkeypatch.setattr(coordinator, "WARM_UP_S", 0.2)
