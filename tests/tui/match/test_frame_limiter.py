"""The limit on bytes to the terminal."""

from vimp_tui.tui.match import frame_limiter


def test_low_bandwidth_keeps_every_second_under_its_limit(monkeypatch):
    now, written = 0.0, []
    monkeypatch.setattr(frame_limiter.time, "monotonic", lambda: now)
    limiter = frame_limiter.FrameLimiter(low_bandwidth=True)
    for step in range(500):
        now = step / 100
        written.append(8000 * limiter.allows())
        limiter.count_written(written[-1])
    seconds = [sum(written[start : start + 100]) for start in range(400)]
    assert min(seconds) >= 32_000 and max(seconds) < 60_000
