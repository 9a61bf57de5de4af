"""The errors for a host's reasons to send a guest away, by tech code or close code."""

from vimp_tui.errors import Disconnected

LOADING = 2

_MESSAGES = {
    "room_full": "the room is full; pick another room, or try again later",
    "replaced": "the same account entered from elsewhere; use another account",
    "kick_idle": "kicked for being idle; join again, and watch as a spectator when away",
    "kick_latency": "kicked for high latency; check the connection and join again",
    "kick_pings": "kicked for unanswered pings; check the connection and join again",
    "origin": "the server does not accept this address as an Origin; use its public address",
    "entry_timeout": "the server gave up waiting for the form; join again",
    "rate_limited": "too many connections from this address (30 a minute); wait a minute",
    "shutdown": "the server shut down; join again when it is back",
    "lost": "the host is gone; join again, or pick another room",
}
_BY_TECH_CODE = {
    0: "room_full",
    1: "replaced",
    3: "kick_idle",
    4: "kick_latency",
    5: "kick_pings",
    6: "room_full",
}
_BY_CLOSE_CODE = {
    1001: "shutdown",
    4001: "origin",
    4003: "kick_latency",
    4004: "kick_pings",
    4005: "kick_idle",
    4006: "room_full",
    4008: "entry_timeout",
    4009: "rate_limited",
}


def by_tech_code(code: int) -> Disconnected | None:
    """None for a code that is not final, or that we do not know."""
    cause = _BY_TECH_CODE.get(code)
    return Disconnected(_MESSAGES[cause], cause) if cause else None


def by_close_code(code: int | None) -> Disconnected:
    cause = _BY_CLOSE_CODE.get(code or 0, "lost")
    return Disconnected(_MESSAGES[cause], cause)
