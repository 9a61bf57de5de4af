"""The limit on connections a minute."""

import time

from vimp_tui.swarm.workers import join_pacing


async def test_each_source_keeps_under_the_limit(monkeypatch):
    monkeypatch.setattr(join_pacing, "WINDOW_S", 0.3)
    waits, turns = [], []
    rate_limiter = join_pacing.ConnectRateLimiter(["a", "b"], 3, waits.append)
    for _ in range(14):
        asked = time.monotonic()
        turns.append((await rate_limiter.turn(), asked, time.monotonic()))
    assert [source for source, _, _ in turns[:4]] == ["a", "b", "a", "b"]
    for name in "ab":
        own = [turn for turn in turns if turn[0] == name]
        assert all(later[2] - first[1] >= 0.3 for first, later in zip(own, own[3:], strict=False))
